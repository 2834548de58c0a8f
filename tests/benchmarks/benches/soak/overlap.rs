//! Many emissions at once.

use std::time::{Duration, Instant};

use hookcell::Step;
use serde_json::json;
use tokio::task::JoinSet;

use crate::fixtures::{call, config, load, milliseconds, rogue};
use crate::report::Report;

const EMISSIONS: usize = 1000;
/// The default `max_stores`.
pub const STORES: usize = 32;

pub async fn all_complete(report: &mut Report) {
    println!("{EMISSIONS} overlapping emissions, each with two interceptors that sleep 10 ms");
    for profile in ["sequential/run_all", "parallel/strictest"] {
        let both = [rogue("a", ""), rogue("b", "")].concat();
        let host = load(config(&format!(
            "composition.profile = '{profile}'\n{both}"
        )))
        .await;
        let start = Instant::now();
        let emissions = (0..EMISSIONS).map(|number| {
            let host = host.clone();
            async move { call(&host, number, "sleep", &json!({"n": 10})).await }
        });
        let outcomes = emissions.collect::<JoinSet<_>>().join_all().await;
        let blocked = outcomes.iter().filter(|one| !one.proceeds()).count();
        let what = format!("{profile}, in {:.2?}: not allowed", start.elapsed());
        report.at_most(&what, blocked as f64, 0.0, "");
    }
}

pub async fn beside_a_stuck_plugin(report: &mut Report, calls: usize) {
    println!("Slowest 1% of {calls} calls to a good plugin, on the same two threads as another");
    let good = "[[interceptor]]\nsource = 'builtin:allow'\nat = ['input']\n";
    let stuck = rogue("stuck", "at = ['pre_tool_call']\ntimeout_ms = 3600000");
    let host = load(config(&format!("{good}{stuck}"))).await;
    for (what, tool, count) in [
        ("that is idle", "spin", 0),
        (
            "with every store asleep and as many calls waiting",
            "sleep",
            2 * STORES,
        ),
        ("with one store spinning", "spin", 1),
        (
            "with every store spinning and as many calls waiting",
            "spin",
            2 * STORES,
        ),
    ] {
        let mut stuck = JoinSet::new();
        for number in 0..count {
            let host = host.clone();
            stuck.spawn(async move { call(&host, number, tool, &json!({"n": 3_600_000})).await });
        }
        tokio::time::sleep(Duration::from_millis(100)).await;
        let mut times = Vec::new();
        for _ in 0..calls {
            // A task of its own has to wait for a thread, as a server's request does.
            let (session, start) = (host.session("good"), Instant::now());
            let emission = tokio::spawn(async move { session.emit(Step::input("hello")).await });
            assert!(emission.await.unwrap().proceeds());
            times.push(start.elapsed());
        }
        assert!(stuck.try_join_next().is_none(), "it was stuck throughout");
        stuck.shutdown().await;
        times.sort();
        report.at_most(what, milliseconds(times[calls * 99 / 100]), 100.0, "ms");
    }
}
