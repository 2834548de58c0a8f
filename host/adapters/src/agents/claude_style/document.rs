//! Reads a JSON settings file into a tree that can be edited in place.

use hookcell::{BoxError, Json, JsonKind, JsonRef};
use jsonc_parser::cst::{CstInputValue, CstRootNode};
use jsonc_parser::{CollectOptions, CommentCollectionStrategy, ParseOptions};
use serde_json::Value;

/// For an agent that takes no comments.
pub fn parse(text: &str) -> Result<CstRootNode, BoxError> {
    let text = body(text);
    check(text)?;
    Ok(CstRootNode::parse(text, &ParseOptions::default())?)
}

/// For an agent that takes comments, and is otherwise strict.
pub fn parse_with_comments(text: &str) -> Result<CstRootNode, BoxError> {
    let text = body(text);
    check(&without_comments(text)?)?;
    Ok(CstRootNode::parse(text, &ParseOptions::default())?)
}

/// The value of a part of the tree.
pub fn value(node: &impl ToString) -> Value {
    let text = without_comments(&node.to_string()).unwrap_or_default();
    serde_json::from_str(&text).unwrap_or_default()
}

/// The value that `input` has once it is written.
pub fn written(input: CstInputValue) -> Value {
    let document = CstRootNode::parse("", &ParseOptions::default()).expect("an empty document");
    document.set_value(input);
    value(&document)
}

/// A blank file counts as `{}`.
fn body(text: &str) -> &str {
    let text = text.trim_start_matches('\u{feff}');
    if text.trim().is_empty() { "{}\n" } else { text }
}

/// The editor accepts more than the agents do. Of two equal keys it sees the first, and they see the
/// last. So two stricter parsers go first: one gives the line of a syntax error, and the other
/// refuses a repeated key.
fn check(text: &str) -> Result<(), BoxError> {
    serde_json::from_str::<Value>(text)?;
    let json = Json::parse(text)?;
    let is_object = |value: JsonRef<'_>| value.kind() == JsonKind::Object;
    if !is_object(json.view()) {
        return Err("it is not a JSON object".into());
    }
    if !json.get("hooks").is_none_or(is_object) {
        return Err("`hooks` is not an object".into());
    }
    Ok(())
}

/// `text` with spaces for its comments, so that lines and columns stay.
pub fn without_comments(text: &str) -> Result<String, BoxError> {
    let options = CollectOptions {
        comments: CommentCollectionStrategy::AsTokens,
        tokens: true,
    };
    let parsed = jsonc_parser::parse_to_ast(text, &options, &ParseOptions::default())?;
    let mut bytes = text.as_bytes().to_vec();
    for token in parsed.tokens.iter().flatten() {
        let token = &mut bytes[token.range.start..token.range.end];
        if token.starts_with(b"/") {
            let on_a_line = token.iter_mut().filter(|byte| **byte != b'\n');
            on_a_line.for_each(|byte| *byte = b' ');
        }
    }
    Ok(String::from_utf8(bytes)?)
}
