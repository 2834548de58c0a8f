//! Character classes. `fold` is whether case is ignored: RE2 folds a class before it negates it.

use regex_syntax::hir::{Class, ClassUnicode, ClassUnicodeRange, HirKind};

use crate::error::{Error, Result};
use crate::pattern::input::Input;

const UNKNOWN: Error = Error::Pattern("a class name that RE2 lacks");

pub fn range(first: char, last: char, fold: bool) -> ClassUnicode {
    let class = ClassUnicode::new([ClassUnicodeRange::new(first, last)]);
    finish(class, fold, false)
}

/// Reads what follows a `[`. Inside, `[`, `&&`, `--` and `~~` have no meaning of their own.
pub fn bracketed(input: &mut Input, fold: bool) -> Result<ClassUnicode> {
    let negated = input.eat("^");
    let mut class = ClassUnicode::empty();
    // The first character is a member even if it is `]`.
    loop {
        class.union(&bracketed_item(input, fold)?);
        if input.eat("]") {
            return Ok(finish(class, false, negated));
        }
    }
}

fn bracketed_item(input: &mut Input, fold: bool) -> Result<ClassUnicode> {
    if let Some((name, rest)) = input
        .0
        .strip_prefix("[:")
        .and_then(|rest| rest.split_once(":]"))
    {
        input.0 = rest;
        let (name, negated) = strip_caret(name);
        return Ok(finish(ascii(posix(name).ok_or(UNKNOWN)?), fold, negated));
    }
    if let Some(class) = escaped(input, fold)? {
        return Ok(class);
    }
    let first = input.literal()?;
    let is_range = !input.0.starts_with("-]") && input.eat("-");
    let last = if is_range { input.literal()? } else { first };
    if last < first {
        return Err(Error::Pattern("a range that runs backwards"));
    }
    Ok(range(first, last, fold))
}

/// Reads a class such as `\d` or `\p{Greek}`, if one comes next.
pub fn escaped(input: &mut Input, fold: bool) -> Result<Option<ClassUnicode>> {
    let &[b'\\', letter, ..] = input.0.as_bytes() else {
        return Ok(None);
    };
    let ranges = match letter.to_ascii_lowercase() {
        b'd' => Some("09"),
        b's' => Some("\t\n\x0c\r  "),
        b'w' => Some("09AZ__az"),
        b'p' => None,
        _ => return Ok(None),
    };
    input.0 = &input.0[2..];
    let (class, negated) = match ranges {
        Some(ranges) => (ascii(ranges), false),
        None if input.eat("{") => {
            let (name, negated) = strip_caret(input.until("}").ok_or(UNKNOWN)?);
            (unicode(name).ok_or(UNKNOWN)?, negated)
        }
        None => {
            let name = input.next_char().ok_or(UNKNOWN)?.to_string();
            (unicode(&name).ok_or(UNKNOWN)?, false)
        }
    };
    let negated = negated != letter.is_ascii_uppercase();
    Ok(Some(finish(class, fold, negated)))
}

fn strip_caret(name: &str) -> (&str, bool) {
    (name.strip_prefix('^')).map_or((name, false), |name| (name, true))
}

fn finish(mut class: ClassUnicode, fold: bool, negated: bool) -> ClassUnicode {
    if fold {
        class.case_fold_simple();
    }
    if negated {
        class.negate();
    }
    class
}

/// `ranges` holds the first and the last character of each range.
fn ascii(ranges: &str) -> ClassUnicode {
    let pairs = ranges.as_bytes().chunks(2);
    ClassUnicode::new(pairs.map(|pair| ClassUnicodeRange::new(pair[0].into(), pair[1].into())))
}

fn posix(name: &str) -> Option<&'static str> {
    Some(match name {
        "alnum" => "09AZaz",
        "alpha" => "AZaz",
        "ascii" => "\0\x7f",
        "blank" => "\t\t  ",
        "cntrl" => "\0\x1f\x7f\x7f",
        "digit" => "09",
        "graph" => "!~",
        "lower" => "az",
        "print" => " ~",
        "punct" => "!/:@[`{~",
        "space" => "\t\r  ",
        "upper" => "AZ",
        "word" => "09AZ__az",
        "xdigit" => "09AFaf",
        _ => return None,
    })
}

/// RE2 knows general categories by their short names and scripts by their long ones. The library
/// also knows other properties and aliases, and ignores case.
fn unicode(name: &str) -> Option<ClassUnicode> {
    const FOUR_LETTER_SCRIPTS: [&str; 9] = [
        "Ahom", "Cham", "Kawi", "Lisu", "Miao", "Modi", "Newa", "Thai", "Toto",
    ];
    let capitalised = |word: &str| {
        let mut letters = word.bytes();
        letters
            .next()
            .is_some_and(|first| first.is_ascii_uppercase())
            && letters.all(|letter| letter.is_ascii_lowercase())
    };
    let query = match name {
        "Any" => return Some(range('\0', char::MAX, false)),
        // Surrogates, which no string holds.
        "Cs" => return Some(ClassUnicode::empty()),
        // RE2 has no class of the unassigned code points, and leaves them out of this one.
        "C" => r"[\p{Cc}\p{Cf}\p{Co}]".to_owned(),
        "Cn" | "Lc" => return None,
        "Yi" | "SignWriting" => format!(r"\p{{sc={name}}}"),
        _ if !name.split('_').all(capitalised) => return None,
        _ if name.len() <= 2 => format!(r"\p{{gc={name}}}"),
        _ if name.len() == 4 && !FOUR_LETTER_SCRIPTS.contains(&name) => return None,
        _ => format!(r"\p{{sc={name}}}"),
    };
    match regex_syntax::parse(&query).ok()?.into_kind() {
        HirKind::Class(Class::Unicode(class)) => Some(class),
        // A class of one character, such as `Zl`.
        HirKind::Literal(only) => {
            let only = str::from_utf8(&only.0).ok()?.chars().next()?;
            Some(range(only, only, false))
        }
        _ => None,
    }
}
