//! Work that a guest can make the host do, where no epoch interrupts it.

use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use hookcell::HostError::{InterceptorFailed, InterceptorTimeout, VerdictInvalid};
use hookcell::{Config, InterceptorConfig, Source};
use hookcell_tests::builder;
use serde_json::json;

use super::fixtures::{
    Heard, call, component, configure, load, rogue, surrounded, with_5_mib_contexts,
};
use super::limits::assert_contained;

#[tokio::test]
async fn what_a_guest_hands_over_is_measured_before_it_is_worked_on() {
    let directory = tempfile::tempdir().unwrap();
    let keys = format!(
        "settings.needs = ['transform', 'files']\ngrant.files = '{}'",
        directory.path().display()
    );
    let session = load(&with_5_mib_contexts(&surrounded(&keys)))
        .await
        .session("s");
    let (text, path) = (
        |n: u32| json!({"n": n, "key": ""}),
        |n| json!({"key": "a/".repeat(n)}),
    );
    let over = (5 << 20) + 1;
    for (tool, within, beyond, error, words) in [
        ("poll", text(1000), text(1025), InterceptorFailed, "trapped"),
        (
            "replace",
            text(1000),
            text(over),
            InterceptorFailed,
            "more text than a context",
        ),
        (
            "long_value",
            text(1000),
            text(over),
            VerdictInvalid,
            "size limits",
        ),
        (
            "file",
            path(2048),
            path(2049),
            InterceptorFailed,
            "path that is too long",
        ),
    ] {
        let obeyed = call(&session, tool, within).await;
        assert_eq!(obeyed.verdict().host_error(), None, "{tool}");
        assert_contained(&session, tool, beyond, error, words).await;
    }
}

#[tokio::test]
async fn nothing_runs_after_the_deadline() {
    let heard = Heard::default();
    let toml = rogue("rogue", "timeout_ms = 500\nmax_stores = 1");
    let host = heard.listen(configure(&toml)).load().await.unwrap();
    let session = host.session("s");
    let mut running = Box::pin(call(&session, "sleep", json!({"n": 60_000})));
    let mut waiting = Box::pin(call(&session, "spin", json!({})));
    assert!((&mut running).now_or_never().is_none());
    assert!((&mut waiting).now_or_never().is_none());
    tokio::time::sleep(Duration::from_millis(500)).await;
    heard.take();
    for outcome in [running.await, waiting.await] {
        assert_eq!(outcome.verdict().host_error(), Some(InterceptorTimeout));
    }
    // A spin would log when it starts. The host only says where each call's time went.
    let mut lines = heard.take();
    assert!(!lines.concat().contains("spinning"), "{lines:?}");
    lines.retain(|line| !line.contains("`timeout_ms` ran out") && !line.contains("last seen in"));
    assert_eq!(lines, [""; 0]);
}

#[tokio::test]
async fn a_long_row_of_code_after_each_return_is_a_timeout() {
    let step =
        "(f64.store (i32.const 512) (f64.sqrt (f64.add (f64.load (i32.const 512)) (f64.const 3))))";
    let unwind = format!(
        "(func $unwind (param i32)
            (if (local.get 0) (then (call $unwind (i32.sub (local.get 0) (i32.const 1)))))
            {})",
        step.repeat(10_000)
    );
    let bytes = component(&unwind, "(call $unwind (i32.const 8000))");
    let mut interceptor = InterceptorConfig::new("raw", Source::Bytes(Arc::from(bytes)));
    interceptor.timeout = Duration::from_millis(100);
    let mut config = Config::default();
    config.interceptors.push(interceptor);
    let session = builder(config).load().await.unwrap().session("s");
    let outcome = call(&session, "any", json!({})).await;
    assert_eq!(outcome.verdict().host_error(), Some(InterceptorTimeout));
}
