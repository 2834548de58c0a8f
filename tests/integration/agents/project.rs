//! The project's root stays put when the agent changes its directory.

use super::*;

const GUARDS: &str = "\
    [[interceptor]]\nsource = 'builtin:path-guard'\nsettings.read_only = ['./migrations']\n\
    [[interceptor]]\nsource = 'builtin:shell-guard'\n";

/// The hook's reply, for an agent that is in `cwd` and whose environment names `project`.
fn hook_in(home: &Home, agent: &str, cwd: &str, project: Option<&str>, mut event: Value) -> Value {
    event["cwd"] = json!(home.path(cwd));
    let mut command = home.command(&["hook", agent]);
    command.envs(project.map(|root| ("CLAUDE_PROJECT_DIR", home.path(root))));
    Run::with_input(&mut command, event.to_string()).reply()
}

/// `run` gives the reply to a shell command in `project/src`.
#[track_caller]
fn assert_guarded_from_the_root(run: impl Fn(&str) -> Value) {
    let reply = run("echo x > ../migrations/1.sql");
    assert_has(decided(&reply, "deny"), "read_only_path");
    assert_eq!(run("echo x > migrations/1.sql"), Value::Null);
    assert_eq!(run("rm -rf ../node_modules"), Value::Null);
    assert_has(run("rm -rf ../../elsewhere"), "shell-guard");
}

#[test]
fn the_root_is_where_the_session_began() {
    for agent in AGENTS {
        let home = Home::with_policy(&[GUARDS]);
        let start = event(agent, "SessionStart");
        assert_eq!(hook_in(&home, agent, "project", None, start), Value::Null);
        assert_guarded_from_the_root(|command| {
            hook_in(
                &home,
                agent,
                "project/src",
                None,
                shell_event(agent, command),
            )
        });
    }
}

#[test]
fn claude_code_names_the_root_even_if_its_first_event_comes_from_below() {
    let home = Home::with_policy(&[GUARDS]);
    assert_guarded_from_the_root(|command| {
        let call = shell_event(CLAUDE, command);
        hook_in(&home, CLAUDE, "project/src", Some("project"), call)
    });
}

#[test]
fn codex_does_not_take_the_root_of_a_claude_code_that_started_it() {
    let home = Home::with_policy(&[GUARDS]);
    let hook = |cwd, event| hook_in(&home, CODEX, cwd, Some("other"), event);
    assert_eq!(hook("project", event(CODEX, "SessionStart")), Value::Null);
    assert_guarded_from_the_root(|command| hook("project/src", shell_event(CODEX, command)));
}
