//! Pointers and transforms over a JSON value.

use crate::path::{self, Step};
use crate::wit::types::Rewrite;
use crate::{Result, Value};

pub(super) fn find<'a>(root: &'a Value, pointer: &str) -> Option<&'a Value> {
    let rooted = pointer.is_empty() || pointer.starts_with('/');
    let escaped = pointer
        .split('~')
        .skip(1)
        .all(|rest| rest.starts_with(['0', '1']));
    assert!(
        rooted && escaped,
        "`{pointer}` is no JSON pointer; write it as in `/target/command`"
    );
    root.pointer(pointer)
}

pub(super) fn children<'a>(value: &'a Value, pointer: &str) -> Vec<(String, &'a Value)> {
    let below = |key: &str| format!("{pointer}/{}", key.replace('~', "~0").replace('/', "~1"));
    match value {
        Value::Object(members) => members.iter().map(|(key, v)| (below(key), v)).collect(),
        Value::Array(items) => (0..)
            .zip(items)
            .map(|(i, v)| (format!("{pointer}/{i}"), v))
            .collect(),
        _ => Vec::new(),
    }
}

pub(super) fn strings(value: &Value, pointer: &str) -> Vec<(String, String)> {
    match value {
        Value::String(text) => vec![(pointer.to_owned(), text.clone())],
        _ => children(value, pointer)
            .iter()
            .flat_map(|(pointer, child)| strings(child, pointer))
            .collect(),
    }
}

pub(super) fn replace_strings(context: &Value, changes: &[(String, String)]) -> Rewrite {
    let mut target = context["target"].clone();
    for (pointer, text) in changes {
        match pointer
            .strip_prefix("/target")
            .and_then(|rest| target.pointer_mut(rest))
        {
            Some(Value::String(old)) => old.clone_from(text),
            _ => panic!("`{pointer}` names no string in the target"),
        }
    }
    Rewrite {
        path: "$target".into(),
        value: target.to_string(),
    }
}

pub(super) fn apply(mut target: &mut Value, rewrite: &Rewrite) -> Result<()> {
    for step in path::parse(&rewrite.path).ok_or("malformed path")? {
        let next = match step {
            Step::Member(name) => target.get_mut(name),
            Step::Item(index) => target.get_mut(index),
        };
        target = next.ok_or_else(|| format!("`{}` leads nowhere", rewrite.path))?;
    }
    *target = serde_json::from_str(&rewrite.value)?;
    Ok(())
}
