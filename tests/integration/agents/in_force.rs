//! Every command finds the policy that the agent runs under.

use super::*;

fn team(home: &Home) -> String {
    let keys = "audit.path = '~/audit.jsonl'\nstate.url = 'sqlite:team.db'\n";
    home.write(
        "team.toml",
        [keys, &rule("team", BEFORE_TOOL, DENY)].concat(),
    );
    home.path("team.toml").display().to_string()
}

#[test]
fn check_audit_and_approvals_use_the_users_own_file() {
    let home = Home::with_policy(&[AUDITED, &rule("own", BEFORE_TOOL, DENY)]);
    home.hook(CLAUDE, &shell_event(CLAUDE, "true"));
    let check = home.succeed(&["check"]);
    assert_has(check.out, POLICY_FILE);
    assert_has(check.err, "your own configuration");
    assert_has(home.send(&["eval"], "").err, POLICY_FILE);
    assert_has(home.succeed(&["audit", "show"]).out, "forbidden");
    assert_has(home.succeed(&["approvals", "list"]).err, POLICY_FILE);
}

#[test]
fn the_installed_policy_comes_before_the_users_own() {
    for agent in AGENTS {
        let home = Home::with_policy(&[ALLOW]);
        let team = team(&home);
        home.succeed(&["install", agent, "--config", &team]);
        home.send(
            &["hook", agent, "--config", &team],
            shell_event(agent, "true").to_string(),
        );
        let check = home.succeed(&["check"]);
        assert_has(check.out, &team);
        assert_has(check.err, "named by the hook of");
        assert_has(home.succeed(&["audit", "show", "--verbose"]).err, &team);
        assert_has(home.succeed(&["approvals", "list"]).err, "team.db");
        home.succeed(&["uninstall", agent]);
        assert_has(home.succeed(&["check"]).out, POLICY_FILE);
    }
}

#[test]
fn a_file_in_the_directory_is_checked_and_is_said_not_to_be_in_force() {
    let home = Home::new();
    let team = team(&home);
    home.succeed(&["install", CLAUDE, "--config", &team]);
    home.succeed(&["init"]);
    let check = home.succeed(&["check"]);
    assert_has(&check.out, "from hookcell.toml");
    for said in [
        check,
        home.run(&["audit", "verify"]),
        home.run(&["approvals", "list"]),
    ] {
        let note = format!("Claude Code does not use this file. It runs under {team}");
        assert_has(said.err, &note);
    }
    assert_has(
        home.run(&["doctor"]).out,
        "project/hookcell.toml is not in force",
    );
}

#[test]
fn agents_under_different_policies_are_both_named() {
    let home = Home::with_policy(&[ALLOW]);
    let team = team(&home);
    home.succeed(&["install", CLAUDE, "--config", &team]);
    assert_has(
        home.succeed(&["install", CODEX]).err,
        "Claude Code runs under",
    );
    let err = home.succeed(&["check"]).err;
    assert_has(&err, &team);
    assert_has(&err, POLICY_FILE);
}

#[test]
fn an_installed_policy_that_has_gone_is_an_error_and_no_other_takes_its_place() {
    let home = Home::with_policy(&[ALLOW]);
    let team = team(&home);
    home.succeed(&["install", CLAUDE, "--config", &team]);
    fs::remove_file(&team).unwrap();
    let before = home.read(settings_file(CLAUDE));
    for args in [&["check"][..], &["install", CLAUDE]] {
        let run = home.run(args);
        assert_eq!(run.code, 2, "{run:?}");
        assert_has(&run.err, &team);
        assert_has(&run.err, "named by the hook of Claude Code");
    }
    assert_eq!(home.read(settings_file(CLAUDE)), before);
    assert_has(
        home.succeed(&["install", CLAUDE, "--reset"]).out,
        POLICY_FILE,
    );
}
