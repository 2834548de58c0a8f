//! What is particular to Claude Code.

use super::*;

/// Each kind of tool whose output has a shape of its own, on a note.
fn reading_tools(home: &Home) -> Value {
    let note = home.path("project/note");
    let server = hookcell_tests::root().join("tests/agents/note_server.py");
    let servers = json!({"mcpServers": {"notes": {"command": "python3", "args": [server, note]}}});
    json!({
        "flags": ["--mcp-config", servers.to_string(), "--allowedTools", "Read,Grep,mcp__notes"],
        "calls": [
            call("Read", json!({"file_path": note})),
            call("Grep", json!({"pattern": "before", "output_mode": "content"})),
            call("mcp__notes__note", json!({})),
        ],
    })
}

#[test]
fn a_secret_is_masked_in_the_output_of_each_reading_tool() {
    let home = Home::installed(CLAUDE, &[SECRETS]);
    home.write("project/note", format!("before {} after\n", secret()));
    let turn = home.drive(CLAUDE, reading_tools(&home));
    assert_lacks(turn.sent(), &secret());
    assert_eq!(turn.results().len(), 3);
    for result in turn.results() {
        assert_has(result, "before [REDACTED:github] after");
    }
}

#[test]
fn the_output_of_each_reading_tool_can_be_withheld() {
    let home = Home::installed(CLAUDE, &[&rule("policy", AFTER_TOOL, DENY)]);
    home.write("project/note", "before ORIGINAL\n");
    let turn = home.drive(CLAUDE, reading_tools(&home));
    assert_lacks(turn.sent(), "ORIGINAL");
    assert_eq!(turn.results().len(), 3);
    for result in turn.results() {
        assert_has(result, "its output is withheld");
    }
}

#[test]
fn results_that_have_no_place_for_a_notice_are_emptied() {
    let home = Home::installed(CLAUDE, &[&rule("policy", AFTER_TOOL, DENY)]);
    home.write("project/ORIGINAL.txt", "text");
    let file = home.path("project/written");
    let calls = [
        call("Glob", json!({"pattern": "*.txt"})),
        call("Grep", json!({"pattern": "text"})),
        call("Write", json!({"file_path": file, "content": "a"})),
        call(
            "Edit",
            json!({"file_path": file, "old_string": "a", "new_string": "b"}),
        ),
    ];
    let turn = home.turn(CLAUDE, &calls);
    assert_eq!(home.read("project/written"), "b");
    assert_lacks(turn.sent(), "ORIGINAL");
    assert_has(turn.sent(), "its output is withheld");
    assert_eq!(turn.results().len(), 4);
    assert_lacks(turn.results().concat(), "project/written");
}

#[test]
fn a_failed_command_that_the_policy_allows_does_not_stop_the_turn() {
    let home = Home::installed(CLAUDE, &[SECRETS]);
    let turn = home.turn(CLAUDE, &[shell(CLAUDE, "echo sorry; exit 3")]);
    assert_has(&turn.results()[0], "sorry");
}

#[test]
fn a_subagents_failed_command_does_not_reach_the_model_either() {
    let home = Home::installed(CLAUDE, &[SECRETS]);
    home.write("project/note", secret());
    let task = json!({"description": "Read", "prompt": "Read it.", "run_in_background": false});
    let unreplaceable = shell(CLAUDE, "exec cat note absent");
    let flags = ["--allowedTools", "Bash"];
    let turn = home.drive(
        CLAUDE,
        json!({"calls": [call("Agent", task), unreplaceable], "flags": flags}),
    );
    assert_lacks(turn.sent(), &secret());
    // The parent, the subagent, and the parent again.
    assert_eq!(turn.requests.len(), 3);
}

#[test]
fn neither_an_allow_nor_a_rewrite_skips_the_agents_own_permissions() {
    let verdict = rewrite("$target.command", "touch rewritten");
    let home = Home::installed(
        CLAUDE,
        &[&rule("policy", &when_command("touch marker"), &verdict)],
    );
    let calls = [
        shell(CLAUDE, "touch marker"),
        shell(CLAUDE, "touch allowed"),
    ];
    let turn = home.drive(CLAUDE, json!({"calls": calls, "flags": []}));
    assert_eq!(turn.results().len(), 2);
    assert_eq!(fs::read_dir(home.path("project")).unwrap().count(), 0);
}

#[test]
fn the_output_of_a_tool_whose_hook_was_killed_does_not_reach_the_model() {
    let home = Home::installed(CLAUDE, &[KILLER, &rule("ask", AFTER_TOOL, ESCALATE)]);
    home.write("project/note", "ORIGINAL");
    let turn = home.turn(CLAUDE, &[shell(CLAUDE, "cat note")]);
    assert_lacks(turn.sent(), "ORIGINAL");
    assert_has(turn.shown, "Hookcell stopped this turn");
}

#[test]
fn the_working_directory_follows_a_cd_and_the_project_root_stays() {
    let home = Home::new();
    home.write("project/src/main.rs", "");
    let [cwd, project] = ["project/src", "project"].map(|name| json!(home.path(name)));
    let when = format!(
        "{BEFORE_TOOL} && context.extensions.hookcell.cwd == {cwd} \
         && context.extensions.hookcell.project == {project}"
    );
    home.write(POLICY_FILE, rule("policy", &when, DENY));
    home.succeed(&["install", CLAUDE]);
    let turn = home.turn(CLAUDE, &[shell(CLAUDE, "cd src"), shell(CLAUDE, "true")]);
    assert_lacks(&turn.results()[0], "not here");
    assert_has(&turn.results()[1], "not here");
}
