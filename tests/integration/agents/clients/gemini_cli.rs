//! The real Gemini CLI, against the mock model. `just test-agents` runs these.

use hookcell_tests::root;

use super::*;

const SETTINGS: &str = ".gemini/settings.json";

#[test]
#[ignore = "needs the client: just test-agents"]
fn one_session_is_guarded_at_each_step_and_can_be_replayed() {
    let is = |text| {
        format!("{BEFORE_TOOL} && tool == 'run_shell_command' && target.command == '{text}'")
    };
    let answer = "point == 'output' && target.content == 'PRIVATE'";
    let home = Home::with_policy(&[
        SECRETS,
        &rule("forbid", &is("touch forbidden"), DENY),
        &rule("ask", &is("touch asked"), ESCALATE),
        &rule(
            "change",
            &is("touch original"),
            &rewrite("$target.command", "touch rewritten"),
        ),
        &rule("hide", answer, &rewrite("$target.content", "HIDDEN")),
    ]);
    home.write("project/note", format!("before {} after\n", secret()));
    let args = json!([root().join("tests/agents/note_server.py"), "note"]);
    let servers = json!({"mcpServers": {"notes": {"command": "python3", "args": args}}});
    home.write(SETTINGS, servers.to_string());
    home.succeed(&["install", GEMINI]);

    let commands = [
        "touch forbidden",
        "touch asked",
        "touch original",
        "cat note; exit 3",
    ];
    let mut calls = Vec::from(commands.map(|command| shell(GEMINI, command)));
    calls.push(call("read_file", json!({"file_path": "note"})));
    calls.push(call("mcp_notes_note", json!({})));
    let turn = home.drive(GEMINI, json!({"calls": calls, "answer": "It is\nPRIVATE"}));

    let made = ["forbidden", "asked", "original", "rewritten"];
    let made = made.map(|name| home.path("project").join(name).exists());
    assert_eq!(made, [false, false, false, true], "{}", turn.shown);
    assert_lacks(turn.sent(), &secret());
    let last = turn.requests.last().unwrap();
    assert_has(last, "forbid (forbidden): not here");
    assert_eq!(last.matches("before [REDACTED:github] after").count(), 3);
    assert_has(&turn.shown, "It is\nHIDDEN");
    assert_lacks(&turn.shown, "PRIVATE");

    assert_has(json!(home.incidents(&[])), "touch forbidden");
    let ids = |point: &str| {
        let lines = home.logged().into_iter();
        let lines = lines.filter(|line| line["record"]["interception_point"] == point);
        Vec::from_iter(lines.map(|line| line["call_id"].clone()))
    };
    assert_eq!(ids("pre_tool_call")[2..], ids("post_tool_call"));
    let transcript = home.logged()[0]["transcript"].take();
    let replay = home.run(&[
        "replay",
        transcript.as_str().unwrap(),
        "--records",
        "records",
    ]);
    let records = home.read("project/records");
    assert_eq!(
        records.matches("\"pre_tool_call\"").count(),
        calls.len(),
        "{replay:?}"
    );
}

#[test]
#[ignore = "needs the client: just test-agents"]
fn a_broken_policy_or_a_missing_binary_keeps_the_prompt_from_the_model() {
    let [broken, missing] = [(); 2].map(|()| Home::installed(GEMINI, &[ALLOW]));
    broken.write(POLICY_FILE, BROKEN);
    let moved = missing
        .read(SETTINGS)
        .replace(r#""command": "/"#, r#""command": "/absent/"#);
    missing.write(SETTINGS, moved);
    for (home, reason) in [
        (broken, "absent.wasm"),
        (missing, "Hookcell stopped this step"),
    ] {
        let turn = home.turn(GEMINI, &[shell(GEMINI, "touch marker")]);
        assert_has(&turn.shown, reason);
        assert_eq!(turn.sent(), "");
    }
}

#[test]
#[ignore = "needs the client: just test-agents"]
fn a_hook_that_is_killed_is_slow_or_follows_junk_still_blocks() {
    let slow = "approval = { resolver = 'command', command = ['sleep', '60'] }\n";
    for (resolver, start_up) in [(KILLER, ""), (slow, ""), ("", "echo Welcome")] {
        let home = Home::with_policy(&[resolver, &rule("policy", BEFORE_TOOL, ESCALATE)]);
        home.succeed(&["install", GEMINI, "--timeout-seconds", "20"]);
        home.write(".bashrc", start_up);
        let turn = home.turn(GEMINI, &[shell(GEMINI, "touch marker")]);
        assert_has(turn.sent(), "Tool execution blocked");
        assert!(!home.path("project/marker").exists(), "{}", turn.shown);
    }
}

#[test]
#[ignore = "needs the client: just test-agents"]
fn a_rewrite_does_not_get_past_its_own_permission_rules() {
    let verdict = rewrite("$target.command", "touch rewritten");
    let home = Home::installed(
        GEMINI,
        &[&rule("policy", &when_command("touch marker"), &verdict)],
    );
    home.write(
        ".gemini/policies/own.toml",
        "[[rule]]\ntoolName = 'run_shell_command'\ncommandPrefix = 'touch rewritten'\ndecision = 'deny'\npriority = 900\n",
    );
    let calls = ["touch marker", "touch other"].map(|command| shell(GEMINI, command));
    let turn = home.turn(GEMINI, &calls);
    let made =
        ["marker", "rewritten", "other"].map(|name| home.path("project").join(name).exists());
    assert_eq!(made, [false, false, true], "{}", turn.shown);
}
