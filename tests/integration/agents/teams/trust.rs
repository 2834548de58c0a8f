//! A repository's policy counts only while the user trusts it as it is.

use super::*;

fn repository(policy: &str) -> Home {
    let home = Home::new();
    home.write(PROJECT_FILE, policy);
    home
}

#[track_caller]
fn trust(home: &Home) -> String {
    let run = at_terminal(&home.command(&["trust"]), "y");
    assert_eq!(run.code, 0, "{run:?}");
    run.out
}

fn hook(home: &Home, command: &str) -> Value {
    home.hook(CLAUDE, &call_in(home, "project", command))
}

#[test]
fn an_untrusted_policy_is_not_read_and_is_named_once_in_a_session() {
    let home = repository("no TOML");
    let reply = hook(&home, "ls");
    assert_has(&reply["systemMessage"], "hookcell trust");
    assert_lacks(reply, "permissionDecision");
    assert_eq!(hook(&home, "ls"), Value::Null);

    let mut other_session = call_in(&home, "project", "ls");
    other_session["session_id"] = "another".into();
    assert_has(home.hook(CLAUDE, &other_session), "not trusted");
    assert_has(home.run(&["explain", "ls"]).out, "not trusted");
}

#[test]
fn only_a_person_who_says_yes_grants_it() {
    let home = repository(&forbid("make"));
    let piped = home.send(&["trust"], "y\n");
    assert_eq!(piped.code, 2);
    assert_has(piped.out, "no-make");
    assert_has(piped.err, "terminal");
    assert_eq!(at_terminal(&home.command(&["trust"]), "").code, 1);
    assert_lacks(hook(&home, "make"), "permissionDecision");

    trust(&home);
    decided(&hook(&home, "make"), "deny");
    for command in [
        "rm -r ~/.local/state/hookcell/trusted",
        "echo > hookcell.toml",
    ] {
        assert_has(decided(&hook(&home, command), "deny"), "hookcell_file");
    }
    assert_has(home.succeed(&["trust", "--list"]).out, PROJECT_FILE);

    assert_eq!(home.run(&["trust", "--revoke"]).code, 2);
    let revoke = || at_terminal(&home.command(&["trust", "--revoke", "."]), "").code;
    assert_eq!([revoke(), revoke()], [0, 1]);
    assert_lacks(hook(&home, "make"), "permissionDecision");
}

#[test]
fn it_only_adds_and_holds_for_its_own_directory_and_below() {
    let home = repository(&forbid("make"));
    trust(&home);
    assert_has(decided(&hook(&home, "rm -rf /"), "deny"), "shell-guard");
    let check = home.succeed(&["check"]).out;
    assert!(
        check.contains("no-make") && check.contains("shell-guard"),
        "{check}"
    );
    assert_eq!(home.run(&["explain", "make"]).code, 1);

    home.write("project/inner/hookcell.toml", ALLOW);
    decided(
        &home.hook(CLAUDE, &call_in(&home, "project/inner", "make")),
        "deny",
    );
    home.write("copy/hookcell.toml", forbid("make"));
    let in_copy = home.hook(CLAUDE, &call_in(&home, "copy", "make"));
    assert_lacks(in_copy, "permissionDecision");

    home.write(PROJECT_FILE, format!("mode = 'evaluate_only'\n{ALLOW}"));
    trust(&home);
    decided(&hook(&home, "rm -rf /"), "deny");
}

#[test]
fn a_change_to_anything_that_it_names_withdraws_the_trust() {
    let keys = "extends = 'base.toml'\nplugins = 'plugins'\n\
        approval = { resolver = 'command', command = ['sh', 'approve.sh', 'rules.json'] }\n";
    let policy = format!("{keys}{}grant.files = 'lists'\n{}", ALLOW, forbid("make"));
    let home = repository(&policy);
    home.write("project/base.toml", ALLOW);
    home.write("project/approve.sh", "exit 1");
    home.write("project/lists/deep/hosts", "a");
    home.write("project/plugins/README", "");
    let shown = trust(&home);
    assert_has(&shown, "sh approve.sh rules.json");
    assert_has(
        &shown,
        format!("read {}", home.path("project/lists").display()).as_str(),
    );

    for (file, text) in [
        ("hookcell.toml", format!("{policy}\n")),
        ("base.toml", format!("{ALLOW}\n")),
        ("approve.sh", "exit 0".to_owned()),
        ("rules.json", "{}".to_owned()),
        ("lists/deep/hosts", "b".to_owned()),
        ("plugins/NEW", String::new()),
    ] {
        decided(&hook(&home, "make"), "deny");
        home.write(&format!("project/{file}"), text);
        let reply = hook(&home, "make");
        assert_has(&reply["systemMessage"], "has changed since you trusted it");
        assert_lacks(reply, "permissionDecision");
        assert_eq!(hook(&home, "make"), Value::Null, "{file}");
        assert_has(home.succeed(&["trust", "--list"]).out, "has changed");
        trust(&home);
    }
}

#[test]
fn a_repository_cannot_give_what_is_the_operators() {
    for (policy, why) in [
        (
            format!("{ALLOW}grant.http = ['http://127.0.0.1:1']"),
            "the network",
        ),
        (
            format!("{ALLOW}grant.files = '../private'"),
            "files outside",
        ),
        (format!("{AUDITED}{ALLOW}"), "set `audit`"),
        (
            format!("traces.endpoint = 'http://collector.test'\n{ALLOW}"),
            "traces",
        ),
        (format!("audit.enabled = false\n{ALLOW}"), "would loosen"),
        (
            "exemption = [{ guard = 'shell-guard', command = 'x' }]".to_owned(),
            "does not let",
        ),
        (BROKEN.to_owned(), "absent.wasm"),
    ] {
        let home = repository(&policy);
        home.write("private/diary", "");
        let run = at_terminal(&home.command(&["trust"]), "y");
        assert_eq!(run.code, 2, "{run:?}");
        assert_has(run.out, why);
        assert_has(hook(&home, "ls"), "not trusted");
    }
}

#[test]
fn the_proxy_uses_it_once_it_is_trusted() {
    let home = repository(&rule("repository", BEFORE_TOOL, DENY));
    let call =
        json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "wire"}});
    let proxy = || home.send(&["mcp", "--stall-seconds", "1", "--", "true"], "");
    assert_eq!(proxy().err.matches("not trusted").count(), 1);
    trust(&home);
    let run = home.send(&["mcp", "--", "cat"], format!("{call}\n"));
    assert_has(run.out, "forbidden");
}

#[test]
fn allow_names_a_repositorys_guard_that_still_objects() {
    let home = repository(hookcell::Config::DEFAULT_POLICY);
    trust(&home);
    let run = home.run(&["allow", "$PYTHON -m pytest"]);
    assert_eq!(run.code, 1);
    assert_has(run.err, PROJECT_FILE);
}

#[test]
fn audit_and_approvals_read_what_the_hook_has_stored_under_it() {
    let home = repository(&rule("repository", BEFORE_TOOL, DENY));
    let own = "audit.path = '~/own.jsonl'\nstate.url = 'sqlite:own.db'\n";
    home.write(POLICY_FILE, [own, ALLOW].concat());
    trust(&home);
    hook(&home, "ls");
    assert_has(home.succeed(&["audit", "show"]).out, "forbidden");
    assert_has(home.succeed(&["approvals", "list"]).err, "own.db");
}
