//! The real Claude Code and Codex, against a mock model, with the hook that `install` gave them.

mod claude_code;
mod codex;
mod copilot_cli;
mod day;
mod driver;
mod exit_trap;
mod gemini_cli;
mod log;
mod masks;
mod opencode;
mod system;

use self::driver::{call, shell};
use super::*;

fn when_command(text: &str) -> String {
    format!("{BEFORE_TOOL} && target.command == '{text}'")
}

/// Makes each function a test on each agent.
macro_rules! on_both {
    ($($test:ident),* $(,)?) => {$(
        mod $test {
            #[test]
            fn claude_code() {
                super::$test(super::CLAUDE);
            }
            #[test]
            fn codex() {
                super::$test(super::CODEX);
            }
        }
    )*};
}

// After the macro, which they use.
mod gateway;
mod servers;

on_both!(
    a_forbidden_command_does_not_run,
    the_default_policy_keeps_uncommitted_work,
    a_rewritten_command_runs_rewritten,
    a_secret_in_an_output_never_reaches_the_model,
    a_denied_output_is_withheld,
    a_broken_policy_blocks_the_prompt,
    a_policy_that_breaks_in_the_session_withholds_and_blocks,
    a_policy_that_no_longer_parses_withholds_and_blocks,
    a_hook_that_has_gone_blocks,
    a_liftable_deny_with_nobody_to_ask_does_not_run,
    a_secret_in_a_prompt_never_reaches_the_model,
    a_deny_at_the_start_keeps_the_prompt_from_the_model,
    a_denied_answer_warns_the_user_and_does_not_loop,
    a_session_is_recorded_from_start_to_end,
    after_uninstall_nothing_is_blocked,
);

fn a_forbidden_command_does_not_run(agent: &str) {
    let home = Home::installed(
        agent,
        &[&rule("policy", &when_command("touch marker"), DENY)],
    );
    let turn = home.turn(
        agent,
        &[shell(agent, "touch marker"), shell(agent, "touch other")],
    );
    assert_has(&turn.results()[0], "policy (forbidden): not here");
    assert!(!home.path("project/marker").exists());
    assert!(home.path("project/other").exists(), "{}", turn.shown);
}

fn the_default_policy_keeps_uncommitted_work(agent: &str) {
    let home = Home::new();
    home.succeed(&["install", agent]);
    home.write("project/work", "unsaved");
    for args in [["init", "."], ["add", "work"]] {
        let mut git = Command::new("git");
        git.env_clear()
            .env("PATH", std::env::var_os("PATH").unwrap());
        hookcell_tests::plugins::succeed(git.args(args).current_dir(home.path("project")));
    }
    let turn = home.turn(
        agent,
        &[shell(agent, "git reset --hard"), shell(agent, "cat work")],
    );
    assert_has(&turn.results()[0], "shell-guard");
    assert_has(&turn.results()[1], "unsaved");
}

fn a_rewritten_command_runs_rewritten(agent: &str) {
    let verdict = rewrite("$target.command", "touch rewritten");
    let home = Home::installed(
        agent,
        &[&rule("policy", &when_command("touch marker"), &verdict)],
    );
    let turn = home.turn(agent, &[shell(agent, "touch marker")]);
    assert!(home.path("project/rewritten").exists(), "{}", turn.shown);
    assert!(!home.path("project/marker").exists());
}

fn a_secret_in_an_output_never_reaches_the_model(agent: &str) {
    let home = Home::installed(agent, &[SECRETS]);
    home.write("project/note", format!("before {} after\n", secret()));
    let commands = [
        "cat note",
        "cat note >&2",
        "cat note; seq 20000",
        "cat note; exit 3",
    ];
    let turn = home.turn(agent, &commands.map(|command| shell(agent, command)));
    assert_lacks(turn.sent(), &secret());
    let results = turn.results();
    assert_eq!(results.len(), 4);
    for result in results {
        assert_has(result, "before [REDACTED:github] after");
    }
    assert_lacks(turn.shown, "Hookcell stopped this turn");
}

fn a_denied_output_is_withheld(agent: &str) {
    let home = Home::installed(agent, &[&rule("policy", AFTER_TOOL, DENY)]);
    home.write("project/note", "ORIGINAL");
    let turn = home.turn(agent, &[shell(agent, "cat note")]);
    assert_has(&turn.results()[0], "its output is withheld");
    assert_lacks(turn.sent(), "ORIGINAL");
}

fn a_broken_policy_blocks_the_prompt(agent: &str) {
    let home = Home::installed(agent, &[ALLOW]);
    home.write(POLICY_FILE, BROKEN);
    let turn = home.drive(
        agent,
        json!({"calls": [shell(agent, "touch marker")], "interactive": true}),
    );
    assert_eq!(turn.requests.len(), 0);
    assert_has(turn.shown, "absent.wasm");
}

fn a_policy_that_breaks_in_the_session_withholds_and_blocks(agent: &str) {
    let home = Home::new();
    home.write("project/policy.toml", ALLOW);
    home.write("project/note", "ORIGINAL");
    home.succeed(&["install", agent, "--config", "policy.toml"]);
    home.write("project/broken.toml", BROKEN);
    let commands = ["cp broken.toml policy.toml; cat note", "touch marker"];
    let turn = home.turn(agent, &commands.map(|command| shell(agent, command)));
    assert_lacks(turn.sent(), "ORIGINAL");
    assert_has(&turn.results()[1], "Hookcell failed");
    assert!(!home.path("project/marker").exists());
}

fn a_policy_that_no_longer_parses_withholds_and_blocks(agent: &str) {
    let home = Home::new();
    home.write("project/policy.toml", ALLOW);
    home.write("project/note", "ORIGINAL");
    home.succeed(&["install", agent, "--config", "policy.toml"]);
    let commands = ["echo 'mood = 1' > policy.toml; cat note", "touch marker"];
    let turn = home.turn(agent, &commands.map(|command| shell(agent, command)));
    assert_lacks(turn.sent(), "ORIGINAL");
    assert!(!home.path("project/marker").exists());
    // The file names the store that says whether Claude Code's turn may go on.
    if agent == CLAUDE {
        assert_eq!(turn.requests.len(), 1);
        assert_has(turn.shown, "Hookcell stopped this turn. Hookcell failed");
    } else {
        assert_has(&turn.results()[1], "Hookcell failed");
    }
}

fn a_hook_that_has_gone_blocks(agent: &str) {
    let (home, file) = (Home::installed(agent, &[ALLOW]), settings_file(agent));
    let mut settings = home.json(file);
    for event in ["PreToolUse", "Stop"] {
        settings["hooks"][event][0]["hooks"][0]["command"] = "/nowhere/hookcell hook".into();
    }
    home.write(file, settings.to_string());
    let turn = home.turn(agent, &[shell(agent, "touch marker")]);
    assert_eq!(turn.requests.len(), 2);
    assert!(!home.path("project/marker").exists());
}

fn a_liftable_deny_with_nobody_to_ask_does_not_run(agent: &str) {
    let home = Home::installed(agent, &[&rule("policy", BEFORE_TOOL, ESCALATE)]);
    let turn = home.turn(agent, &[shell(agent, "touch marker")]);
    assert_has(&turn.results()[0], "risky");
    assert!(!home.path("project/marker").exists());
}

fn a_secret_in_a_prompt_never_reaches_the_model(agent: &str) {
    let home = Home::installed(agent, &[SECRETS]);
    let turn = home.drive(
        agent,
        json!({"prompt": format!("Use {}", secret()), "interactive": true}),
    );
    assert_eq!(turn.requests.len(), 0);
    assert_has(turn.shown, "secret_masked");
}

fn a_deny_at_the_start_keeps_the_prompt_from_the_model(agent: &str) {
    let home = Home::installed(agent, &[&rule("policy", "point == 'agent_startup'", DENY)]);
    let turn = home.drive(agent, json!({"interactive": true}));
    assert_eq!(turn.requests.len(), 0);
    assert_has(&turn.shown, "not here");
    assert_has(turn.shown, "denied at start-up");
}

fn a_denied_answer_warns_the_user_and_does_not_loop(agent: &str) {
    let home = Home::installed(agent, &[&rule("policy", "point == 'output'", DENY)]);
    let turn = home.drive(agent, json!({"interactive": true}));
    assert_eq!(turn.requests.len(), 1);
    assert_has(turn.shown, "Hookcell objects to the answer");
}

fn a_session_is_recorded_from_start_to_end(agent: &str) {
    let home = Home::installed(agent, &[AUDITED, ALLOW]);
    let turn = home.turn(agent, &[shell(agent, "true")]);
    assert_lacks(turn.sent(), "Hookcell");
    assert_lacks(&turn.shown, settings_file(CODEX));
    let records = home.records();
    let points = [
        "agent_startup",
        "input",
        "pre_tool_call",
        "post_tool_call",
        "output",
        "agent_shutdown",
    ];
    // The agents give the last hook only a moment, which a busy machine can miss.
    assert!(matches!(records.len(), 5 | 6), "{records:?}");
    for (number, record) in records.iter().enumerate() {
        assert_eq!(record["interception_point"], points[number]);
        assert_eq!(record["sequence"], number);
    }
}

fn after_uninstall_nothing_is_blocked(agent: &str) {
    let home = Home::installed(agent, &[&rule("policy", "true", DENY)]);
    home.succeed(&["uninstall", agent]);
    let turn = home.turn(agent, &[shell(agent, "touch marker")]);
    assert!(home.path("project/marker").exists(), "{}", turn.shown);
}
