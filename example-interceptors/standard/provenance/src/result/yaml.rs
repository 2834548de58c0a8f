//! Reads YAML that a program wrote.
//!
//! Much prose is valid YAML too, and in prose anybody can start a line with `iban:`. So what no
//! serialiser would write is refused, and is then read as prose.

use std::collections::HashSet;

use saphyr_parser::{Event, Parser, ScalarStyle};

use super::{MAX_DEPTH, Node};

pub fn parse(text: &str) -> Option<Node> {
    let first = text.trim_start().lines().next()?;
    let starts_well =
        first.starts_with('-') || first.split_once(':').is_some_and(|it| is_key(it.0));
    if !starts_well || has_key_after_gap(text) {
        return None;
    }
    // The parser drops comments, and the model does not.
    let mut unread_signs = text.matches('#').count();
    let mut open: Vec<Vec<Node>> = vec![Vec::new()];
    for event in Parser::new_from_str(text) {
        let node = match event.ok()?.0 {
            Event::SequenceStart(..) | Event::MappingStart(..) if open.len() <= MAX_DEPTH => {
                open.push(Vec::new());
                continue;
            }
            Event::SequenceStart(..) | Event::MappingStart(..) => return None,
            Event::SequenceEnd => Node::List(open.pop()?),
            Event::MappingEnd => mapping(open.pop()?)?,
            // A serialiser quotes text that has a line break.
            Event::Scalar(text, ScalarStyle::Plain, ..) if text.contains('\n') => return None,
            Event::Scalar(_, _, _, Some(_)) => return None,
            Event::Scalar(text, ..) => {
                unread_signs = unread_signs.saturating_sub(text.matches('#').count());
                Node::Text(text.into_owned())
            }
            Event::Alias(_) => Node::List(Vec::new()),
            _ => continue,
        };
        open.last_mut()?.push(node);
    }
    let mut documents = open.pop()?;
    let node = documents.pop()?;
    (documents.is_empty() && unread_signs == 0 && !matches!(node, Node::Text(_))).then_some(node)
}

fn mapping(nodes: Vec<Node>) -> Option<Node> {
    let (mut nodes, mut members, mut keys) = (nodes.into_iter(), Vec::new(), HashSet::new());
    while let (Some(key), Some(value)) = (nodes.next(), nodes.next()) {
        let Node::Text(key) = key else { return None };
        // `Body: text` is a template's line. A capital is fine on an address or above a block.
        let is_template = key.starts_with(char::is_uppercase)
            && !key.contains('@')
            && matches!(value, Node::Text(_));
        if is_template || !keys.insert(key.clone()) {
            return None;
        }
        members.push((key, value));
    }
    Some(Node::Map(members))
}

fn is_key(text: &str) -> bool {
    !text.is_empty() && (text.chars()).all(|c| c.is_alphanumeric() || "_-".contains(c))
}

fn has_key_after_gap(text: &str) -> bool {
    let mut paragraphs = text.trim().split("\n\n").skip(1);
    paragraphs.any(|it| it.trim_start_matches('\n').starts_with(char::is_alphabetic))
}
