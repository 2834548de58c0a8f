//! OpenCode's plugin, run by Node on what the real client gave it.

mod install;
mod replay;

use super::*;

pub const OPENCODE: &str = "opencode";
const PLUGIN: &str = ".config/opencode/plugins/hookcell.js";

const BEFORE: &str = "tool.execute.before";
const AFTER: &str = "tool.execute.after";
const PROMPT: &str = "chat.message";
const ANSWER: &str = "experimental.text.complete";
const BEFORE_MODEL: &str = "experimental.chat.messages.transform";

/// A recorded call of a plugin's hook, such as `tool.execute.before-bash`.
fn recorded(name: &str) -> Value {
    let mut call = event(OPENCODE, name);
    call["hook"] = name.split('-').next().unwrap().into();
    call
}

/// The same, with other text in place of a tool's output.
fn printing(name: &str, text: &str) -> Value {
    let call = recorded(name).to_string();
    serde_json::from_str(&call.replace("ORIGINAL_OUTPUT", text)).unwrap()
}

fn before(session: &str, tool: &str, args: Value) -> Value {
    let input = json!({"tool": tool, "sessionID": session, "callID": "1"});
    json!({"hook": BEFORE, "input": input, "output": {"args": args}})
}

fn prompt_of(parts: Value) -> Value {
    json!({"hook": PROMPT, "input": {"sessionID": "s"}, "output": {"parts": parts}})
}

impl Home {
    fn with_plugin(policy: &[&str]) -> Self {
        let home = Self::with_policy(policy);
        home.succeed(&["install", OPENCODE]);
        home
    }

    /// For each call, its `output` as the plugin left it, and the `error` that it threw.
    fn through_plugin(&self, calls: &[Value]) -> Vec<Value> {
        let mut node = Command::new("node");
        node.arg(hookcell_tests::root().join("tests/agents/opencode_plugin.mjs"));
        node.arg(self.path(PLUGIN))
            .current_dir(self.path("project"));
        for (name, value) in self.command(&[]).get_envs() {
            match value {
                Some(value) => node.env(name, value),
                None => node.env_remove(name),
            };
        }
        serde_json::from_value(Run::with_input(&mut node, json!(calls).to_string()).reply())
            .unwrap()
    }

    /// Makes the plugin run another command.
    pub(super) fn set_plugin_hook(&self, command: &str, seconds: u32) {
        let hook = json!({"command": command, "timeoutSeconds": seconds});
        let line = |line: &str| match line.starts_with("const HOOK") {
            true => format!("const HOOK = {hook};\n"),
            false => format!("{line}\n"),
        };
        self.write(
            PLUGIN,
            String::from_iter(self.read(PLUGIN).lines().map(line)),
        );
    }
}

#[test]
fn a_recorded_session_passes_unchanged_and_is_logged() {
    let home = Home::with_plugin(&[AUDITED, SECRETS]);
    let tools = ["bash", "read", "write", "edit", "notes_getnote"];
    let pairs = tools.map(|tool| [BEFORE, AFTER].map(|hook| recorded(&format!("{hook}-{tool}"))));
    let calls = [
        &[recorded(PROMPT)],
        &pairs.concat()[..],
        &[recorded(ANSWER)],
    ]
    .concat();
    for (call, result) in calls.iter().zip(home.through_plugin(&calls)) {
        let mut expected = call["output"].clone();
        if call["hook"] == AFTER {
            expected["metadata"]["hookcell"] = "judged".into();
        }
        assert_eq!(result, json!({"output": expected}));
    }
    let point = |record: &Value| record["interception_point"].as_str().unwrap().to_owned();
    let points = Vec::from_iter(home.records().iter().map(point));
    assert_eq!(points[..3], ["agent_startup", "input", "pre_tool_call"]);
    assert_eq!(points.last().unwrap(), "output");
    // The MCP tool was recorded in another session.
    assert_eq!(points.len(), calls.len() + 2);
}

#[test]
fn the_default_policy_knows_its_tools() {
    let home = Home::new();
    home.succeed(&["install", OPENCODE]);
    let patch = "*** Begin Patch\n*** Add File: .env\n+A=1\n*** End Patch";
    let calls = [
        ("bash", json!({"command": "rm -rf /"})),
        ("bash", json!({"command": "rm -r usr", "workdir": "/"})),
        ("read", json!({"filePath": ".env"})),
        ("write", json!({"filePath": ".env", "content": ""})),
        (
            "edit",
            json!({"filePath": ".env", "oldString": "a", "newString": "b"}),
        ),
        ("grep", json!({"pattern": "KEY", "path": "~/.ssh"})),
        ("apply_patch", json!({"patchText": patch})),
    ];
    for result in home.through_plugin(&calls.map(|(tool, args)| before("s", tool, args))) {
        assert_has(&result["error"], "Hookcell blocked this. ");
    }
}

#[test]
fn arguments_are_rewritten_in_place_and_a_question_is_a_deny() {
    let tool_is = |name| format!("{BEFORE_TOOL} && tool == '{name}'");
    let new_args = "{ decision = 'transform', transform = { path = '$target', value = { command = 'true' } } }";
    let home = Home::with_plugin(&[
        &rule("new", &tool_is("bash"), new_args),
        &rule("ask", &tool_is("write"), ESCALATE),
    ]);
    let calls = ["bash", "write"].map(|tool| recorded(&format!("{BEFORE}-{tool}")));
    let results = home.through_plugin(&calls);
    assert_eq!(results[0], json!({"output": {"args": {"command": "true"}}}));
    assert_has(&results[1]["error"], "needs a person's approval");
}

#[test]
fn a_secret_is_masked_in_an_output_a_prompt_and_an_answer() {
    let home = Home::with_plugin(&[SECRETS]);
    let (mut prompt, mut answer) = (recorded(PROMPT), recorded(ANSWER));
    prompt["output"]["parts"][0]["text"] = secret().into();
    answer["output"]["text"] = secret().into();
    let [shell, mcp] =
        ["bash-2", "notes_getnote"].map(|it| printing(&format!("{AFTER}-{it}"), &secret()));
    let results = home.through_plugin(&[shell, mcp, prompt, answer]);
    let places = ["/output", "/content", "/parts", "/text"];
    for (result, place) in results.iter().zip(places) {
        let sent = result["output"].pointer(place).unwrap();
        assert_has(sent, "[REDACTED");
        assert_lacks(sent, &secret());
    }
    assert_has(
        &results[0]["output"]["output"],
        "Hookcell changed this tool's output",
    );
}

#[test]
fn a_denied_output_prompt_or_answer_goes_no_further() {
    let home = Home::with_plugin(&[&rule("no", "point != 'agent_startup'", DENY)]);
    let calls = [&format!("{AFTER}-notes_getnote"), PROMPT, ANSWER].map(recorded);
    let results = home.through_plugin(&calls);
    assert_has(&results[0]["error"], "its output is withheld");
    assert_has(&results[1]["error"], "not here");
    assert_has(&results[2]["output"]["text"], "Hookcell blocked this.");
    assert_lacks(&results[2], "All done");
}

#[test]
fn an_attached_file_is_judged_as_a_read() {
    let home = Home::new();
    home.succeed(&["install", OPENCODE]);
    let added = |text: &str| json!({"id": "p", "type": "text", "synthetic": true, "text": text});
    let heading = |path: &str| {
        let args = json!({"filePath": path});
        added(&format!(
            "Called the Read tool with the following input: {args}"
        ))
    };
    let file = |url: &str| json!({"type": "file", "url": url});
    let parts = json!([
        heading(".env"), added("COLOUR=teal"), file("file:///.env"),
        heading("a.p12"), file("data:application/x-pkcs12;base64,AAAA"),
        heading("notes.txt"), added(&secret()), file("file:///notes.txt"),
        added(&format!("An MCP resource: {}", secret())),
        {"type": "text", "text": "Go on."},
    ]);
    let sent = &home.through_plugin(&[prompt_of(parts)])[0]["output"]["parts"];
    for left_out in ["teal", "AAAA", &secret()] {
        assert_lacks(sent, left_out);
    }
    assert_has(&sent[0], "credential_path");
    assert_eq!(sent[4], file("file:///notes.txt"));
    assert_has(&sent[5]["text"], "An MCP resource: [REDACTED");
    assert_eq!(sent[6]["text"], "Go on.");
}

#[test]
fn an_output_with_no_after_hook_is_judged_once_before_the_model_gets_it() {
    let home = Home::with_plugin(&[AUDITED, SECRETS]);
    let states = [
        json!({"status": "error", "error": secret()}),
        json!({"status": "error", "error": "aborted", "metadata": {"interrupted": true, "output": secret()}}),
        json!({"status": "completed", "output": secret(), "metadata": {}}),
        json!({"status": "completed", "output": "seen", "metadata": {"hookcell": "judged"}}),
    ];
    let part = |(id, state): (usize, &Value)| json!({"id": id, "sessionID": "s", "type": "tool", "tool": "bash", "callID": "1", "state": state});
    let parts = Vec::from_iter(states.iter().enumerate().map(part));
    let call =
        json!({"hook": BEFORE_MODEL, "input": {}, "output": {"messages": [{"parts": parts}]}});
    let results = home.through_plugin(&[call.clone(), call]);
    assert_lacks(&results[0], &secret());
    assert_eq!(results[0].to_string().matches(":\"[REDACTED").count(), 3);
    assert_eq!(results[0], results[1]);
    assert_eq!(home.records().len(), 1 + 3);
}

/// The history that goes to the model, with a failed tool for each id and error.
fn failures(errors: impl IntoIterator<Item = (usize, String)>) -> Value {
    let part = |(id, error)| {
        let state = json!({"status": "error", "error": error});
        json!({"id": id, "sessionID": "s", "type": "tool", "tool": "bash", "state": state})
    };
    let parts = Vec::from_iter(errors.into_iter().map(part));
    json!({"hook": BEFORE_MODEL, "input": {}, "output": {"messages": [{"parts": parts}]}})
}

#[test]
fn the_oldest_outputs_and_refusals_are_forgotten_and_so_judged_again() {
    // Each reply is a refusal of three million digits that ends in its own number. Two fit a cache.
    let home = Home::with_plugin(&[ALLOW]);
    let hook = r#"grep -q session.start && exec echo '{"allow":true}'
        echo >> runs; printf '{"block":"%03000000d"}' $(wc -l < runs)"#;
    home.set_plugin_hook(hook, 600);
    let refusal = |number: u32| format!("{}{number}", "0".repeat(2_999_999));
    let failed = |id| (id, "no such file".to_owned());
    let results = home.through_plugin(&[
        failures([1, 2, 3].map(failed)),
        failures([failed(3), (4, refusal(3))]),
        failures([failed(1), (5, refusal(1))]),
    ]);
    let numbers = |result: &Value| {
        let parts = result["output"]["messages"][0]["parts"].as_array().unwrap();
        let number = |part: &Value| part["state"]["error"].as_str()?.chars().last();
        String::from_iter(parts.iter().filter_map(number))
    };
    assert_eq!(
        Vec::from_iter(results.iter().map(numbers)),
        ["123", "33", "45"]
    );
}

#[test]
fn a_subagent_works_in_its_parents_session() {
    let home = Home::with_plugin(&[AUDITED, ALLOW]);
    let mut task = recorded(PROMPT);
    task["input"]["sessionID"] = "child".into();
    home.through_plugin(&[task, before("child", "bash", json!({"command": "ls"}))]);
    let records = home.records();
    assert_eq!(records.len(), 2, "a start and a call");
    assert!(records.iter().all(|it| it["session_id"] == "parent"));
}

#[test]
fn every_failure_of_the_hook_denies() {
    let home = Home::with_plugin(&[ALLOW]);
    let call = [recorded(&format!("{BEFORE}-bash"))];
    for (command, seconds, cause) in [
        ("/absent/hookcell hook opencode", 600, "it ended with 127"),
        ("echo why >&2; exit 1", 600, "it ended with 1. why"),
        ("kill -KILL $$", 600, "it ended with SIGKILL"),
        ("echo junk", 600, "not understood"),
        (
            "echo junk; echo '{\"notice\":\"a\"}'",
            600,
            "not understood",
        ),
        ("echo '{\"decision\":\"deny\"}'", 600, "not understood"),
        ("echo null", 600, "not understood"),
        ("true", 600, "it gave no reply"),
        ("echo '{\"notice\":\"a\"}'", 600, "not understood"),
        ("echo '{\"allow\":false}'", 600, "not understood"),
        ("exec sleep 600", 1, "more than 1 seconds"),
    ] {
        home.set_plugin_hook(command, seconds);
        let error = &home.through_plugin(&call)[0]["error"];
        assert_has(error, "Hookcell failed, and so denies");
        assert_has(error, cause);
    }
}

#[test]
fn a_broken_policy_or_a_bad_event_blocks() {
    let home = Home::with_plugin(&[ALLOW]);
    for event in [
        "",
        "{",
        r#"{"event": "new", "sessionID": "s"}"#,
        r#"{"event": "tool.before"}"#,
    ] {
        let reply = home.send(&["hook", OPENCODE], event).reply();
        assert_has(&reply["block"], "Hookcell failed");
    }
    home.write(POLICY_FILE, BROKEN);
    for result in home.through_plugin(&[PROMPT, &format!("{AFTER}-bash")].map(recorded)) {
        assert_has(&result["error"], "absent.wasm");
    }
}
