//! `just languages`: the size, load time and call time of each language's suite guest.
//!
//! Arguments name the languages to measure. With none it measures all.

use std::path::Path;
use std::time::{Duration, Instant};

use hookcell::{Config, Host, InterceptorConfig, Isolation, Json, Source, Step};
use hookcell_tests::plugins::Toolchain;
use serde_json::json;

/// Enough for a steady median, and a few seconds for the slowest language.
const CALLS: usize = 2000;

#[tokio::main(worker_threads = 2)]
async fn main() {
    let named = std::env::args()
        .skip(1)
        .filter(|word| !word.starts_with('-'));
    let named: Vec<_> = named.collect();
    let mut toolchains = Toolchain::ALL.to_vec();
    toolchains.retain(|toolchain| named.is_empty() || named.iter().any(|name| name == toolchain.0));
    assert!(!toolchains.is_empty(), "no language is among {named:?}");

    println!(
        "| Language | Size | First load | Later loads | Call, warm store | Call, fresh store |"
    );
    println!("|---|--:|--:|--:|--:|--:|");
    for toolchain in toolchains {
        let size = toolchain.suite_guest().len();
        let cache = tempfile::tempdir().unwrap();
        let (first, warm) = load(toolchain, Isolation::Session, cache.path()).await;
        let (later, fresh) = load(toolchain, Isolation::Call, cache.path()).await;
        let (warm, fresh) = (median_call(&warm).await, median_call(&fresh).await);
        let name = match toolchain {
            Toolchain(language, Some(target)) => format!("{language}, {target}"),
            Toolchain(language, None) => language.to_owned(),
        };
        let size = size.div_ceil(1024);
        println!("| {name} | {size} KiB | {first:.1?} | {later:.1?} | {warm:.1?} | {fresh:.1?} |");
    }
}

async fn load(toolchain: Toolchain, isolation: Isolation, cache: &Path) -> (Duration, Host) {
    let mut guest = InterceptorConfig::new("guest", Source::Bytes(toolchain.suite_guest()));
    guest.settings = Json::parse(r#"{"tag": ""}"#).unwrap();
    guest.isolation = isolation;
    guest.grant.state = true;
    guest.grant.files = Some(hookcell_tests::root().join("wit"));
    let mut config = Config::default();
    config.interceptors.push(guest);
    let builder = Host::builder(config).cache_dir(Some(cache.join("code")));
    let start = Instant::now();
    let host = builder.load().await.unwrap();
    (start.elapsed(), host)
}

/// A whole emission on a context of about 1 KB, in which the guest reads one string and denies.
async fn median_call(host: &Host) -> Duration {
    let session = host.session("s");
    let args = json!({"text": "rm -rf build", "padding": "x".repeat(350)});
    let mut times = Vec::with_capacity(CALLS);
    for _ in 0..CALLS {
        let step = Step::pre_tool_call("1", "echo", &args);
        let start = Instant::now();
        let outcome = session.emit(step).await;
        times.push(start.elapsed());
        assert_eq!(outcome.verdict().message.as_deref(), Some("rm -rf build"));
    }
    times.sort();
    times[CALLS / 2]
}
