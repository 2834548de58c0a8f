//! What a plugin's author relies on: binding to tools, warnings, metadata and the debug log.

use std::fs;

use hookcell::{Config, Metadata};
use serde_json::{Value, json};

use super::{DENY, Scratch, rules};

const ROGUE: &str = "[[interceptor]]\nsource = 'rogue.wasm'\n";

fn rogue() -> Vec<u8> {
    fs::read(hookcell_tests::guest("rogue")).unwrap()
}

/// The reply of Claude Code's hook to a call of `tool`.
fn hook(scratch: &Scratch, tool: &str) -> String {
    let event = json!({
        "hook_event_name": "PreToolUse", "session_id": "s", "cwd": "/work",
        "tool_name": tool, "tool_use_id": "1", "tool_input": {},
    });
    scratch.write("event.json", event.to_string());
    let mut command = scratch.command(&["hook", "claude-code", "--config", "hookcell.toml"]);
    command.stdin(fs::File::open(scratch.0.path().join("event.json")).unwrap());
    let output = command.output().unwrap();
    String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
}

#[test]
fn a_plugin_bound_to_tools_judges_their_calls_and_results_and_nothing_else() {
    let policy = rules("no", &[("true", DENY)]).replacen('\n', "\ntools = ['run_sql']\n", 1);
    let scratch = Scratch::with_config(&policy);
    let cases = "case = [
        { name = 'call', tool = 'mcp__db__RunSQL', expect = 'deny' },
        { name = 'result', tool = 'db.run-sql', result = 1, expect = 'deny' },
        { name = 'other', tool = 'rerun_sql', expect = 'allow' },
        { name = 'input', input = 'run_sql', expect = 'allow' },
    ]";
    scratch.write("cases.toml", cases);
    let run = scratch.run(&["test"]);
    assert_eq!(run.code, 0, "{run:?}");
    assert!(hook(&scratch, "mcp__db__run_sql").contains("\"deny\""));
    assert_eq!(hook(&scratch, "Read"), "");
    assert!(scratch.run(&["check"]).out.contains("tools   run_sql"));
}

#[test]
fn the_hook_does_not_start_a_plugin_for_other_tools() {
    let scratch = Scratch::with_config(&format!("{ROGUE}tools = ['x']\nsettings.start = 'trap'"));
    scratch.write("rogue.wasm", rogue());
    assert_eq!(hook(&scratch, "Read"), "");
    assert!(hook(&scratch, "x").contains("trapped while starting"));
}

#[test]
fn check_warns_of_work_that_tools_switches_off_and_refuses_a_wildcard() {
    let policy = |tools| format!("[[interceptor]]\nsource = 'builtin:pii'\ntools = {tools}");
    let run = Scratch::with_config(&policy("['Read']")).run(&["check"]);
    assert!(
        run.err.contains("`tools` keeps pii from its work at"),
        "{run:?}"
    );
    let run = Scratch::with_config(&policy("['mcp__db__*']")).run(&["check"]);
    assert!(
        run.code == 2 && run.err.contains(":3: interceptor[0].tools"),
        "{run:?}"
    );
}

#[tokio::test]
async fn the_tools_count_toward_the_digest_however_they_are_spelt() {
    let mut digests = Vec::new();
    for tools in [
        "",
        "tools = ['a_b', 'c']",
        "tools = ['C', 'aB']",
        "tools = ['c']",
    ] {
        let config = Config::from_toml(&format!("{}{tools}", super::ALLOW), "hookcell.toml");
        let host = hookcell_tests::builder(config.unwrap()).one_shot().load();
        digests.push(host.await.unwrap().digest());
    }
    assert!(digests[0] != digests[1] && digests[1] == digests[2] && digests[2] != digests[3]);
}

const WARN: &str =
    r#"{ decision = 'allow', warnings = [{ reason = 'slow', message = "no index\u001b[2J" }] }"#;

#[test]
fn the_hook_shows_a_warning_and_leaves_the_decision_to_the_agent() {
    let policy = rules("sql", &[("true", WARN)]);
    let reply = hook(&Scratch::with_config(&policy), "query");
    let reply: Value = serde_json::from_str(&reply).unwrap();
    let shown = reply["systemMessage"].as_str().unwrap();
    assert!(shown.starts_with("Hookcell: warning from sql (slow): no index"));
    super::assert_no_control_codes(shown);
    assert!(reply["hookSpecificOutput"]["permissionDecision"].is_null());
}

#[test]
fn a_case_can_expect_a_warning_or_none() {
    let scratch = Scratch::with_config(&rules("sql", &[("tool == 'query'", WARN)]));
    for (tool, keys, code) in [
        ("query", "warning = 'slow'", 0),
        ("query", "warning = 'no index'", 0),
        ("query", "warnings = ['slow']", 0),
        ("other", "warnings = []", 0),
        ("query", "warning = 'fast'", 1),
        ("query", "warnings = []", 1),
        ("other", "warning = 'slow'", 1),
    ] {
        let case = format!("[[case]]\nname = 'a'\ntool = '{tool}'\nexpect = 'allow'\n{keys}");
        scratch.write("cases.toml", case);
        let run = scratch.run(&["test"]);
        assert_eq!(run.code, code, "{tool} {keys} {run:?}");
    }
}

fn described(settings: &str) -> Scratch {
    let mut metadata = Metadata::default();
    metadata.description = Some("Misbehaves\u{1b}[2J".into());
    metadata.version = Some("2.0.0".into());
    metadata.settings_schema = Some(json!({
        "additionalProperties": false,
        "required": ["max"],
        "properties": {
            "start": {"type": "string"},
            "max": {"type": "integer", "description": "The largest refund"},
        },
    }));
    let scratch = Scratch::with_config(&format!("{ROGUE}settings = {settings}"));
    scratch.write("rogue.wasm", metadata.added_to(rogue()).unwrap());
    scratch
}

#[test]
fn check_explains_settings_by_the_plugins_schema() {
    let run = described("{ start = 'error', mxa = 1 }").run(&["check"]);
    assert_eq!(run.code, 2);
    for part in [
        "settings: unknown key `mxa`, expected one of",
        "settings: `max` is missing (The largest refund)",
        "max (integer, required): The largest refund",
    ] {
        assert!(run.err.contains(part), "{run:?}");
    }

    let run = described("{ max = 'hunter2' }").run(&["check"]);
    assert!(
        run.code == 0 && run.err.contains("settings.max: the value is not"),
        "{run:?}"
    );
    assert!(!run.err.contains("hunter2"));

    let run = described("{ max = 1 }").run(&["check"]);
    assert!(
        run.err.is_empty() && run.out.contains("(rogue 2.0.0,"),
        "{run:?}"
    );
    super::assert_no_control_codes(&run.out);
}

#[test]
fn inspect_shows_the_metadata_even_of_a_plugin_that_rejects_its_settings() {
    let scratch = described("{}");
    for settings in ["{}", r#"{"start": "error"}"#] {
        let args = ["inspect", "rogue.wasm", "--settings", settings, "--json"];
        let shown = scratch.run(&args[..4]).out;
        assert!(shown.contains("about    Misbehaves") && shown.contains("setting  max"));
        assert_eq!(shown.matches("version  2.0.0").count(), 1, "{shown}");
        super::assert_no_control_codes(&shown);
        let report: Value = serde_json::from_str(&scratch.run(&args).out).unwrap();
        assert_eq!(report["version"], "2.0.0");
        assert_eq!(report["settings_schema"]["required"], json!(["max"]));
    }
}

#[test]
fn a_timeout_and_a_bad_pointer_are_explained_in_the_log() {
    let scratch = Scratch::with_config(&format!("{ROGUE}timeout_ms = 1000"));
    scratch.write("rogue.wasm", rogue());
    let cases = "case = [
        { name = 'a', tool = 'spin', expect = 'allow' },
        { name = 'b', tool = 'read', args.key = '$target.items[0]', expect = 'allow' },
    ]";
    scratch.write("cases.toml", cases);
    let run = scratch.run(&["test"]);
    for part in [
        "`timeout_ms` ran out during the call",
        "wasm function",
        "must start with `/`",
        "write \"/target/items/0\"",
    ] {
        assert!(run.out.contains(part), "{part} {run:?}");
    }
}
