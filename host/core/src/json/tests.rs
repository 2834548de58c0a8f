use serde_json::{Value, json};

use super::*;

fn parse(text: &str) -> Json {
    Json::parse(text).unwrap()
}

fn nested(levels: usize) -> String {
    format!("{}0{}", "[".repeat(levels), "]".repeat(levels))
}

#[test]
fn what_readers_disagree_on_is_refused() {
    assert_eq!(
        Json::parse(r#"[{"a":1,"\u0061":2}]"#),
        Err(JsonError::DuplicateKey(1))
    );
    assert_eq!(Json::parse("[1e999]"), Err(JsonError::NotFinite(1)));
    for text in [
        r#""\ud800""#,
        r#"{"\udc00":1}"#,
        "NaN",
        "-Infinity",
        "[1,]",
        "1 2",
        "",
        "01",
        "\"a\nb\"",
    ] {
        assert!(
            matches!(Json::parse(text), Err(JsonError::Syntax(_))),
            "{text}"
        );
    }
}

#[test]
fn nesting_stops_at_128_levels() {
    assert!(Json::parse(nested(128)).is_ok());
    assert_eq!(Json::parse(nested(129)), Err(JsonError::TooDeep));
    assert_eq!(Json::parse(nested(1_000_000)), Err(JsonError::TooDeep));
}

#[test]
fn a_repeated_member_counts_its_own_depth() {
    let text = format!(r#"{{"a":{0},"b":{{"c":{0}}}}}"#, nested(127));
    assert_eq!(Json::parse_with(text, |_| true), Err(JsonError::TooDeep));
}

#[test]
fn the_canonical_form_follows_rfc_8785() {
    for (text, canonical) in [
        (
            "[1.0, -0, -0.0, 1E21, 1e-7, 0.000001, 4.50, 1e2]",
            "[1,0,0,1e+21,1e-7,0.000001,4.5,100]",
        ),
        (
            r#""\/\u0041\u000A\u001F\u0022\u005c\\u0041\ud83d\ude00\u007f""#,
            "\"/A\\n\\u001f\\\"\\\\\\\\u0041😀\u{7f}\"",
        ),
        (
            r#"{"\ufb33":1,"😀":2,"b":3,"":4,"ab":5,"a":6}"#,
            "{\"\":4,\"a\":6,\"ab\":5,\"b\":3,\"😀\":2,\"\u{fb33}\":1}",
        ),
    ] {
        assert_eq!(parse(text).view().canonical(), canonical);
    }
}

#[test]
fn compact_text_keeps_order_and_digits() {
    let json = parse(
        "{ \"b\" : [ 1.10 ,\r\n 123456789012345678901234567890 ], \"a\" : \"x y\", \"c\": { } }",
    );
    let compact = r#"{"b":[1.10,123456789012345678901234567890],"a":"x y","c":{}}"#;
    assert_eq!(serde_json::to_string(&json).unwrap(), compact);
    assert_eq!(parse(&json.view().pretty()).to_string(), compact);
}

#[test]
fn equality_ignores_spelling_but_not_digits() {
    assert_eq!(
        parse(r#"{"a":[1.0,"\u0041"],"b":null}"#),
        parse(r#"{"b":null, "a":[1,"A"]}"#)
    );
    assert_ne!(parse("[9007199254740993]"), parse("[9007199254740992]"));
    assert_ne!(parse(r#"{"a":1}"#), parse(r#"{"a":1,"b":1}"#));
    assert_ne!(parse("[[]]"), parse("[{}]"));
}

#[test]
fn pointers_follow_rfc_6901() {
    let json = parse(r#"{"a/b":{"~":[7,8]},"":1}"#);
    let at = |pointer| {
        json.view()
            .pointer(pointer)
            .map(|found| found.map(JsonRef::text))
    };
    assert_eq!(at("/a~1b/~0/1"), Ok(Some("8")));
    assert_eq!(at("/"), Ok(Some("1")));
    for absent in [
        "/a~1b/~0/01",
        "/a~1b/~0/+1",
        "/a~1b/~0/2",
        "/a~1b/~0/-",
        "/x/y",
    ] {
        assert_eq!(at(absent), Ok(None), "{absent}");
    }
    for malformed in ["a", "/~", "/~2", "/x/~"] {
        assert_eq!(at(malformed), Err(PointerError), "{malformed}");
    }
}

#[test]
fn wide_integers_are_quoted_and_restored() {
    let original = parse(
        r#"{"id":9007199254740992,"same":"9007199254740992","ok":-9007199254740991,"f":1e+21}"#,
    );
    let quoted = original.quote_wide_integers();
    assert_eq!(
        quoted.text(),
        r#"{"id":"9007199254740992","same":"9007199254740992","ok":-9007199254740991,"f":1e+21}"#
    );
    assert_eq!(
        quoted.restore_wide_integers(&original).text(),
        original.text()
    );
    let moved = parse(r#"{"ids":["9007199254740992"]}"#);
    assert_eq!(
        moved.restore_wide_integers(&original).text(),
        r#"{"ids":[9007199254740992]}"#
    );
}

pub(crate) fn random_text(rng: &mut fastrand::Rng) -> String {
    let pieces = [
        "a", "b", "/", "~", "\\", "\"", "\n", "\0", "é", "\u{e000}", "😀", "u0041",
    ];
    (0..rng.usize(..4))
        .map(|_| *rng.choice(&pieces).unwrap())
        .collect()
}

pub(crate) fn random_value(rng: &mut fastrand::Rng, depth: u32) -> Value {
    let width = if depth == 3 { 40 } else { 4 };
    match rng.u32(..if depth == 0 { 4 } else { 7 }) {
        0 => json!(rng.choice([None, Some(true), Some(false)]).unwrap()),
        1 => json!(rng.i32(..)),
        2 => json!(f64::from(rng.i16(..)) / 8.0),
        3 => json!(random_text(rng)),
        4 => (0..rng.usize(..width))
            .map(|_| random_value(rng, depth - 1))
            .collect(),
        _ => (0..rng.usize(..width))
            .map(|_| (random_text(rng), random_value(rng, depth - 1)))
            .collect(),
    }
}

#[test]
fn every_string_is_found_at_its_pointer_as_serde_json_finds_it() {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut strings = 0;
    for _ in 0..300 {
        let part = random_value(&mut rng, 3);
        let value = json!({"a": part, "b": {"c": part}, "d": random_value(&mut rng, 2)});
        let json =
            Json::parse_with(format!("{value:#}").replace("\n      ", "\n    "), |_| true).unwrap();
        assert_eq!(json.to_string(), value.to_string());
        let mut check = |pointer: &str, text: Cow<'_, str>| {
            strings += 1;
            assert_eq!(value.pointer(pointer), Some(&json!(text)));
            assert_eq!(
                json.view().pointer(pointer)?.and_then(JsonRef::as_str),
                Some(text)
            );
            Ok::<(), PointerError>(())
        };
        json.view()
            .visit_strings(&mut String::new(), &mut check)
            .unwrap();
    }
    assert!(strings > 1000);
}

#[test]
fn the_search_for_wide_integers_finds_one_at_any_offset_and_skips_other_digits() {
    for padding in 0..40 {
        let found = |value: &str| {
            let (pad, short) = ("x".repeat(padding), "7".repeat(padding % 15 + 1));
            let alone = wide::may_hold_wide_integer(&format!("{}{value}", " ".repeat(padding)));
            for text in [
                format!(r#"["{pad}",{short},{value}]"#),
                format!("{{\"{pad}\" :\n{value}\t}}"),
                format!(r#"[[{value},"{pad}"]]"#),
            ] {
                assert_eq!(wide::may_hold_wide_integer(&text), alone, "{text}");
            }
            alone
        };
        for wide in ["9007199254740992", "-9007199254740992", &"9".repeat(50)] {
            assert!(found(wide), "{wide}");
        }
        for other in [
            "900719925474099",
            "0.30000000000000004",
            "12345678901234567890.5",
            r#""12345678901234567890""#,
            r#""at: 1700000000000000000 ns""#,
        ] {
            assert!(!found(other), "{other}");
        }
    }
}
