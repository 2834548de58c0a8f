//! Large results under the default limits.

use std::time::Instant;

use hookcell::{Config, HostError, Outcome, Session, Step};
use hookcell_tests::{builder, samples};
use serde_json::value::RawValue;
use serde_json::{Value, json};

const MIB: usize = 1 << 20;
const MASK: &str = "[REDACTED:github]";

/// The default policy after `keys`, and `pii`.
async fn guarded(keys: &str) -> Session {
    let pii = "[[interceptor]]\nsource = 'builtin:pii'";
    let policy = format!("{keys}\n{}\n{pii}", Config::DEFAULT_POLICY);
    let config = Config::from_toml(&policy, "hookcell.toml").unwrap();
    builder(config).load().await.unwrap().session("s")
}

fn result(json: &str) -> Step {
    let value: &RawValue = serde_json::from_str(json).unwrap();
    Step::post_tool_call("1", "fetch", json!({}), value, false)
}

/// `json` holds the sample secret, and nothing else may change.
async fn assert_masked(session: &Session, name: &str, json: &str, step: fn(&str) -> Step) {
    let (step, start) = (step(json), Instant::now());
    let outcome = session.emit(step).await;
    let calls = outcome.answers().iter().map(|one| (&one.name, one.elapsed));
    let (size, calls) = (json.len() as f64 / MIB as f64, Vec::from_iter(calls));
    println!(
        "{name}: {size:.1} MiB in {:.2?}, {calls:.2?}",
        start.elapsed()
    );
    let target = outcome.into_target().unwrap();
    let expected = json.replace(&samples::secret(), MASK);
    assert!(expected != json && target.text() == expected, "{name}");
}

#[tokio::test]
async fn a_screenshot_passes_whole_and_the_secret_beside_it_is_masked() {
    let json = samples::screenshot(9 * MIB).to_string();
    assert_masked(&guarded("").await, "screenshot", &json, result).await;
}

#[tokio::test]
async fn many_small_strings_need_little_more_memory_than_their_text() {
    let policy = "[[interceptor]]\nsource = 'builtin:secrets'\nmemory_mb = 8";
    let config = Config::from_toml(policy, "hookcell.toml").unwrap();
    let session = builder(config).load().await.unwrap().session("s");
    let json = json!([vec!["a"; MIB / 2], samples::secret()]).to_string();
    assert_masked(&session, "letters", &json, result).await;
}

#[tokio::test]
async fn a_context_passes_up_to_the_size_limit_and_not_beyond() {
    assert_limit(&guarded("max_context_mb = 2").await, 2 * MIB).await;
}

async fn assert_limit(session: &Session, limit: usize) {
    let emit = async |bytes| -> Outcome { session.emit(Step::output("x".repeat(bytes))).await };
    let within = emit(limit / 2 - 1024).await;
    assert!(within.proceeds(), "{within:?}");
    let beyond = emit(limit / 2).await;
    assert_eq!(
        beyond.verdict().host_error(),
        Some(HostError::ContextInvalid)
    );
    assert!(beyond.answers().is_empty());
}

#[tokio::test]
async fn under_evaluate_only_a_result_over_the_limit_goes_ahead_as_it_was() {
    let policy =
        "mode = 'evaluate_only'\nmax_context_mb = 1\n[[interceptor]]\nsource = 'builtin:allow'";
    let config = Config::from_toml(policy, "hookcell.toml").unwrap();
    let session = builder(config).load().await.unwrap().session("s");
    let json = format!(r#"[9007199254740993,"{}\ud83d"]"#, "x".repeat(MIB));
    assert!(
        session
            .emit(result(&json))
            .await
            .into_target()
            .unwrap()
            .text()
            == json
    );
}

/// `item` as often as fits in so many bytes of JSON, and then the sample secret.
fn list(item: &Value, bytes: usize) -> String {
    let item = format!("{item},");
    let items = item.repeat(bytes / item.len());
    format!("[{items}{}]", json!(samples::secret()))
}

#[tokio::test]
#[ignore = "slow: run `just large-check`"]
async fn every_shape_passes_at_full_size() {
    let session = guarded("").await;
    let line = "2026-05-03 INFO order 1042 left the \"north\" depot, token of thanks\n";
    let log = |bytes| json!(line.repeat(bytes / line.len()) + &samples::secret()).to_string();
    let row = json!({"id": 1042, "name": "Ada", "tags": ["new", "north"]});
    for bytes in [4 * MIB, 32 * MIB] {
        for (name, json) in [
            ("screenshot", samples::screenshot(bytes).to_string()),
            ("log", log(bytes)),
            ("rows", list(&row, bytes)),
            ("rows in a string", json!(list(&row, bytes)).to_string()),
            ("letters", list(&json!("a"), bytes)),
            ("secrets", list(&json!(samples::secret()), bytes)),
        ] {
            assert_masked(&session, name, &json, result).await;
        }
    }
    assert_masked(&session, "longest log", &log(44 * MIB), result).await;

    // At four bytes a token, this is a request of two million.
    let message = json!({"role": "user", "content": line.repeat(20)});
    let mut messages = vec![message; 8 * MIB / (20 * line.len())];
    messages.push(json!({"role": "user", "content": samples::secret()}));
    let request = |json: &str| {
        Step::pre_model_call("model", serde_json::from_str::<&RawValue>(json).unwrap())
    };
    assert_masked(&session, "request", &json!(messages).to_string(), request).await;

    let write = json!({"file_path": "/tmp/big.log", "content": line.repeat(32 * MIB / line.len())});
    let outcome = session.emit(Step::pre_tool_call("1", "Write", write)).await;
    assert!(outcome.proceeds(), "{outcome:?}");
    assert_limit(&session, 96 * MIB).await;
}
