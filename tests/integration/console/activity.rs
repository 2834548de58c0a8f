//! Reading the log.

use std::collections::BTreeSet;
use std::fs;
use std::io::Write;

use hookcell_tests::service::eventually;
use serde_json::{Value, json};

use super::{ALLOW, ALONE, Console, IN_SERVE, LOG, directory, large_log, refusal};
use crate::host::approvals::{rewrites, rule};

/// One guard denies `drop`, and another rewrites `pay`.
pub fn policy() -> String {
    let denies = rule("careful", "{ decision = 'deny', reason = 'no_drops' }");
    let caps = rewrites("cap", "$target.amount", "1");
    format!("{LOG}{denies}tools = ['drop']\n{caps}tools = ['pay']\n{ALLOW}")
}

fn with_four_steps() -> Console {
    let console = Console::start(&policy(), IN_SERVE);
    assert_eq!(console.activity("")["total"], 0);
    for (session, tool) in [("a", "drop"), ("a", "pay"), ("b", "read"), ("b", "drop")] {
        console.emit(session, tool, &json!({"amount": "payload"}));
    }
    console
}

fn tools(activity: &Value) -> Vec<&str> {
    let emissions = activity["emissions"].as_array().unwrap().iter();
    emissions.map(|it| it["tool"].as_str().unwrap()).collect()
}

#[test]
fn steps_are_counted_filtered_and_listed_newest_first() {
    let console = with_four_steps();
    let all = console.activity("since=&guard=");
    let counts = json!({"allow": 1, "transform": 1, "ask": 0, "deny": 2});
    assert_eq!(all["counts"], counts);
    let commonest = json!({"guard": "careful", "reason": "no_drops", "count": 2});
    assert_eq!(all["reasons"][0], commonest);
    assert_eq!(all["choices"]["guards"], json!(["cap", "careful"]));
    assert!(!all.to_string().contains("payload"));
    for (query, expected) in [
        ("since=1h", &["drop", "read", "pay", "drop"][..]),
        ("session=a", &["pay", "drop"]),
        ("guard=cap", &["pay"]),
        ("decision=deny&session=b", &["drop"]),
        ("until=2020-01-01T00:00:00Z", &[]),
        ("agent=other", &[]),
        ("project=/other", &[]),
    ] {
        let found = console.activity(query);
        assert_eq!(tools(&found), expected, "{query}");
        let buckets = found["buckets"].as_array().unwrap().iter();
        let in_chart = buckets.flat_map(|it| ["allow", "transform", "deny"].map(|key| &it[key]));
        let in_chart: u64 = in_chart.map(|count| count.as_u64().unwrap()).sum();
        assert_eq!(in_chart, expected.len() as u64, "{query}");
    }
    for wrong in [
        "since=soon",
        "decision=no",
        "before=1",
        "limit=x",
        "sesion=a",
    ] {
        let reply = console.ask(&format!("/api/activity?{wrong}"));
        assert_eq!(refusal(&reply), (400, "bad_request".into()), "{wrong}");
    }
}

#[test]
fn one_step_shows_each_verdict_and_which_decided() {
    let console = with_four_steps();
    let key = console.activity("")["emissions"][0]["key"].clone();
    let step = console.get(&format!("/api/activity/{}", key.as_str().unwrap()));
    let first = &step["verdicts"][0];
    assert!(first["name"] == "careful" && first["decided"] == true);
    let combined = step["combined"].as_str().unwrap();
    assert!(combined.starts_with(step["profile"].as_str().unwrap()));
    assert!(combined.ends_with("Here careful decided."), "{combined}");
    assert_eq!(step["line"]["record"]["session_id"], "b");
    assert_eq!(console.ask("/api/activity/1-1-1").status, 404);
}

#[test]
fn a_guard_that_only_watches_is_found_and_marked() {
    let guard = rule("trial", "{ decision = 'deny', reason = 'too_much' }");
    let policy = format!("{LOG}{guard}mode = 'evaluate_only'\n{ALLOW}");
    let console = Console::start(&policy, IN_SERVE);
    console.emit("a", "pay", &json!({}));
    let step = &console.activity("guard=trial&decision=deny")["emissions"][0];
    assert!(
        step["enforced"] == false && step["action"] == "passed",
        "{step}"
    );
}

#[test]
fn a_changed_line_breaks_the_chain() {
    let console = with_four_steps();
    let chain = |status: &str| {
        eventually(status, || {
            Some(console.get("/api/chain")).filter(|it| it["status"] == status)
        })
    };
    assert_eq!(chain("sound")["lines"], 4);
    let log = console.dir.path().join("audit.jsonl");
    let changed = fs::read_to_string(&log)
        .unwrap()
        .replace("\"pay\"", "\"buy\"");
    fs::write(&log, changed).unwrap();
    let message = chain("damaged")["message"].to_string();
    assert!(message.contains("line 2 was changed"), "{message}");
}

#[test]
fn it_follows_a_log_that_grows_rotates_and_is_emptied() {
    let written = with_four_steps();
    let text = fs::read_to_string(written.dir.path().join("audit.jsonl")).unwrap();
    let lines = Vec::from_iter(text.split_inclusive('\n'));
    let console = Console::start(&policy(), ALONE);
    let log = console.dir.path().join("audit.jsonl");
    let append = |text: &str| {
        let file = fs::File::options().create(true).append(true).open(&log);
        file.unwrap().write_all(text.as_bytes()).unwrap();
        console.activity("")["total"].as_u64().unwrap()
    };
    assert_eq!(append(lines[0]), 1);
    assert_eq!(append(&lines[1][..100]), 1);
    assert_eq!(append(&lines[1][100..]), 2);
    let rotated = log.with_extension("jsonl.1");
    fs::rename(&log, &rotated).unwrap();
    assert_eq!(append(lines[2]), 3);
    assert_eq!(tools(&console.activity("")), ["read", "pay", "drop"]);
    fs::remove_file(rotated).unwrap();
    assert_eq!(append("not a line\n"), 1);
    fs::write(
        &log,
        format!("\u{feff}{}\r\n{}", lines[0].trim(), lines[3].trim()),
    )
    .unwrap();
    assert_eq!(tools(&console.activity("")), ["drop", "drop"]);
}

#[test]
fn paging_through_several_blocks_gives_each_line_once() {
    let dir = directory(&policy());
    large_log::write(&dir.path().join("audit.jsonl"), 1800);
    let console = Console::start_in(dir, ALONE);
    let (mut keys, mut before) = (BTreeSet::new(), Some(String::new()));
    while let Some(key) = before {
        let page = console.activity(&format!("limit=500&before={key}"));
        assert_eq!(page["total"], 1800);
        for step in page["emissions"].as_array().unwrap() {
            assert!(keys.insert(step["key"].to_string()));
        }
        before = page["next"].as_str().map(str::to_owned);
    }
    assert_eq!(keys.len(), 1800);
}

#[test]
fn a_policy_that_keeps_no_log_says_so() {
    let console = Console::start(&format!("audit.enabled = false\n{ALLOW}"), ALONE);
    for path in ["/api/activity", "/api/activity/1-1-1", "/api/chain"] {
        assert_eq!(refusal(&console.ask(path)), (409, "no_log".into()));
    }
}
