//! Hosts that run the guest which misbehaves on request.

use std::time::{Duration, Instant};

use hookcell::{Config, Host, Outcome, Step};
use hookcell_tests::{builder, guest};
use serde_json::{Value, json};
use tokio::task::JoinHandle;

/// An `[[interceptor]]` table.
pub fn rogue(name: &str, keys: &str) -> String {
    let source = guest("rogue");
    format!(
        "[[interceptor]]\nname = '{name}'\nsource = '{}'\n{keys}\n",
        source.display()
    )
}

pub fn config(toml: &str) -> Config {
    Config::from_toml(toml, "hookcell.toml").unwrap()
}

pub async fn load(config: Config) -> Host {
    builder(config).load().await.unwrap()
}

/// One call, in a session that is dropped afterwards.
pub async fn call(host: &Host, session: usize, tool: &str, args: &Value) -> Outcome {
    let session = host.session(&session.to_string());
    session.emit(Step::pre_tool_call("1", tool, args)).await
}

pub fn milliseconds(time: Duration) -> f64 {
    time.as_secs_f64() * 1000.0
}

/// Calls `host` on the runtime's own threads until `task` ends. Each call must be allowed.
pub async fn slowest_call_until<T>(host: &Host, task: &JoinHandle<T>) -> Duration {
    let mut slowest = Duration::ZERO;
    while !task.is_finished() {
        let (host, start) = (host.clone(), Instant::now());
        let one = tokio::spawn(async move { call(&host, 0, "count", &json!({})).await.proceeds() });
        assert!(one.await.unwrap());
        slowest = slowest.max(start.elapsed());
        tokio::time::sleep(Duration::from_millis(2)).await;
    }
    slowest
}
