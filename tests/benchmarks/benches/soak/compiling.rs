//! A reload of a component that would take minutes and gigabytes to compile.

use std::fs;
use std::time::Instant;

use hookcell::{Config, Host};
use hookcell_benchmarks::resident_mib;
use hookcell_tests::components::slow_to_compile;

use crate::fixtures::{milliseconds, slowest_call_until};
use crate::report::Report;

pub async fn a_hopeless_reload(report: &mut Report) {
    println!("A reload of a 600 KB component that is too costly to compile");
    let plugins = tempfile::tempdir().unwrap();
    let file = plugins.path().join("guest.wasm");
    fs::write(&file, slow_to_compile(0)).unwrap();
    let config = Config::from_dir(plugins.path());
    let limit = config.compile.time.as_secs_f64();
    let host = Host::builder(config).cache_dir(None).load().await.unwrap();
    fs::write(&file, slow_to_compile(200_000)).unwrap();

    let (reloading, start, before) = (host.clone(), Instant::now(), resident_mib());
    let reload = tokio::spawn(async move { reloading.reload().await });
    let slowest = slowest_call_until(&host, &reload).await;
    let error = reload.await.unwrap().expect_err("it is over a limit");
    assert!(error.message().contains("raise `compile."), "{error}");
    report.at_most(
        "time until it is refused",
        start.elapsed().as_secs_f64(),
        limit,
        "s",
    );
    report.at_most(
        "the old policy's slowest call meanwhile",
        milliseconds(slowest),
        100.0,
        "ms",
    );
    report.at_most(
        "growth of the host's memory",
        resident_mib() - before,
        16.0,
        "MiB",
    );
}
