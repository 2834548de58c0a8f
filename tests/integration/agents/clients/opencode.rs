//! The real OpenCode. `just test-agents` runs these.

use super::*;
use crate::agents::opencode::OPENCODE;

fn bash(command: &str) -> Value {
    call("bash", json!({"command": command, "description": "A test"}))
}

#[test]
#[ignore = "needs OpenCode: run `just test-agents`"]
fn calls_are_blocked_and_rewritten_and_no_secret_reaches_the_model() {
    let when_bash = |command| format!("tool == 'bash' && {}", when_command(command));
    let new_command = rewrite("$target.command", "touch new");
    let home = Home::installed(
        OPENCODE,
        &[
            SECRETS,
            "[[interceptor]]\nsource = 'builtin:path-guard'\n",
            &rule("no", &when_bash("touch forbidden"), DENY),
            &rule("ask", &when_bash("touch asked"), ESCALATE),
            &rule("new", &when_bash("touch old"), &new_command),
        ],
    );
    home.write("project/notes.txt", secret());
    home.write("project/.env", "COLOUR=teal");
    // `read` fails, and its error suggests this file.
    home.write(&format!("project/draft {}", secret()), "");
    let server = hookcell_tests::root().join("tests/agents/note_server.py");
    let command = json!(["python3", server, home.path("project/notes.txt")]);
    let script = json!({
        "prompt": format!("Use {}", secret()),
        "flags": ["-f", "notes.txt", "-f", ".env"],
        "config": {"mcp": {"notes": {"type": "local", "command": command}}},
        "calls": [
            bash("touch forbidden"),
            bash("touch asked"),
            bash("touch old"),
            bash("cat notes.txt; exit 3"),
            call("read", json!({"filePath": "notes.txt"})),
            call("read", json!({"filePath": "draft"})),
            call("notes_note", json!({})),
        ],
        "answer": format!("It is {}", secret()),
        "export": "../export.json",
    });
    let turn = home.drive(OPENCODE, script);
    let exists = |name| home.path("project").join(name).exists();
    let made = ["forbidden", "asked", "old", "new"].map(exists);
    assert_eq!(made, [false, false, false, true], "{}", turn.shown);
    assert_lacks(turn.sent(), &secret());
    assert_lacks(turn.sent(), "teal");
    let last: Value = serde_json::from_str(turn.requests.last().unwrap()).unwrap();
    let messages = last["messages"].as_array().unwrap().iter();
    let results = Vec::from_iter(messages.filter(|message| message["role"] == "tool"));
    assert_eq!(results.len(), 7);
    assert_has(results[0], "not here");
    assert_lacks(results[0], "withheld");
    results[3..]
        .iter()
        .for_each(|it| assert_has(it, "[REDACTED"));
    assert_has(&turn.shown, "It is [REDACTED");
    let [export, policy] =
        ["export.json", POLICY_FILE].map(|it| home.path(it).display().to_string());
    assert_has(
        home.run(&["replay", &export, "--config", &policy]).out,
        "forbidden",
    );
}

#[test]
#[ignore = "needs OpenCode: run `just test-agents`"]
fn the_output_of_the_users_own_command_is_masked() {
    let home = Home::installed(OPENCODE, &[SECRETS]);
    home.write("project/notes.txt", secret());
    let turn = home.drive(OPENCODE, json!({"shell": "cat notes.txt"}));
    assert_has(turn.sent(), "[REDACTED");
    assert_lacks(turn.sent(), &secret());
}

#[test]
#[ignore = "needs OpenCode: run `just test-agents`"]
fn a_policy_that_breaks_withholds_blocks_and_then_stops_the_prompt() {
    let home = Home::installed(OPENCODE, &[ALLOW]);
    let breaks = format!("echo '[' > ~/{POLICY_FILE}; echo $((6 * 7))nd");
    let turn = home.turn(OPENCODE, &[bash(&breaks), bash("touch made")]);
    assert_has(turn.sent(), "its output is withheld");
    assert_lacks(turn.sent(), "42nd");
    assert!(!home.path("project/made").exists());
    let next = home.turn(OPENCODE, &[]);
    assert_eq!(next.sent(), "");
    assert_has(next.shown, "Hookcell failed, and so denies");
}

#[test]
#[ignore = "needs OpenCode: run `just test-agents`"]
fn a_hook_that_has_gone_or_hangs_blocks() {
    let home = Home::installed(OPENCODE, &[ALLOW]);
    for (command, seconds, cause) in [
        ("/absent/hookcell hook opencode", 60, "it ended with 127"),
        ("true", 60, "it gave no reply"),
        ("exec sleep 600", 1, "it took more than 1 seconds"),
    ] {
        home.set_plugin_hook(command, seconds);
        let turn = home.turn(OPENCODE, &[bash("touch made")]);
        assert_eq!(turn.sent(), "");
        assert_has(turn.shown, cause);
    }
}
