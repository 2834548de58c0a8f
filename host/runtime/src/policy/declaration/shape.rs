//! The members that a declaration may have, and their types: steps 5 and 6 of §7.7.6.

use std::collections::HashSet;

use hookcell_core::{JsonKind, JsonRef, Point};

use self::Shape::{Any, Flag, List, Number, Object, OneOf, OrNull, Set, Text};
use crate::refusal::{Findings, Refusal, RefusalClass};

enum Shape {
    Any,
    Flag,
    /// An integer from 1 to this.
    Number(u64),
    OneOf(&'static [&'static str]),
    /// A string that passes the test, which the text describes.
    Text(fn(&str) -> bool, &'static str),
    OrNull(&'static Shape),
    /// At most so many items.
    List(&'static Shape, usize),
    /// At least so many items, all different.
    Set(&'static Shape, usize),
    Object(&'static [(&'static str, Shape)]),
}

const REQUIRED: [(&str, &[&str]); 3] = [
    ("", &["bindings"]),
    ("host", &["name"]),
    ("bindings", &["id", "kind"]),
];
/// Members that version 1.0 lacks.
const SINCE_1_1: [&str; 2] = ["failure", "on_error"];

const NAME: Shape = Text(
    is_name,
    "up to 64 of a-z, 0-9, _ and -, starting with a letter",
);
const POINT: Shape = Text(
    |text| text.parse::<Point>().is_ok(),
    "an interception point",
);
const TIMEOUT: Shape = OrNull(&Number(3_600_000));
const ON_ERROR: Shape = OneOf(&["deny", "continue"]);
const ON_APPROVAL: Shape = OneOf(&["stop", "resume"]);
const ON_CONFLICT: Shape = OneOf(&["deny", "approval"]);

#[rustfmt::skip]
const DOCUMENT: Shape = Object(&[
    ("$schema", Text(|_| true, "a string")),
    ("declaration", Any),
    ("spec", Any),
    ("id", Text(is_label, "up to 64 of a-z, 0-9, ., _ and -, starting with a letter or digit")),
    ("host", Object(&[
        ("name", Text(|text| is_word(text, b"_-", 64), "up to 64 of a-z, 0-9, _ and -")),
        ("version", Text(|text| (1..=64).contains(&text.chars().count()), "1 to 64 characters")),
    ])),
    ("configuration", Object(&[
        ("mode", OneOf(&["enforce", "evaluate_only"])),
        ("composition", Object(&[
            ("profile", OneOf(&["sequential/first_deny", "sequential/run_all", "parallel/strictest", "parallel/unanimous"])),
            ("on_approval", ON_APPROVAL),
            ("on_disagreement", ON_CONFLICT),
            ("on_transform_conflict", ON_CONFLICT),
        ])),
        ("identity_provider", OrNull(&Text(is_provider, "jcs-sha256, or a name that does not start with jcs"))),
        ("approval", Object(&[("resolver", OrNull(&NAME)), ("redactor", OrNull(&NAME))])),
        ("posture", Object(&[("tool_seam_host_error", OneOf(&["continue", "terminate"]))])),
        ("failure", Object(&[("on_error", ON_ERROR)])),
        ("timeouts", Object(&[("interceptor_ms", TIMEOUT), ("approval_resolver_ms", TIMEOUT)])),
        ("records", Object(&[("max_buffered", OrNull(&Number((1 << 53) - 1)))])),
    ])),
    ("surface", Object(&[
        ("interception_points", Set(&POINT, 4)),
        ("capabilities", Set(&OneOf(&[
            "model_calls", "tool_calls", "parallel_tool_calls", "streaming", "multi_turn",
            "int64_json", "bigint_json", "incremental_output", "host_declaration",
        ]), 0)),
        ("profiles", Object(&[
            ("sequential/first_deny", Object(&[("on_approval", Set(&ON_APPROVAL, 1))])),
            ("sequential/run_all", Object(&[])),
            ("parallel/strictest", Object(&[("on_transform_conflict", Set(&ON_CONFLICT, 1))])),
            ("parallel/unanimous", Object(&[("on_disagreement", Set(&ON_CONFLICT, 1))])),
        ])),
        ("buffered_output", Flag),
        ("exposure_bound", Text(|text| (1..=512).contains(&text.chars().count()), "1 to 512 characters")),
        ("declaration_versions", Set(&Text(is_version, "agent-hooks-declaration/<major>.<minor>"), 1)),
    ])),
    ("bindings", List(&Object(&[
        ("id", NAME),
        ("kind", Text(is_kind, "names joined by dots, such as hookcell.wasm")),
        ("config", Any),
        ("at", Set(&POINT, 1)),
        ("timeout_ms", TIMEOUT),
        ("on_error", ON_ERROR),
    ]), 256)),
    ("extensions", Any),
]);

fn is_word(text: &str, marks: &[u8], most: usize) -> bool {
    let fits =
        |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || marks.contains(&byte);
    (1..=most).contains(&text.len()) && text.bytes().all(fits)
}

fn is_identifier(text: &str, marks: &[u8], most: usize) -> bool {
    text.starts_with(|first: char| first.is_ascii_lowercase()) && is_word(text, marks, most)
}

fn is_name(text: &str) -> bool {
    is_identifier(text, b"_-", 64)
}

fn is_label(text: &str) -> bool {
    text.starts_with(char::is_alphanumeric) && is_word(text, b"._-", 64)
}

fn is_provider(text: &str) -> bool {
    text == "jcs-sha256" || (is_name(text) && !text.starts_with("jcs"))
}

fn is_kind(text: &str) -> bool {
    let mut parts = text.split('.');
    text.len() <= 128 && text.contains('.') && parts.all(|part| is_identifier(part, b"_-", 128))
}

fn is_version(text: &str) -> bool {
    let is_number = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
    text.strip_prefix("agent-hooks-declaration/")
        .and_then(|version| version.split_once('.'))
        .is_some_and(|(major, minor)| is_number(major) && is_number(minor))
}

pub(super) fn check(root: JsonRef<'_>, minor: usize) -> Result<(), Refusal> {
    let mut walk = Walk {
        minor,
        unknown: Findings::default(),
        invalid: Findings::default(),
    };
    walk.value(root, &DOCUMENT, "", "");
    let mut invalid = walk.invalid;
    walk.unknown.refuse(RefusalClass::UnknownField)?;

    if let Some(extensions) = root.get("extensions") {
        let mut keys = extensions.members().map(|(key, _)| key);
        invalid.unless(
            extensions.kind() == JsonKind::Object
                && keys.all(|key| is_identifier(key, b"_", usize::MAX)),
            "/extensions",
            "must be an object whose keys are a-z, 0-9 and _, starting with a letter",
        );
    }
    if let Some(surface) = root.get("surface") {
        let streams = surface.get("buffered_output").and_then(JsonRef::as_bool) == Some(false);
        invalid.unless(
            streams == surface.get("exposure_bound").is_some(),
            "/surface/exposure_bound",
            "must be there exactly when buffered_output is false",
        );
    }
    wide_integers(root, &mut String::new(), &mut invalid);
    invalid.refuse(RefusalClass::InvalidField)
}

/// Reports the first under each member of the document. A report for each could be far larger
/// than the document, since a long key repeats in every pointer below it.
fn wide_integers(value: JsonRef<'_>, pointer: &mut String, invalid: &mut Findings) {
    if value.kind() == JsonKind::Number {
        return invalid.add(pointer.as_str(), "an integer must be within ±(2^53 - 1)");
    }
    let is_root = pointer.is_empty();
    let visit = |pointer: &mut String, child: JsonRef<'_>| match child.has_wide_integer() {
        true => {
            wide_integers(child, pointer, invalid);
            is_root.then_some(()).ok_or(())
        }
        false => Ok(()),
    };
    value.visit_children(pointer, visit).ok();
}

struct Walk {
    minor: usize,
    unknown: Findings,
    invalid: Findings,
}

impl Walk {
    /// `owner` is the name of the member that holds `value`, directly or in a list.
    fn value(&mut self, value: JsonRef<'_>, shape: &Shape, pointer: &str, owner: &str) {
        let (text, count) = (value.as_str(), value.items().len());
        let is_list = value.kind() == JsonKind::Array;
        let (fits, wanted) = match shape {
            Any => return,
            OrNull(_) if value.is_null() => return,
            OrNull(shape) => return self.value(value, shape, pointer, owner),
            Flag => (value.as_bool().is_some(), "true or false".to_owned()),
            Number(most) => (
                value
                    .as_u64()
                    .is_some_and(|number| (1..=*most).contains(&number)),
                format!("an integer from 1 to {most}"),
            ),
            OneOf(words) => (
                text.is_some_and(|text| words.contains(&&*text)),
                format!("one of {}", words.join(", ")),
            ),
            Text(test, wanted) => (text.is_some_and(|text| test(&text)), (*wanted).to_owned()),
            List(_, most) => (
                is_list && count <= *most,
                format!("a list of at most {most}"),
            ),
            Set(_, least) => {
                let different: HashSet<_> = value.items().map(JsonRef::canonical).collect();
                (
                    is_list && count >= *least && different.len() == count,
                    format!("a list of {least} or more, all different"),
                )
            }
            Object(_) => (value.kind() == JsonKind::Object, "an object".to_owned()),
        };
        self.invalid
            .unless(fits, pointer, format_args!("must be {wanted}"));
        match shape {
            List(each, _) | Set(each, _) => {
                for (index, item) in value.items().enumerate() {
                    self.value(item, each, &format!("{pointer}/{index}"), owner);
                }
            }
            Object(members) if fits => self.object(value, members, pointer, owner),
            _ => {}
        }
    }

    fn object(&mut self, object: JsonRef<'_>, members: &[(&str, Shape)], at: &str, owner: &str) {
        for (key, value) in object.members() {
            let pointer = format!("{at}/{}", key.replace('~', "~0").replace('/', "~1"));
            match members.iter().find(|(name, _)| *name == key) {
                Some(_) if self.minor == 0 && SINCE_1_1.contains(&key) => {
                    self.unknown
                        .add(pointer, "this needs agent-hooks-declaration/1.1");
                }
                Some((_, shape)) => self.value(value, shape, &pointer, key),
                None => self.unknown.add(pointer, "there is no such member"),
            }
        }
        let required = REQUIRED.iter().filter(|(name, _)| *name == owner);
        for key in required.flat_map(|(_, keys)| *keys) {
            let is_there = object.get(key).is_some();
            self.invalid
                .unless(is_there, format!("{at}/{key}"), "is missing");
        }
    }
}
