//! The real clients, routed through `hookcell gateway` by `install --gateway`.

use super::driver::Turn;
use super::*;

const MASKED: &str = "before [REDACTED:github] after";

on_both!(
    a_forbidden_command_does_not_run_and_the_agent_goes_on,
    secrets_are_masked_alike_on_each_turn_and_after_a_restart,
    a_denied_prompt_is_shown_and_the_next_one_passes,
    the_hook_and_the_gateway_work_together,
);

/// Under the default policy, unless there is a `policy`.
fn home_with_note(policy: &[&str]) -> Home {
    let home = match policy {
        [] => Home::new(),
        _ => Home::with_policy(policy),
    };
    home.write("project/note", format!("before {} after\n", secret()));
    home
}

fn routed(home: &Home, agent: &str, mut script: Value) -> Turn {
    script["gateway"] = json!(hookcell_tests::binary());
    home.drive(agent, script)
}

/// The conversation in each request, without the cache marks that the client moves along it.
/// Claude Code writes a text as a block while it has a mark, and as a string afterwards.
fn histories(turn: &Turn) -> Vec<Vec<Value>> {
    let history = |body: &String| {
        let body = body.replace(r#","cache_control":{"type":"ephemeral"}"#, "");
        let request: Value = serde_json::from_str(&body).unwrap();
        let items = request.get("messages").or(request.get("input"))?;
        let mut items = items.as_array()?.clone();
        for item in items.iter_mut().filter(|item| item["content"].is_string()) {
            item["content"] = json!([{"type": "text", "text": item["content"]}]);
        }
        Some(items)
    };
    turn.requests.iter().filter_map(history).collect()
}

fn a_forbidden_command_does_not_run_and_the_agent_goes_on(agent: &str) {
    let when = format!("{BEFORE_TOOL} && target.exists(key, target[key] == 'touch marker')");
    let home = home_with_note(&[&rule("policy", &when, DENY)]);
    let calls = [shell(agent, "touch marker"), shell(agent, "touch other")];
    let script = json!({"calls": calls, "answer": "All is done.", "built_in_provider": true});
    let turn = routed(&home, agent, script);
    assert!(!home.path("project/marker").exists());
    assert!(home.path("project/other").exists(), "{}", turn.shown);
    assert_has(&turn.results()[0], "not here");
    assert_has(&turn.shown, "All is done.");
    assert_lacks(&turn.shown, "Reconnecting");
}

fn secrets_are_masked_alike_on_each_turn_and_after_a_restart(agent: &str) {
    let home = home_with_note(&[]);
    let calls = [shell(agent, "cat note; exit 3"), shell(agent, "cat note")];
    let turn = routed(
        &home,
        agent,
        json!({"calls": calls, "next_prompt": "And now?"}),
    );
    assert_lacks(turn.sent(), &secret());
    let histories = histories(&turn);
    assert_eq!(histories.len(), 4, "{}", turn.shown);
    assert_has(&turn.requests[3], "And now?");
    for pair in histories.windows(2) {
        assert_eq!(pair[0], pair[1][..pair[0].len()]);
    }
    assert_eq!(turn.results().len(), 2);
    for result in turn.results() {
        assert_has(result, MASKED);
    }
}

fn a_denied_prompt_is_shown_and_the_next_one_passes(agent: &str) {
    let when = "point == 'input' && target.content.contains('FORBIDDEN')";
    let home = home_with_note(&[&rule("policy", when, DENY)]);
    let script = json!({"prompt": "Say FORBIDDEN.", "next_prompt": "Never mind."});
    let turn = routed(&home, agent, script);
    assert_has(&turn.shown, "not here");
    assert_eq!(turn.requests.len(), 1, "{}", turn.shown);
    assert_has(turn.sent(), "Never mind.");
    assert_lacks(turn.sent(), "FORBIDDEN");
}

fn the_hook_and_the_gateway_work_together(agent: &str) {
    let home = home_with_note(&[]);
    let calls = ["cat note", "git reset --hard", "touch other"].map(|line| shell(agent, line));
    let env = json!({"HTTP_PROXY": "http://127.0.0.1:1", "NO_PROXY": "example.com, 127.0.0.1"});
    let turn = routed(
        &home,
        agent,
        json!({"calls": calls, "hook": true, "env": env}),
    );
    assert!(home.path("project/other").exists(), "{}", turn.shown);
    assert_lacks(turn.sent(), &secret());
    assert_has(&turn.results()[0], MASKED);
    assert_has(&turn.results()[1], "shell-guard");
    assert_has(&turn.shown, "answers, with the policy");
    for words in ["  problem  ", "only a gateway"] {
        assert_lacks(&turn.shown, words);
    }
}

#[test]
fn a_secret_in_a_file_that_the_prompt_names_never_reaches_the_model() {
    let home = home_with_note(&[]);
    let turn = routed(&home, CLAUDE, json!({"prompt": "Explain @note to me."}));
    assert_has(turn.sent(), MASKED);
    assert_lacks(turn.sent(), &secret());
}
