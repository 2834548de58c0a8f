//! Gemini CLI's recorded events, through the hook.

mod settings;

use super::*;

const CALL: &str = "BeforeTool-run_shell_command";
const RESULT: &str = "AfterTool-run_shell_command";

#[track_caller]
fn denied(reply: &Value) -> &str {
    assert_eq!(reply["decision"], "deny", "{reply}");
    reply["reason"].as_str().unwrap()
}

fn with_command(name: &str, command: &str) -> Value {
    let mut event = event(GEMINI, name);
    event["tool_input"]["command"] = command.into();
    event
}

fn piece(text: &str) -> Value {
    let mut piece = event(GEMINI, "AfterModel");
    piece["llm_response"]["text"] = text.into();
    piece["llm_response"]["candidates"][0]["content"]["parts"] = json!([text]);
    piece
}

#[test]
fn the_default_policy_passes_every_recorded_event_without_a_word() {
    let home = Home::new();
    for file in fs::read_dir(captured(GEMINI)).unwrap() {
        let run = home.send(&["hook", GEMINI], fs::read(file.unwrap().path()).unwrap());
        assert_eq!((run.code, run.out.as_str()), (0, ""), "{run:?}");
    }
}

#[test]
fn the_default_policy_knows_its_shell_and_file_tools() {
    let home = Home::new();
    let reply = home.hook(GEMINI, &with_command(CALL, "rm -rf /"));
    assert_has(denied(&reply), "shell-guard");
    for tool in ["read_file", "write_file", "replace"] {
        let mut call = event(GEMINI, &format!("BeforeTool-{tool}"));
        call["tool_input"]["file_path"] = json!(home.path(".ssh/id_rsa"));
        assert_has(denied(&home.hook(GEMINI, &call)), "path-guard");
    }
}

#[test]
fn a_question_is_a_deny_since_its_own_prompt_can_hang() {
    let home = Home::with_policy(&[&rule("policy", BEFORE_TOOL, ESCALATE)]);
    let reply = home.hook(GEMINI, &event(GEMINI, CALL));
    assert_has(denied(&reply), "needs a person's approval");
}

#[test]
fn a_rewritten_call_keeps_its_permission_check_and_pairs_with_its_result() {
    let when = format!("{BEFORE_TOOL} && target.command == 'old'");
    let verdict = rewrite("$target.command", "new");
    let home = Home::with_policy(&[AUDITED, &rule("policy", &when, &verdict)]);
    let reply = home.hook(GEMINI, &with_command(CALL, "old"));
    let input = json!({"command": "new", "description": "d"});
    assert_eq!(reply["hookSpecificOutput"]["tool_input"], input);
    assert!(reply.get("decision").is_none(), "{reply}");
    for (name, command) in [
        (CALL, "other"),
        (RESULT, "new"),
        (RESULT, "other"),
        (CALL, "other"),
    ] {
        home.hook(GEMINI, &with_command(name, command));
    }
    let log = home.read("audit.jsonl");
    let lines = log
        .lines()
        .map(|line| serde_json::from_str::<Value>(line).unwrap());
    let ids = Vec::from_iter(lines.filter_map(|line| line.get("call_id").cloned()));
    assert_eq!((&ids[0], &ids[1]), (&ids[2], &ids[3]));
    assert!(ids[0] != ids[1] && ids[1] != ids[4], "{ids:?}");
}

#[test]
fn a_secret_is_masked_in_each_form_of_result() {
    let (home, text) = (Home::with_policy(&[SECRETS]), format!("a {} b", secret()));
    for (name, pointer, preface) in [
        (RESULT, "/llmContent", "The tool ran"),
        (
            "AfterTool-mcp_notes_getnote",
            "/llmContent/0/text",
            "The tool ran",
        ),
        ("AfterTool-read_file-2", "/error/message", "The tool failed"),
    ] {
        let mut result = event(GEMINI, name);
        *result["tool_response"].pointer_mut(pointer).unwrap() = json!(text);
        let reply = home.hook(GEMINI, &result);
        assert_lacks(&reply, &secret());
        assert!(denied(&reply).starts_with(preface), "{reply}");
        assert!(
            denied(&reply).ends_with("\n\na [REDACTED:github] b"),
            "{reply}"
        );
    }
}

#[test]
fn a_piece_of_an_answer_is_recorded_only_if_the_policy_objects() {
    let when = |text| format!("point == 'output' && target.content == '{text}'");
    let home = Home::with_policy(&[
        AUDITED,
        &rule("mask", &when("old"), &rewrite("$target.content", "new")),
        &rule("stop", &when("bad"), DENY),
    ]);
    for text in ["fine", ""] {
        assert_eq!(home.hook(GEMINI, &piece(text)), Value::Null);
    }
    assert!(!home.path("audit.jsonl").exists());

    let reply = home.hook(GEMINI, &piece("old"));
    let candidate = &reply["hookSpecificOutput"]["llm_response"]["candidates"][0];
    assert_eq!(candidate["content"]["parts"], json!(["new"]), "{reply}");
    assert_eq!(candidate["finishReason"], "STOP");
    assert_eq!(home.hook(GEMINI, &piece("bad"))["continue"], false);

    let mut answer = event(GEMINI, "AfterAgent");
    answer["prompt_response"] = json!("bad");
    let reply = home.hook(GEMINI, &answer);
    assert_has(&reply["systemMessage"], "objects to the answer");
    assert!(reply.get("decision").is_none(), "{reply}");
}

#[test]
fn a_broken_policy_or_event_blocks_each_step_that_can_be_blocked() {
    let home = Home::with_policy(&[BROKEN]);
    for name in ["BeforeAgent", CALL, RESULT] {
        assert_has(
            denied(&home.hook(GEMINI, &event(GEMINI, name))),
            "absent.wasm",
        );
    }
    assert_eq!(home.hook(GEMINI, &piece("text"))["continue"], false);

    let home = Home::new();
    let whole = event(GEMINI, CALL).to_string();
    denied(
        &home
            .send(&["hook", GEMINI], &whole[..whole.len() - 1])
            .reply(),
    );
    for input in [
        "",
        "junk",
        r#"{"hook_event_name": "New", "tool_input": {}}"#,
    ] {
        let run = home.send(&["hook", GEMINI], input);
        assert!(run.code == 2 && !run.err.is_empty(), "{run:?}");
    }
}

#[test]
fn replay_reads_each_call_of_a_real_transcript_once() {
    let home = Home::with_policy(&[&rule(
        "policy",
        "point == 'input'",
        "{ decision = 'allow' }",
    )]);
    let transcript = hookcell_tests::root().join("tests/cases/transcripts/gemini-cli.jsonl");
    let run = home.succeed(&[
        "replay",
        transcript.to_str().unwrap(),
        "--records",
        "records",
    ]);
    assert_lacks(format!("{run:?}"), "not read");
    let records = home.read("project/records");
    let count = |point| {
        records
            .matches(&format!(r#""interception_point":"{point}""#))
            .count()
    };
    // One of the four calls was blocked, and so has no result.
    let points = ["input", "pre_tool_call", "post_tool_call", "output"];
    assert_eq!(points.map(count), [1, 4, 3, 1], "{run:?}");
}

#[test]
fn log_finds_a_blocked_command_in_the_transcript() {
    let home = Home::with_policy(&[&rule("policy", BEFORE_TOOL, DENY)]);
    let mut call = event(GEMINI, CALL);
    call["tool_input"] = json!({"command": "echo rm -rf"});
    call["cwd"] = json!(home.path("project"));
    call["transcript_path"] =
        json!(hookcell_tests::root().join("tests/cases/transcripts/gemini-cli.jsonl"));
    denied(&home.hook(GEMINI, &call));
    assert_has(&home.incidents(&[])[0], "echo rm -rf");
}
