use super::*;

#[test]
fn the_airline_traces_give_the_known_figures() {
    let Some(traces) = hookcell_tests::data("traces/airline.jsonl") else {
        return;
    };
    let rule = (
        "point == 'pre_tool_call' && tool == 'cancel_reservation'",
        DENY,
    );
    let scratch = Scratch::with_config(&format!("{PII}{}", rules("policy", &[rule])));
    let report = scratch.replay(std::fs::read_to_string(traces).unwrap(), &[]);
    assert_eq!([&report["conversations"], &report["bad_lines"]], [100, 0]);
    assert_eq!(counts(&report["points"]["pre_tool_call"]), [541, 0, 36]);
    assert_eq!(counts(&report["points"]["post_tool_call"]), [480, 61, 0]);
    assert_eq!(
        [&report["denies"]["fault"], &report["orphan_results"]],
        [0, 0]
    );
}

#[test]
fn a_result_belongs_to_the_latest_unanswered_call_and_a_blocked_call_has_none() {
    let config = rules(
        "policy",
        &[
            ("tool == 'rm'", DENY),
            ("point == 'post_tool_call' && target != tool", DENY),
        ],
    );
    let recording = json!([
        calls(&[("1", "ls", "{}")]),
        calls(&[("1", "rm", "{}")]),
        calls(&[("1", "pwd", "{}")]),
        result("1", "pwd"),
        result("1", "rm"),
        result("1", "ls"),
        answer("done"),
    ]);
    let report = Scratch::with_config(&config).replay(recording, &[]);
    assert_eq!(counts(&report["points"]["pre_tool_call"]), [2, 0, 1]);
    assert_eq!(counts(&report["points"]["post_tool_call"]), [2, 0, 0]);
    assert_eq!(counts(&report["points"]["output"]), [1, 0, 0]);
    assert_eq!(
        report["reasons"][0]["places"],
        json!([{"line": 1, "message": 2, "tool": "rm"}])
    );
}

#[test]
fn a_transform_is_carried_into_later_contexts() {
    let cap = "{ decision = 'transform', transform = { path = '$target.n', value = 1 } }";
    let policy = rules(
        "policy",
        &[
            ("point == 'pre_tool_call'", cap),
            (
                "point == 'post_tool_call' && context.tool_call.args.n != 1",
                DENY,
            ),
        ],
    );
    let mail = "mia@example.com";
    let recording = json!([
        user(mail),
        calls(&[("1", "a", r#"{"n": 9}"#)]),
        result("1", mail),
        answer(mail)
    ]);
    let report = Scratch::with_config(&format!("{PII}{policy}")).replay(recording, &[]);
    let at = |point| counts(&report["points"][point]);
    assert_eq!(
        [at("input"), at("pre_tool_call"), at("post_tool_call")],
        [[0, 1, 0]; 3]
    );
    // Nothing is left to mask in what was masked before.
    assert_eq!([at("pre_model_call"), at("output")], [[2, 0, 0], [1, 0, 0]]);
}

#[test]
fn a_deny_at_input_does_not_hide_the_rest() {
    let saw_it = "point == 'pre_model_call' && target[0].content == 'hi'";
    let config = rules("policy", &[("point == 'input'", DENY), (saw_it, DENY)]);
    let report = Scratch::with_config(&config).replay(json!([user("hi"), answer("hello")]), &[]);
    assert_eq!(counts(&report["interceptors"]["policy"]), [5, 0, 1]);
}

#[test]
fn a_deny_at_start_up_denies_the_rest_and_the_report_says_so() {
    let scratch = Scratch::with_config(&rules("policy", &[("point == 'agent_startup'", DENY)]));
    let report = scratch.replay(json!([user("hi"), answer("hello")]), &[]);
    assert_eq!(report["denied_at_startup"], 1);
    for point in ["input", "pre_model_call", "post_model_call", "output"] {
        assert_eq!(counts(&report["points"][point]), [0, 0, 1], "{point}");
    }
    let run = scratch.run(&["replay", "chats"]);
    assert!(
        run.out.contains("1 conversation: denied at start-up")
            && !run.out.contains("adapter_unsupported"),
        "{run:?}"
    );
}

#[test]
fn compared_profiles_tell_conflicts_and_disagreements_from_faults() {
    let blank = "{ decision = 'transform', transform = { path = '$target.content', value = '' } }";
    let policy = rules(
        "policy",
        &[
            ("point == 'input'", blank),
            ("point == 'output' && target.absent", DENY),
        ],
    );
    let scratch = Scratch::with_config(&format!("{PII}{policy}"));
    let report = scratch.replay(
        json!([user("mia@example.com"), answer("ok")]),
        &["--compare-profiles"],
    );
    for (profile, expected) in [
        ("sequential/first_deny", [0, 0, 1]),
        ("sequential/run_all", [0, 0, 1]),
        ("parallel/strictest", [1, 0, 1]),
        ("parallel/unanimous", [0, 2, 0]),
    ] {
        let denies = &report["profiles"][profile]["denies"];
        assert_eq!(
            ["conflict", "disagreement", "fault"].map(|kind| &denies[kind]),
            expected,
            "{profile}"
        );
    }
}

#[test]
fn a_baseline_lists_the_decisions_that_differ() {
    let scratch = Scratch::with_config(&rules("new", &[("tool == 'rm'", DENY)]));
    scratch.write("old.toml", rules("old", &[("tool == 'ls'", DENY)]));
    let recording = json!([
        calls(&[("1", "ls", ""), ("2", "pwd", ""), ("3", "rm", "")]),
        result("1", ""),
        result("2", ""),
        result("3", ""),
    ]);
    let report = scratch.replay(recording, &["--baseline", "old.toml"]);
    let brief = |c: &Value| {
        json!([
            c["place"]["tool"],
            c["before"]["ruling"],
            c["after"]["ruling"]
        ])
    };
    let changes: Value = report["baseline"]["changes"]
        .as_array()
        .unwrap()
        .iter()
        .map(brief)
        .collect();
    assert_eq!(
        changes,
        json!([["ls", "deny", "allow"], ["rm", "allow", "deny"]])
    );
    let text = scratch
        .run(&["replay", "chats", "--baseline", "old.toml"])
        .out;
    assert!(text.contains("2 decisions altered from old.toml"), "{text}");
}

#[test]
fn records_never_overwrite_the_recording() {
    let scratch = Scratch::with_config(ALLOW);
    scratch.write("chats", "[[]]");
    assert_eq!(
        scratch
            .run(&["replay", "chats", "--records", "./chats"])
            .code,
        2
    );
    assert_eq!(scratch.read("chats"), "[[]]");
}

#[test]
fn the_report_passes_on_no_control_codes() {
    let verdict = r#"{ decision = 'deny', reason = "r\u001b[2J", message = "m\u009b\r" }"#;
    let scratch = Scratch::with_config(&rules("policy", &[("tool != ''", verdict)]));
    scratch.write("old.toml", ALLOW);
    let recording =
        json!({"id": "i\u{1b}[2J", "messages": [calls(&[("1", "t\u{202e}\u{7}", "")])]});
    scratch.write("chats", recording.to_string());
    for flag in ["--json", "--compare-profiles"] {
        let run = scratch.run(&["replay", "chats", "--baseline", "old.toml", flag]);
        assert!(run.out.contains("[2J"), "{run:?}");
        assert_no_control_codes(&(run.out + &run.err));
    }
}

#[test]
fn a_reply_is_read_as_the_gateway_reads_it() {
    let custom = json!({"id": "1", "type": "custom", "custom": {"name": "t", "input": "ls"}});
    let said = |content: Value| json!({"role": "assistant", "content": content});
    let call = json!({"type": "function_call", "call_id": "1", "name": "t", "arguments": "{}"});
    let found = json!({"type": "tool_search_output", "tools": [{"name": "found"}]});
    let ended =
        |reason| format!("point == 'post_model_call' && target.finish_reason == '{reason}'");
    for (recording, when) in [
        (
            json!([{"role": "assistant", "content": "a", "stop_reason": "max_tokens"}]),
            ended("length"),
        ),
        (
            json!({"choices": [{"message": said("a".into()), "finish_reason": "function_call"}]}),
            ended("tool_calls"),
        ),
        (
            json!({"status": "incomplete", "output": [said("a".into()), call]}),
            ended("length"),
        ),
        (
            json!([{"role": "assistant", "tool_calls": [custom]}]),
            "point == 'pre_tool_call' && target == {'input': 'ls'}".into(),
        ),
        (
            json!([said(json!([{"type": "refusal", "refusal": "No."}]))]),
            "point == 'output' && target.content == 'No.'".into(),
        ),
        (
            json!([user("Go."), found]),
            "point == 'agent_startup' && 'found' in target.tools_registered".into(),
        ),
    ] {
        let scratch = Scratch::with_config(&rules("policy", &[(&when, DENY)]));
        let report = scratch.replay(&recording, &[]);
        assert_eq!(report["interceptors"]["policy"]["deny"], 1, "{recording}");
        assert_eq!(report["interceptors"]["policy"]["fault"], 0, "{recording}");
    }
}
