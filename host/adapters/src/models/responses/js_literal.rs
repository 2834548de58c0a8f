//! Turns a JavaScript literal into JSON. Anything that would need evaluating is refused.

use std::str::Chars;

use hookcell::Json;

pub fn is_word_char(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '_' | '$')
}

/// Reads a call's one argument and its closing parenthesis, and also returns what follows.
/// No argument is read as `{}`.
pub fn read_argument(mut text: &str) -> Option<(Json, &str)> {
    // Tokens are copied with a space between them, and the JSON parser then checks the grammar.
    let mut tokens: Vec<String> = Vec::new();
    loop {
        let mut chars = text.trim_start().chars();
        let start = chars.as_str();
        let first = chars.next()?;
        text = chars.as_str();
        if matches!(first, ')' | ']' | '}') {
            tokens.pop_if(|last| last == ",");
        }
        let token = match first {
            ')' if tokens.is_empty() => return Some((Json::empty_object(), text)),
            ')' => {
                let spaced = Json::parse(tokens.join(" ")).ok()?;
                return Some((Json::parse(spaced.view().compact()).ok()?, text));
            }
            '{' | '}' | '[' | ']' | ',' | ':' => first.to_string(),
            '"' | '\'' | '`' => {
                let string = read_string(&mut chars, first)?;
                text = chars.as_str();
                Json::from(string.as_str()).to_string()
            }
            _ => {
                let is_part = |c| is_word_char(c) || matches!(c, '.' | '-' | '+');
                let word;
                (word, text) = start.split_at(start.find(|c| !is_part(c)).filter(|end| *end > 0)?);
                match text.trim_start().starts_with(':') {
                    true => Json::from(word).to_string(),
                    false => word.to_owned(),
                }
            }
        };
        tokens.push(token);
    }
}

/// Reads up to the closing `quote`. JavaScript's escapes name UTF-16 units, so those are gathered.
fn read_string(chars: &mut Chars<'_>, quote: char) -> Option<String> {
    let mut units = Vec::new();
    loop {
        let code = match chars.next()? {
            c if c == quote => return Some(String::from_utf16_lossy(&units)),
            '$' if quote == '`' && chars.as_str().starts_with('{') => return None,
            '\\' => match chars.next()? {
                '\n' => continue,
                escape => unescape(escape, chars)?,
            },
            c => c.into(),
        };
        match char::from_u32(code) {
            Some(c) => units.extend_from_slice(c.encode_utf16(&mut [0; 2])),
            None => units.push(code.try_into().ok()?),
        }
    }
}

/// The code point or surrogate that a backslash and `escape` begin.
fn unescape(escape: char, chars: &mut Chars<'_>) -> Option<u32> {
    let text = chars.as_str();
    let (digits, rest) = match escape {
        'x' => text.split_at_checked(2)?,
        'u' => match text.strip_prefix('{') {
            Some(braced) => braced.split_once('}')?,
            None => text.split_at_checked(4)?,
        },
        'b' => return Some(0x08),
        't' => return Some(0x09),
        'n' => return Some(0x0a),
        'v' => return Some(0x0b),
        'f' => return Some(0x0c),
        'r' => return Some(0x0d),
        // What these mean depends on the script's mode and line ends.
        '0'..='9' | '\r' | '\u{2028}' | '\u{2029}' => return None,
        other => return Some(other.into()),
    };
    *chars = rest.chars();
    u32::from_str_radix(digits, 16).ok()
}
