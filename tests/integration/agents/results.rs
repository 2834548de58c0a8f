//! Large and oddly cut results.

use hookcell_tests::samples::base64_file;

use super::*;

#[test]
fn a_pdf_of_9_mib_passes_under_the_default_policy() {
    let (home, data) = (Home::new(), base64_file(9 << 20));
    let mut read = event(CLAUDE, "PostToolUse.Read");
    let pdf = |path: &str| json!({"type": "pdf", "file": {"filePath": path, "base64": data}});
    read["tool_response"] = pdf("/tmp/report.pdf");
    assert_eq!(home.hook(CLAUDE, &read), Value::Null);
    read["tool_response"] = pdf(&format!("/tmp/{}/report.pdf", secret()));
    let reply = home.hook(CLAUDE, &read);
    assert!(new_output(&reply) == &pdf("/tmp/[REDACTED:github]/report.pdf"));
}

#[test]
fn output_that_was_cut_inside_an_emoji_is_judged_and_passed_on() {
    let home = Home::with_policy(&[SECRETS]);
    for agent in AGENTS {
        let send = |output: &str| {
            let text = event(agent, "PostToolUse").to_string();
            home.send(&["hook", agent], text.replace("ORIGINAL_NOTE_TEXT", output))
        };
        assert_eq!(send(r"\ude00 cut \ud83d").reply(), Value::Null);
        let reply = send(&format!(r"{} cut \ud83d", secret())).reply();
        assert_has(reply, "[REDACTED:github] cut \u{fffd}");
    }
}

#[test]
fn a_rewritten_output_keeps_the_halves_in_its_other_strings() {
    let mut ran = event(CLAUDE, "PostToolUse");
    ran["tool_response"] = json!({"stdout": "cut HALF", "stderr": secret(), "HALF": 1});
    let text = ran.to_string().replace("HALF", r"\ud83d");
    let run = Home::with_policy(&[SECRETS]).send(&["hook", CLAUDE], text);
    let output = r#"{"\ud83d":1,"stderr":"[REDACTED:github]","stdout":"cut \ud83d"}"#;
    assert_has(run.out, &format!(r#""updatedToolOutput":{output}"#));
}

#[test]
fn no_key_of_a_payload_reaches_the_log() {
    let home = Home::with_policy(&[AUDITED, PII]);
    let patients = json!({"Roe_536228726": {"email": "roe@example.com"}});
    for (name, key) in [
        ("PreToolUse", "tool_input"),
        ("PostToolUse", "tool_response"),
    ] {
        for payload in [&patients, &json!({"patients": patients})] {
            let mut event = event(CLAUDE, name);
            event["tool_name"] = "mcp__clinic__find".into();
            event[key] = payload.clone();
            assert_has(home.hook(CLAUDE, &event), "[REDACTED:email]");
        }
    }
    let path = "$target.patients.Roe_536228726.email";
    let by_path = rule("by-path", AFTER_TOOL, &rewrite(path, "hidden"));
    home.write(POLICY_FILE, [AUDITED, &by_path].concat());
    let mut event = event(CLAUDE, "PostToolUse");
    event["tool_response"] = json!({"patients": patients});
    assert_has(home.hook(CLAUDE, &event), "hidden");

    let log = home.read("audit.jsonl");
    assert_eq!(log.matches(r#""transform":{"path":"$target"}"#).count(), 5);
    assert_lacks(log, "Roe_");
}
