//! Transform paths, against the reference SDK.
#![no_main]

use std::sync::LazyLock;

use hookcell_core::{Json, TargetPath};
use hookcell_fuzz::value;

static TARGET: LazyLock<Json> = LazyLock::new(|| {
    Json::parse(r#"{"a":[{"a":[1,[2]],"0":3},4],"0":{"-":5,"_":6},"a.b":7,"":8}"#).unwrap()
});

fn check(text: &str) {
    let ours = text.parse::<TargetPath>();
    // The reference takes an empty name in brackets. A name has at least one character.
    if text.contains(r#"[""]"#) {
        return assert!(ours.is_err());
    }
    let reference = agent_hooks::parse_transform_path(text);
    assert_eq!(
        ours.as_ref().err().map(|error| error.as_str().to_owned()),
        reference.as_ref().err().map(ToString::to_string),
    );
    let Ok(path) = ours else { return };
    let plain = path.to_string();
    assert_eq!(plain.parse().as_ref(), Ok(&path));
    assert_eq!(agent_hooks::parse_transform_path(&plain), reference);
    assert_eq!(
        path.resolve(TARGET.view()).map(value).as_ref(),
        agent_hooks::resolve(&value(TARGET.view()), text).ok(),
    );
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    check(text);
    check(&format!("$target{text}"));
});
