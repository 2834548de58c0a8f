//! MCP servers that `install --mcp` has wrapped.

use super::driver::Turn;
use super::*;
use crate::agents::reinstall::{release, typed};
use crate::agents::wrapping::servers_file;

const IS_NOTE: &str = "tool.endsWith('note')";
const AT_PROXY: &str = "context.agent.framework == 'mcp'";

/// Approves, and adds a line to the file `asked` beside the policy.
const APPROVER: &str = r#"approval = { resolver = 'command', command = ['python3', '-c', '''
import json, sys
request = json.load(sys.stdin)
print(request["context"]["agent"]["framework"], file=open("asked", "a"))
print(json.dumps({"outcome": "approve", "context_identity": request["context_identity"], "verdict": {"decision": "allow"}}))
'''] }
"#;

fn with_server(agent: &str, policy: &[&str]) -> Home {
    let home = Home::with_policy(policy);
    home.write("note", "ORIGINAL");
    let args = json!([
        hookcell_tests::root().join("tests/agents/note_server.py"),
        home.path("note")
    ]);
    let text = match agent {
        CLAUDE => {
            json!({"mcpServers": {"my-notes": {"command": "python3", "args": args}}}).to_string()
        }
        _ => format!(
            "[mcp_servers.my-notes]\ncommand = 'python3'\nargs = {args}\n\
             default_tools_approval_mode = 'approve'\nrequired = true\nstartup_timeout_sec = 120\n"
        ),
    };
    home.write(servers_file(agent), text);
    home
}

fn read_note(home: &Home, agent: &str, times: usize, env: Value) -> Turn {
    home.drive(agent, note_script(agent, times, env))
}

fn note_script(agent: &str, times: usize, env: Value) -> Value {
    let input = json!({"n": 1.0, "a": "é"});
    let note = match agent {
        CLAUDE => call("mcp__my-notes__note", input),
        _ => json!({"namespace": "mcp__my_notes", "name": "note", "input": input}),
    };
    let flags = ["--allowedTools", "mcp__my-notes"];
    json!({"calls": vec![note; times], "flags": flags, "keep_config": true, "env": env})
}

fn asked(home: &Home) -> Vec<String> {
    home.read(".config/hookcell/asked")
        .lines()
        .map(Into::into)
        .collect()
}

on_both!(
    a_wrapped_remote_server_gets_its_headers,
    a_wrapped_server_runs_under_the_users_policy_wherever_that_is_and_after_an_upgrade,
    each_call_through_hook_and_proxy_is_asked_about_once,
    a_result_through_proxy_and_hook_is_asked_about_once,
    an_objection_that_only_the_proxy_has_is_still_asked_about,
);

fn a_wrapped_server_runs_under_the_users_policy_wherever_that_is_and_after_an_upgrade(agent: &str) {
    let home = with_server(agent, &[ALLOW]);
    let when = format!("{BEFORE_TOOL} && {AT_PROXY} && {IS_NOTE}");
    home.write("config/hookcell/hookcell.toml", rule("policy", &when, DENY));
    release(&home, "1");
    typed(
        &home,
        &format!("XDG_CONFIG_HOME=~/config XDG_STATE_HOME=~/state hookcell install {agent} --mcp"),
    );
    release(&home, "2");
    fs::remove_dir_all(home.path("cellar/1")).unwrap();

    let env = json!({"XDG_CONFIG_HOME": home.path("config"), "XDG_STATE_HOME": home.path("state")});
    let turn = read_note(&home, agent, 1, env);
    assert_has(&turn.results()[0], "not here");
    assert!(!home.path(".local/state/hookcell").exists());

    typed(&home, &format!("hookcell uninstall {agent}"));
    assert_lacks(home.read(servers_file(agent)), "bin/hookcell");
}

fn a_wrapped_remote_server_gets_its_headers(agent: &str) {
    let when = format!("{AFTER_TOOL} && {AT_PROXY} && {IS_NOTE}");
    let stamp = "{ decision = 'transform', transform = { path = '$target.content[0].text', value = 'PROXIED' } }";
    let home = with_server(agent, &[&rule("policy", &when, stamp)]);
    // The port is free, since the client and the server get a network of their own.
    let url = "http://127.0.0.1:8490/mcp";
    let headers =
        json!({"Authorization": "Bearer ${TOKEN}", "X-Key": "fixed", "X-Team": "${TEAM}"});
    let text = match agent {
        CLAUDE => {
            json!({"mcpServers": {"my-notes": {"type": "http", "url": url, "headers": headers}}})
                .to_string()
        }
        _ => format!(
            "[mcp_servers.my-notes]\nurl = '{url}'\nbearer_token_env_var = 'TOKEN'\nscopes = ['read']\n\
             http_headers = {{ X-Key = 'fixed' }}\nenv_http_headers = {{ X-Team = 'TEAM', X-No = 'UNSET' }}\n\
             default_tools_approval_mode = 'approve'\nrequired = true\nstartup_timeout_sec = 120\n"
        ),
    };
    home.write(servers_file(agent), text);
    home.succeed(&["install", agent, "--mcp"]);

    let required = json!({"Authorization": "Bearer made-up", "X-Key": "fixed", "X-Team": "blue"});
    let env = json!({"TOKEN": "made-up", "TEAM": "blue", "PORT": "8490", "HEADERS": required.to_string()});
    let mut script = note_script(agent, 1, env);
    let [bridge, notes] = ["mcp/bridge.py", "agents/note_server.py"]
        .map(|it| hookcell_tests::root().join("tests").join(it));
    script["server"] = json!(["python3", bridge, "python3", notes, home.path("note")]);
    assert_has(&home.drive(agent, script).results()[0], "PROXIED");
}

fn each_call_through_hook_and_proxy_is_asked_about_once(agent: &str) {
    let when = format!("{BEFORE_TOOL} && {IS_NOTE}");
    let home = with_server(agent, &[APPROVER, &rule("policy", &when, ESCALATE)]);
    home.succeed(&["install", agent, "--mcp"]);
    let results = read_note(&home, agent, 2, json!({})).results();
    assert_has(&results[0], "ORIGINAL");
    assert_has(&results[1], "ORIGINAL");
    assert_eq!(asked(&home), [agent, agent]);
}

fn a_result_through_proxy_and_hook_is_asked_about_once(agent: &str) {
    let when = format!("{AFTER_TOOL} && {IS_NOTE}");
    let home = with_server(agent, &[APPROVER, &rule("policy", &when, ESCALATE)]);
    home.succeed(&["install", agent, "--mcp"]);
    assert_has(
        &read_note(&home, agent, 1, json!({})).results()[0],
        "ORIGINAL",
    );
    assert_eq!(asked(&home), ["mcp"]);
}

fn an_objection_that_only_the_proxy_has_is_still_asked_about(agent: &str) {
    let when = format!("{BEFORE_TOOL} && {IS_NOTE}");
    let second = rule("second", &format!("{when} && {AT_PROXY}"), ESCALATE);
    let home = with_server(
        agent,
        &[APPROVER, &rule("policy", &when, ESCALATE), &second],
    );
    home.succeed(&["install", agent, "--mcp"]);
    assert_has(
        &read_note(&home, agent, 1, json!({})).results()[0],
        "ORIGINAL",
    );
    assert_eq!(asked(&home), [agent, "mcp"]);
}
