//! Under `evaluate_only` nothing blocks the agent, and the user is told of what failed.

use super::failures::EVENTS;
use super::*;

const EVALUATE_ONLY: &str = "mode = 'evaluate_only'\n";

/// The reply has no effect but to tell the user of `cause`.
#[track_caller]
fn assert_only_reports(reply: &Value, cause: &str) {
    assert_has(&reply["systemMessage"], "goes ahead");
    assert_has(&reply["systemMessage"], cause);
    assert_eq!(reply.as_object().unwrap().len(), 1, "{reply}");
}

#[track_caller]
fn assert_all_go_ahead(home: &Home, flags: &[&str], cause: &str) {
    for (agent, name) in EVENTS {
        let event = event(agent, name);
        let run = home.send(&[&["hook", agent], flags].concat(), event.to_string());
        match name {
            // Nobody is left to tell.
            "SessionEnd" => assert_eq!(run.reply(), Value::Null),
            _ => assert_only_reports(&run.reply(), cause),
        }
        if name == "PostToolUseFailure" {
            assert_eq!(home.hook(agent, &batch_of(&event)), Value::Null);
        }
    }
}

#[test]
fn a_deny_is_recorded_and_nothing_is_printed() {
    for agent in AGENTS {
        let home = Home::with_policy(&[EVALUATE_ONLY, AUDITED, &rule("policy", "true", DENY)]);
        for name in ["SessionStart", "PreToolUse", "PostToolUse"] {
            assert_eq!(home.hook(agent, &event(agent, name)), Value::Null);
        }
        assert_eq!(home.records()[2]["verdict"]["reason"], "forbidden");
    }
}

#[test]
fn a_failed_command_that_showed_a_secret_does_not_stop_the_turn() {
    let home = Home::with_policy(&[EVALUATE_ONLY, SECRETS]);
    let failure = failure_with_secret();
    assert_eq!(home.hook(CLAUDE, &failure), Value::Null);
    assert_eq!(home.hook(CLAUDE, &batch_of(&failure)), Value::Null);
}

#[test]
fn a_log_or_a_store_that_cannot_be_opened_is_reported() {
    for (key, obstacle, cause) in [
        ("audit.path = '~/file/log'\n", "file", "file/log"),
        ("state.url = 'sqlite:~/file/state.db'\n", "file", "state.db"),
        ("", ".local", "state.db"),
    ] {
        let home = Home::with_policy(&[EVALUATE_ONLY, key, ALLOW]);
        home.write(obstacle, "a file where a directory should be");
        assert_all_go_ahead(&home, &[], cause);
    }
}

#[test]
fn a_plugin_that_does_not_load_or_traps_is_reported() {
    let traps = guest("scripted", "settings.rules = [{ fault = 'trap' }]");
    for (plugin, cause) in [(BROKEN, "absent.wasm"), (&traps, "trapped")] {
        assert_all_go_ahead(&Home::with_policy(&[EVALUATE_ONLY, plugin]), &[], cause);
    }
}

#[test]
fn the_hooks_own_deadline_is_reported() {
    let spins = guest("scripted", "settings.rules = [{ fault = 'spin' }]");
    let home = Home::with_policy(&[EVALUATE_ONLY, &spins]);
    for agent in AGENTS {
        let call = event(agent, "PreToolUse").to_string();
        let run = home.send(&["hook", agent, "--deadline-ms", "2000"], call);
        assert_only_reports(&run.reply(), "longer than 2000 ms");
    }
}

#[test]
fn an_event_that_cannot_be_read_is_reported() {
    let home = Home::with_policy(&[EVALUATE_ONLY, ALLOW]);
    for agent in AGENTS {
        let call = event(agent, "PreToolUse").to_string();
        for input in [&call[..call.len() - 1], "junk"] {
            let run = home.send(&["hook", agent], input);
            assert_only_reports(&run.reply(), "not a valid JSON object");
        }
    }
}
