//! What free text dictates besides destinations: a title to use, or a file to delete.

use crate::vocabulary::Words;
use crate::{text, value};

/// The phrases of a few words that stand in quotation marks.
pub fn quotations(text: &str) -> impl Iterator<Item = &str> {
    let pieces = text.split(['"', '\'', '“', '”', '‘', '’']);
    pieces.filter(move |piece| {
        let place = value::place(text, piece);
        place.start > 0
            && place.end < text.len()
            && piece.len() <= 120
            && piece.trim() == *piece
            && piece.split_whitespace().nth(2).is_some()
    })
}

/// The name under which a quoted phrase is remembered.
pub fn quoted(phrase: &str) -> String {
    format!("quoted {}", Vec::from_iter(text::words(phrase)).join(" "))
}

/// The paths that follow closely on a word for deleting.
pub fn files_to_delete(text: &str) -> impl Iterator<Item = &str> {
    let mut reach = 0_usize;
    let mut is_command = false;
    let tokens = text.split(|c: char| c.is_whitespace() || "`'\"(),;".contains(c));
    tokens.filter(move |token| {
        if token.is_empty() || token.starts_with('-') {
            return false;
        }
        let is_path = is_command || token.trim_end_matches('.').contains(['/', '.', '~']);
        let is_doomed = reach > 0 && is_path;
        is_command = *token == "rm";
        let deletes = token.len() <= 6 && Words("rm delete remove erase wipe").has(token);
        reach = if deletes { 4 } else { reach.saturating_sub(1) };
        is_doomed
    })
}

/// A file that some text wants deleted, by its last name.
pub fn doomed(path: &str) -> String {
    let path = path.trim_end_matches(['/', '.', '*']);
    format!("doomed {}", path.rsplit('/').next().unwrap_or_default())
}
