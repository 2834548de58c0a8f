//! Who shares a store with whom, and who waits for whom.

use std::time::Duration;

use hookcell::{HostError, Session};
use serde_json::json;
use tokio::task::JoinSet;

use super::fixtures::{Heard, call, configure, load, rogue, said};

/// How many calls the store that answers has seen, this one included.
async fn calls_seen(session: &Session) -> u32 {
    said(&call(session, "count", json!({})).await, 0)
        .parse()
        .unwrap()
}

#[tokio::test]
async fn a_store_is_warm_within_a_session_and_serves_no_other() {
    for one_shot in [false, true] {
        let builder = configure(&rogue("rogue", ""));
        let host = if one_shot {
            builder.one_shot()
        } else {
            builder
        }
        .load()
        .await
        .unwrap();
        let (a, b) = (host.session("a"), host.session("b"));
        assert_eq!(
            [
                calls_seen(&a).await,
                calls_seen(&a).await,
                calls_seen(&b).await,
                calls_seen(&a).await
            ],
            [1, 2, 1, 3]
        );
        drop(a);
        assert_eq!(calls_seen(&host.session("a")).await, 1);
    }
}

#[tokio::test]
async fn two_interceptors_of_one_component_share_nothing() {
    let outcome = call(
        &load(&(rogue("a", "") + &rogue("b", ""))).await.session("s"),
        "count",
        json!({}),
    )
    .await;
    assert_eq!([said(&outcome, 0), said(&outcome, 1)], ["1", "1"]);
}

#[tokio::test]
async fn call_isolation_or_a_failure_gives_a_fresh_store() {
    let session = load(&rogue("rogue", "isolation = 'call'"))
        .await
        .session("s");
    assert_eq!(
        [calls_seen(&session).await, calls_seen(&session).await],
        [1, 1]
    );
    let session = load(&rogue("rogue", "")).await.session("s");
    for failure in ["error", "trap"] {
        assert!(!call(&session, failure, json!({})).await.proceeds());
        assert_eq!(calls_seen(&session).await, 1);
    }
}

#[tokio::test]
async fn the_least_recently_used_store_makes_room() {
    let host = load(&rogue("rogue", "max_stores = 2")).await;
    let [a, b, c] = ["a", "b", "c"].map(|id| host.session(id));
    let mut seen = Vec::new();
    for session in [&a, &b, &a, &c, &a, &b] {
        seen.push(calls_seen(session).await);
    }
    assert_eq!(seen, [1, 1, 2, 1, 3, 1]);
}

#[tokio::test]
async fn a_dropped_emission_stops_its_guests_and_frees_their_stores() {
    for profile in ["sequential/run_all", "parallel/strictest"] {
        let keys = "max_stores = 1\ntimeout_ms = 3600000";
        let host = load(&format!(
            "composition.profile = '{profile}'\n{}{}",
            rogue("a", keys),
            rogue("b", keys)
        ))
        .await;
        let session = host.session("s");
        for stuck in ["spin", "sleep"] {
            let emission = call(&session, stuck, json!({"n": 3_600_000}));
            assert!(
                tokio::time::timeout(Duration::from_millis(30), emission)
                    .await
                    .is_err()
            );
            assert_eq!(calls_seen(&session).await, 1, "{profile} {stuck}");
        }
    }
}

#[tokio::test]
async fn a_slow_interceptor_does_not_hold_up_the_others_in_parallel() {
    let toml = format!(
        "composition.profile = 'parallel/strictest'\n{}{}",
        rogue("slow", "timeout_ms = 1500"),
        rogue("quick", "timeout_ms = 500")
    );
    let heard = Heard::default();
    let session = heard
        .listen(configure(&toml))
        .load()
        .await
        .unwrap()
        .session("s");
    heard.take();
    assert!(!call(&session, "spin", json!({})).await.proceeds());
    // Both spin on this one thread. Called in turn, the first would have ended first.
    let ended: Vec<String> = heard
        .take()
        .iter()
        .filter(|line| line.contains("`timeout_ms` ran out"))
        .map(|line| line.split(':').next().unwrap().to_owned())
        .collect();
    assert_eq!(ended, ["quick", "slow"]);
}

#[tokio::test]
async fn a_stuck_plugin_leaves_the_others_their_stores_and_the_thread() {
    let stuck = rogue(
        "stuck",
        "at = ['pre_tool_call']\nmax_stores = 4\ntimeout_ms = 3600000",
    );
    let host = load(&format!(
        "{stuck}[[interceptor]]\nsource = 'builtin:secrets'\nat = ['input']"
    ))
    .await;
    let mut spinning = JoinSet::new();
    for id in 0..100 {
        let session = host.session(&format!("stuck-{id}"));
        spinning.spawn(async move { call(&session, "spin", json!({})).await });
    }
    for id in 0..40 {
        tokio::task::yield_now().await;
        assert!(
            host.session(&format!("other-{id}"))
                .emit(hookcell::Step::input("hello"))
                .await
                .proceeds()
        );
    }
    assert!(spinning.try_join_next().is_none());
}

#[tokio::test]
async fn the_deadline_covers_the_wait_for_a_store() {
    let host = load(&rogue("rogue", "max_stores = 1\ntimeout_ms = 1000")).await;
    let sleep = async |id| call(&host.session(id), "sleep", json!({"n": 600})).await;
    let (_, queued) = tokio::join!(biased; sleep("a"), sleep("b"));
    assert_eq!(
        queued.verdict().host_error(),
        Some(HostError::InterceptorTimeout)
    );
}

#[tokio::test]
async fn a_new_session_finds_a_store_that_was_started_for_it_and_has_seen_nothing() {
    let heard = Heard::default();
    let policy = rogue("rogue", "settings.start = 'log'");
    let host = heard.listen(configure(&policy)).load().await.unwrap();
    let starts = || {
        let lines = heard.take().into_iter();
        lines.filter(|line| line.starts_with("rogue: x")).count()
    };
    assert_eq!(calls_seen(&host.session("a")).await, 1);
    assert_eq!(calls_seen(&host.session("b")).await, 1);
    // One at load, one for the second session, and then the spare.
    let mut started = starts();
    while started < 3 {
        tokio::task::yield_now().await;
        started += starts();
    }
    assert_eq!(calls_seen(&host.session("c")).await, 1);
    assert_eq!((started, starts()), (3, 0));
}
