//! What carries from one hook process to the next.

use std::collections::BTreeSet;

use super::*;

fn in_session(id: &str, mut event: Value) -> Value {
    event["session_id"] = id.into();
    event
}

#[test]
fn overlapping_processes_share_one_numbering_and_one_budget() {
    let keys = "grant.state = true\nsettings.needs = ['state']";
    let home = Home::with_policy(&[AUDITED, &guest("rogue", keys)]);
    let mut call = event(CLAUDE, "PreToolUse");
    (call["tool_name"], call["tool_input"]) = ("limit".into(), json!({"n": 3}));
    let replies: Vec<Value> = std::thread::scope(|scope| {
        let hooks = [(); 8].map(|()| scope.spawn(|| home.hook(CLAUDE, &call)));
        hooks.map(|hook| hook.join().unwrap()).into()
    });
    let (passed, denied): (Vec<_>, Vec<_>) = replies.iter().partition(|reply| reply.is_null());
    assert_eq!(passed.len(), 3, "{replies:?}");
    for reply in denied {
        assert_has(decided(reply, "deny"), "(over)");
    }
    let number = |record: &Value| record["sequence"].as_u64().unwrap();
    let mut numbers = Vec::from_iter(home.records().iter().map(number));
    numbers.sort_unstable();
    assert_eq!(numbers, Vec::from_iter(0..8));
    assert_eq!(home.hook(CLAUDE, &in_session("other", call)), Value::Null);
}

#[test]
fn a_label_stays_with_its_session_even_when_that_is_resumed() {
    let label = rule(
        "label",
        AFTER_TOOL,
        "{ decision = 'allow', result_labels = ['private'] }",
    );
    let guard = rule(
        "guard",
        &format!("{BEFORE_TOOL} && 'private' in labels"),
        DENY,
    );
    for agent in AGENTS {
        let home = Home::with_policy(&[&label, &guard]);
        let hook = |id, event| home.hook(agent, &in_session(id, event));
        assert_eq!(hook("a", event(agent, "PreToolUse")), Value::Null);
        assert_eq!(hook("a", event(agent, "PostToolUse")), Value::Null);
        assert_eq!(hook("b", event(agent, "PreToolUse")), Value::Null);
        hook("a", event(CLAUDE, "SessionEnd"));
        hook("a", event(agent, "SessionStart"));
        assert_has(
            decided(&hook("a", event(agent, "PreToolUse")), "deny"),
            "guard",
        );
    }
}

#[test]
fn a_deny_at_the_start_blocks_what_follows_in_that_session() {
    for agent in AGENTS {
        let home = Home::with_policy(&[&rule("policy", "point == 'agent_startup'", DENY)]);
        let started = home.hook(agent, &event(agent, "SessionStart"));
        assert_has(&started["systemMessage"], "not here");
        assert_eq!(
            home.hook(agent, &event(agent, "UserPromptSubmit"))["decision"],
            "block"
        );
        let call = event(agent, "PreToolUse");
        assert_has(
            decided(&home.hook(agent, &call), "deny"),
            "denied at start-up",
        );
        // The deny belongs to its session, and outlasts the rule that gave it.
        home.write(POLICY_FILE, ALLOW);
        assert_has(
            decided(&home.hook(agent, &call), "deny"),
            "denied at start-up",
        );
        assert_eq!(home.hook(agent, &in_session("other", call)), Value::Null);
    }
}

#[test]
fn a_start_that_could_not_be_judged_is_judged_once_the_policy_is_mended() {
    let deny = rule("policy", "point == 'agent_startup'", DENY);
    for (policy, passes) in [(ALLOW, true), (&deny, false)] {
        let home = Home::with_policy(&[BROKEN]);
        home.hook(CODEX, &event(CODEX, "SessionStart"));
        home.write(POLICY_FILE, [AUDITED, policy].concat());
        for _ in 0..2 {
            assert_eq!(
                home.hook(CODEX, &event(CODEX, "PreToolUse")).is_null(),
                passes
            );
        }
        let is_start = |record: &Value| record["interception_point"] == "agent_startup";
        let records = home.records();
        assert_eq!(records.iter().rposition(is_start), Some(0), "{records:?}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_start_whose_record_could_not_be_written_is_judged_again_once_the_log_is_repaired() {
    // The first cannot be opened. The second opens, and takes no write.
    for unwritable in ["/", "/dev/full"] {
        for agent in AGENTS {
            let home = Home::with_policy(&[AUDITED, ALLOW]);
            std::os::unix::fs::symlink(unwritable, home.path("audit.jsonl")).unwrap();
            let started = home.hook(agent, &event(agent, "SessionStart"));
            assert_has(&started["systemMessage"], "audit.jsonl");
            let call = event(agent, "PreToolUse");
            let denied = home.hook(agent, &call);
            assert_has(decided(&denied, "deny"), "audit.jsonl");
            assert!(
                !denied.to_string().contains("adapter_unsupported"),
                "{denied}"
            );

            fs::remove_file(home.path("audit.jsonl")).unwrap();
            assert_eq!(home.hook(agent, &call), Value::Null);
            let point = |mut record: Value| record["interception_point"].take();
            let points = Vec::from_iter(home.records().into_iter().map(point));
            assert_eq!(points, ["agent_startup", "pre_tool_call"]);
        }
    }
}

#[test]
fn a_deny_at_the_start_that_cannot_be_read_still_denies() {
    for agent in AGENTS {
        let home = Home::with_policy(&[&rule("policy", "point == 'agent_startup'", DENY)]);
        home.hook(agent, &event(agent, "SessionStart"));
        fs::remove_dir_all(home.path(".local")).unwrap();
        home.write(STATE_FILE, "no database");
        let call = event(agent, "PreToolUse");
        assert_has(decided(&home.hook(agent, &call), "deny"), "state.db");
        fs::remove_file(home.path(STATE_FILE)).unwrap();
        assert_has(decided(&home.hook(agent, &call), "deny"), "start-up");
    }
}

#[test]
fn every_call_under_one_policy_records_one_digest() {
    // Longer than any deadline below, so that each hook has to shorten it.
    let queue = "approval = { resolver = 'queue', timeout_ms = 3600000 }\n\
                 state.url = 'sqlite:state.db'\n";
    let home = Home::with_policy(&[AUDITED, queue, ALLOW]);
    let digests = || {
        for agent in AGENTS {
            for deadline in ["57000", "57000", "597000"] {
                let call = event(agent, "PreToolUse").to_string();
                let run = home.send(&["hook", agent, "--deadline-ms", deadline], call);
                assert_eq!(run.reply(), Value::Null);
            }
        }
        let digest = |line| {
            let line: Value = serde_json::from_str(line).unwrap();
            line["policy"]["digest"].as_str().unwrap().to_owned()
        };
        BTreeSet::from_iter(home.read("audit.jsonl").lines().map(digest)).len()
    };
    assert_eq!(digests(), 1);
    home.write(POLICY_FILE, [AUDITED, queue, ALLOW, PII].concat());
    assert_eq!(digests(), 2);
}
