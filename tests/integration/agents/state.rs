//! What carries from one hook process to the next.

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
    let home = Home::with_policy(&[&rule("policy", "point == 'agent_startup'", DENY)]);
    for agent in AGENTS {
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
