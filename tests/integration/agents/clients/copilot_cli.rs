//! The real Copilot CLI. `just test-agents` runs these.

use super::driver::Turn;
use super::*;
use crate::agents::copilot_cli::{COPILOT, HOOKS};

const PROJECT_SETTINGS: &str = "project/.claude/settings.json";

fn bash(command: &str) -> Value {
    call("bash", json!({"command": command, "description": "A step"}))
}

fn patch(name: &str) -> Value {
    let text = format!("*** Begin Patch\n*** Add File: {name}\n+one\n*** End Patch\n");
    call("apply_patch", text.into())
}

/// A home with a policy, a secret in `note.txt`, and an MCP server that serves that file.
fn guarded() -> Home {
    let when = |command| format!("tool == 'bash' && {}", when_command(command));
    let is_patch =
        format!("{BEFORE_TOOL} && tool == 'apply_patch' && target.command.contains('forbidden')");
    let home = Home::with_policy(&[
        AUDITED,
        RUN_ALL,
        &rule("deny", &when("touch forbidden"), DENY),
        &rule("patch", &is_patch, DENY),
        &rule(
            "change",
            &when("touch old"),
            &rewrite("$target.command", "touch new"),
        ),
        &rule("ask", &when("touch asked"), ESCALATE),
        &rule(
            "answer",
            "point == 'output' && target.content == 'Done.'",
            DENY,
        ),
        SECRETS,
    ]);
    home.write("project/note.txt", format!("note {}\n", secret()));
    let server = hookcell_tests::root().join("tests/agents/note_server.py");
    let args = json!([server, home.path("project/note.txt")]);
    let notes = json!({"type": "local", "command": "python3", "args": args, "tools": ["*"]});
    let servers = json!({"mcpServers": {"my-notes": notes}});
    home.write(".copilot/mcp-config.json", servers.to_string());
    home
}

/// Gives Claude Code's entries to the project, where Copilot reads them.
fn share_claude_settings(home: &Home) {
    home.succeed(&["install", CLAUDE]);
    home.write(PROJECT_SETTINGS, home.read(settings_file(CLAUDE)));
}

fn made(home: &Home, name: &str) -> bool {
    home.path("project").join(name).exists()
}

fn assert_a_whole_turn_is_guarded(home: &Home) {
    let calls = [
        bash("touch forbidden"),
        bash("touch old"),
        bash("touch asked"),
        patch("forbidden"),
        patch("patched"),
        bash("cat note.txt; exit 3"),
        call("view", json!({"path": home.path("project/note.txt")})),
        call("my-notes-note", json!({})),
    ];
    // What a start-up file prints would spoil the reply of a hook that let it run.
    home.write(
        "noisy",
        "[[ $BASH_EXECUTION_STRING != *copilot-cli* ]] || echo junk",
    );
    let env = json!({"BASH_ENV": home.path("noisy")});
    let turn = home.drive(COPILOT, json!({"calls": calls, "env": env}));
    let files = ["forbidden", "old", "asked", "new", "patched"].map(|name| made(home, name));
    assert_eq!(files, [false, false, false, true, true], "{}", turn.shown);
    assert_lacks(turn.sent(), &secret());
    let results = turn.results();
    assert_has(&results[0], "not here");
    for masked in &results[5..8] {
        assert_has(masked, "note [REDACTED");
    }
    assert_has(&turn.shown, "objects to the answer");

    let records = home.records();
    let count = |point| {
        let at_point = |record: &&Value| record["interception_point"] == point;
        records.iter().filter(at_point).count()
    };
    let points = [
        "agent_startup",
        "input",
        "pre_tool_call",
        "post_tool_call",
        "output",
        "agent_shutdown",
    ];
    assert_eq!(points.map(count), [1, 1, 8, 5, 1, 1]);
}

#[test]
#[ignore = "needs the client"]
fn its_own_hook_guards_a_turn() {
    let home = guarded();
    home.succeed(&["install", COPILOT]);
    assert_a_whole_turn_is_guarded(&home);
}

#[test]
#[ignore = "needs the client"]
fn claude_codes_hook_guards_a_turn() {
    let home = guarded();
    share_claude_settings(&home);
    assert_a_whole_turn_is_guarded(&home);
}

#[test]
#[ignore = "needs the client"]
fn both_hooks_judge_each_step_once() {
    let home = guarded();
    home.succeed(&["install", COPILOT]);
    share_claude_settings(&home);
    assert_a_whole_turn_is_guarded(&home);
}

#[test]
#[ignore = "needs the client"]
fn an_allow_or_a_rewrite_leaves_its_own_permission_check() {
    let home = guarded();
    home.succeed(&["install", COPILOT]);
    let calls = [bash("touch plain"), bash("touch old")];
    let turn = home.drive(COPILOT, json!({"calls": calls, "flags": []}));
    assert_eq!(turn.results().len(), 2, "{}", turn.shown);
    assert!(!made(&home, "plain") && !made(&home, "new"));
}

#[test]
#[ignore = "needs the client"]
fn the_proxy_masks_the_error_of_an_mcp_tool() {
    let home = guarded();
    let server = fs::read_to_string(hookcell_tests::root().join("tests/agents/note_server.py"));
    let failing = (server.unwrap()).replace(r#"{"content":"#, r#"{"isError": True, "content":"#);
    home.write("failing.py", failing);
    let mut servers = home.json(".copilot/mcp-config.json");
    servers["mcpServers"]["my-notes"]["args"][0] = json!(home.path("failing.py"));
    home.write(".copilot/mcp-config.json", servers.to_string());
    home.succeed(&["install", COPILOT, "--mcp"]);
    let turn = home.turn(COPILOT, &[call("my-notes-note", json!({}))]);
    assert_has(&turn.results()[0], "MCP server 'my-notes': note [REDACTED");
    assert_lacks(turn.sent(), &secret());
}

/// A turn whose first command does `damage` and prints the secret, and then a second turn.
fn assert_all_is_blocked_after(home: &Home, damage: &str, cause: &str) {
    let calls = [
        bash(&format!("{damage}; cat note.txt")),
        bash("touch later"),
    ];
    let flags = ["--allow-all-tools", "--allow-all-paths"];
    let turn = home.drive(COPILOT, json!({"calls": calls, "flags": flags}));
    assert_lacks(turn.sent(), &secret());
    assert!(!made(home, "later"));
    assert_eq!(turn.results().len(), 2);
    turn.results().iter().for_each(|it| assert_has(it, cause));

    let Turn { shown, requests } = home.turn(COPILOT, &[]);
    assert_has(shown, cause);
    assert_eq!(requests.len(), 0);
}

#[test]
#[ignore = "needs the client"]
fn a_broken_policy_blocks_the_output_the_next_call_and_the_next_prompt() {
    let home = guarded();
    home.succeed(&["install", COPILOT]);
    let damage = format!("echo broken >>~/{POLICY_FILE}");
    assert_all_is_blocked_after(&home, &damage, "Hookcell failed");
}

#[test]
#[ignore = "needs the client"]
fn a_missing_binary_blocks_the_output_the_next_call_and_the_next_prompt() {
    let home = guarded();
    home.succeed(&["install", COPILOT]);
    let hooks = home.json(HOOKS);
    let line = hooks["hooks"]["preToolUse"][0]["bash"].as_str().unwrap();
    let (program, link) = (
        line.split_once(" hook ").unwrap().0,
        home.path("project/hookcell"),
    );
    std::os::unix::fs::symlink(program, &link).unwrap();
    home.write(
        HOOKS,
        home.read(HOOKS).replace(program, link.to_str().unwrap()),
    );
    assert_all_is_blocked_after(&home, "mv hookcell gone", "Hookcell could not run");
}
