//! A script's simple commands as they are written. The `shell` crate expands words and follows every
//! branch, so it tells neither a variable's name nor the operator between two commands.

/// The words up to an operator.
pub struct Statement<'a> {
    /// Where its first word starts in the script.
    pub start: usize,
    /// With their quotes.
    pub words: Vec<&'a str>,
    /// What ends it. A line break and the script's end count as `;`.
    pub operator: &'a str,
}

/// Words such as `then` and `{` are statements of their own, with no operator.
const KEYWORDS: [&str; 7] = ["if", "then", "else", "fi", "do", "{", "}"];

pub fn split(script: &str) -> Vec<Statement<'_>> {
    let (mut statements, mut words) = (Vec::new(), Vec::new());
    let (mut start, mut at) = (0, 0);
    while at <= script.len() {
        let rest = &script[at..];
        let (length, operator) = match rest.as_bytes() {
            [b' ' | b'\t' | b'\r', ..] => (1, None),
            [b'\\', b'\n', ..] => (2, None),
            [b'#', ..] => (rest.find('\n').unwrap_or(rest.len()), None),
            [] | [b'\n', ..] => (1, Some(";")),
            [b'&', b'&', ..] | [b'|', b'|', ..] => (2, Some(&rest[..2])),
            [b';' | b'&' | b'|' | b'(' | b')', ..] => (1, Some(&rest[..1])),
            _ => {
                let word = &rest[..word_length(rest.as_bytes())];
                if words.is_empty() {
                    start = at;
                }
                words.push(word);
                let is_keyword = words.len() == 1 && KEYWORDS.contains(&word);
                (word.len(), is_keyword.then_some(""))
            }
        };
        if let Some(operator) = operator.filter(|&it| it != ";" || !words.is_empty()) {
            statements.push(Statement {
                start,
                words: std::mem::take(&mut words),
                operator,
            });
        }
        at += length;
    }
    statements
}

fn word_length(text: &[u8]) -> usize {
    let (mut quote, mut at) = (None, 0);
    while let Some(&byte) = text.get(at) {
        match (quote, byte) {
            (Some(open), _) if open == byte => quote = None,
            (None | Some(b'"'), b'\\') => at += 1,
            (None, b'"' | b'\'') => quote = Some(byte),
            // As in `2>&1`.
            (None, b'&') if text[..at].ends_with(b">") => {}
            (None, _) if b" \t\r\n;&|()".contains(&byte) => break,
            _ => {}
        }
        at += 1;
    }
    at.min(text.len())
}

pub fn unquoted(word: &str) -> &str {
    let inside = |quote| word.strip_prefix(quote)?.strip_suffix(quote);
    inside('"').or_else(|| inside('\'')).unwrap_or(word)
}
