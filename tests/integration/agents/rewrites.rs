//! What is said of a rewrite, and what becomes of one that the agent cannot carry out.

use super::*;

const MESSAGE: &str = "message = 'It is still in the file.'";
const BEST_EFFORT: &str = "warnings = [{ reason = 'best_effort' }]";
const AT_INPUT: &str = "point == 'input'";

/// An interceptor that rewrites `path`, with further keys in its verdict.
fn rewriter(name: &str, when: &str, path: &str, keys: &[&str]) -> String {
    let verdict = rewrite(path, "new").replacen('{', &format!("{{ {},", keys.join(",")), 1);
    rule(name, when, &verdict)
}

#[test]
fn the_model_and_the_person_get_the_message_of_each_transform() {
    for (name, when, path) in [
        ("PreToolUse", BEFORE_TOOL, "$target.command"),
        ("PostToolUse", AFTER_TOOL, "$target"),
    ] {
        let home = Home::with_policy(&[
            &rewriter("first", when, path, &[MESSAGE]),
            &rewriter("second", when, path, &["message = 'Too.'", BEST_EFFORT]),
        ]);
        for agent in AGENTS {
            let reply = home.hook(agent, &event(agent, name));
            let to_model = &reply["hookSpecificOutput"]["additionalContext"];
            for told in [to_model, &reply["systemMessage"]] {
                let told = told.as_str().unwrap();
                assert_has(told, "first: It is still in the file.\nsecond: Too.");
            }
        }
    }
}

#[test]
fn a_transform_with_no_message_is_not_announced() {
    let home = Home::with_policy(&[&rule("quiet", AFTER_TOOL, &rewrite("$target", "new"))]);
    assert_eq!(
        home.hook(CODEX, &event(CODEX, "PostToolUse")),
        json!({"decision": "block", "reason": "new"})
    );
}

#[test]
fn a_blocked_prompt_shows_the_interceptors_message() {
    let home = Home::with_policy(&[&rewriter("guard", AT_INPUT, "$target.content", &[MESSAGE])]);
    for agent in AGENTS {
        let reply = home.hook(agent, &event(agent, "UserPromptSubmit"));
        assert_eq!(reply["decision"], "block");
        for told in [&reply["reason"], &reply["systemMessage"]] {
            assert_has(
                told,
                "did not send this prompt. guard: It is still in the file.",
            );
        }
    }
}

#[test]
fn a_best_effort_rewrite_passes_in_silence_wherever_it_cannot_be_made() {
    let best_effort = |when, path| rewriter("guard", when, path, &[MESSAGE, BEST_EFFORT]);
    let at_output = "point == 'output'";
    for (agents, name, when, path) in [
        (&AGENTS[..], "UserPromptSubmit", AT_INPUT, "$target.content"),
        (&AGENTS, "Stop", at_output, "$target.content"),
        (&[CLAUDE], "PostToolUseFailure", AFTER_TOOL, "$target"),
        (&[CLAUDE], "PostToolUse", AFTER_TOOL, "$target.interrupted"),
        (&[CODEX], "PreToolUse", BEFORE_TOOL, "$target.other"),
    ] {
        for agent in agents {
            let home = Home::with_policy(&[AUDITED, &best_effort(when, path)]);
            let mut event = event(agent, name);
            if name == "PreToolUse" {
                event["tool_input"]["other"] = "old".into();
            }
            assert_eq!(home.hook(agent, &event), Value::Null, "{agent} {name}");
            assert_eq!(home.hook(agent, &batch_of(&event)), Value::Null);
            let record = home.records().pop().unwrap();
            assert_eq!(record["verdict"]["decision"], "transform");
            assert_has(&record["verdict"]["warnings"], "best_effort");
        }
    }
}

#[test]
fn best_effort_excuses_no_other_interceptors_verdict() {
    let optional = rewriter("optional", AT_INPUT, "$target.content", &[BEST_EFFORT]);
    let needed = rewriter("needed", AT_INPUT, "$target.content", &[MESSAGE]);
    let (deny, ask) = (rule("no", AT_INPUT, DENY), rule("ask", AT_INPUT, ESCALATE));
    for policy in [
        [&*optional, &needed],
        [&needed, &optional],
        [&optional, &deny],
        [&optional, &ask],
    ] {
        let reply = Home::with_policy(&policy).hook(CLAUDE, &event(CLAUDE, "UserPromptSubmit"));
        assert_eq!(reply["decision"], "block", "{policy:?}");
    }
}

#[test]
fn the_labels_of_a_rewrite_outlast_the_process_and_a_resumed_session() {
    let home = Home::with_policy(&[
        &rewriter(
            "mask",
            AFTER_TOOL,
            "$target",
            &["result_labels = ['shown']"],
        ),
        &rule(
            "later",
            &format!("{BEFORE_TOOL} && 'shown' in labels"),
            DENY,
        ),
    ]);
    for agent in AGENTS {
        let send = |mut event: Value, subagent: Option<&str>| {
            event["session_id"] = agent.into();
            event["agent_id"] = subagent.into();
            home.hook(agent, &event)
        };
        assert_eq!(send(event(agent, "PreToolUse"), None), Value::Null);
        send(event(agent, "PostToolUse"), Some("subagent"));
        for name in ["SessionEnd", "SessionStart"] {
            send(json!({"hook_event_name": name}), None);
        }
        decided(&send(event(agent, "PreToolUse"), None), "deny");
    }
}
