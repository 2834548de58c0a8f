//! The JSON index against `serde_json`, and the canonical form against the reference SDK.
#![no_main]

use hookcell_core::{Json, JsonError};
use hookcell_fuzz::{assert_indexed, generate, pointers, value};
use libfuzzer_sys::arbitrary::Unstructured;
use serde_json::Value;

/// Whether valid JSON `text` has more members than its value, which keeps one for each key.
fn has_duplicates(text: &str, read: &Value) -> bool {
    let members = |text: &str| {
        let unescaped = text.replace(r"\\", "").replace(r#"\""#, "");
        let between_strings = unescaped.split('"').step_by(2);
        between_strings.flat_map(|part| part.matches(':')).count()
    };
    members(text) > members(&read.to_string())
}

fn check(text: &str, probe: &str) {
    // serde_json gives keys of this form a meaning of its own.
    if text.contains("serde_json") {
        return;
    }
    let (json, expected) = match (Json::parse(text), serde_json::from_str::<Value>(text)) {
        (Ok(json), Ok(expected)) => (json, expected),
        (Err(_), Err(_)) => return,
        (Err(error), Ok(read)) => {
            assert!(matches!(error, JsonError::DuplicateKey(_)), "{error}");
            return assert!(has_duplicates(text, &read));
        }
        // We take one level more than serde_json, and integers of any size.
        (Ok(json), Err(error)) => {
            let error = error.to_string();
            let wide = error.starts_with("number out of range") && json.view().has_wide_integer();
            return assert!(wide || error.starts_with("recursion limit"), "{error}");
        }
    };
    let view = json.view();
    assert!(!has_duplicates(text, &expected));
    assert_indexed(view, &expected);

    let canonical = view.canonical();
    let again = Json::parse(&*canonical).unwrap();
    assert_eq!(again.view().canonical(), canonical);
    if !view.has_wide_integer() {
        assert_eq!(canonical, agent_hooks::canonical_json(&expected));
        // 1e20 is a float, but its canonical form is a wide integer.
        assert!(again == json || again.view().has_wide_integer());
    }
    let pretty = Json::parse(view.pretty()).unwrap();
    assert_eq!(pretty, json);
    assert_eq!(pretty.view().compact(), view.compact());

    let quoted = json.quote_wide_integers();
    assert!(!quoted.view().has_wide_integer());
    assert_eq!(quoted.restore_wide_integers(&json).text(), json.text());

    let mut strings = 0;
    for pointer in pointers(&expected) {
        let found = view.pointer(&pointer).unwrap().map(value);
        assert_eq!(found.as_ref(), expected.pointer(&pointer));
        strings += usize::from(found.is_some_and(|found| found.is_string()));
    }
    let visited = view.visit_strings(&mut String::new(), &mut |pointer, text| {
        assert_eq!(expected.pointer(pointer), Some(&Value::from(text)));
        strings -= 1;
        Ok::<(), ()>(())
    });
    assert_eq!((visited, strings), (Ok(()), 0));
    if let Ok(found) = view.pointer(probe) {
        assert_eq!(found.map(value).as_ref(), expected.pointer(probe));
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // JSON holds no raw NUL, so one can set a pointer apart from the document.
    let text = String::from_utf8_lossy(bytes);
    let (document, probe) = text.rsplit_once('\0').unwrap_or((&text, "/0"));
    check(document, probe);
    if let Ok(generated) = generate::value(&mut Unstructured::new(bytes), 3) {
        check(&generated, probe);
    }
});
