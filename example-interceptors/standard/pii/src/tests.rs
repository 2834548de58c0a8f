use hookcell_guest::testing::{self, tool_call, tool_result};
use hookcell_guest::{Decision, Point, Result, Value, json};
use masking::Masker;

use crate::Pii;
use crate::detector::PersonalData;

const EMAIL: &str = "[REDACTED:email]";

fn mask(text: &str) -> Option<String> {
    Masker::new(&PersonalData {
        disabled: Vec::new(),
    })
    .mask("", text)
}

#[test]
fn masks_each_type_and_nothing_around_it() {
    let cases: [(&str, &[&str]); 6] = [
        (
            "email",
            &[
                "a.b+c@mail.example.org",
                "josé@correo.es",
                "o'neill@example.ie",
                "12@163.com",
                "a@1st.2nd.org",
            ],
        ),
        (
            "phone",
            &[
                "+44 20 7946 0958",
                "+14155550132",
                "(415) 555-0132",
                "415.555.0132x12",
                "1-800-555-0199",
                "020 7946 0958",
                "+49 (0)30 123456",
                "(+33) 1 99 00 12 34",
            ],
        ),
        (
            "card",
            &[
                "4111111111111111",
                "4111 1111 1111 1111",
                "3782-822463-10005",
            ],
        ),
        (
            "iban",
            &[
                "DE89370400440532013000",
                "GB82 WEST 1234 5698 7654 32",
                "be68539007547034",
            ],
        ),
        ("ssn", &["219-09-9999"]),
        ("ip", &["203.0.113.7", "2001:db8::8a2e:370:7334", "fe80::1"]),
    ];
    for (kind, values) in cases {
        for value in values {
            for frame in [
                "@",
                "It is @.",
                "é (@), ü",
                "x='@'",
                "value:@;",
                r"a\n@\n",
                "\x1b[1m@\x1b[0m",
            ] {
                let expected = frame.replace('@', &format!("[REDACTED:{kind}]"));
                assert_eq!(mask(&frame.replace('@', value)), Some(expected), "{value}");
            }
        }
    }
}

#[test]
fn an_ambiguous_number_needs_a_cue() {
    for (cue, number) in [
        ("Phone:", "555 0132"),
        ("ssn", "219099999"),
        ("card", "4222222222222"),
    ] {
        assert!(mask(&format!("{cue} {number}")).is_some(), "{cue}");
        assert!(
            mask(&format!(r#"{{"{cue}": ["", "{number}"]}}"#)).is_some(),
            "{cue}"
        );
        assert_eq!(mask(&format!("{cue} order {number}")), None);
    }
}

#[test]
fn look_alikes_pass() {
    for text in [
        "4111111111111112 DE89370400440532013001 000-12-3456 0.4111111111111111",
        "call on 2024-05-15 15:00:00, call 15.05.2024, call 1234.5678, call_id 12345678",
        "123e4567-e89b-12d3-a456-426614174000 1715785200000 1 234 567 890 200 404 1024",
        "127.0.0.1 0.0.0.0 255.255.255.0 1.2.3.4.5 v1.2.3.4 version 4.0.2.1 999.1.1.1",
        "Face::add std::fmt a[100::200] 12:30:45 00:1a:2b:3c:4d:5e",
        "logo@2x.png react@18.2.0 pkg@1.0.0-beta.rc git@github.com:a/b @handle user@localhost",
    ] {
        assert_eq!(mask(text), None);
    }
}

#[test]
fn json_in_a_string_stays_json_at_every_level() {
    let document = |email: &str, card: Value| json!({"a": format!("é\n{email}\t\"{email}\"\\{email}"), email: [card, 1.5]});
    let mut text = document("ann@example.org", json!(4111111111111111u64)).to_string();
    let mut expected = document(EMAIL, json!("[REDACTED:card]")).to_string();
    for _ in 0..4 {
        assert_eq!(mask(&text).as_ref(), Some(&expected));
        (text, expected) = (json!([text]).to_string(), json!([expected]).to_string());
    }
}

#[test]
fn escapes_and_depth_hide_nothing() {
    // It cannot be told from a newline, so the `n` stays.
    assert_eq!(mask(r"CORP\nan@b.org"), Some(format!(r"CORP\n{EMAIL}")));
    assert_eq!(
        mask(r#"[ "a\u0040b.org", 1.0 ]"#),
        Some(format!(r#"[ "{EMAIL}", 1.0 ]"#))
    );
    assert_eq!(
        mask(r#"["\ud800a@b.org\n"]"#),
        Some(format!(r#"["\ud800{EMAIL}\n"]"#))
    );
    let quoted = |text: &str| (0..11).fold(format!("\n{text}"), |text, _| json!(text).to_string());
    assert_eq!(mask(&quoted("a@b.org")), Some(quoted(EMAIL)));
    let nested = |text: &str| format!("{}\"{text}\"{}", "[".repeat(50_000), "]".repeat(50_000));
    assert_eq!(mask(&nested("a@b.org")), Some(nested(EMAIL)));
}

#[test]
fn tool_arguments_are_left_whole_unless_asked() -> Result<()> {
    let args = json!({"to": "a@b.org"});
    let response = |text| {
        json!({
            "content": [{"type": "text", "text": text}, {"type": "tool_use", "input": args}],
            "tool_calls": [{"args": args}],
        })
    };
    let mut pii = testing::load::<Pii>(json!({}))?;
    assert_eq!(
        pii.run(tool_call("send", args.clone()))?.verdict.decision(),
        Decision::Allow
    );
    assert_eq!(
        pii.run(testing::context(Point::PostModelCall, response("a@b.org")))?
            .target,
        response(EMAIL)
    );
    for point in [Point::AgentStartup, Point::AgentShutdown] {
        assert_eq!(pii.run(testing::context(point, args.clone()))?.target, args);
    }
    let mut pii = testing::load::<Pii>(json!({"tool_arguments": "mask"}))?;
    assert_eq!(
        pii.run(tool_call("send", args))?.target,
        json!({"to": EMAIL})
    );
    Ok(())
}

#[test]
fn a_type_can_be_switched_off() -> Result<()> {
    let mut pii = testing::load::<Pii>(json!({"disable": ["ip"]}))?;
    let outcome = pii.run(tool_result("read", json!({"a b": ["a@b.org 203.0.113.7"]})))?;
    assert_eq!(
        outcome.target,
        json!({"a b": [format!("{EMAIL} 203.0.113.7")]})
    );
    assert_eq!(outcome.verdict.reason(), Some("pii_masked"));
    assert!(!outcome.verdict.message().unwrap().contains("a@b.org"));
    assert!(testing::load::<Pii>(json!({"disable": ["name"]})).is_err());
    assert!(testing::load::<Pii>(json!({"types": []})).is_err());
    Ok(())
}

#[test]
fn any_mix_of_fragments_leaves_valid_json() {
    let fragments: Vec<_> = r#"a@b.org|4111|111111111111|415-555-0132|fe80::1|DE89|\|"|n|u00e9|é|:|.|@|(|)|+| |call |x"#.split('|').collect();
    let mut state = 1u64;
    let mut pick = |_| {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1);
        fragments[(state >> 33) as usize % fragments.len()]
    };
    for _ in 0..20_000 {
        let text = json!([(0..8).map(&mut pick).collect::<String>()]).to_string();
        let masked = mask(&text).unwrap_or(text);
        assert!(
            serde_json::from_str::<[String; 1]>(&masked).is_ok(),
            "{masked}"
        );
    }
}

#[test]
fn escapes_beside_a_mask_stay_as_they_were_written() {
    let text = |email| format!(r#"["\u00e9 \ud83d\ude00 \/ {email}\u000A{email} \ud83d"]"#);
    assert_eq!(mask(&text("a@b.org")), Some(text(EMAIL)));
}

mod look_alikes;
mod tables;
