//! Showing the policy, and trying steps under it.

use std::fs;

use serde_json::{Value, json};

use super::{Console, IN_SERVE, activity, refusal, run};

#[test]
fn each_point_lists_its_guards_in_order_with_their_grants() {
    let console = Console::start(&activity::policy(), super::ALONE);
    let policy = console.get("/api/policy");
    let layer = policy["layers"][0]["name"].as_str().unwrap();
    assert!(layer.ends_with("hookcell.toml"), "{layer}");
    let cap = &policy["guards"][1];
    assert_eq!(cap["source"], "builtin:rules");
    assert_eq!(cap["tools"], json!(["pay"]));
    assert_eq!(cap["grants"]["http"], json!([]));
    let mut points = policy["points"].as_array().unwrap().iter();
    let call = points.find(|it| it["point"] == "pre_tool_call").unwrap();
    let guards = call["passes"][0]["guards"].as_array().unwrap();
    assert_eq!(guards[..2], [json!("careful"), json!("cap")]);
    assert!(!policy.to_string().contains("no_drops"));
}

#[test]
fn a_trial_gives_what_explain_prints() {
    let console = Console::start("", &["console", "--listen=127.0.0.1:0"]);
    for (trial, flags) in [
        (
            json!({"kind": "command", "text": "git reset --hard\n"}),
            &["git reset --hard"][..],
        ),
        (json!({"kind": "read", "text": ".env"}), &["--read", ".env"]),
        (
            json!({"kind": "prompt", "text": "Hello"}),
            &["--text", "Hello", "--as", "prompt"],
        ),
    ] {
        let printed = run(&console.dir, &[&["explain", "--json"][..], flags].concat()).stdout;
        let printed: Value = serde_json::from_slice(&printed).unwrap();
        assert_eq!(
            console.post("/api/explain", &trial.to_string()).json(),
            printed
        );
    }
}

#[test]
fn a_trial_asks_nobody_and_logs_nothing() {
    let guard = crate::host::approvals::asks("guard") + "at = ['pre_tool_call']\n";
    let policy = format!(
        "{}approval.resolver = 'queue'\n{guard}{}",
        super::LOG,
        super::ALLOW
    );
    let console = Console::start(&policy, IN_SERVE);
    let trial = |trial: Value| console.post("/api/explain", &trial.to_string());
    let report = trial(json!({"kind": "tool", "tool": "pay", "text": r#"{"amount": 9}"#}));
    assert_eq!(report.json()["result"], "asked", "{report:?}");
    assert_eq!(console.get("/api/approvals")["approvals"], json!([]));
    let log = fs::read(console.dir.path().join("audit.jsonl"));
    assert!(log.unwrap_or_default().is_empty());
    for wrong in [
        json!({"kind": "command", "text": " "}),
        json!({"kind": "tool", "text": "{}"}),
        json!({"kind": "tool", "tool": "pay", "text": "[1]"}),
    ] {
        assert_eq!(refusal(&trial(wrong)), (422, "cannot_judge".into()));
    }
    assert_eq!(trial(json!({"kind": "other", "text": "a"})).status, 400);
}
