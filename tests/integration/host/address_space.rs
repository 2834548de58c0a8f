//! Hosts under a limit on their address space.

use std::fs;
use std::process::Command;

use hookcell::{Agent, Step};
use hookcell_tests::{binary, cache};
use serde_json::{Value, json};
use tempfile::tempdir;

use super::fixtures::rogue;

/// The verdicts of `eval` under `ulimit -v`, on one session for each amount that the guest takes.
fn eval_within(gibibytes: u32, keys: &str, mebibytes: &[u32]) -> Vec<Value> {
    let dir = tempdir().unwrap();
    fs::write(dir.path().join("hookcell.toml"), rogue("rogue", keys)).unwrap();
    let contexts = mebibytes.iter().enumerate().map(|(session, n)| {
        let step = Step::pre_tool_call("1", "allocate", json!({"n": n}));
        let context = step.into_context(&Agent::default(), &session.to_string(), 0, usize::MAX);
        format!("{}\n", context.unwrap().json())
    });
    fs::write(dir.path().join("contexts"), String::from_iter(contexts)).unwrap();
    let script = format!("ulimit -v {} && exec \"$0\" eval contexts", gibibytes << 20);
    let mut command = Command::new("sh");
    command
        .args(["-c", &script])
        .arg(binary())
        .current_dir(&dir);
    let output = command.env("HOOKCELL_CACHE_DIR", cache()).output().unwrap();
    let lines = String::from_utf8(output.stdout).unwrap();
    let verdicts = Vec::from_iter(
        lines
            .lines()
            .map(|line| serde_json::from_str::<Value>(line).unwrap()["verdict"].take()),
    );
    assert_eq!(
        verdicts.len(),
        mebibytes.len(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    verdicts
}

#[test]
fn many_sessions_run_within_a_small_address_space() {
    let mut amounts = [1; 40];
    amounts[39] = 100;
    for verdict in eval_within(3, "", &amounts) {
        assert_eq!(verdict["decision"], "allow", "{verdict}");
    }
}

#[test]
fn memory_that_the_system_refuses_is_not_blamed_on_the_plugin() {
    let verdicts = eval_within(2, "memory_mb = 4096", &[2040, 1]);
    let message = verdicts[0]["message"].as_str().unwrap();
    assert!(
        message.contains("the host itself is out of memory"),
        "{message}"
    );
    assert_eq!(verdicts[1]["decision"], "allow");
}
