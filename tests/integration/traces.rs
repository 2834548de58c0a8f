//! The spans that `serve`, `gateway` and `mcp` send to a collector on loopback.

mod collector;
mod hosts;
mod settings;

use std::process::Command;

use hookcell_tests::service::{Replica, Reply, call, eventually};
use serde_json::{Value, json};
use tempfile::TempDir;

use self::collector::Collector;

const ENDPOINT: &str = "OTEL_EXPORTER_OTLP_ENDPOINT";
const TRACE: &str = "0af7651916cd43dd8448eb211c80319c";
const CALLER: &str = "b7ad6b7169203331";
const TRACEPARENT: &str = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01";
/// It is planted in payload, and in the guard's message. [`Collector::spans`] fails if it arrives.
const MARKER: &str = "planted-marker";

const POLICY: &str = r#"
[[interceptor]]
name = "no-wires"
source = "builtin:rules"
settings.rule = [{ when = 'tool == "wire"', verdict = { decision = "deny", reason = "no_wires", message = "planted-marker" } }]
"#;

type Pairs<'a> = &'a [(&'a str, &'a str)];

fn home(policy: &str) -> TempDir {
    let home = tempfile::tempdir().unwrap();
    std::fs::write(home.path().join("hookcell.toml"), policy).unwrap();
    home
}

/// The binary, which sends spans almost at once unless `env` says otherwise.
fn command(home: &TempDir, env: Pairs<'_>) -> Command {
    let mut command = hookcell_tests::hookcell(home.path());
    command.args(["--config", "hookcell.toml"]);
    command.env("OTEL_BSP_SCHEDULE_DELAY", "20");
    command.envs(env.iter().copied());
    command
}

fn serve(home: &TempDir, env: Pairs<'_>) -> Replica {
    Replica::start_with(command(home, env), &[])
}

fn context(sequence: u64, tool: &str) -> String {
    call("s", sequence, tool, &json!({"to": MARKER}))
}

fn post(server: &Replica, path: &str, traceparent: &str, body: &str) -> Reply {
    let headers = [
        ("content-type", "application/json"),
        ("accept", "application/json, text/event-stream"),
        ("traceparent", traceparent),
        ("tracestate", "vendor=planted-marker"),
    ];
    server.send("POST", path, &headers, body)
}

fn is_allowed(reply: &Reply) -> bool {
    reply.json()["proceed"].as_bool().unwrap()
}

fn drain(mut server: Replica) -> String {
    server.terminate();
    assert!(server.wait().success(), "{}", server.log());
    server.log()
}
