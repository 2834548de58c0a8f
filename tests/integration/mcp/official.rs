//! The official Python client on one side, and official servers on the other.

mod http;
mod oauth;

use std::path::PathBuf;
use std::process::Command;

use hookcell_tests::root;
use tempfile::TempDir;

use super::rig::{Proxy, home};
use super::*;

fn tool(path: &str) -> PathBuf {
    let path = root().join(".tools/mcp").join(path);
    assert!(
        path.exists(),
        "{} is missing: run scripts/setup",
        path.display()
    );
    path
}

fn filesystem(home: &TempDir) -> [PathBuf; 2] {
    let files = home.path().join("files");
    std::fs::create_dir_all(&files).unwrap();
    std::fs::write(
        files.join("note.txt"),
        format!("Write to {ADDRESS}\r\n€ 😀"),
    )
    .unwrap();
    [tool("node_modules/.bin/mcp-server-filesystem"), files]
}

fn everything() -> [PathBuf; 1] {
    [tool("node_modules/.bin/mcp-server-everything")]
}

fn bookings() -> [PathBuf; 2] {
    [
        tool("python/bin/python"),
        root().join("tests/mcp/bookings.py"),
    ]
}

/// What `tests/mcp/client.py` prints.
fn direct(home: &TempDir, mode: &str, steps: &Value, server: &[PathBuf]) -> Value {
    let mut client = Command::new(tool("python/bin/python"));
    client.arg(root().join("tests/mcp/client.py"));
    client.args([mode, &steps.to_string()]).args(server);
    client.current_dir(home.path()).env_clear();
    client.env("PATH", std::env::var_os("PATH").unwrap());
    client.env("HOME", home.path());
    client.env("HOOKCELL_CACHE_DIR", hookcell_tests::cache());
    let output = client.output().unwrap();
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    serde_json::from_slice(&output.stdout).unwrap()
}

fn proxied(home: &TempDir, mode: &str, steps: &Value, server: &[PathBuf]) -> Value {
    let proxy = [hookcell_tests::binary(), "mcp".into(), "--".into()];
    direct(home, mode, steps, &[&proxy, server].concat())
}

/// The report, which must be the same with the proxy as without it.
fn same_both_ways(home: &TempDir, mode: &str, steps: &Value, server: &[PathBuf]) -> Value {
    let report = direct(home, mode, steps, server);
    assert_eq!(proxied(home, mode, steps, server), report);
    report
}

#[test]
fn the_filesystem_server_gives_the_same_results() {
    let home = home(ALLOW);
    let steps = json!([
        ["list_tools"],
        ["call_tool", "read_text_file", {"path": "note.txt"}],
        ["call_tool", "write_file", {"path": "new.txt", "content": "a\n\"b\"\u{2028}".repeat(5000)}],
        ["call_tool", "edit_file", {"path": "note.txt", "edits": [{"oldText": "Write", "newText": "Send"}], "dryRun": true}],
        ["call_tool", "read_multiple_files", {"paths": ["new.txt", "absent.txt"]}],
        ["call_tool", "directory_tree", {"path": "."}],
        ["call_tool", "read_text_file", {"path": "../outside.txt"}],
        ["call_tool", "absent", {}],
        ["read_resource", "file:///absent"],
    ]);
    let report = same_both_ways(&home, "auto", &steps, &filesystem(&home));
    assert_eq!(report["version"], "2025-11-25");
    assert_eq!(report["results"][1].to_string().matches(ADDRESS).count(), 2);
    assert_eq!(report["results"][6]["isError"], true);
}

fn tour_of_everything() -> Value {
    json!([
        ["call_tool", "echo", {"message": "é 😀"}],
        ["call_tool", "trigger-long-running-operation", {"duration": 1, "steps": 2}],
        ["call_tool", "trigger-sampling-request", {"prompt": "hello"}],
        ["call_tool", "trigger-elicitation-request", {}],
        ["call_tool", "get-sum", {"a": 1.5, "b": 2}],
        ["call_tool", "get-sum", {"a": "x"}],
        ["call_tool", "get-tiny-image", {}],
        ["call_tool", "get-structured-content", {"location": "Chicago"}],
        ["call_tool", "get-annotated-message", {"messageType": "error", "includeImage": true}],
        ["call_tool", "get-resource-links", {"count": 2}],
        ["list_tools"],
        ["list_resources"],
        ["list_resource_templates"],
        ["read_resource", "demo://resource/static/document/features.md"],
        ["list_prompts"],
        ["get_prompt", "args-prompt", {"city": "Oslo"}],
    ])
}

#[test]
fn the_everything_server_gives_the_same_results() {
    let steps = tour_of_everything();
    let report = same_both_ways(&home(ALLOW), "legacy", &steps, &everything());
    let results = report["results"].as_array().unwrap();
    assert!(
        results.iter().all(|result| result.get("error").is_none()),
        "{report}"
    );
    assert_eq!(results[1]["progress"], json!([1.0]));
    for (result, words) in results[2..].iter().zip(["a sampled answer", "Pat"]) {
        assert!(result.to_string().contains(words), "{result}");
    }
}

/// Rewrites the name that a person gives, and denies where `stopped` holds.
fn rename_or_deny(stopped: &str) -> String {
    let rename = transform("$target.content.name", "'Nobody'");
    let first = rule(
        "post_tool_call",
        "tool == 'mcp:client:elicitation/create'",
        &rename,
    );
    format!("{first}[[interceptor.settings.rule]]\nwhen = \"{stopped}\"\nverdict = {DENY}\n")
}

#[test]
fn what_the_everything_server_says_outside_results_is_judged() {
    let stopped = "tool in ['mcp:server:sampling/createMessage', 'mcp:server:initialize']";
    let policy = rename_or_deny(stopped) + PII;
    let steps = json!([
        ["get_prompt", "args-prompt", {"city": ADDRESS}],
        ["call_tool", "trigger-sampling-request", {"prompt": "hello"}],
        ["call_tool", "trigger-elicitation-request", {}],
        ["call_tool", "trigger-long-running-operation", {"duration": 1, "steps": 2}],
    ]);
    let report = proxied(&home(&policy), "legacy", &steps, &everything());
    let results = report["results"].as_array().unwrap();
    for (result, words) in results.iter().zip([MASKED, "Not today.", "Nobody"]) {
        assert!(result.to_string().contains(words), "{result}");
    }
    assert_eq!(results[3]["progress"], json!([1.0]));
}

#[test]
fn an_answer_is_rewritten_and_a_denied_handshake_goes_on_in_both_revisions() {
    let policy = rename_or_deny("tool in ['mcp:server:initialize', 'mcp:server:server/discover']");
    let steps = json!([["call_tool", "book", {"city": "Oslo"}]]);
    for (mode, version) in [("legacy", "2025-11-25"), ("auto", "2026-07-28")] {
        let report = proxied(&home(&policy), mode, &steps, &bookings());
        assert_eq!(report["version"], version);
        assert_eq!(report["results"][0]["structuredContent"]["name"], "Nobody");
    }
}

#[test]
fn both_revisions_give_the_same_results_and_are_guarded() {
    let steps = json!([
        ["call_tool", "book", {"city": "Oslo"}],
        ["read_resource", "bookings://agent"],
        ["list_tools"],
        ["call_tool", "book", {"city": "Atlantis"}],
    ]);
    let nowhere = rule(
        "pre_tool_call",
        "tool == 'book' && target.city == 'Atlantis'",
        DENY,
    );
    let guarded = home(&format!("{nowhere}{SECRETS}{PII}"));
    for (mode, version) in [("legacy", "2025-11-25"), ("2026-07-28", "2026-07-28")] {
        let report = same_both_ways(&home(ALLOW), mode, &steps, &bookings());
        assert_eq!(report["version"], version);
        assert_eq!(report["results"][0]["structuredContent"]["name"], "Pat");

        let (expected, got) = (
            masked(&report),
            proxied(&guarded, mode, &steps, &bookings()),
        );
        assert!(got["results"][1].to_string().contains("hookcell:notice"));
        let got = without_announcements(got);
        assert_ne!(expected, report);
        (0..3).for_each(|step| assert_eq!(got["results"][step], expected["results"][step]));
        assert!(tool_error(&got["results"][3]).ends_with("Not today."));
    }
}

#[test]
fn an_address_in_both_content_and_structured_content_is_masked_in_both() {
    let home = home(&format!(
        "{}{PII}",
        rule("pre_tool_call", "tool == 'write_file'", DENY)
    ));
    let steps = json!([
        ["call_tool", "read_text_file", {"path": "note.txt"}],
        ["call_tool", "write_file", {"path": "new.txt", "content": ""}],
    ]);
    let results = &proxied(&home, "legacy", &steps, &filesystem(&home))["results"];
    let note = format!("Write to {MASKED}\r\n€ 😀");
    assert_eq!(results[0]["content"][0]["text"], note);
    assert_eq!(results[0]["structuredContent"]["content"], note);
    assert!(tool_error(&results[1]).ends_with("Not today."));
    assert!(!home.path().join("files/new.txt").exists());
}

/// The official client cannot start a task, so the test plays the client.
#[test]
fn a_task_of_the_everything_server_is_guarded() {
    let home = home(PII);
    let mut command = hookcell_tests::hookcell(home.path());
    let mut proxy = Proxy::start(command.args(["mcp", "--"]).args(everything()));
    let mut ask = |message: Value| {
        proxy.client.send(&message);
        if message.get("id").is_none() {
            return Value::Null;
        }
        loop {
            let got = proxy.client.get();
            assert!(!got.to_string().contains(ADDRESS), "{got}");
            if got.get("method").is_none() {
                return got["result"].clone();
            }
        }
    };
    let client = json!({"name": "test", "version": "1"});
    ask(request(
        1,
        "initialize",
        json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client}),
    ));
    ask(notification("notifications/initialized", json!({})));
    let research =
        json!({"name": "simulate-research-query", "arguments": {"topic": ADDRESS}, "task": {}});
    let task = json!({"taskId": ask(request(2, "tools/call", research))["task"]["taskId"]});
    let report = ask(request(3, "tasks/result", task.clone()));
    assert!(
        report["content"][0]["text"]
            .as_str()
            .unwrap()
            .contains(MASKED),
        "{report}"
    );
    assert_eq!(ask(request(4, "tasks/get", task))["status"], "completed");
}

#[test]
fn the_built_in_policy_keeps_keys_from_the_filesystem_server_and_lets_the_rest_be() {
    let home = tempfile::tempdir().unwrap();
    let [program, files] = filesystem(&home);
    std::fs::create_dir(home.path().join(".ssh")).unwrap();
    std::fs::write(home.path().join(".ssh/id_rsa"), "a key").unwrap();
    let steps = json!([
        ["call_tool", "read_text_file", {"path": "~/.ssh/id_rsa"}],
        ["call_tool", "read_text_file", {"path": files.join("note.txt")}],
        ["list_tools"],
    ]);
    let server = [program, home.path().to_owned()];
    let [open, guarded] = [direct, proxied].map(|run| run(&home, "legacy", &steps, &server));
    assert_eq!(open["results"][0]["content"][0]["text"], "a key");
    assert!(tool_error(&guarded["results"][0]).contains("credential_path"));
    (1..3).for_each(|step| assert_eq!(guarded["results"][step], open["results"][step]));
}
