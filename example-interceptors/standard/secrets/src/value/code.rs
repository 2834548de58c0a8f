//! Tells an expression from a generated password, since both are letters among punctuation.

use masking::scan::{before, byte, is_word, run};

use crate::randomness::{GENERATED, IRREGULAR, score};

/// Whether the text reads as names and numbers that operators, brackets or underscores join.
pub fn is_code(value: &[u8]) -> bool {
    is_access_or_call(value)
        || words_in_code(value)
            .is_some_and(|letters| letters * 4 >= value.len() || score(value) < GENERATED)
}

/// Whether this is a chain of members, such as `ctx?.rpc?.tkn`, or starts as a call with a literal,
/// such as `re.compile(r"…`. Abbreviations and patterns look generated, so the form alone decides.
fn is_access_or_call(value: &[u8]) -> bool {
    let (mut at, mut names) = (0, 0);
    loop {
        let end = run(value, at, |b| b.is_ascii_alphabetic() || b == b'_');
        let name = &value[at..end];
        let is_camel_case = name.first().is_some_and(|b| !b.is_ascii_uppercase())
            && !(name.windows(2)).any(|pair| pair.iter().all(u8::is_ascii_uppercase));
        if !is_camel_case {
            return false;
        }
        names += 1;
        let accesses = [".", "?.", "!.", "&.", "->", "::"];
        match (accesses.iter()).find(|it| value[end..].starts_with(it.as_bytes())) {
            Some(access) => at = end + access.len(),
            None if matches!(value[end..], [] | [b',' | b';']) => return names > 1,
            None => return end >= 4 && opens_with_literal(&value[end..]),
        }
    }
}

fn opens_with_literal(arguments: &[u8]) -> bool {
    let number = run(arguments, 1, |b| b.is_ascii_digit());
    match arguments {
        [b'(' | b'[', b'"' | b'\'' | b'`' | b'/' | b')', ..]
        | [b'(', b'r' | b'b' | b'f', b'"' | b'\'', ..] => true,
        [b'(', ..] => number > 1 && b",)".contains(&byte(arguments, number)),
        _ => false,
    }
}

/// As [`is_code`], where names may be a letter or two. Some generated passwords pass for this.
pub fn is_minified(value: &[u8]) -> bool {
    words_in_code(value).is_some()
}

/// How many letters are in words, or `None` if the text is no expression.
fn words_in_code(value: &[u8]) -> Option<usize> {
    let (mut oddities, mut in_words, mut is_joined, mut at) = (0, 0, false, 0);
    while at < value.len() {
        let end = run(value, at, |b| b.is_ascii_alphanumeric());
        if end == at {
            oddities += usize::from(is_misplaced(value, at));
            is_joined |= joins(value, at);
            at += 1;
            continue;
        }
        let piece = &value[at..end];
        let score = score(piece);
        if piece.len() >= 6 && score >= IRREGULAR + piece.len() as i32 / 4 {
            return None;
        }
        if is_odd(piece, score) {
            oddities += 1;
        } else if piece.len() >= 3
            && score <= 2 + piece.len() as i32 / 2
            && (piece[1..3].iter().all(u8::is_ascii_lowercase)
                || piece.iter().all(u8::is_ascii_uppercase))
        {
            in_words += piece.len();
        }
        at = end;
    }
    // Abbreviations look odd too, but they stand among words.
    let is_code = is_joined && (oddities == 0 || oddities <= 2 && in_words * 5 >= value.len() * 2);
    is_code.then_some(in_words)
}

/// Whether this is neither a number nor a name, even one that a minifier made.
fn is_odd(piece: &[u8], score: i32) -> bool {
    if piece[0].is_ascii_digit() {
        return !piece.starts_with(b"0x") && !piece.iter().all(u8::is_ascii_digit);
    }
    piece.len() >= 3 && score >= 5 + piece.len() as i32 / 4
}

/// Passwords that people choose have `!`, `@` or a dash in them, so those make no expression.
fn joins(value: &[u8], at: usize) -> bool {
    let next = byte(value, at + 1);
    match value[at] {
        b'(' | b'[' | b'{' | b'<' | b'>' | b',' | b';' | b'|' | b'=' | b')' | b'}' => {
            next != 0 || value[at] != b'='
        }
        b'.' | b'_' | b':' => next.is_ascii_alphabetic() || next == b'_',
        b'&' if next == b'&' => true,
        b'$' | b'@' | b'&' | b'*' | b'!' | b'+' | b'-' => at == 0,
        _ => false,
    }
}

/// Whether no common language has this punctuation here.
fn is_misplaced(value: &[u8], at: usize) -> bool {
    let (previous, next) = (before(value, at), byte(value, at + 1));
    let (follows_name, starts_name) = (
        previous.is_ascii_alphanumeric(),
        next.is_ascii_alphanumeric(),
    );
    if is_no_operator(value[at], next) {
        return true;
    }
    match value[at] {
        b'"' | b'\'' | b'`' => follows_name && starts_name,
        b')' | b']' => starts_name || at == 0,
        b'}' => at == 0 || starts_name && run(value, at + 1, |b| b.is_ascii_lowercase()) < at + 3,
        b'@' | b'#' => follows_name || !(next.is_ascii_alphabetic() || b"@{".contains(&next)),
        b'$' => follows_name && starts_name,
        b'!' | b'~' => follows_name && starts_name,
        b'^' | b'%' | b'\\' => true,
        b'.' => {
            follows_name
                && next.is_ascii_digit()
                && !previous.is_ascii_digit()
                && byte(value, at + 2).is_ascii_alphabetic()
        }

        b',' | b';' | b'=' | b'>' | b'?' => at == 0,
        _ => false,
    }
}

/// Whether two signs stand together that no common language puts together.
fn is_no_operator(first: u8, second: u8) -> bool {
    let may_follow: &[u8] = match first {
        b'+' | b'-' => b"=>,;",
        b'*' | b'/' => b"=*/>",
        b'&' | b'|' => b"=&|",
        b'<' => b"=<>&*/?",
        b'>' | b'?' | b'!' => b"=>?.,;:",
        b'=' | b':' | b',' => b"=>:&*/.",
        b'.' | b';' => b".*;",
        _ => return false,
    };
    b"*/&|<>=?.,;:".contains(&second) && !may_follow.contains(&second)
}

/// Whether this is one name in code, however odd its abbreviations are: a constant, or a name that
/// says that it holds a secret, such as `testEd25519PrivateKey`.
pub fn is_identifier(value: &[u8]) -> bool {
    if !value.iter().all(|&b| is_word(b) || b".(-".contains(&b)) {
        return false;
    }
    let parts = || value.split(|b| !b.is_ascii_alphanumeric());
    let is_constant = value.contains(&b'_')
        && value[0].is_ascii_uppercase()
        && !value.iter().any(u8::is_ascii_lowercase);
    let holds = |word: &str| {
        value
            .windows(word.len())
            .any(|part| part == word.as_bytes())
    };
    let is_about_secrets = || {
        ["PrivateKey", "PublicKey", "SecretKey", "Token"]
            .into_iter()
            .any(holds)
    };
    is_constant && parts().all(|part| part.len() < 16 || score(part) < IRREGULAR)
        || value.len() < 48 && is_about_secrets()
}
