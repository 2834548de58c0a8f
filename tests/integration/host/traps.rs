//! Traps, caught by signal handlers and by checks. The bindings' tests take the handlers away.

use std::path::Path;
use std::time::Duration;

use hookcell::{Config, Host, HostError, InterceptorConfig, Source};
use hookcell_tests::builder;
use serde_json::json;

use super::fixtures::{Heard, call, component};

async fn host(component: &[u8], has_handlers: bool, cache: &Path, heard: &Heard) -> Host {
    let mut guest = InterceptorConfig::new("guest", Source::Bytes(component.to_vec().into()));
    guest.timeout = Duration::from_mins(1);
    let mut config = Config::default();
    config.interceptors.push(guest);
    let mut builder = heard.listen(builder(config)).cache_dir(Some(cache.into()));
    if !has_handlers {
        builder = builder.without_signal_handlers();
    }
    builder.load().await.unwrap()
}

async fn assert_traps(definitions: &str, body: &str, cause: &str) {
    let (component, cache) = (component(definitions, body), tempfile::tempdir().unwrap());
    let cache = cache.path().join("cache");
    // The second round loads each kind of code from the cache that the two share.
    for has_handlers in [true, false, true, false] {
        let heard = Heard::default();
        let host = host(&component, has_handlers, &cache, &heard).await;
        let outcome = call(&host.session("s"), "any", json!({})).await;
        let error = outcome.verdict().host_error();
        assert_eq!(error, Some(HostError::InterceptorFailed), "{cause}");
        let log = heard.take().join("\n");
        assert!(log.contains(cause), "{cause}: {log}");
    }
    let files = cache.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let compiled = files.filter(|file| file.extension().is_some_and(|end| end == "cwasm"));
    assert_eq!(compiled.count(), 2);
}

#[tokio::test]
async fn each_kind_of_trap_denies_with_and_without_signal_handlers() {
    let definitions = "(table 1 funcref) (func $endless (call $endless))";
    for (body, cause) in [
        ("unreachable", "unreachable"),
        ("(drop (i32.load (i32.const -8)))", "out of bounds memory"),
        (
            "(i32.store (i32.const 65534) (i32.const 1))",
            "out of bounds memory",
        ),
        (
            "(drop (i32.div_u (local.get 0) (i32.load (i32.const 512))))",
            "divide by zero",
        ),
        (
            "(drop (i32.div_s (i32.const 0x80000000) (i32.const -1)))",
            "integer overflow",
        ),
        (
            "(drop (i32.trunc_f32_s (f32.const nan)))",
            "invalid conversion",
        ),
        ("(call_indirect (i32.const 0))", "uninitialized element"),
        ("(call_indirect (i32.const 7))", "out of bounds table"),
        ("(call $endless)", "call stack exhausted"),
    ] {
        assert_traps(definitions, body, cause).await;
    }
}

/// The frame holds 160,000 vectors, or 2.4 MiB.
#[tokio::test]
async fn one_frame_that_is_larger_than_the_stack_denies() {
    let vectors = "v128 ".repeat(100);
    let definitions = format!(
        "(func $make (result {vectors}) unreachable) (func $take (param {vectors}))
        (func $large {} {})",
        "(call $make)".repeat(1600),
        "(call $take)".repeat(1600),
    );
    assert_traps(&definitions, "(call $large)", "call stack exhausted").await;
}
