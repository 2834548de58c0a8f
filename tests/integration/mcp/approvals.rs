//! Calls and results that wait for a person.

use std::io::Write;
use std::process::Stdio;

use super::rig::{Rig, wait_for};
use super::*;

const ASK: &str = "{ decision = 'deny', reason = 'review', approval = {} }";

/// With no `state.url`, so that both commands must find the user's own state.
fn rig(point: &str) -> Rig {
    let asks = rule(point, "tool == 'pay'", ASK);
    Rig::new(&format!(
        "[approval]\nresolver = 'queue'\ntimeout_ms = 600000\n{asks}"
    ))
}

fn approvals(rig: &Rig, args: &[&str]) -> String {
    let mut command = hookcell_tests::hookcell(rig.home.path());
    let output = command.arg("approvals").args(args).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

fn question(rig: &Rig) -> Option<String> {
    let pending: Value = serde_json::from_str(&approvals(rig, &["list", "--json"])).ok()?;
    Some(pending["id"].as_str().unwrap().to_owned())
}

#[test]
fn a_call_that_waits_for_approval_blocks_no_other() {
    let mut rig = rig("pre_tool_call");
    let pay = call(1, "pay", json!({"amount": 900}));
    rig.client().send(&pay);
    let id = wait_for(|| question(&rig));
    // The server cannot answer what it was not asked.
    rig.server.send(response(1, text("paid")));
    rig.assert_quiet();
    assert_eq!(
        rig.exchange(call(2, "t", json!({})), &text("ok")),
        response(2, text("ok"))
    );
    approvals(&rig, &["approve", &id]);
    assert_eq!(rig.server.get(), pay);

    rig.client().send(call(3, "pay", json!({})));
    let id = wait_for(|| question(&rig));
    approvals(&rig, &["reject", &id, "--message", "Too much."]);
    assert!(tool_error(&rig.client().get()["result"]).ends_with("Too much."));
    rig.assert_quiet();
}

#[test]
fn cancelling_drops_the_question_and_reaches_the_server() {
    for point in ["pre_tool_call", "post_tool_call"] {
        let mut rig = rig(point);
        rig.client().send(call(1, "pay", json!({})));
        if point == "post_tool_call" {
            rig.server.get();
            rig.server.send(response(1, text("paid")));
        }
        wait_for(|| question(&rig));
        assert_eq!(rig.ask(cancel(1)), cancel(1));
        wait_for(|| question(&rig).is_none().then_some(()));
        rig.assert_quiet();
    }
}

#[test]
fn a_question_outlasts_the_end_of_input() {
    let mut rig = rig("pre_tool_call");
    let pay = call(1, "pay", json!({}));
    rig.client().send(&pay);
    rig.client().close();
    let id = wait_for(|| question(&rig));
    // Longer than any stage of the end that waits for no answer.
    std::thread::sleep(std::time::Duration::from_secs(6));
    approvals(&rig, &["approve", &id]);
    assert_eq!((rig.server.get(), rig.server.line()), (pay, None));
    assert_eq!(
        rig.answer(response(1, text("paid"))),
        response(1, text("paid"))
    );
    rig.hang_up();
    assert_eq!(rig.proxy.ends(), Some(0));
}

#[test]
fn the_question_of_a_client_that_has_left_is_withdrawn() {
    let rig = rig("pre_tool_call");
    let mut command = hookcell_tests::hookcell(rig.home.path());
    command.args(["mcp", "--", "cat"]);
    let piped = command.stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut proxy = piped.spawn().unwrap();
    writeln!(proxy.stdin.take().unwrap(), "{}", call(1, "pay", json!({}))).unwrap();
    wait_for(|| question(&rig));
    drop(proxy.stdout.take());
    assert!(proxy.wait().unwrap().success());
    wait_for(|| question(&rig).is_none().then_some(()));
}

#[test]
fn more_questions_than_can_be_judged_at_once_block_no_other_call() {
    let mut rig = rig("pre_tool_call");
    (1..40).for_each(|id| rig.client().send(call(id, "pay", json!({}))));
    let answered = rig.exchange(call(0, "t", json!({})), &text("ok"));
    assert_eq!(answered, response(0, text("ok")));
}

#[test]
fn the_manuals_rule_asks_about_every_tool_that_may_be_destructive() {
    let manual = include_str!("../../../docs/mcp.md");
    let (_, recipe) = manual.split_once("```toml\n").unwrap();
    let mut rig = Rig::new(recipe.split_once("```").unwrap().0);
    let assert_asks = |rig: &mut Rig, tool| {
        let refused = rig.refused(call(1, tool, json!({})));
        assert!(
            tool_error(&refused["result"]).contains("destructive_tool"),
            "{refused}"
        );
    };
    assert_asks(&mut rig, "t");
    for (annotations, is_harmless) in [
        (Value::Null, false),
        (json!({}), false),
        (json!({"destructiveHint": true}), false),
        (
            json!({"destructiveHint": null, "readOnlyHint": false}),
            false,
        ),
        (
            json!({"destructiveHint": "false", "readOnlyHint": "true"}),
            false,
        ),
        (json!({"destructiveHint": false}), true),
        (json!({"readOnlyHint": true}), true),
        (json!({"readOnlyHint": true, "destructiveHint": true}), true),
    ] {
        let listing = json!({"tools": [{"name": "t", "annotations": annotations}]});
        rig.exchange(request(1, "tools/list", json!({})), &listing);
        match is_harmless {
            true => drop(rig.exchange(call(1, "t", json!({})), &text("ran"))),
            false => assert_asks(&mut rig, "t"),
        }
    }
    assert_asks(&mut rig, "unlisted");
    rig.ask(request(1, "resources/read", json!({"uri": "file:///a"})));
}

#[test]
fn with_nobody_to_ask_the_deny_stands() {
    let mut rig = Rig::new(&rule("pre_tool_call", "true", ASK));
    assert!(tool_error(&rig.refused(call(1, "pay", json!({})))["result"]).contains("review"));
}

#[test]
fn an_approver_has_neither_the_input_nor_the_output_of_the_proxy() {
    let approver = "resolver = 'command'\ncommand = ['sh', '-c', 'cat > asked; echo chatter']";
    let mut rig = Rig::new(&format!(
        "[approval]\n{approver}\n{}",
        rule("pre_tool_call", "true", ASK)
    ));
    tool_error(&rig.refused(call(1, "pay", json!({"amount": 900})))["result"]);
    let asked = std::fs::read(rig.home.path().join(".config/hookcell/asked")).unwrap();
    let asked: Value = serde_json::from_slice(&asked).unwrap();
    assert_eq!(asked["context"]["target"], json!({"amount": 900}));
}

#[test]
fn under_ask_in_agent_a_question_still_waits_in_the_queue_with_its_server_and_project() {
    let asks = rule("pre_tool_call", "tool == 'pay'", ASK);
    let policy = format!("[approval]\nresolver = 'queue'\nask_in_agent = true\n{asks}");
    let mut rig = Rig::at(super::rig::home(&policy), &["--name", "bank"]);
    rig.client().send(call(1, "pay", json!({})));
    wait_for(|| question(&rig));
    let project = rig.home.path().canonicalize().unwrap();
    let shown = approvals(&rig, &["list"]);
    assert!(
        shown.contains(&format!("\nServer: bank\nProject: {}\n", project.display())),
        "{shown}"
    );
}
