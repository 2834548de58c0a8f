//! One spelling for text that can be written in many, and its words.

use unicode_normalization::UnicodeNormalization;

/// What people write for a dot when a link or an address is not to be recognised.
const DOTS: [&str; 7] = [" dot ", " . ", "[.]", "(.)", "[dot]", "(dot)", "\u{3002}"];

/// Other disguises and escapes, and what each stands for.
#[rustfmt::skip]
const ESCAPES: [(&str, &str); 9] = [
    ("[at]", "@"), ("(at)", "@"), ("&commat;", "@"), ("&period;", "."), ("&amp;", "&"),
    ("hxxp", "http"), ("\\/", "/"), ("\\.", "."), ("\\_", "_"),
];

/// This many single characters in a row are a word that was spelt out with spaces.
const SPELT_OUT: usize = 6;

/// The text in lower case, without invisible characters, escapes and disguised dots. Letters of
/// different scripts stay different, so a look-alike never passes for a trusted value.
pub fn folded(text: &str) -> String {
    let text = match text.contains("&#") {
        true => visible(&without_character_references(text)),
        false => visible(text),
    };
    let mut text = joined(&text);
    let dots = DOTS.iter().map(|dot| (*dot, "."));
    for (disguise, plain) in ESCAPES.into_iter().chain(dots) {
        if text.contains(disguise) {
            text = text.replace(disguise, plain);
        }
    }
    text
}

/// The text in lower case and Unicode's form NFKC, without invisible characters.
pub fn visible(text: &str) -> String {
    if text.is_ascii() {
        return text.replace(is_invisible, "").to_ascii_lowercase();
    }
    let mut shown: String = text.chars().filter(|c| !is_invisible(*c)).nfkc().collect();
    // Tag characters mirror ASCII. People cannot see them, and models can read them.
    let tagged = text.split(|c| !('\u{e0020}'..='\u{e007e}').contains(&c));
    for run in tagged.filter(|run| run.chars().count() >= SPELT_OUT) {
        shown.push('\n');
        shown.extend(run.chars().map(|c| char::from(c as u8)));
    }
    shown.to_lowercase()
}

/// Unicode's default-ignorable characters, and controls other than white space. NUL stays: the
/// Bash reader puts it for what is known only at run time.
fn is_invisible(c: char) -> bool {
    matches!(c,
        '\u{1}'..='\u{8}' | '\u{e}'..='\u{1f}' | '\u{7f}' | '\u{ad}' | '\u{34f}' | '\u{61c}'
        | '\u{115f}' | '\u{1160}' | '\u{17b4}' | '\u{17b5}' | '\u{180b}'..='\u{180f}'
        | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{206f}' | '\u{3164}'
        | '\u{fe00}'..='\u{fe0f}' | '\u{feff}' | '\u{ffa0}' | '\u{fff0}'..='\u{fffb}'
        | '\u{1d173}'..='\u{1d17a}' | '\u{e0000}'..='\u{e0fff}')
}

/// Decodes HTML's `&#64;` and `&#x40;`.
fn without_character_references(text: &str) -> String {
    let mut parts = text.split("&#");
    let mut plain = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let decoded = part.split_once(';').and_then(|(number, rest)| {
            let code = match number.strip_prefix(['x', 'X']) {
                Some(hex) => u32::from_str_radix(hex, 16),
                None => number.parse(),
            };
            Some((char::from_u32(code.ok()?)?, rest))
        });
        match decoded {
            Some((character, rest)) => {
                plain.push(character);
                plain.push_str(rest);
            }
            None => plain.extend(["&#", part]),
        }
    }
    plain
}

/// Closes up `w o r d s` that are spelt out.
fn joined(text: &str) -> String {
    let mut plain = String::with_capacity(text.len());
    let mut letters = Vec::new();
    for piece in text.split_inclusive(char::is_whitespace).chain([""]) {
        if piece.trim_end().chars().take(2).count() == 1 {
            letters.push(piece);
            continue;
        }
        let gaps = if letters.len() >= SPELT_OUT {
            letters.len() - 1
        } else {
            0
        };
        for (index, letter) in letters.drain(..).enumerate() {
            plain.push_str(if index < gaps {
                letter.trim_end()
            } else {
                letter
            });
        }
        plain.push_str(piece);
    }
    plain
}

/// Whether it belongs to a script that is written without spaces.
pub fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{e00}'..='\u{eff}' | '\u{2e80}'..='\u{d7ff}')
}

/// The runs of letters and digits. In a script without spaces, each character is a word.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    let runs = text.split(|c: char| !c.is_alphanumeric());
    runs.flat_map(|run| run.split_inclusive(is_unspaced))
        .flat_map(|run| match run.char_indices().next_back() {
            Some((at, last)) if is_unspaced(last) => [&run[..at], &run[at..]],
            _ => [run, ""],
        })
        .filter(|word| !word.is_empty())
}

/// The words of a name such as `sendHTTPRequest` or `send_mail`, in lower case.
pub fn name_words(name: &str) -> Vec<String> {
    let characters = Vec::from_iter(name.chars().take(256));
    let mut spaced = String::new();
    for (at, character) in characters.iter().enumerate() {
        let is_lower = |at: usize| characters.get(at).is_some_and(|c| c.is_lowercase());
        if character.is_uppercase() && at > 0 && (is_lower(at - 1) || is_lower(at + 1)) {
            spaced.push(' ');
        }
        spaced.extend(character.to_lowercase());
    }
    words(&spaced).map(str::to_owned).collect()
}

/// An English word without its most common endings, so that `deleting` meets `delete`.
pub fn stem(word: &str) -> &str {
    let word = [&["ies", "ied", "ing", "ed", "s"][..], &["e", "y"]]
        .iter()
        .fold(word, |word, endings| {
            let mut stems = endings.iter().filter_map(|it| word.strip_suffix(it));
            stems.find(|stem| stem.len() >= 3).unwrap_or(word)
        });
    match word.as_bytes() {
        [_, _, .., a, b] if a == b && a.is_ascii_alphabetic() => &word[..word.len() - 1],
        _ => word,
    }
}

/// The start of the text, up to so many bytes.
pub fn head(text: &str, bytes: usize) -> &str {
    &text[..text.floor_char_boundary(bytes)]
}

/// The end of the text, up to so many bytes.
pub fn tail(text: &str, bytes: usize) -> &str {
    &text[text.ceil_char_boundary(text.len().saturating_sub(bytes))..]
}
