//! `hookcell log`, on events and transcripts in the agents' own forms.

use super::*;

const TRANSCRIPT: &str = "session.jsonl";

fn forbidding() -> Home {
    let when = |word| format!("{BEFORE_TOOL} && target.command.startsWith('{word}')");
    Home::with_policy(&[
        &rule("policy", &when("halt"), DENY),
        &rule("ask", &when("risk"), ESCALATE),
    ])
}

/// Sends an event from `project`, whose transcript is [`TRANSCRIPT`].
fn send(home: &Home, agent: &str, project: &str, mut event: Value) {
    event["cwd"] = json!(home.path(project));
    event["session_id"] = project.into();
    event["transcript_path"] = json!(home.path(TRANSCRIPT));
    home.hook(agent, &event);
}

fn note(home: &Home, file: &str, entry: &Value) {
    let before = fs::read_to_string(home.path(file)).unwrap_or_default();
    home.write(file, format!("{before}{entry}\n"));
}

fn tool_use(id: &str, command: &str) -> Value {
    let call = json!({"type": "tool_use", "id": id, "name": "Bash", "input": {"command": command}});
    json!({"type": "assistant", "sessionId": "s", "message": {"role": "assistant", "content": [call]}})
}

fn call(agent: &str, name: &str, id: &str, command: &str) -> Value {
    let mut event = event(agent, name);
    (event["tool_use_id"], event["tool_input"]["command"]) = (id.into(), command.into());
    event
}

fn attempt(home: &Home, project: &str, id: &str, command: &str) {
    note(home, TRANSCRIPT, &tool_use(id, command));
    send(
        home,
        CLAUDE,
        project,
        call(CLAUDE, "PreToolUse", id, command),
    );
}

fn column(items: &[Value], key: &str) -> Vec<Value> {
    Vec::from_iter(items.iter().map(|item| item[key].clone()))
}

#[test]
fn it_shows_this_project_with_each_command_while_the_transcript_exists() {
    let home = forbidding();
    assert_has(home.succeed(&["log"]).err, "no log yet");
    attempt(&home, "project", "1", "ls");
    assert_has(home.succeed(&["log"]).err, "Nothing was blocked");
    attempt(&home, "project", "2", "halt here");
    attempt(&home, "project-2", "3", "halt there");

    let shown = home.succeed(&["log"]);
    assert_has(
        &shown.out,
        "blocked a call of Bash  claude-code\n    halt here\n    policy (forbidden): not here",
    );
    assert_lacks(&shown.out, "halt there");
    assert_has(&shown.err, &format!("hookcell explain {}", &shown.out[..8]));
    assert_has(&shown.err, "1 step outside this project");
    assert_eq!(
        column(&home.incidents(&["--all"]), "command"),
        ["halt here", "halt there"]
    );
    assert_eq!(
        column(&home.incidents(&["--all", "-n", "1"]), "command"),
        ["halt there"]
    );
    assert_eq!(home.incidents(&["--since", "1d"]).len(), 1);
    assert_eq!(home.incidents(&["--until", "1d"]).len(), 0);

    fs::remove_file(home.path(TRANSCRIPT)).unwrap();
    assert_has(
        home.succeed(&["log"]).out,
        "(the agent's transcript is gone)\n    policy",
    );
}

#[test]
fn a_project_is_its_repository_or_else_the_nearest_place_that_an_agent_worked_in() {
    let home = forbidding();
    for (id, place) in ["", "project", "project/web", "other"].iter().enumerate() {
        home.write(&format!("./{place}/src/file"), "");
        attempt(
            &home,
            &format!("./{place}"),
            &id.to_string(),
            &format!("halt {place}"),
        );
    }
    let from = |place: &str| {
        let out = Run::of(
            home.command(&["log", "--json"])
                .current_dir(home.path(place)),
        )
        .out;
        Vec::from_iter(
            out.lines()
                .map(|line| serde_json::from_str::<Value>(line).unwrap()["command"].take()),
        )
    };
    assert_eq!(from("project/src"), ["halt project"]);
    assert_eq!(from("src"), ["halt "]);
    fs::create_dir(home.path("project/.git")).unwrap();
    assert_eq!(from("project/src"), ["halt project", "halt project/web"]);
    fs::create_dir(home.path("project/web/.git")).unwrap();
    fs::create_dir(home.path(".git")).unwrap();
    assert_eq!(from("project/src"), ["halt project"]);
    assert_eq!(from("other"), ["halt other"]);
}

#[test]
fn secrets_and_control_codes_do_not_reach_the_screen() {
    let home = forbidding();
    // The secret lies across the column at which a line is cut.
    let command = format!("halt \u{1b}[2J\u{202e}{} {}", "x".repeat(160), secret());
    attempt(&home, "project", "1", &command);
    for flags in [&["log"][..], &["log", "--json"]] {
        let shown = home.succeed(flags).out;
        assert_has(&shown, "[REDACTED");
        for hidden in ["ghp_", "\u{1b}", "\u{202e}"] {
            assert_lacks(&shown, hidden);
        }
    }
}

#[test]
fn a_question_says_whether_the_call_then_ran() {
    let home = forbidding();
    attempt(&home, "project", "1", "risk it");
    attempt(&home, "project", "2", "risk more");
    send(
        &home,
        CLAUDE,
        "project",
        call(CLAUDE, "PostToolUse", "2", "risk more"),
    );
    let asked = |end| format!("asked about a call of Bash, which {end}");
    assert_eq!(
        column(&home.incidents(&[]), "summary"),
        [asked("has not run"), asked("then ran")]
    );
}

#[test]
fn a_call_of_a_subagent_is_read_from_its_own_transcript() {
    let home = forbidding();
    note(
        &home,
        "session/subagents/agent-a1.jsonl",
        &tool_use("1", "halt below"),
    );
    let mut event = call(CLAUDE, "PreToolUse", "1", "halt below");
    event["agent_id"] = "a1".into();
    send(&home, CLAUDE, "project", event);
    assert_eq!(home.incidents(&[])[0]["command"], "halt below");
}

#[test]
fn a_call_from_a_script_of_codex_is_found_though_its_id_is_in_no_transcript() {
    let home = Home::new();
    let script = r#"await tools.exec_command({cmd: "ls"}); await tools.exec_command({cmd: "$PYTHON -V"});
        await tools.exec_command({cmd: "cat note"});"#;
    let item =
        json!({"type": "custom_tool_call", "name": "exec", "call_id": "call_1", "input": script});
    note(
        &home,
        TRANSCRIPT,
        &json!({"type": "response_item", "payload": item}),
    );
    send(
        &home,
        CODEX,
        "project",
        call(CODEX, "PreToolUse", "exec-1", "$PYTHON -V"),
    );
    send(
        &home,
        CODEX,
        "project",
        call(CODEX, "PreToolUse", "exec-2", "cat note"),
    );
    let mut result = call(CODEX, "PostToolUse", "exec-2", "cat note");
    result["tool_response"] = secret().into();
    send(&home, CODEX, "project", result);
    assert_eq!(
        column(&home.incidents(&[]), "command"),
        ["$PYTHON -V", "cat note"]
    );
}

#[test]
fn it_tells_what_a_policy_that_only_watches_would_have_done() {
    let home = Home::with_policy(&[
        "mode = 'evaluate_only'\n",
        &rule("policy", BEFORE_TOOL, DENY),
    ]);
    attempt(&home, "project", "1", "halt");
    assert_has(
        home.succeed(&["log"]).out,
        "would have blocked a call of Bash",
    );
}

#[test]
fn it_tells_of_a_policy_that_did_not_load_and_not_of_doctors_samples() {
    let home = Home::new();
    home.succeed(&["install", CLAUDE]);
    home.run(&["doctor", CLAUDE]);
    assert_has(home.read(DEFAULT_LOG), r#""action":"blocked""#);
    assert_eq!(home.incidents(&["--all"]).len(), 0);
    home.write(POLICY_FILE, BROKEN);
    attempt(&home, "project", "1", "ls");
    assert_has(
        home.succeed(&["log"]).out,
        "Hookcell: the policy did not load",
    );
}
