//! The process's resident memory, after a warm-up and again at the end.

use std::time::Duration;

use hookcell::{Agent, Host, Step};
use hookcell_benchmarks::resident_mib;
use serde_json::json;

use crate::fixtures::{call, config, load, rogue};
use crate::report::Report;

/// Over 80,000 sessions this is 50 bytes each, less than any entry or store that could leak.
const SESSIONS_BAR: f64 = 4.0;
/// The allocator may keep some of what a flood freed. A leaked store each round would be far more.
const VIOLATIONS_BAR: f64 = 16.0;
const STATEFUL: &str = "grant.state = true\nsettings.needs = ['state', 'transform']";

/// Reports the growth over the last four fifths of `rounds`.
async fn growth(
    report: &mut Report,
    what: &str,
    rounds: usize,
    bar: f64,
    round: impl AsyncFn(usize),
) {
    let mut warm = 0.0;
    for number in 0..rounds {
        if number == rounds / 5 {
            warm = resident_mib();
        }
        round(number).await;
    }
    let end = resident_mib();
    report.at_most(&format!("{what}, to {end:.0} MiB"), end - warm, bar, "MiB");
}

/// Emits a raw context, so that no `Session` frees its stores by being dropped.
async fn abandon(host: &Host, session: usize, tool: &str) {
    let step = Step::pre_tool_call("1", tool, json!({}));
    let context = step.into_context(&Agent::default(), &session.to_string(), 0, usize::MAX);
    let outcome = host
        .emit_json(context.unwrap().json().text().as_bytes())
        .await;
    assert!(outcome.proceeds(), "{:?}", outcome.verdict());
}

pub async fn sessions(report: &mut Report, count: usize) {
    println!("Growth of resident memory over {count} sessions");
    let mut config = config(&rogue("rogue", STATEFUL));
    let host = load(config.clone()).await;
    growth(
        report,
        "state, labels and a shutdown",
        count,
        SESSIONS_BAR,
        async |number| {
            let session = host.session(&number.to_string());
            for step in [
                Step::agent_startup(["increment", "many_labels"]),
                Step::pre_tool_call("1", "many_labels", json!({"n": 3})),
                Step::pre_tool_call("2", "increment", json!({})),
                Step::agent_shutdown("completed"),
            ] {
                assert!(session.emit(step).await.proceeds());
            }
        },
    )
    .await;
    growth(
        report,
        "never ended, no state",
        count,
        SESSIONS_BAR,
        async |number| {
            abandon(&host, number, "count").await;
        },
    )
    .await;

    // Such a session's values stay until they expire, which by default takes a week.
    config.state.session_ttl = Duration::from_millis(100);
    let host = load(config).await;
    growth(
        report,
        "never ended, state and labels that expire",
        count,
        SESSIONS_BAR,
        async |number| {
            abandon(&host, number, "many_labels").await;
            abandon(&host, number, "increment").await;
        },
    )
    .await;
}

pub async fn violations(report: &mut Report, rounds: usize) {
    println!("Growth of resident memory over {rounds} violations");
    let guest = rogue("rogue", &format!("memory_mb = 32\n{STATEFUL}"));
    let host = load(config(&format!("max_context_mb = 5\n{guest}"))).await;
    let endless = u32::MAX;
    for (what, tool, args) in [
        ("memory", "allocate", json!({"n": 64})),
        ("stack", "recurse", json!({"n": endless})),
        ("log", "log", json!({"n": endless})),
        ("standard output", "print", json!({"n": endless})),
        (
            "reads",
            "reads",
            json!({"n": endless, "text": "x".repeat(100_000)}),
        ),
        ("handles", "handles", json!({"n": endless})),
        ("poll list", "poll", json!({"n": 1_000_000})),
        ("state calls", "state_calls", json!({"n": endless})),
        ("state quota", "state_bytes", json!({"n": endless})),
        ("message", "long_message", json!({"n": 8 << 20})),
        ("labels", "many_labels", json!({"n": 10_000})),
        ("transform", "long_value", json!({"n": 6 << 20})),
    ] {
        growth(report, what, rounds, VIOLATIONS_BAR, async |number| {
            let outcome = call(&host, number, tool, &args).await;
            assert!(outcome.verdict().host_error().is_some(), "{what}");
        })
        .await;
    }
    for tool in ["spin", "sleep"] {
        let (what, args) = (
            format!("emission dropped in a {tool}"),
            json!({"n": 60_000}),
        );
        growth(report, &what, rounds, VIOLATIONS_BAR, async |number| {
            let emission = call(&host, number, tool, &args);
            let ended = tokio::time::timeout(Duration::from_millis(3), emission).await;
            assert!(ended.is_err());
        })
        .await;
    }
    assert!(call(&host, 0, "count", &json!({})).await.proceeds());
}
