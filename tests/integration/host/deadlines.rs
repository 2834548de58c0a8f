//! Code that wasmtime alone would not interrupt. `just soak` measures how promptly it is stopped.

use std::time::Duration;

use hookcell::{Config, HostError, InterceptorConfig, Outcome, Source};
use hookcell_tests::builder;
use hookcell_tests::components::long_unwinding;
use serde_json::json;

use super::fixtures::{Heard, call, component, load, rogue};

/// The outcome of one call, and the guest's log, which names a trap that it reached.
async fn run(component: Vec<u8>, timeout_ms: u64) -> (Outcome, String) {
    let mut guest = InterceptorConfig::new("guest", Source::Bytes(component.into()));
    guest.timeout = Duration::from_millis(timeout_ms);
    guest.memory_bytes = 4 << 30;
    let mut config = Config::default();
    config.interceptors.push(guest);
    let heard = Heard::default();
    let host = heard.listen(builder(config)).load().await.unwrap();
    let outcome = call(&host.session("s"), "any", json!({})).await;
    (outcome, heard.take().join("\n"))
}

async fn assert_stopped_before_its_trap(component: Vec<u8>, what: &str) {
    let (outcome, log) = run(component, 100).await;
    assert_eq!(
        outcome.verdict().host_error(),
        Some(HostError::InterceptorTimeout),
        "{what}: {log}"
    );
    assert!(!log.contains("unreachable"), "{what}: {log}");
}

#[tokio::test]
async fn a_recursion_is_stopped_while_it_unwinds_however_it_returns() {
    for exit in [
        "",
        "return",
        "(block (br 1))",
        "(br_if 0 (i32.const 1)) unreachable",
        "(block (br_table 0 1 0 (i32.const 1))) unreachable",
    ] {
        assert_stopped_before_its_trap(long_unwinding(exit), exit).await;
    }
}

#[tokio::test]
async fn one_huge_fill_or_copy_is_stopped_midway() {
    for bulk in [
        "(memory.fill (i32.const 65536) (i32.const 1) (i32.const 0xf0000000))",
        "(memory.copy (i32.const 65536) (i32.const 70000) (i32.const 0xf0000000))",
        "(memory.copy (i32.const 70000) (i32.const 65536) (i32.const 0xf0000000))",
    ] {
        let body = format!("(drop (memory.grow (i32.const 62000))) {bulk} unreachable");
        assert_stopped_before_its_trap(component("", &body), bulk).await;
    }
}

/// The guest does each operation in one half of its memory, and the same a byte at a time in the
/// other, and traps unless the halves are equal.
#[tokio::test]
async fn chunked_fills_and_copies_give_the_same_bytes() {
    const HALF: u32 = 8 << 20;
    const MIB: u32 = 1 << 20;
    let definitions = format!(
        "(func $scramble (local i32)
            (loop
                (i32.store offset=65536 (local.get 0) (i32.mul (local.get 0) (i32.const 0x9e3779b1)))
                (i32.store offset={other} (local.get 0) (i32.mul (local.get 0) (i32.const 0x9e3779b1)))
                (br_if 0 (i32.lt_u (local.tee 0 (i32.add (local.get 0) (i32.const 4))) (i32.const {HALF})))))
        (func $compare (local i32)
            (loop
                (if (i32.ne (i32.load offset=65536 (local.get 0)) (i32.load offset={other} (local.get 0))) (then unreachable))
                (br_if 0 (i32.lt_u (local.tee 0 (i32.add (local.get 0) (i32.const 4))) (i32.const {HALF})))))
        (func $copy (param $to i32) (param $from i32) (param $n i32) (local $i i32)
            (call $scramble)
            (block (loop
                (br_if 1 (i32.eq (local.get $i) (local.get $n)))
                (i32.store8 offset={other} (i32.add (local.get $to) (local.get $i))
                    (i32.load8_u offset=65536 (i32.add (local.get $from) (local.get $i))))
                (local.set $i (i32.add (local.get $i) (i32.const 1)))
                (br 0)))
            (memory.copy (i32.add (local.get $to) (i32.const 65536)) (i32.add (local.get $from) (i32.const 65536)) (local.get $n))
            (call $compare))
        (func $fill (param $to i32) (param $n i32) (local $i i32)
            (call $scramble)
            (block (loop
                (br_if 1 (i32.eq (local.get $i) (local.get $n)))
                (i32.store8 offset={other} (i32.add (local.get $to) (local.get $i)) (i32.const 7))
                (local.set $i (i32.add (local.get $i) (i32.const 1)))
                (br 0)))
            (memory.fill (i32.add (local.get $to) (i32.const 65536)) (i32.const 7) (local.get $n))
            (call $compare))",
        other = 65536 + HALF
    );
    let mut body = "(drop (memory.grow (i32.const 256)))".to_owned();
    for n in [0, 5, MIB - 1, MIB, MIB + 1, 2 * MIB, 3 * MIB + 17] {
        body += &format!("(call $fill (i32.const 3) (i32.const {n}))");
        for (to, from) in [
            (1, 0),
            (0, 1),
            (9, 9),
            (MIB + 3, 0),
            (0, MIB + 3),
            (4 * MIB, 0),
        ] {
            body += &format!("(call $copy (i32.const {to}) (i32.const {from}) (i32.const {n}))");
        }
    }
    let (outcome, log) = run(component(&definitions, &body), 60_000).await;
    assert!(outcome.proceeds(), "{log}");

    let beyond = "(memory.fill (i32.const 2048) (i32.const 0) (i32.const 0x300000))";
    let (outcome, log) = run(component("", beyond), 60_000).await;
    assert!(
        !outcome.proceeds() && log.contains("out of bounds"),
        "{log}"
    );
}

/// The one store of the guest is busy with an endless loop, on the thread that a large context gets.
#[tokio::test]
async fn a_call_on_a_large_context_ends_at_its_deadline_or_when_it_is_dropped() {
    let large = json!({"data": "x".repeat(3 << 20)});
    let session = load(&rogue("rogue", "max_stores = 1\ntimeout_ms = 1000"))
        .await
        .session("s");
    let late = call(&session, "spin", large.clone()).await;
    assert_eq!(
        late.verdict().host_error(),
        Some(HostError::InterceptorTimeout)
    );

    let session = load(&rogue("rogue", "max_stores = 1\ntimeout_ms = 3600000"))
        .await
        .session("s");
    let dropped = tokio::time::timeout(
        Duration::from_millis(300),
        call(&session, "spin", large.clone()),
    );
    assert!(dropped.await.is_err());
    let next = tokio::time::timeout(Duration::from_mins(1), call(&session, "count", large));
    assert!(next.await.unwrap().proceeds());
}
