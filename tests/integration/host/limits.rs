//! Each limit, obeyed and violated.

use std::sync::Arc;

use hookcell::HostError::{
    InterceptorFailed, InterceptorTimeout, TransformInvalid, VerdictInvalid,
};
use hookcell::{Config, HostError, InterceptorConfig, Session, Source};
use hookcell_tests::builder;
use serde_json::{Value, json};

use super::fixtures::{
    Heard, call, component, configure, load, load_error, rogue, said, surrounded,
    with_5_mib_contexts,
};

/// The deny is laid on the rogue alone, its neighbours keep their stores, and the next call works.
pub async fn assert_contained(
    session: &Session,
    tool: &str,
    args: Value,
    error: HostError,
    words: &str,
) {
    let before: u32 = said(&call(session, "count", json!({})).await, 2)
        .parse()
        .unwrap();
    let outcome = call(session, tool, args).await;
    let message = outcome.verdict().message.clone().unwrap_or_default();
    assert_eq!(
        outcome.verdict().host_error(),
        Some(error),
        "{tool}: {message}"
    );
    assert!(
        message.starts_with("rogue ") && message.contains(words),
        "{tool}: {message}"
    );
    assert!(!outcome.proceeds());
    assert_eq!(outcome.record().decided_by, Some(1), "{tool}");
    let next = call(session, "count", json!({})).await;
    assert!(next.proceeds(), "after {tool}");
    assert_eq!(
        [said(&next, 0), said(&next, 2)],
        [(before + 2).to_string().as_str(); 2],
        "after {tool}"
    );
}

#[tokio::test]
async fn a_guest_within_each_limit_is_heard_and_one_beyond_it_is_denied() {
    let keys = "timeout_ms = 60000\nmemory_mb = 96\nstate_mb = 1\ngrant.state = true\nsettings.needs = ['state', 'transform']";
    let session = load(&with_5_mib_contexts(&surrounded(keys)))
        .await
        .session("s");
    for (tool, within, beyond, error, words) in [
        ("allocate", 48, 97, InterceptorFailed, "memory limit"),
        ("grow", 1, 96, InterceptorFailed, "memory limit"),
        (
            "recurse",
            1000,
            100_000_000,
            InterceptorFailed,
            "overflowed its stack",
        ),
        ("long_reason", 256, 257, VerdictInvalid, "size limits"),
        (
            "long_message",
            16_384,
            16_385,
            VerdictInvalid,
            "size limits",
        ),
        ("long_message", 1, 45 << 20, InterceptorFailed, "trapped"),
        ("many_labels", 64, 65, VerdictInvalid, "size limits"),
        ("log", 1000, 1100, InterceptorFailed, "limit on logging"),
        ("print", 1000, 1100, InterceptorFailed, "limit on logging"),
        (
            "state_calls",
            1000,
            1001,
            InterceptorFailed,
            "limit on state calls",
        ),
        ("state_value", 65_536, 65_537, InterceptorFailed, "too long"),
        ("state_bytes", 10, 20, InterceptorFailed, "state quota"),
        ("handles", 100, 2000, InterceptorFailed, "trapped"),
        ("random", 65_536, 65_537, InterceptorFailed, "trapped"),
    ] {
        let heard = call(&session, tool, json!({"n": within})).await;
        assert!(heard.proceeds(), "{tool} {within}: {heard:?}");
        assert_contained(&session, tool, json!({"n": beyond}), error, words).await;
    }
}

#[tokio::test]
async fn reads_are_bounded_in_total_and_in_size() {
    let policy = with_5_mib_contexts(&surrounded("timeout_ms = 60000"));
    let session = load(&policy).await.session("s");
    let two_megabytes = "x".repeat(2 << 20);
    assert!(
        call(&session, "reads", json!({"n": 100, "text": two_megabytes}))
            .await
            .proceeds()
    );
    assert_contained(
        &session,
        "reads",
        json!({"n": 400, "text": two_megabytes}),
        InterceptorFailed,
        "limit on reads",
    )
    .await;
    // Each of the strings repeats the long key in its pointer.
    let amplified = |strings: usize| json!({"k".repeat(100_000): vec![""; strings]});
    assert!(call(&session, "strings", amplified(100)).await.proceeds());
    assert_contained(
        &session,
        "strings",
        amplified(100_000),
        InterceptorFailed,
        "too much in one read",
    )
    .await;
}

#[tokio::test]
async fn a_small_target_can_be_rewritten_to_16_mib_and_no_more() {
    let keys = "timeout_ms = 60000\nsettings.needs = ['transform']";
    let session = load(&surrounded(keys)).await.session("s");
    let quoted = |bytes: u32| json!({"n": bytes - 2});
    let beyond = quoted((16 << 20) + 1);
    assert_contained(
        &session,
        "long_value",
        beyond,
        VerdictInvalid,
        "size limits",
    )
    .await;
    let within = call(&session, "long_value", quoted(16 << 20)).await;
    assert!(within.proceeds(), "{within:?}");
}

#[tokio::test]
async fn a_store_is_not_kept_after_a_large_context() {
    let session = load(&rogue("rogue", "")).await.session("s");
    let mut counts = Vec::new();
    for bytes in [(8 << 20) - 1024, 8 << 20, 0] {
        let outcome = call(&session, "count", json!({"text": "x".repeat(bytes)})).await;
        counts.push(said(&outcome, 0).to_owned());
    }
    assert_eq!(counts, ["1", "2", "1"]);
}

#[tokio::test]
async fn a_loop_or_a_sleep_ends_at_the_deadline() {
    let session = load(&surrounded("timeout_ms = 1000")).await.session("s");
    assert!(call(&session, "sleep", json!({"n": 5})).await.proceeds());
    assert_contained(&session, "spin", json!({}), InterceptorTimeout, "in time").await;
    assert_contained(
        &session,
        "sleep",
        json!({"n": 3_600_000}),
        InterceptorTimeout,
        "in time",
    )
    .await;
}

#[tokio::test]
async fn a_transform_cannot_take_the_context_over_its_limit() {
    let session = load(&with_5_mib_contexts(&rogue(
        "rogue",
        "settings.needs = ['transform']",
    )))
    .await
    .session("s");
    assert!(
        call(&session, "long_value", json!({"n": 2 << 20}))
            .await
            .proceeds()
    );
    let outcome = call(&session, "long_value", json!({"n": 3 << 20})).await;
    assert_eq!(outcome.verdict().host_error(), Some(TransformInvalid));
}

#[tokio::test]
async fn a_guests_failure_reaches_the_debug_log_and_never_the_record() {
    let heard = Heard::default();
    let session = heard
        .listen(configure(&rogue("rogue", "")))
        .load()
        .await
        .unwrap()
        .session("s");
    heard.take();
    let outcome = call(&session, "error", json!({"card": "PAYLOAD"})).await;
    assert!(!serde_json::to_string(&outcome).unwrap().contains("PAYLOAD"));
    assert_eq!(heard.take(), [r#"rogue: cannot use {"card":"PAYLOAD"}"#]);
    assert!(call(&session, "print", json!({"n": 1000})).await.proceeds());
    assert_eq!(heard.take()[0].len(), "rogue: ".len() + 65_536);
}

async fn load_bytes(bytes: Vec<u8>) -> Result<Session, String> {
    let mut interceptor = InterceptorConfig::new("raw", Source::Bytes(Arc::from(bytes)));
    (interceptor.timeout, interceptor.memory_bytes) =
        (std::time::Duration::from_millis(1000), 1 << 20);
    let mut config = Config::default();
    config.interceptors.push(interceptor);
    builder(config)
        .load()
        .await
        .map(|host| host.session("s"))
        .map_err(|error| error.to_string())
}

#[tokio::test]
async fn a_guest_that_never_starts_stops_the_load() {
    let in_configure =
        load_error(&rogue("rogue", "timeout_ms = 100\nsettings.start = 'spin'")).await;
    assert!(
        in_configure.contains("did not start within 100 ms"),
        "{in_configure}"
    );
    let in_start = load_bytes(component("(func $spin (loop br 0)) (start $spin)", ""))
        .await
        .unwrap_err();
    assert!(
        in_start.contains("did not start within 1000 ms"),
        "{in_start}"
    );
}

#[tokio::test]
async fn memories_and_tables_count_together() {
    let grow_table = |by: u32| {
        component(
            "(table $a 10 funcref) (table $b 60000 funcref)",
            &format!("(drop (table.grow $a (ref.null func) (i32.const {by})))"),
        )
    };
    let grow_memory = |by: u32| {
        component(
            "(memory $second 8)",
            &format!("(drop (memory.grow (i32.const {by})))"),
        )
    };
    for (within, beyond, words) in [
        (grow_table(39_990), grow_table(39_991), "table limit"),
        (grow_memory(7), grow_memory(8), "memory limit"),
    ] {
        assert!(
            call(&load_bytes(within).await.unwrap(), "any", json!({}))
                .await
                .proceeds()
        );
        let outcome = call(&load_bytes(beyond).await.unwrap(), "any", json!({})).await;
        assert!(
            outcome.verdict().message.as_ref().unwrap().contains(words),
            "{outcome:?}"
        );
    }
    assert!(
        load_bytes(component("(memory 16)", ""))
            .await
            .unwrap_err()
            .contains("memory limit")
    );
    assert!(
        load_bytes(component(&"(memory 0)".repeat(4), ""))
            .await
            .unwrap_err()
            .contains("over 4 memories")
    );
}
