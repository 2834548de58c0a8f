//! The backslash escapes of `$'…'`, `printf` and `echo -e`.

pub(crate) fn unescape(text: &str) -> String {
    let mut decoded = String::with_capacity(text.len());
    let mut chars = text.chars().peekable();
    while let Some(c) = chars.next() {
        let Some(letter) = chars.next_if(|_| c == '\\') else {
            decoded.push(c);
            continue;
        };
        let mut number = |mut code: u32, radix, digits| {
            for _ in 0..digits {
                let digit = chars.next_if(|c| c.is_digit(radix));
                let Some(digit) = digit.and_then(|c| c.to_digit(radix)) else {
                    break;
                };
                code = code * radix + digit;
            }
            char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER)
        };
        let meaning = match letter {
            'a' => '\x07',
            'b' => '\x08',
            'e' | 'E' => '\x1b',
            'f' => '\x0c',
            'n' => '\n',
            'r' => '\r',
            't' => '\t',
            'v' => '\x0b',
            'x' => number(0, 16, 2),
            'u' => number(0, 16, 4),
            'U' => number(0, 16, 8),
            '0'..='7' => number(letter as u32 - '0' as u32, 8, 2),
            '\\' | '\'' | '"' | '?' => letter,
            _ => {
                decoded.push('\\');
                letter
            }
        };
        decoded.push(meaning);
    }
    decoded
}
