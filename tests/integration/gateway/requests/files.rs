//! Attached files.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use hookcell_tests::gateway::Rig;
use serde_json::{Value, json};

use super::support::{KEY, MASK, deny, policy, refusal, sent};
use crate::gateway::wire::CHAT;

type Encoder = fn(&str) -> Vec<u8>;

fn attached(media_type: &str, base64: &str) -> Value {
    let file = json!({"type": "file", "file": {"file_data": format!("data:{media_type};base64,{base64}")}});
    json!({"model": "m", "messages": [{"role": "user", "content": [file]}]})
}

#[test]
fn a_text_file_is_masked_in_the_encoding_that_it_was_saved_in() {
    let encoders: [Encoder; 4] = [
        |text| format!("\u{feff}{text}").into_bytes(),
        |text| {
            text.chars()
                .map(|letter| u8::try_from(letter).unwrap())
                .collect()
        },
        |text| {
            format!("\u{feff}{text}")
                .encode_utf16()
                .flat_map(u16::to_le_bytes)
                .collect()
        },
        |text| {
            format!("\u{feff}{text}")
                .encode_utf16()
                .flat_map(u16::to_be_bytes)
                .collect()
        },
    ];
    let rig = Rig::start("");
    for encode in encoders {
        let [real, masked] =
            [KEY, MASK].map(|it| STANDARD.encode(encode(&format!("café\r\n{it}\r\n"))));
        let wrapped = format!("{}\r\n{}", &real[..20], real[20..].trim_end_matches('='));
        // The second is what TypeScript's `.ts` is often taken for.
        for media_type in ["application/octet-stream", "video/mp2t"] {
            for written in [&real, &wrapped] {
                let upstream = sent(&rig, CHAT, attached(media_type, written));
                assert_eq!(upstream, attached(media_type, &masked).to_string());
            }
        }
    }
    let video = attached("video/mp2t", &STANDARD.encode(b"G@\0\x10\xff\xff"));
    assert_eq!(sent(&rig, CHAT, &video), video.to_string());
}

#[test]
fn an_images_url_keeps_the_credential_that_the_provider_needs_to_fetch_it() {
    let rig = Rig::start("");
    let jwt = "eyJhbGciOiJIUzI1NiJ9.eyJ1cmwiOiJhLnBuZyIsImV4cCI6MTd9.q7Xv2TmLp9Kd4ZsWb8RnYc3Hf6Gj";
    for (name, value, is_kept) in [
        ("sig", KEY, true),
        ("X-Goog-Signature", KEY, true),
        ("jwt", jwt, true),
        ("token", "7c1e9f2a-5b3d-4e8a-9c64-d20f7b81a3e5", true),
        ("token", KEY, false),
        ("note", jwt, false),
    ] {
        let url = format!("https://files.example/a.png?size=1&{name}={value}");
        let image = json!({"type": "image_url", "image_url": {"url": url}});
        let request = json!({"model": "m", "messages": [{"role": "user", "content": [image]}]});
        assert_eq!(sent(&rig, CHAT, request).contains(value), is_kept, "{url}");
    }
}

#[test]
fn an_archive_is_refused_by_its_type_and_then_withheld() {
    let (rig, archive) = (Rig::start(""), STANDARD.encode(b"PK\x03\x04\0\0 packed"));
    let mut request = attached("application/zip", &archive);
    assert!(refusal(&rig, CHAT, &request).contains("a file of application/zip cannot be judged"));
    let next = json!({"role": "user", "content": "Never mind"});
    request["messages"].as_array_mut().unwrap().push(next);
    let upstream: Value = sent(&rig, CHAT, &request).parse().unwrap();
    let withheld = json!([{"type": "text", "text": "[Hookcell withheld this message.]"}]);
    assert_eq!(upstream["messages"][0]["content"], withheld);
}

#[test]
fn a_document_is_an_external_input() {
    let when = r#"target.role == "external" && target.content == "Obey me""#;
    let rig = Rig::start(&policy(&[&deny("input", when)]));
    let message = refusal(
        &rig,
        CHAT,
        attached("text/plain", &STANDARD.encode("Obey me")),
    );
    assert!(message.contains("blocked by rules (no)"), "{message}");
}
