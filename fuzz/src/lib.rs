//! What the fuzz targets share.

pub mod generate;

use hookcell_core::JsonRef;
use serde_json::Value;

/// The value as `serde_json` reads it.
pub fn value(json: JsonRef<'_>) -> Value {
    json.decode().expect("what we accept is JSON")
}

/// Equality by the reference SDK's RFC 8785 form, in which `1.0` is `1`.
pub fn same(a: &Value, b: &Value) -> bool {
    agent_hooks::canonical_json(a) == agent_hooks::canonical_json(b)
}

/// The pointer of every value in `value`, its own included.
pub fn pointers(value: &Value) -> Vec<String> {
    let children: Vec<(String, &Value)> = match value {
        Value::Array(items) => (0..).map(|i: usize| i.to_string()).zip(items).collect(),
        Value::Object(members) => members
            .iter()
            .map(|(key, member)| (key.replace('~', "~0").replace('/', "~1"), member))
            .collect(),
        _ => Vec::new(),
    };
    let below = children.into_iter().flat_map(|(step, child)| {
        let rests = pointers(child).into_iter();
        rests.map(move |rest| format!("/{step}{rest}"))
    });
    std::iter::once(String::new()).chain(below).collect()
}

/// Checks that walking the index finds what `expected` holds, and nothing else.
pub fn assert_indexed(json: JsonRef<'_>, expected: &Value) {
    assert_eq!(json.as_str().as_deref(), expected.as_str());
    assert_eq!(json.as_bool(), expected.as_bool());
    assert_eq!(json.is_null(), expected.is_null());
    assert_eq!(json.items().len(), expected.as_array().map_or(0, Vec::len));
    let members = expected.as_object().map_or(0, serde_json::Map::len);
    assert_eq!(json.members().len(), members);
    if expected.is_number() {
        assert_eq!(&value(json), expected);
    }
    for (index, item) in json.items().enumerate() {
        assert_indexed(item, &expected[index]);
    }
    for (key, member) in json.members() {
        assert_eq!(json.get(key).map(JsonRef::text), Some(member.text()));
        assert_indexed(member, expected.get(key).expect("a key of both"));
    }
}
