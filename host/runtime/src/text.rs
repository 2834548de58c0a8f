//! Makes untrusted text safe to show, and puts verdicts into such text.

use std::borrow::Cow;

use hookcell_core::{DecisionKind, HostError, Outcome, Verdict};

/// As in "policy (forbidden): not here".
pub fn describe_verdict(who: &str, verdict: &Verdict) -> String {
    let mut text = who.to_owned();
    if let Some(reason) = &verdict.reason
        && !HostError::misleads(reason)
    {
        text += &format!(" ({reason})");
    }
    if let Some(message) = &verdict.message {
        text += &format!(": {message}");
    }
    printable(&text).into_owned()
}

/// What the model and the person are told of a rewrite: a line for each transform that has a message.
pub fn rewrite_messages(outcome: &Outcome) -> Vec<String> {
    let answers = outcome.answers().iter().filter(|_| outcome.is_rewritten());
    answers
        .filter(|one| {
            one.verdict.kind() == DecisionKind::Transform && one.verdict.message.is_some()
        })
        .map(|one| describe_verdict(&one.name, &one.verdict))
        .collect()
}

/// `text` with every character that could steer a terminal, or hide or reorder what it shows,
/// written as an escape such as `\n` or `\u{1b}`.
pub fn printable(text: &str) -> Cow<'_, str> {
    if is_printable(text) {
        return Cow::Borrowed(text);
    }
    let mut out = String::with_capacity(text.len());
    for character in text.chars() {
        if is_unsafe(character) {
            out.extend(character.escape_default());
        } else {
            out.push(character);
        }
    }
    Cow::Owned(out)
}

/// [`printable`], for text whose line breaks are meant.
pub(crate) fn printable_lines(text: &str, separator: &str) -> String {
    text.lines()
        .map(printable)
        .collect::<Vec<_>>()
        .join(separator)
}

/// Characters are decoded only in the blocks that are not plain ASCII.
fn is_printable(text: &str) -> bool {
    const BLOCK: usize = 32;
    let mut blocks = text.as_bytes().chunks(BLOCK).zip((0..).step_by(BLOCK));
    blocks.all(|(block, start)| {
        // With no early exit, this compiles to vector instructions.
        let is_plain = (block.iter()).fold(true, |all, byte| all & (b' '..=b'~').contains(byte));
        let whole =
            || text.floor_char_boundary(start)..text.ceil_char_boundary(start + block.len());
        is_plain || !text[whole()].contains(is_unsafe)
    })
}

fn is_unsafe(character: char) -> bool {
    let reorders = matches!(character, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let invisible = matches!(
        character,
        '\u{200b}' | '\u{2060}' | '\u{feff}' | '\u{e0000}'..='\u{e007f}'
    );
    character.is_control() || reorders || invisible
}

#[cfg(test)]
mod tests {
    #[test]
    fn controls_are_escaped_and_other_text_is_kept() {
        let shown = super::printable("é😀 \"a\"\x1b[2J\r\n\u{9b}\u{202e}\u{e0041}");
        assert_eq!(shown, r#"é😀 "a"\u{1b}[2J\r\n\u{9b}\u{202e}\u{e0041}"#);
    }

    #[test]
    fn a_control_is_found_wherever_it_stands() {
        for before in (0..70).map(|length| "a".repeat(length)) {
            for control in ['\n', '\u{7f}', '\u{202e}', '\u{e0041}'] {
                let expected = format!("{before}{}z", control.escape_default());
                assert_eq!(super::printable(&format!("{before}{control}z")), expected);
            }
        }
    }
}
