//! Claude Code's turn is stopped before an output that was not cleared reaches the model.

use std::os::unix::process::ExitStatusExt;

use super::*;

const OWN_STORE: &str = "state.url = 'sqlite:~/store/state.db'\n";

#[track_caller]
fn assert_stops_once(home: &Home, batch: &Value) {
    let reply = home.hook(CLAUDE, batch);
    assert_eq!(reply["continue"], false, "{reply}");
    assert_has(&reply["stopReason"], "was not cleared for the model");
    assert_eq!(home.hook(CLAUDE, batch), Value::Null);
}

#[test]
fn a_failed_tools_output_stops_its_own_conversation_once() {
    let home = Home::with_policy(&[&rule("policy", AFTER_TOOL, DENY)]);
    let failure = event(CLAUDE, "PostToolUseFailure");
    let batch = batch_of(&failure);
    assert_eq!(home.hook(CLAUDE, &batch), Value::Null);
    assert_has(&home.hook(CLAUDE, &failure)["systemMessage"], "not here");
    for key in ["agent_id", "session_id"] {
        let mut other = batch.clone();
        other[key] = "other".into();
        assert_eq!(home.hook(CLAUDE, &other), Value::Null);
    }
    assert_eq!(home.hook(CLAUDE, &batch)["continue"], false);
    assert_eq!(home.hook(CLAUDE, &batch), Value::Null);
}

#[test]
fn the_stop_is_kept_in_the_state_store_and_nowhere_else() {
    let home = Home::with_policy(&["audit.enabled = false\n", SECRETS]);
    assert_lacks(home.hook(CLAUDE, &failure_with_secret()), &secret());
    for entry in fs::read_dir(home.path(".local/state/hookcell")).unwrap() {
        let path = entry.unwrap().path();
        assert_has(path.display(), "state.db");
        assert_lacks(String::from_utf8_lossy(&fs::read(path).unwrap()), &secret());
    }
    assert_stops_once(&home, &event(CLAUDE, "PostToolBatch"));
}

#[test]
fn a_hook_that_is_killed_after_a_tool_stops_the_turn() {
    let ask = rule("ask", &format!("{AFTER_TOOL} && tool == 'Bash'"), ESCALATE);
    let (home, read) = (
        Home::with_policy(&[KILLER, &ask]),
        event(CLAUDE, "PostToolUse.Read"),
    );
    assert_eq!(home.hook(CLAUDE, &read), Value::Null);
    assert_eq!(home.hook(CLAUDE, &batch_of(&read)), Value::Null);

    let input = file_with(event(CLAUDE, "PostToolUse").to_string());
    let killed = home.command(&["hook", CLAUDE]).stdin(input).status();
    assert_eq!(killed.unwrap().signal(), Some(9));
    // A neighbour in the batch clears only itself.
    assert_eq!(home.hook(CLAUDE, &read), Value::Null);
    assert_stops_once(&home, &batch_of(&read));
}

#[test]
fn an_output_that_was_withheld_does_not_stop_the_turn() {
    let result = event(CLAUDE, "PostToolUse");
    for policy in [&rule("policy", AFTER_TOOL, DENY), BROKEN] {
        let home = Home::with_policy(&[policy]);
        assert_has(new_output(&home.hook(CLAUDE, &result)), "withheld");
        assert_eq!(home.hook(CLAUDE, &batch_of(&result)), Value::Null);
    }
}

#[test]
fn the_stop_holds_when_a_policy_that_did_not_load_is_repaired_before_the_batch() {
    let failure = failure_with_secret();
    for store in ["", OWN_STORE] {
        for broken in [BROKEN, "mode = "] {
            let home = Home::with_policy(&[store, broken]);
            assert_has(home.hook(CLAUDE, &failure), "Hookcell failed");
            home.write(POLICY_FILE, [store, SECRETS].concat());
            assert_stops_once(&home, &batch_of(&failure));
        }
    }
}

#[test]
fn the_stop_holds_when_the_policys_store_recovers_before_the_batch() {
    let (home, failure) = (
        Home::with_policy(&[OWN_STORE, SECRETS]),
        failure_with_secret(),
    );
    home.write("store", "a file where a directory should be");
    assert_has(home.hook(CLAUDE, &failure), "Hookcell failed");
    fs::remove_file(home.path("store")).unwrap();
    assert_stops_once(&home, &batch_of(&failure));
}

#[test]
fn a_batch_that_cannot_look_for_a_stop_is_stopped() {
    let failure = failure_with_secret();
    for (file, cause) in [(STATE_FILE, "state.db"), (POLICY_FILE, "hookcell.toml")] {
        let home = Home::with_policy(&[SECRETS]);
        home.hook(CLAUDE, &failure);
        fs::remove_dir_all(home.path(".local")).unwrap();
        home.write(file, "neither a database nor a policy");
        let reply = home.hook(CLAUDE, &batch_of(&failure));
        assert_eq!(reply["continue"], false, "{reply}");
        assert_has(&reply["stopReason"], cause);
    }
}

#[test]
fn a_home_with_no_room_for_state_is_no_fault_when_the_policy_names_a_store() {
    let (home, failure) = (
        Home::with_policy(&[OWN_STORE, SECRETS]),
        failure_with_secret(),
    );
    home.write(".local", "a file where a directory should be");
    assert_eq!(home.hook(CLAUDE, &batch_of(&failure)), Value::Null);
    home.hook(CLAUDE, &failure);
    assert_stops_once(&home, &batch_of(&failure));
}
