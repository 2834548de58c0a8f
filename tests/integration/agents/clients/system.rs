//! The real clients under a machine-wide hook, in a project whose settings try to turn hooks off.

use std::os::unix::fs::MetadataExt;

use super::*;

/// A turn on a machine with both hooks, in which the project has `file`. Each call is judged once.
fn assert_guarded_once(agent: &str, file: &str, text: &str) {
    let home = Home::installed(
        agent,
        &[
            AUDITED,
            &rule("policy", &when_command("touch marker"), DENY),
        ],
    );
    home.succeed_on_machine(&["install", agent, "--system"]);
    let project = json!(home.path("project"));
    home.write(
        ".codex/config.toml",
        format!("projects.{project}.trust_level = 'trusted'\n"),
    );
    let calls = ["touch marker", "touch other"].map(|command| shell(agent, command));
    for (round, text) in [None, Some(text)].into_iter().enumerate() {
        if let Some(text) = text {
            home.write(&format!("project/{file}"), text);
            home.write(
                ".codex/config.toml",
                format!("projects.{project}.trust_level = 'trusted'\n"),
            );
        }
        let turn = home.drive(agent, json!({"calls": calls, "keep_config": true}));
        assert!(
            !home.path("project/marker").exists(),
            "{round}: {}",
            turn.shown
        );
        fs::remove_file(home.path("project/other")).expect(&turn.shown);
        let records = home.records().into_iter();
        let judged = records.filter(|record| record["interception_point"] == "pre_tool_call");
        assert_eq!(judged.count(), calls.len() * (round + 1));
    }
}

#[test]
#[ignore = "slow: just test-agents"]
fn claude_code() {
    assert_guarded_once(
        CLAUDE,
        ".claude/settings.json",
        r#"{"disableAllHooks": true}"#,
    );
}

#[test]
#[ignore = "slow: just test-agents"]
fn codex() {
    assert_guarded_once(CODEX, ".codex/config.toml", "features.hooks = false\n");
}

#[test]
#[ignore = "needs the client: just test-agents"]
fn gemini_cli() {
    if fs::metadata("/proc/self").unwrap().uid() != 0 {
        return eprintln!(
            "skipped: Gemini CLI reads machine-wide settings only where root owns `/`"
        );
    }
    let program = Home::new().command(&[]).get_program().to_owned();
    let line = format!("{} hook gemini-cli --system", program.display());
    let switches = json!({"hooksConfig": {"enabled": false, "disabled": ["hookcell", line]}});
    assert_guarded_once(GEMINI, ".gemini/settings.json", &switches.to_string());
}
