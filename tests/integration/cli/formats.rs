//! The shapes in which conversations are recorded.

use super::*;

/// Replays under a rule that allows only these points and targets, in this order.
pub fn assert_contexts(recording: impl ToString, conversations: usize, expected: &Value) {
    let differs = format!("[point, target] != {expected}[context.sequence]");
    let scratch = Scratch::with_config(&rules("expect", &[(&differs, DENY)]));
    let recording = recording.to_string();
    let report = scratch.replay(&recording, &["--records", "records"]);
    assert_eq!(report["reasons"], json!([]), "{recording}");
    assert_eq!(report["unread"], json!([]), "{recording}");
    let emissions = conversations * expected.as_array().unwrap().len();
    assert_eq!(lines(&scratch.read("records")).len(), emissions);
}

#[test]
fn both_formats_give_the_same_contexts_at_every_point() {
    let openai = json!({"messages": [
        {"role": "system", "content": "Be kind"},
        {"role": "user", "content": [{"type": "text", "text": "Hi"}]},
        calls(&[("1", "ls", r#"{"id": 12345678901234567890}"#), ("2", "pwd", "")]),
        result("2", "/"), result("1", "a"), user("And?"), answer("Done"),
    ]});
    let anthropic = json!({"system": [{"type": "text", "text": "Be kind"}], "messages": [
        user("Hi"),
        {"role": "assistant", "content": [
            {"type": "tool_use", "id": "1", "name": "ls", "input": {"id": 12345678901234567890u64}},
            {"type": "tool_use", "id": "2", "name": "pwd", "input": {}},
        ]},
        {"role": "user", "content": [
            {"type": "tool_result", "tool_use_id": "2", "content": "/"},
            {"type": "tool_result", "tool_use_id": "1", "content": [{"type": "text", "text": "a"}]},
            {"type": "text", "text": "And?"},
        ]},
        {"role": "assistant", "content": [{"type": "text", "text": "Done"}]},
    ]});
    let system = json!({"role": "system", "content": "Be kind"});
    let args = json!({"id": "12345678901234567890"});
    let calls = json!([
        {"id": "1", "name": "ls", "args": args},
        {"id": "2", "name": "pwd", "args": {}},
    ]);
    let expected = json!([
        ["agent_startup", {"tools_registered": ["ls", "pwd"]}],
        ["input", user("Hi")],
        ["pre_model_call", [system, user("Hi")]],
        ["post_model_call", {"content": null, "tool_calls": calls, "finish_reason": "tool_calls"}],
        ["pre_tool_call", args],
        ["pre_tool_call", {}],
        ["post_tool_call", "/"],
        ["post_tool_call", "a"],
        ["input", user("And?")],
        ["pre_model_call", [
            system, user("Hi"), {"role": "assistant", "content": null, "tool_calls": calls},
            result("2", "/"), result("1", "a"), user("And?"),
        ]],
        ["post_model_call", {"content": "Done", "tool_calls": [], "finish_reason": "stop"}],
        ["output", {"content": "Done"}],
        ["agent_shutdown", {"reason": "completed"}],
    ]);
    assert_contexts(openai, 1, &expected);
    assert_contexts(anthropic, 1, &expected);
}

#[test]
fn every_layout_of_a_file_gives_the_same_contexts() {
    let messages = json!([user("a ], \" {"), user("b")]);
    let one = json!({"messages": messages});
    let expected = json!([
        ["agent_startup", {"tools_registered": []}],
        ["input", messages[0]],
        ["input", messages[1]],
        ["agent_shutdown", {"reason": "completed"}],
    ]);
    for layout in [
        format!("\u{feff}{one}\r\n\r\n{one}"),
        format!("{one:#}\n{one:#}"),
        format!("{messages}\n{messages:#}"),
        format!("{messages:#}\n{messages}"),
        format!("\u{feff}{:#}", json!([one, one])),
        json!([messages, messages]).to_string(),
    ] {
        assert_contexts(layout, 2, &expected);
    }
}

#[test]
fn oddities_of_real_recordings_are_judged_and_counted() {
    let config = rules(
        "policy",
        &[(
            "point == 'pre_tool_call' && has(target.raw_arguments)",
            DENY,
        )],
    );
    let recording = json!([
        {"role": "developer", "content": "x"},
        result("lost", "orphan"),
        {"role": "user", "content": [{"type": "image_url", "image_url": {"url": "a.png"}}]},
        calls(&[("1", "a", "{\"cut"), ("2", "b", "[1]"), ("3", "c", "null")]),
        {"role": "assistant", "content": null, "function_call": {"name": "old", "arguments": "{}"}},
        {"role": "function", "name": "old", "content": null},
        {"role": "assistant", "tool_calls": null},
    ]);
    let report = Scratch::with_config(&config).replay(recording, &[]);
    assert_eq!(counts(&report["points"]["pre_tool_call"]), [2, 0, 2]);
    assert_eq!(counts(&report["points"]["post_tool_call"]), [1, 0, 0]);
    assert_eq!(report["denies"]["fault"], 0);
    assert_eq!(
        [&report["orphan_results"], &report["unparsed_arguments"]],
        [1, 2]
    );
}

#[test]
fn bad_conversations_are_counted_and_reported_with_their_line() {
    let good = json!({"messages": [user("hi")]});
    let cases = [
        (
            format!("{good}\n{{\"messages\": [\n{good}\n{{}}\n[{{\"role\": \"x\"}}]"),
            &[2, 4, 5][..],
        ),
        (format!("[{good},\n7,\n{good}]\nrest"), &[2, 4]),
        (format!("[{good},\n{good}"), &[2]),
    ];
    for (text, bad) in cases {
        let scratch = Scratch::with_config(ALLOW);
        let report = scratch.replay(&text, &[]);
        assert_eq!(
            [&report["conversations"], &report["bad_lines"]],
            [2, bad.len()],
            "{text}"
        );
        let run = scratch.run(&["replay", "chats"]);
        for line in bad {
            assert!(
                run.err.contains(&format!("chats, line {line}: ")),
                "{run:?}"
            );
        }
    }
}
