//! A home that cannot be written, or has little room. It is mounted so, since permissions do not bind root.

use hookcell_tests::wrapped;

use super::*;

/// As [`Home::hook`], in a mount namespace of its own where the home is read-only.
#[track_caller]
fn hook(home: &Home, agent: &str, event: &Value) -> Value {
    hook_after(r#"mount --bind -o ro "$HOME" "$HOME""#, home, agent, event)
}

/// As [`Home::hook`], in a mount namespace of its own that `setup` has prepared.
#[track_caller]
fn hook_after(setup: &str, home: &Home, agent: &str, event: &Value) -> Value {
    let script = format!(r#"{setup} && exec "$0" "$@""#);
    let unshare = ["unshare", "--map-root-user", "--mount", "sh", "-c", &script];
    let mut command = wrapped(&unshare, &home.command(&["hook", agent]));
    Run::with_input(&mut command, event.to_string()).reply()
}

/// A home that has no state store yet, and one that has.
fn homes(policy: &str) -> [Home; 2] {
    let homes = [(); 2].map(|()| Home::with_policy(&[policy]));
    homes[1].succeed(&["install", CLAUDE]);
    assert!(homes[1].path(STATE_FILE).exists());
    homes
}

#[test]
fn a_deny_at_the_start_that_cannot_be_stored_still_denies_what_follows() {
    for agent in AGENTS {
        for home in homes(&rule("policy", "point == 'agent_startup'", DENY)) {
            let started = hook(&home, agent, &event(agent, "SessionStart"));
            assert_has(&started["systemMessage"], "did not let this session start");
            let call = event(agent, "PreToolUse");
            decided(&hook(&home, agent, &call), "deny");
            // The home can be written again, and holds no verdict on the start.
            assert_has(decided(&home.hook(agent, &call), "deny"), "start-up");
        }
    }
}

#[test]
fn a_stop_that_cannot_be_stored_still_stops_the_turn() {
    let failure = failure_with_secret();
    for home in homes(SECRETS) {
        let told = hook(&home, CLAUDE, &failure);
        assert_has(&told["systemMessage"], "did not take the note");
        let reply = hook(&home, CLAUDE, &batch_of(&failure));
        assert_eq!(reply["continue"], false, "{reply}");
    }
}

#[test]
fn an_output_that_cannot_be_noted_is_withheld() {
    for home in homes(ALLOW) {
        let reply = hook(&home, CLAUDE, &event(CLAUDE, "PostToolUse"));
        assert_has(new_output(&reply), "withheld");
    }
}

#[test]
fn a_policy_that_keeps_its_state_elsewhere_works_without_the_default_log() {
    let elsewhere = tempfile::tempdir().unwrap();
    let state = format!(
        "state.url = 'sqlite:{}/state.db'\n",
        elsewhere.path().display()
    );
    let home = Home::with_policy(&[&state, ALLOW]);
    for name in ["UserPromptSubmit", "PreToolUse", "PostToolUse"] {
        assert_eq!(hook(&home, CLAUDE, &event(CLAUDE, name)), Value::Null);
    }
}

#[test]
fn the_default_log_leaves_the_last_room_on_a_disk_to_the_state_store() {
    let home = Home::with_policy(&[ALLOW]);
    fs::create_dir(home.path(".local")).unwrap();
    let small_disk = r#"mount -t tmpfs -o size=2m tmpfs "$HOME/.local""#;
    let hook = |name| hook_after(small_disk, &home, CLAUDE, &event(CLAUDE, name));
    assert_has(
        &hook("SessionStart")["systemMessage"],
        "not logged: its disk is nearly full",
    );
    assert_eq!(hook("PreToolUse"), Value::Null);
}
