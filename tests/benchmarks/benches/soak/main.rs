//! `just soak`: memory over long runs, and how promptly a stuck plugin is denied.
//!
//! An argument divides the number of sessions and rounds. Exits 1 if a figure misses its bar.

mod compiling;
mod deadlines;
mod fixtures;
mod memory;
mod overlap;
mod report;

use std::process::ExitCode;

#[tokio::main(worker_threads = 2)]
async fn main() -> ExitCode {
    let argument = std::env::args().skip(1).find(|word| !word.starts_with('-'));
    let divisor = argument.map_or(Ok(1), |word| word.parse());
    let Ok(divisor @ 1..=100) = divisor else {
        eprintln!("usage: soak [DIVISOR], from 1 to 100");
        return ExitCode::from(2);
    };
    let mut report = report::Report::default();
    memory::sessions(&mut report, 100_000 / divisor).await;
    memory::violations(&mut report, 1000 / divisor).await;
    overlap::all_complete(&mut report).await;
    overlap::beside_a_stuck_plugin(&mut report, 1000 / divisor).await;
    deadlines::lateness(&mut report, 10_usize.div_ceil(divisor)).await;
    deadlines::without_loops(&mut report, 10_usize.div_ceil(divisor)).await;
    deadlines::on_the_largest_contexts(&mut report, 10_usize.div_ceil(divisor)).await;
    compiling::a_hopeless_reload(&mut report).await;
    report.finish()
}
