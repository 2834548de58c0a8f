//! What is particular to Codex.

use super::*;

#[test]
fn a_patch_is_judged_by_the_files_that_it_writes() {
    let when = format!(
        "{BEFORE_TOOL} && context.extensions.hookcell.tool.files.exists(f, f.path == 'marker')"
    );
    let home = Home::installed(CODEX, &[&rule("policy", &when, DENY), PII]);
    let patch = |name| {
        let text =
            format!("*** Begin Patch\n*** Add File: {name}\n+to pat@example.com\n*** End Patch\n");
        call("apply_patch", text.into())
    };
    let turn = home.turn(CODEX, &[patch("marker"), patch("other")]);
    assert_has(&turn.results()[0], "not here");
    assert!(!home.path("project/marker").exists());
    assert_eq!(home.read("project/other"), "to [REDACTED:email]\n");
}

#[test]
fn a_notice_reaches_the_user_and_not_the_model() {
    let keys = "on_error = 'continue'\nsettings.rules = [{ at = 'pre_tool_call', fault = 'trap' }]";
    let home = Home::installed(CODEX, &[&guest("scripted", keys)]);
    let turn = home.drive(
        CODEX,
        json!({"calls": [shell(CODEX, "touch marker")], "interactive": true}),
    );
    assert!(home.path("project/marker").exists());
    assert_has(
        &turn.shown,
        r#""kind": "warning", "text": "Hookcell: scripted"#,
    );
    assert_lacks(turn.sent(), "Hookcell");
}

#[test]
fn doctor_agrees_with_codex_on_whether_the_hook_is_trusted() {
    let home = Home::installed(
        CODEX,
        &[&rule("policy", &when_command("touch marker"), DENY)],
    );
    let doctor = || home.run(&["doctor", "--forbidden", "touch marker"]);
    let (marker, calls) = (home.path("project/marker"), [shell(CODEX, "touch marker")]);

    home.drive(CODEX, json!({"calls": calls, "trust": false}));
    fs::remove_file(&marker).expect("Codex skips a hook that is not trusted");
    assert_has(doctor().out, "Codex skips the hook");

    home.turn(CODEX, &calls);
    assert!(!marker.exists());
    home.succeed(&["install", CODEX]);
    assert_eq!(doctor().code, 0, "{:?}", doctor());

    home.succeed(&["install", CODEX, "--timeout-seconds", "90"]);
    assert_has(doctor().out, "Codex skips the hook");
}

#[test]
fn a_rewrite_does_not_skip_the_agents_own_rules() {
    let verdict = rewrite("$target.command", "touch rewritten");
    let home = Home::installed(CODEX, &[&rule("policy", &when_command("true"), &verdict)]);
    home.write(
        ".codex/rules/default.rules",
        "prefix_rule(pattern = ['touch'], decision = 'prompt')\n",
    );
    let turn = home.turn(CODEX, &[shell(CODEX, "true")]);
    assert!(!home.path("project/rewritten").exists(), "{}", turn.shown);
    assert_has(turn.results()[0].to_lowercase(), "rejected");
}
