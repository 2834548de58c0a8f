//! What `install`, `allow`, `trust` and the hook wrote in release 0.2.0.

use super::*;
use crate::scratch::fixture_files;

const ALL_AGENTS: [&str; 5] = [CLAUDE, CODEX, GEMINI, "copilot-cli", "opencode"];

/// A home with the text files of a fixture, changed to name this home and the binary under test.
fn home_with(fixture: &str) -> Home {
    let (home, binary) = (Home::new(), hookcell_tests::binary());
    for name in home.add_fixture(fixture) {
        let text = home
            .read(&name)
            .replace("/home/dana", home.0.path().to_str().unwrap())
            .replace("/usr/local/bin/hookcell", binary.to_str().unwrap());
        home.write(&name, text);
    }
    home
}

/// Each file of the fixture is again as it was before `install`, or has no hook if it is new.
fn assert_uninstalled(home: &Home, fixture: &str) {
    let before = fixture_files(&format!("{fixture}/uninstalled"));
    for name in fixture_files(&format!("{fixture}/installed")).keys() {
        let now = fs::read_to_string(home.path(name)).unwrap_or_default();
        match before.get(name) {
            Some(bytes) => assert_eq!(now, String::from_utf8_lossy(bytes), "{name}"),
            None => assert_lacks(now, "hookcell"),
        }
    }
}

#[test]
fn each_agents_hook_guards_and_can_be_uninstalled() {
    let home = home_with("0.2.0/user-hooks/installed");
    for agent in ALL_AGENTS {
        let report = home.run(&["doctor", agent]).out;
        assert_has(&report, "policy.toml");
        assert_has(&report, "is denied");
        home.succeed(&["uninstall", agent]);
    }
    assert_uninstalled(&home, "0.2.0/user-hooks");
}

#[test]
fn each_agents_machine_wide_hook_guards_and_can_be_uninstalled() {
    let home = home_with("0.2.0/system-hooks/installed");
    for agent in ALL_AGENTS {
        // Not its exit code: `doctor` also asks for a new copy of OpenCode's plugin once that changes.
        let report = Run::of(&mut home.on_machine(&home.command(&["doctor", agent]))).out;
        assert_has(&report, "for every user");
        assert_has(&report, "is denied");
        home.succeed_on_machine(&["uninstall", agent, "--system"]);
    }
    assert_uninstalled(&home, "0.2.0/system-hooks");
}

#[test]
fn a_wrapped_server_is_guarded_and_uninstall_restores_servers_and_base_urls() {
    let home = home_with("0.2.0/routes/installed");
    let args = home.json(".claude.json")["mcpServers"]["notes"]["args"].take();
    let args = Vec::from_iter(args.as_array().unwrap().iter().flat_map(Value::as_str));
    let params = json!({"name": "read_file", "arguments": {"path": ".env"}});
    let call = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params});
    assert_has(home.send(&args, format!("{call}\n")).out, "path-guard");

    for agent in [CLAUDE, CODEX, "copilot-cli"] {
        home.succeed(&["uninstall", agent]);
    }
    assert_uninstalled(&home, "0.2.0/routes");
}

#[test]
fn layers_exemptions_the_trust_and_the_default_log_go_on() {
    let home = Home::new();
    home.add_fixture("0.2.0/team");
    // A trust covers its repository's path, and `/etc` is the one path that a test can replace.
    let hook = |command: &str| {
        let mut event = shell_event(CLAUDE, command);
        event["cwd"] = "/etc/shop".into();
        let mut hook = home.on_machine(&home.command(&["hook", CLAUDE]));
        Run::with_input(&mut hook, event.to_string()).reply()
    };
    let stopped = [
        ("make", "no_make"),
        ("terraform plan", "no_terraform"),
        ("git reset --hard HEAD~1", "shell-guard"),
        ("cat other/.env", "path-guard"),
        ("echo bob@shop.org", "pii"),
    ];
    for (command, cause) in stopped {
        assert_has(decided(&hook(command), "deny"), cause);
    }
    for exempt in ["git reset --hard", "cat .env", "echo ann@shop.org"] {
        assert_lacks(hook(exempt), "permissionDecision");
    }

    home.succeed(&["audit", "verify"]);
    let incidents = home.incidents(&["--all"]);
    assert_eq!(incidents.len(), 1 + stopped.len());
    let stored = ["session", "project", "action"].map(|member| &incidents[0][member]);
    assert_eq!(json!(stored), json!(["kept", "/etc/shop", "blocked"]));
}
