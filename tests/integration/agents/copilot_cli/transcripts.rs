//! What is read from a transcript that the real client wrote.

use super::*;

/// The session, its subagent, and the time of its `agentStop`.
const SESSION: &str = "07aa86a8-39a1-423a-b8ef-308547bf835f";
const SUBAGENT: &str = "2836fb89-79ac-471e-99bf-74eadf7f0818";
const STOPPED_AT: u64 = 1_798_708_922_602;

/// Gives the transcript's path.
fn with_session(home: &Home) -> String {
    let name = format!(".copilot/session-state/{SESSION}/events.jsonl");
    home.write(
        &name,
        fs::read(captured(COPILOT).join("events.jsonl")).unwrap(),
    );
    home.path(name).display().to_string()
}

#[test]
fn replay_gives_the_steps_that_the_hook_would_get() {
    let when =
        format!("{BEFORE_TOOL} && tool == 'apply_patch' && target.command.contains('new.txt')");
    let home = Home::with_policy(&[&rule("policy", &when, DENY)]);
    let (transcript, policy) = (with_session(&home), home.path(POLICY_FILE));
    let flags = ["--config", policy.to_str().unwrap(), "--records", "out"];
    let run = home.run(&[&["replay", &transcript][..], &flags].concat());
    let records = home.read("project/out");
    let count = |point| records.matches(&format!(r#"point":"{point}""#)).count();
    let points = ["input", "pre_tool_call", "output"];
    assert_eq!(points.map(count), [1, 5, 1], "{run:?}");
    assert_has(&records, "forbidden");
    assert_lacks(run.out + &run.err, "not read");
}

#[test]
fn the_answer_is_judged_although_its_event_has_no_text() {
    let when = "point == 'output' && target.content == 'Done.'";
    let home = Home::with_policy(&[&rule("policy", when, DENY)]);
    let mut stop = recorded("agentStop");
    stop["transcriptPath"] = with_session(&home).into();
    stop["timestamp"] = STOPPED_AT.into();
    let reply = home.hook(COPILOT, &stop);
    assert_has(&reply["message"], "not here");
    assert_eq!(reply.get("decision"), None);
}

#[test]
fn a_subagent_at_any_depth_acts_in_the_users_session() {
    let home = Home::with_policy(&[AUDITED, ALLOW]);
    with_session(&home);
    for (own, parent) in [(SUBAGENT, SESSION), ("deeper", SUBAGENT)] {
        let mut call = running("ls");
        (call["sessionId"], call["agentId"]) = (own.into(), own.into());
        call["parentAgentId"] = parent.into();
        home.hook(COPILOT, &call);
        assert_eq!(home.records().pop().unwrap()["session_id"], SESSION);
    }
}

#[test]
fn the_log_finds_a_denied_command_in_the_transcript() {
    let home = Home::with_policy(&[&rule("policy", BEFORE_TOOL, DENY)]);
    with_session(&home);
    let mut call = running("touch marker");
    call["sessionId"] = SESSION.into();
    denial(&home.hook(COPILOT, &call));
    assert_has(home.succeed(&["log", "--all"]).out, "touch marker");
}
