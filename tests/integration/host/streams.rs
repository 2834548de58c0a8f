//! The gate for a model's streamed text.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use hookcell::{ApprovalRequest, HostError, Session};
use serde_json::json;

use super::approvals::asks;
use super::declarations::declared;
use super::fixtures::{configure, load};
use crate::conformance::script::Answering;

const PII: &str = "[[interceptor]]\nsource = 'builtin:pii'";
const NO_CALLS: [(); 0] = [];

/// What was released before the end, and what at the end.
async fn stream(session: &Session, chunks: &[&str]) -> (String, String) {
    let (mut gate, mut early) = (session.stream("model"), String::new());
    for chunk in chunks {
        early += &gate.push(chunk).await.unwrap();
    }
    (early, gate.finish(NO_CALLS, "stop").await.unwrap().rest)
}

#[tokio::test]
async fn however_text_is_cut_what_is_released_is_the_masked_whole() {
    let host = load(PII).await;
    let text = "Écrivez à pat@example.com, or pay with 4111 1111 1111 1111 今日は。 ".repeat(12);
    let mut whole = host.session("whole").stream("model");
    whole.hold(&text);
    let masked = whole.finish(NO_CALLS, "stop").await.unwrap().rest;
    assert_eq!(masked.matches("[REDACTED:").count(), 24, "{masked}");

    let mut random = fastrand::Rng::with_seed(7);
    for round in 0..20 {
        let (mut chunks, mut rest) = (Vec::new(), text.as_str());
        while !rest.is_empty() {
            let (chunk, after) = rest.split_at(rest.ceil_char_boundary(random.usize(1..40)));
            chunks.push(chunk);
            rest = after;
        }
        let (early, late) = stream(&host.session(&round.to_string()), &chunks).await;
        assert!(early.len() > late.len(), "most of it is released early");
        assert_eq!(early + &late, masked);
    }
}

#[tokio::test]
async fn a_transform_of_released_text_ends_the_stream_for_good() {
    let host = load(PII).await;
    let mut gate = host.session("s").stream("model").step(1).hold_back(0);
    assert_eq!(
        gate.push("Card 4111 1111 ").await.unwrap(),
        "Card 4111 1111 "
    );
    for chunk in ["1111 1111 ", "and more "] {
        let blocked = gate.push(chunk).await.unwrap_err();
        assert_eq!(
            blocked.verdict().host_error(),
            Some(HostError::StreamingUnsupported)
        );
    }
    assert!(gate.finish(NO_CALLS, "stop").await.is_err());
}

#[tokio::test]
async fn emissions_grow_with_the_logarithm_of_a_streams_length() {
    let host = load("[[interceptor]]\nsource = 'builtin:allow'").await;
    let session = host.session("s");
    stream(&session, &vec!["word "; 40_000]).await;
    let next = session.stream("model").abort().await;
    assert!(!next.proceeds());
    assert!((50..150).contains(&next.record().sequence), "{next:?}");
}

#[tokio::test]
async fn a_declaration_must_ask_for_early_release() {
    let surface = json!({"buffered_output": false, "exposure_bound": "none"});
    for (more, is_early) in [(json!({}), false), (json!({"surface": surface}), true)] {
        let (early, late) = stream(&declared(more).await.session("s"), &["word "; 100]).await;
        assert_eq!(!early.is_empty(), is_early);
        assert_eq!(early + &late, "word ".repeat(100));
    }
}

#[tokio::test]
async fn an_interceptor_at_output_alone_sees_the_text_before_any_is_released() {
    let host = load(&format!(
        "[[interceptor]]\nsource = 'builtin:allow'\n{PII}\nat = ['output']"
    ))
    .await;
    let (early, late) = stream(&host.session("s"), &["pat@example.com "; 40]).await;
    assert_eq!((&*early, late), ("", "[REDACTED:email] ".repeat(40)));
}

#[tokio::test]
async fn an_interceptor_that_only_watches_the_output_holds_no_text_back() {
    let allow = "[[interceptor]]\nsource = 'builtin:allow'";
    let host = load(&format!(
        "{allow}\n{PII}\nat = ['output']\nmode = 'evaluate_only'"
    ))
    .await;
    let chunks = ["Write to pat@example.com. "; 40];
    let (early, late) = stream(&host.session("s"), &chunks).await;
    assert!(!early.is_empty());
    assert_eq!(early + &late, chunks.concat());
}

#[tokio::test]
async fn the_response_at_the_end_has_the_text_as_output_left_it() {
    let policy = format!("[[interceptor]]\nsource = 'builtin:allow'\n{PII}\nat = ['output']");
    let mut gate = load(&policy).await.session("s").stream("model");
    gate.hold("Write to pat@example.com");
    let calls = json!([{"id": "1", "name": "search", "args": {}}]);
    let end = gate.finish(&calls, "tool_calls").await.unwrap();
    assert_eq!(
        json!(end.response),
        json!({"content": "Write to [REDACTED:email]", "tool_calls": calls, "finish_reason": "tool_calls"})
    );
}

#[tokio::test]
async fn a_person_is_asked_about_one_part_and_then_about_the_whole() {
    let asked = Arc::new(AtomicUsize::new(0));
    let count = Arc::clone(&asked);
    let resolver = Answering(move |request: &ApprovalRequest| {
        count.fetch_add(1, Ordering::Relaxed);
        Some(json!(request.approve()))
    });
    let policy = format!(
        "[[interceptor]]\nsource = 'builtin:allow'\n{}at = ['post_model_call']",
        asks("guard")
    );
    let host = configure(&policy).resolver(resolver).load().await.unwrap();
    let (early, late) = stream(&host.session("s"), &["word "; 400]).await;
    assert_eq!(
        (early + &late, asked.load(Ordering::Relaxed)),
        ("word ".repeat(400), 2)
    );
}

#[tokio::test]
async fn a_dropped_gate_is_recorded_as_a_broken_stream() {
    let dir = tempfile::tempdir().unwrap();
    let log = dir.path().join("audit.jsonl");
    let host = load(&format!("audit.path = '{}'\n{PII}", log.display())).await;
    assert_eq!(
        host.session("s")
            .stream("model")
            .push("Unjudged")
            .await
            .unwrap(),
        ""
    );
    for _ in 0..6000 {
        if std::fs::read_to_string(&log)
            .unwrap()
            .contains("host_error:streaming_unsupported")
        {
            return;
        }
        tokio::time::sleep(std::time::Duration::from_millis(10)).await;
    }
    panic!("no record");
}
