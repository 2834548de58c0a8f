//! Prompts: where a match is, and the marker with which a person sends one as it is.

use std::collections::BTreeSet;

use hookcell_guest::{Context, Result};

use crate::Masker;

pub const DEFAULT_MARKER: &str = "[send-unmasked]";

/// The label of a session in which a person used the marker, and the warning on that step.
pub const SENT_UNMASKED: &str = "sent_unmasked";

/// How many matches a message lists.
const MAX_PLACES: usize = 5;

/// Whether the message at `pointer` is a person's, and has the marker.
pub fn is_marked(context: &Context, pointer: &str, marker: &str) -> bool {
    marked_texts(context, pointer, marker).is_some()
}

/// The texts of the prompts in a model's request that were sent with the marker.
pub fn sent_unmasked(context: &Context, marker: &str) -> Result<BTreeSet<String>> {
    if !context.labels()?.iter().any(|label| label == SENT_UNMASKED) {
        return Ok(BTreeSet::new());
    }
    let messages = context.children("/target").into_iter();
    let marked = messages.filter_map(|pointer| marked_texts(context, &pointer, marker));
    Ok(marked.flatten().collect())
}

/// The marker counts only at the start or end of a text, so that one inside a pasted log does nothing.
fn marked_texts(context: &Context, message: &str, marker: &str) -> Option<Vec<String>> {
    if marker.is_empty() || context.text(&format!("{message}/role"))? != "user" {
        return None;
    }
    let mut texts = texts(context, message);
    texts.retain(|text| text.trim().starts_with(marker) || text.trim().ends_with(marker));
    (!texts.is_empty()).then_some(texts)
}

/// A message's content, or its blocks of text. A tool's result in it is neither.
fn texts(context: &Context, message: &str) -> Vec<String> {
    let content = format!("{message}/content");
    if let Some(text) = context.text(&content) {
        return vec![text];
    }
    let blocks = context.children(&content).into_iter();
    let texts = blocks.filter_map(|block| context.text(&format!("{block}/text")));
    texts.collect()
}

/// Where `masker` finds values in the prompt, as in `github at line 2, column 7`. Blocks of text
/// count as following each other on new lines.
pub fn places(context: &Context, masker: &mut Masker) -> Vec<String> {
    let (mut places, mut first_line) = (Vec::new(), 1);
    for text in texts(context, "/target") {
        for (span, kind) in masker.locate("", &text) {
            if places.len() == MAX_PLACES {
                places.push("and more".into());
                return places;
            }
            let before = &text[..span.start];
            let line = first_line + before.matches('\n').count();
            let column = 1 + before.chars().rev().take_while(|&c| c != '\n').count();
            places.push(format!("{kind} at line {line}, column {column}"));
        }
        first_line += text.lines().count();
    }
    places
}
