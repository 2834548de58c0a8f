//! How long after its deadline a stuck call is denied.

use std::time::{Duration, Instant};

use hookcell::{Agent, Host, HostError, InterceptorConfig, Source, Step};
use hookcell_tests::components::{component, long_unwinding};
use serde_json::{Value, json};
use tokio::task::JoinSet;

use crate::fixtures::{call, config, load, milliseconds, rogue, slowest_call_until};
use crate::overlap::STORES;
use crate::report::Report;

const TIMEOUT: Duration = Duration::from_millis(100);
const BAR: f64 = 100.0;

/// The most that any of `count` overlapping emissions took beyond the timeout.
async fn latest(host: &Host, count: usize, tool: &str, args: &Value) -> Duration {
    let emissions = (0..count).map(|number| {
        let step = Step::pre_tool_call("1", tool, args);
        let context = step.into_context(&Agent::default(), &number.to_string(), 0, usize::MAX);
        let host = host.clone();
        async move {
            let start = Instant::now();
            let outcome = host.emit(context.unwrap()).await;
            let error = outcome.verdict().host_error();
            assert_eq!(
                error,
                Some(HostError::InterceptorTimeout),
                "{:?}",
                outcome.verdict()
            );
            start.elapsed().saturating_sub(TIMEOUT)
        }
    });
    let lateness = emissions.collect::<JoinSet<_>>().join_all().await;
    lateness.into_iter().max().unwrap()
}

pub async fn lateness(report: &mut Report, rounds: usize) {
    println!("From the deadline to the deny, worst of {rounds} rounds");
    let keys = format!("timeout_ms = {}", TIMEOUT.as_millis());
    // This raises the limit on reads, which a loop of them would meet before its deadline.
    let roomy = format!("max_context_mb = 256\n{}", rogue("rogue", &keys));
    let host = load(config(&roomy)).await;
    let endless = |data: Value| json!({"n": u32::MAX, "data": data});
    // With its mirror, each of these makes a context of about 5 MB.
    let text = endless(json!("x".repeat(2_500_000)));
    let strings = endless(json!(vec!["a short line of text"; 100_000]));
    let small = endless(Value::Null);
    for (what, count, tool, args) in [
        ("spin", 1, "spin", &small),
        ("sleep", 1, "sleep", &small),
        ("spin in every store", STORES, "spin", &small),
        (
            "spin in every store, 1,000 calls in all",
            1000,
            "spin",
            &small,
        ),
        ("loop of `get` on a 5 MB context", 1, "reads", &text),
        (
            "loop of `strings` on 100,000 strings",
            1,
            "strings",
            &strings,
        ),
        (
            "loop of `replace-strings` on 100,000 strings",
            1,
            "replace_all",
            &strings,
        ),
    ] {
        let mut worst = Duration::ZERO;
        for _ in 0..rounds {
            worst = worst.max(latest(&host, count, tool, args).await);
        }
        report.at_most(what, milliseconds(worst), BAR, "ms");
    }
    report.at_most(
        "spin in `configure` on a fresh store",
        milliseconds(in_configure(&keys, rounds).await),
        BAR,
        "ms",
    );
}

/// The guest starts well at load, and spins in each `configure` once a file has appeared.
async fn in_configure(keys: &str, rounds: usize) -> Duration {
    let directory = tempfile::tempdir().unwrap();
    let keys = format!(
        "{keys}\ngrant.files = '{}'\nsettings = {{ needs = ['files'], start = 'spin_if_file' }}",
        directory.path().display()
    );
    let host = load(config(&rogue("rogue", &keys))).await;
    // This uses up the store that was started at load.
    assert!(call(&host, 0, "count", &json!({})).await.proceeds());
    std::fs::write(directory.path().join("key"), "").unwrap();
    let mut worst = Duration::ZERO;
    for _ in 0..rounds {
        worst = worst.max(latest(&host, 1, "count", &json!({})).await);
    }
    worst
}

/// Guests whose long work has no loop or call in it, and the latency of a neighbour meanwhile.
pub async fn without_loops(report: &mut Report, rounds: usize) {
    let pages = (InterceptorConfig::new("", Source::Builtin(String::new())).memory_bytes >> 16) - 1;
    let fills = format!(
        "(drop (memory.grow (i32.const {pages})))
        (loop (memory.fill (i32.const 65536) (i32.const 1) (i32.const {})) (br 0))",
        pages << 16
    );
    let neighbour = load(config(&rogue("rogue", ""))).await;
    for (what, count, guest) in [
        ("a deep recursion with a long tail", 1, long_unwinding("")),
        ("the same in every store", STORES, long_unwinding("")),
        ("fills of all its memory", 1, component("", &fills)),
    ] {
        let mut guest = InterceptorConfig::new("guest", Source::Bytes(guest.into()));
        guest.timeout = TIMEOUT;
        let mut policy = config("");
        policy.interceptors.push(guest);
        let host = load(policy).await;
        let (mut worst, mut slowest) = (Duration::ZERO, Duration::ZERO);
        for _ in 0..rounds {
            let stuck = host.clone();
            let stuck = tokio::spawn(async move { latest(&stuck, count, "any", &json!({})).await });
            slowest = slowest.max(slowest_call_until(&neighbour, &stuck).await);
            worst = worst.max(stuck.await.unwrap());
        }
        report.at_most(what, milliseconds(worst), BAR, "ms");
        report.at_most(
            "  a neighbour's slowest call meanwhile",
            milliseconds(slowest),
            BAR,
            "ms",
        );
    }
}

/// Host calls on a context near the default limit. Reading and hashing it come before the call and
/// its deadline, so this takes the call's own time.
pub async fn on_the_largest_contexts(report: &mut Report, rounds: usize) {
    let keys = format!("timeout_ms = {}", TIMEOUT.as_millis());
    let host = load(config(&rogue("rogue", &keys))).await;
    for (what, tool, data) in [
        (
            "loop of `get` on a 94 MB context",
            "reads",
            json!("x".repeat(47_000_000)),
        ),
        (
            "loop of `replace-strings` on a million strings",
            "replace_all",
            json!(vec!["a short line of text"; 1_000_000]),
        ),
    ] {
        let (args, mut worst) = (json!({"n": u32::MAX, "data": data}), Duration::ZERO);
        for _ in 0..rounds {
            let outcome = call(&host, 0, tool, &args).await;
            assert_eq!(
                outcome.verdict().host_error(),
                Some(HostError::InterceptorTimeout)
            );
            worst = worst.max(outcome.answers()[0].elapsed.saturating_sub(TIMEOUT));
        }
        report.at_most(what, milliseconds(worst), BAR, "ms");
    }
}
