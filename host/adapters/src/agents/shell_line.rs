//! Finds the words of a shell's command line, and where each is, so that one can be replaced
//! while the rest of the line stays as the user wrote it.

use std::ops::Range;

/// One word of a command.
#[derive(Clone, Debug)]
pub struct Word {
    /// Without its quotes. Nothing in it is expanded.
    pub text: String,
    /// Where it is in the line, with its quotes.
    pub span: Range<usize>,
}

impl Word {
    /// The value if `words` start with the flag `name`, and whether that takes one word or two.
    pub fn value_of<'a>(name: &str, words: &'a [Self]) -> Option<(&'a str, usize)> {
        match words.first()?.text.strip_prefix(name)? {
            "" => Some((&words.get(1)?.text, 2)),
            rest => Some((rest.strip_prefix('=')?, 1)),
        }
    }
}

/// The words of each simple command in `line`, without redirections and comments.
pub fn commands(line: &str) -> Vec<Vec<Word>> {
    let bytes = line.as_bytes();
    let (mut commands, mut words) = (Vec::new(), Vec::new());
    let (mut at, mut redirected) = (0, false);
    while at < bytes.len() {
        let rest = &bytes[at..];
        at += match rest {
            [b' ' | b'\t', ..] => 1,
            [b'\\', b'\n', ..] => 2,
            [b'#', ..] => rest.iter().take_while(|&&byte| byte != b'\n').count(),
            [b'<' | b'>', b'&' | b'|', ..] | [b'&', b'>', ..] => {
                redirected = true;
                2
            }
            [b'<' | b'>', ..] => {
                redirected = true;
                1
            }
            [b';' | b'&' | b'|' | b'(' | b')' | b'\n', ..] => {
                commands.push(std::mem::take(&mut words));
                redirected = false;
                1
            }
            _ => {
                let length = word_length(rest);
                let (raw, span) = (&line[at..at + length], at..at + length);
                let is_descriptor = raw.bytes().all(|byte| byte.is_ascii_digit())
                    && matches!(rest.get(length), Some(b'<' | b'>'));
                if !std::mem::take(&mut redirected) && !is_descriptor {
                    let text = shlex::split(raw).map_or(raw.to_owned(), |parts| parts.join(" "));
                    words.push(Word { text, span });
                }
                length
            }
        };
    }
    commands.push(words);
    commands
}

/// A word ends at the first space or operator outside quotes and substitutions.
fn word_length(bytes: &[u8]) -> usize {
    let mut closers = Vec::new();
    let mut at = 0;
    while let Some(&byte) = bytes.get(at) {
        match (closers.last().copied(), byte, bytes.get(at + 1)) {
            (Some(closer), ..) if closer == byte => drop(closers.pop()),
            (Some(b'\''), ..) => {}
            (_, b'\\', _) => at += 1,
            (_, b'$', Some(&opener @ (b'(' | b'{'))) => {
                closers.push(if opener == b'(' { b')' } else { b'}' });
                at += 1;
            }
            (Some(b'"'), b'\'', _) => {}
            (_, b'\'' | b'"' | b'`', _) => closers.push(byte),
            (Some(b')'), b'(', _) => closers.push(b')'),
            (None, ..) if b" \t\n;&|()<>".contains(&byte) => break,
            _ => {}
        }
        at += 1;
    }
    at.min(bytes.len())
}

#[cfg(test)]
mod tests {
    use super::commands;

    #[test]
    fn words_are_found_between_operators_redirections_and_quotes() {
        for (line, expected) in [
            ("a 'b c' d\\ é", "a,b c,d é"),
            ("a b||{ c \"x;y\" >&2; d 2; }", "a,b|{,c,x;y|d,2|}"),
            ("a 2>>log b &>/dev/null c # d; e", "a,b,c"),
            ("A=$(x \"y\"; z) a \"it's\"|b", "A=$(x y; z),a,it's|b"),
            ("a \\\n b\nc 'open", "a,b|c,'open"),
            ("a\\", "a\\"),
        ] {
            let found = commands(line).into_iter().filter(|words| !words.is_empty());
            let joined = found.map(|words| Vec::from_iter(words.into_iter().map(|word| word.text)));
            let found = Vec::from_iter(joined.map(|words| words.join(",")));
            assert_eq!(found.join("|"), expected, "{line}");
        }
    }
}
