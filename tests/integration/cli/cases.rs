//! `hookcell test` and `hookcell inspect`.

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::{DENY, PII, Scratch, rules};

/// A project whose component is the guest that misbehaves on request.
fn project(cases: &str) -> Scratch {
    let scratch = Scratch::new();
    std::fs::create_dir(scratch.0.path().join("dist")).unwrap();
    scratch.write("plugin.toml", "name = 'guard'\nlanguage = 'rust'");
    scratch.write(
        "dist/guard.wasm",
        std::fs::read(hookcell_tests::guest("rogue")).unwrap(),
    );
    scratch.write("cases.toml", cases);
    scratch
}

#[test]
fn passing_cases_share_state_only_within_a_named_session() {
    let count = |session: &str, sum: u32| {
        format!(
            "[[case]]\nname = 'count {sum}'\n{session}\ntool = 'increment'\nargs.global = true\nexpect = 'allow'\nreason = '{sum}'\n"
        )
    };
    let cases = [
        count("session = 'a'", 1),
        count("", 1),
        count("session = 'a'", 2),
        count("session = 'b'", 1),
    ]
    .concat();
    let refused = "[[case]]\nname = 'refused'\nsettings.start = 'error'\nexpect = 'bad_settings'\nmessage = 'cannot use'";
    let scratch = project(
        &format!("\u{feff}grant.state = true\nsettings.needs = ['state']\n{cases}{refused}")
            .replace('\n', "\r\n"),
    );
    let run = scratch.run(&["test"]);
    assert!(
        run.code == 0 && run.out.ends_with("5 passed, 0 failed\n"),
        "{run:?}"
    );
    assert!(
        scratch
            .run(&["test", "--only", "count 2"])
            .out
            .ends_with("1 passed, 0 failed\n")
    );
    let none = scratch.run(&["test", "--only", "zzz"]);
    assert!(none.err.contains("no case whose name holds `zzz`"));
}

#[test]
fn a_failing_case_shows_its_line_a_diff_the_log_and_the_trace() {
    let cases = "settings.needs = ['transform']\n\
        [[case]]\nname = 'diff'\ntool = 'transform'\nargs = { n = 1, on = 2026-01-02 }\nexpect = 'transform'\ntarget = { on = '2026-01-02', n = 5 }\n\
        [[case]]\nname = 'a trap is no deny'\ntool = 'trap'\nexpect = 'deny'\n\
        [[case]]\nname = 'log'\ntool = 'error'\nargs.text = \"\\u202e\"\nexpect = 'allow'\n\
        [[case]]\nname = 'reason'\ntool = 'escalate'\nexpect = 'escalate'\nreason = 'other'\n";
    let run = project(cases).run(&["test"]);
    assert_eq!(run.code, 1);
    for part in [
        "FAIL  diff  ./cases.toml:2\n",
        "-  \"n\": 5,\n      +  \"n\": 0,\n         \"on\"",
        "expected deny, got failure: host_error:interceptor_failed: guard trapped",
        "wasm function",
        "log of guard:\n        cannot use",
        "expected the reason other, got ask",
        "0 passed, 4 failed",
    ] {
        assert!(run.out.contains(part), "{part} in {}", run.out);
    }
    super::assert_no_control_codes(&run.out);
}

#[test]
fn cases_that_cannot_run_get_the_cause() {
    let case = "[[case]]\nname = 'x'\nexpect = 'allow'\n";
    for (cases, cause) in [
        (String::new(), "has no case"),
        (format!("\n{case}"), "cases.toml:2: give exactly one of"),
        (
            format!("{case}tool = 'a'\nexpected = 1"),
            "unknown field `expected`",
        ),
        (
            format!("setings = {{}}\n{case}tool = 'a'"),
            "setings: unknown field",
        ),
        (
            format!("settings.needs = ['state']\n{case}tool = 'a'"),
            "grant.state = true",
        ),
    ] {
        let run = project(&cases).run(&["test"]);
        assert!(run.code == 2 && run.err.contains(cause), "{cause}: {run:?}");
    }
}

#[test]
fn a_whole_policy_is_tested_without_touching_its_log_or_asking_anyone() {
    let stack = rules(
        "guard",
        &[
            ("tool == 'wire'", DENY),
            ("tool == 'refund'", "{ decision = 'deny', approval = {} }"),
        ],
    );
    let scratch = Scratch::with_config(&format!(
        "audit.path = 'audit.jsonl'\napproval.resolver = 'terminal'\n{PII}{stack}"
    ));
    let cases = "[[case]]\nname = 'a'\ntool = 'wire'\nexpect = 'deny'\nby = 'guard'\n\
        [[case]]\nname = 'b'\ntool = 'refund'\nexpect = 'escalate'\n\
        [[case]]\nname = 'c'\noutput = 'pat@example.com'\nexpect = 'transform'\ntarget = '[REDACTED:email]'\n\
        [[case]]\nname = 'd'\ntool = 'find'\nresult = ['pat@example.com']\nexpect = 'transform'\ntarget_json = '[\"[REDACTED:email]\"]'";
    scratch.write("cases.toml", cases);
    let run = scratch.run(&["test"]);
    assert!(
        run.code == 0 && run.out.ends_with("4 passed, 0 failed\n"),
        "{run:?}"
    );
    assert!(!scratch.0.path().join("audit.jsonl").exists());
}

#[test]
fn inspect_shows_what_a_component_needs_under_its_settings() {
    let scratch = project("");
    let bytes = std::fs::read(hookcell_tests::guest("rogue")).unwrap();
    let digest = hex::encode(Sha256::digest(&bytes));
    scratch.write("dist/guard.toml", "settings.needs = ['state', 'files']");
    let report: Value =
        serde_json::from_str(&scratch.run(&["inspect", "dist/guard.wasm", "--json"]).out).unwrap();
    let needs = json!({"state": true, "files": true, "transform": false});
    assert_eq!(
        report,
        json!({"name": "rogue", "version": r"1\u{1b}[2J", "points": ["pre_tool_call"], "needs": needs, "sha256": digest, "size": bytes.len()})
    );

    let refused = scratch.run(&[
        "inspect",
        "dist/guard.wasm",
        "--settings",
        r#"{"start": "error"}"#,
    ]);
    assert!(
        refused.out.contains(&digest) && refused.err.contains("--settings"),
        "{refused:?}"
    );
    assert!(
        scratch
            .run(&["inspect", "builtin:pii"])
            .out
            .contains("needs    grant.transform")
    );
    let wrong = scratch.run(&["inspect", "cases.toml"]);
    assert!(
        wrong.code == 2 && wrong.err.contains("cases.toml"),
        "{wrong:?}"
    );
}

#[test]
fn strings_of_several_lines_are_the_same_with_crlf() {
    let deny = "{ decision = 'deny', reason = 'no', message = \"\"\"a\nb\"\"\" }";
    let scratch = Scratch::with_config(
        &rules("r", &[("target.content == 'c\\nd'", deny)]).replace('\n', "\r\n"),
    );
    let case =
        "[[case]]\nname = 'n'\noutput = \"\"\"c\nd\"\"\"\nexpect = 'deny'\nmessage = \"a\\nb\"\n";
    scratch.write("cases.toml", case.replace('\n', "\r\n"));
    let run = scratch.run(&["test", "."]);
    assert_eq!(run.code, 0, "{run:?}");
}
