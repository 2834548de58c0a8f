//! What the proxy leaves in the default log.

use super::rig::{Rig, home};
use super::*;

#[test]
fn the_log_names_the_server_and_says_what_the_proxy_did() {
    let policy = [
        PII.to_owned(),
        rule("pre_tool_call", "tool == 'pay'", DENY),
        rule(
            "post_tool_call",
            "tool == 'odd'",
            &transform("$target", "7"),
        ),
    ];
    let mut rig = Rig::at(home(&policy.concat()), &["--name", "bank"]);
    rig.exchange(call(1, "balance", json!({})), &text("12"));
    rig.refused(call(2, "pay", json!({"to": "PAYLOAD"})));
    rig.exchange(call(3, "owner", json!({})), &text(ADDRESS));
    rig.exchange(call(4, "odd", json!({})), &text("PAYLOAD"));

    let mut log = hookcell_tests::hookcell(rig.home.path());
    let output = log.args(["log", "--json"]).output().unwrap();
    let shown = String::from_utf8(output.stdout).unwrap();
    let facts = |line| {
        let item: Value = serde_json::from_str(line).unwrap();
        json!([item["server"], item["tool"], item["action"]])
    };
    let expected = json!([
        ["bank", "pay", "blocked"],
        ["bank", "owner", "rewrote"],
        ["bank", "odd", "withheld"]
    ]);
    assert_eq!(Value::from_iter(shown.lines().map(facts)), expected);
    let stored = rig
        .home
        .path()
        .join(".local/state/hookcell/log/audit.jsonl");
    let stored = std::fs::read_to_string(stored).unwrap();
    assert!(!stored.contains("PAYLOAD") && !stored.contains(ADDRESS));
}

#[test]
fn a_default_log_that_cannot_be_written_blocks_no_call() {
    let home = home(ALLOW);
    let state = home.path().join(".local/state/hookcell");
    std::fs::create_dir_all(&state).unwrap();
    std::fs::write(state.join("log"), "a file").unwrap();
    let mut rig = Rig::at(home, &[]);
    rig.proxy.says("judged but not logged");
    assert_eq!(
        rig.exchange(call(1, "t", json!({})), &text("ok")),
        response(1, text("ok"))
    );
}
