//! A key in any place of a request that can hold text never reaches the upstream, and all else in
//! the request stays as it was written.
//!
//! In the samples, `@T` is a text, `@B` a text in base64, and `@O` an opaque value that looks like a key.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use hookcell_tests::gateway::Rig;

use super::support::{KEY, MASK, MESSAGES, RESPONSES, SECRETS, policy, send};
use crate::gateway::wire::CHAT;

const CHAT_SAMPLE: &str = include_str!("chat.json");
const RESPONSES_SAMPLE: &str = include_str!("responses.json");
const MESSAGES_SAMPLE: &str = include_str!("messages.json");

/// The sample with `text` in the places that `chosen` accepts, and harmless words in the others.
/// `written` is `text` as it stands in a JSON string.
fn fill(sample: &str, chosen: impl Fn(usize) -> bool, text: &str, written: &str) -> String {
    let mut pieces = sample.split('@');
    let mut body = pieces.next().unwrap().to_owned();
    for (place, piece) in pieces.enumerate() {
        let (marker, rest) = piece.split_at(1);
        body += &match (marker, chosen(place)) {
            ("O", _) => KEY.to_owned(),
            ("B", true) => STANDARD.encode(text),
            ("B", false) => STANDARD.encode("Some words"),
            (_, true) => format!("{written} {place}"),
            (_, false) => format!("Text {place}"),
        };
        body += rest;
    }
    body
}

fn without_notices(body: &str) -> String {
    let mut pieces = body.split(r"\n\nHookcell changed this result.");
    let first = pieces.next().unwrap().to_owned();
    pieces.fold(first, |body, piece| {
        body + &piece[piece.find('"').unwrap()..]
    })
}

fn check(paths: &[&str], sample: &str) {
    let (rig, mut random) = (
        Rig::start(&policy(&[SECRETS])),
        fastrand::Rng::with_seed(18),
    );
    let clean = fill(sample, |_| false, "", "");
    let places = sample.matches('@').count();
    // The last round has a key in every place at once.
    for round in 0..=places {
        let key = format!(
            "ghp_{}",
            String::from_iter((0..36).map(|_| random.alphanumeric()))
        );
        let escape = |letter: char| match random.u8(..8) {
            0 => format!("\\u{:04x}", u32::from(letter)),
            _ => letter.to_string(),
        };
        let escaped = String::from_iter(key.chars().map(escape));
        let before = random.choice(["", "Use ", "é: ", "今日は "]).unwrap();
        let after = random.choice(["", " now", ", 😀"]).unwrap();
        let [text, written, masked] =
            [&key, &escaped, MASK].map(|it| format!("{before}{it}{after}"));
        let chosen = |place| place == round || round == places;
        let (path, session) = (paths[round % paths.len()], (round % 2).to_string());

        let upstream = send(&rig, &session, path, fill(sample, chosen, &text, &written)).unwrap();
        let expected = fill(sample, chosen, &masked, &masked);
        let upstream = without_notices(&upstream);
        let differing = upstream.lines().zip(expected.lines()).find(|(a, b)| a != b);
        assert!(upstream == expected, "place {round}: {differing:#?}");
    }
    for path in paths {
        assert_eq!(send(&rig, "0", path, &clean).unwrap(), clean);
    }
}

#[test]
fn no_key_crosses_in_chat_completions() {
    check(&[CHAT], CHAT_SAMPLE);
}

#[test]
fn no_key_crosses_in_responses() {
    let paths = [
        RESPONSES,
        "/v1/responses/input_tokens",
        "/v1/responses/compact",
    ];
    check(&paths, RESPONSES_SAMPLE);
    check(&paths, r#"{"model": "m", "input": "@T"}"#);
}

#[test]
fn no_key_crosses_in_messages() {
    let paths = [MESSAGES, "/v1/messages/count_tokens"];
    check(&paths, MESSAGES_SAMPLE);
    check(&paths, r#"{"system": "@T", "messages": "@T"}"#);
}
