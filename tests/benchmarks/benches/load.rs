//! `just load`: a minute of requests to `hookcell serve` on each state store, with reloads going on.

use std::time::Duration;

use hookcell_benchmarks::quantile;
use hookcell_tests::service::{Valkey, load};

const CLIENTS: usize = 8;

fn main() {
    let seconds = std::env::args().skip(1).find_map(|word| word.parse().ok());
    let duration = Duration::from_secs(seconds.unwrap_or(60));
    let valkey = Valkey::start();
    println!(
        "| State | Requests | Each second | Median | p99 | Reloads |\n|---|--:|--:|--:|--:|--:|"
    );
    for (name, url) in [("Memory", "memory:".to_owned()), ("Valkey", valkey.url())] {
        let load::Figures {
            times,
            elapsed,
            reloads,
        } = load::run(&url, CLIENTS, duration);
        let (count, median, p99) = (times.len(), quantile(&times, 0.5), quantile(&times, 0.99));
        let rate = count as f64 / elapsed.as_secs_f64();
        println!("| {name} | {count} | {rate:.0} | {median:.1?} | {p99:.1?} | {reloads} |");
    }
}
