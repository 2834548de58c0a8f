//! What the benchmarks measure with.

use std::process::Command;
use std::time::Duration;

/// The time that this share of `sorted` stays within.
pub fn quantile(sorted: &[Duration], share: f64) -> Duration {
    sorted[((sorted.len() - 1) as f64 * share).round() as usize]
}

/// This process's resident memory.
pub fn resident_mib() -> f64 {
    let id = std::process::id().to_string();
    let kib = match std::fs::read_to_string("/proc/self/status") {
        Ok(status) => status.split_once("VmRSS:").unwrap().1.to_owned(),
        Err(_) => {
            let ps = Command::new("ps").args(["-o", "rss=", "-p", &id]).output();
            String::from_utf8(ps.unwrap().stdout).unwrap()
        }
    };
    kib.split_whitespace()
        .next()
        .unwrap()
        .parse::<f64>()
        .unwrap()
        / 1024.0
}
