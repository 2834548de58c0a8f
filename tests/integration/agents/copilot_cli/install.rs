//! The hook's file, and what `doctor` makes of it.

use super::*;

fn installed() -> Home {
    let home = Home::with_policy(&[&rule(
        "policy",
        "tool == 'bash' && point == 'pre_tool_call' && target.command == 'rm -rf /'",
        DENY,
    )]);
    home.succeed(&["install", COPILOT]);
    home
}

#[test]
fn the_hook_passes_doctor_and_leaves_nothing_behind() {
    let home = Home::new();
    home.succeed(&["install", COPILOT]);
    let printed = home.succeed(&["doctor", COPILOT]).out;
    assert_has(&printed, "`rm -rf /` is denied");
    assert_has(&printed, "disableAllHooks");
    assert_has(home.succeed(&["install", COPILOT]).out, "Already installed");
    home.succeed(&["uninstall", COPILOT]);
    assert!(!home.path(HOOKS).exists());
}

#[test]
fn a_line_whose_program_has_gone_or_crashes_blocks_on_stdout() {
    let home = installed();
    let hooks = home.json(HOOKS);
    for name in ["userPromptSubmitted", "preToolUse", "postToolUse"] {
        let line = hooks["hooks"][name][0]["bash"].as_str().unwrap();
        let (_, rest) = line.split_once(" hook ").unwrap();
        for program in ["./gone", "false"] {
            let mut shell = Command::new("sh");
            shell.args(["-c", &format!("{program} hook {rest}")]);
            let run = Run::of(shell.current_dir(home.path("project")));
            let reply = serde_json::from_str(&run.out).unwrap();
            assert_eq!((run.code, denial(&reply)), (2, block_reason(&reply)));
        }
    }
}

#[test]
fn the_users_own_entries_survive_byte_for_byte() {
    let own = "{\r\n\t\"version\": 1,\r\n\t\"hooks\": {\r\n\t\t\"preToolUse\": [\r\n\t\t\t{\"bash\": \"mine\"}\r\n\t\t]\r\n\t}\r\n}";
    let home = Home::with_policy(&[ALLOW]);
    home.write("dotfiles/hooks.json", own);
    home.write(".copilot/hooks/other.json", "\u{feff}// mine\n{}");
    std::os::unix::fs::symlink(home.path("dotfiles/hooks.json"), home.path(HOOKS)).unwrap();
    home.succeed(&["install", COPILOT]);
    assert_has(home.read("dotfiles/hooks.json"), "hook copilot-cli");
    home.succeed(&["uninstall", COPILOT]);
    assert_eq!(home.read(HOOKS), own);
    assert_eq!(
        home.read(".copilot/hooks/other.json"),
        "\u{feff}// mine\n{}"
    );
}

#[test]
fn a_second_install_keeps_the_policy_the_timeout_and_a_wrapper() {
    let home = Home::new();
    home.write("project/team.toml", ALLOW);
    let flags = ["--config", "team.toml", "--timeout-seconds", "600"];
    home.succeed(&[&["install", COPILOT][..], &flags].concat());
    let wrapped = home
        .read(HOOKS)
        .replace(r#""bash": ""#, r#""bash": "env A=b "#);
    assert_has(&wrapped, "env A=b");
    home.write(HOOKS, &wrapped);
    home.succeed(&["install", COPILOT]);
    assert_eq!(home.read(HOOKS), wrapped);
    home.succeed(&["install", COPILOT, "--reset"]);
    for part in ["env A=b", "team.toml", "600"] {
        assert_lacks(home.read(HOOKS), part);
    }
}

#[test]
fn doctor_names_each_weakness_and_install_repairs_it() {
    let home = installed();
    let sound = home.read(HOOKS);
    for (old, new, problem) in [
        ("{", "\u{feff}{", "byte order mark"),
        ("{", r#"{"disableAllHooks": true,"#, "sets disableAllHooks"),
        (r#""version": 1"#, r#""version": 2"#, "version is not 1"),
        (r#""postToolUse""#, r#""other""#, "is missing"),
        (r#""type""#, r#""matcher": "a", "type""#, "only for some"),
    ] {
        home.write(HOOKS, sound.replacen(old, new, 1));
        assert_repaired(&home, problem);
    }
    for (member, value, problem) in [
        ("timeoutSec", json!(5), "needs a timeout"),
        ("env", json!({}), "BASH_ENV"),
        ("bash", json!("hookcell hook copilot-cli"), "a crash"),
    ] {
        let mut hooks: Value = serde_json::from_str(&sound).unwrap();
        hooks["hooks"]["postToolUse"][0][member] = value;
        home.write(HOOKS, hooks.to_string());
        assert_repaired(&home, problem);
    }
}

#[track_caller]
fn assert_repaired(home: &Home, problem: &str) {
    let run = home.run(&["doctor", COPILOT]);
    assert_eq!(run.code, 1, "{run:?}");
    assert_has(run.out, problem);
    home.succeed(&["install", COPILOT]);
    home.succeed(&["doctor", COPILOT]);
}

#[test]
fn doctor_names_the_settings_that_turn_hooks_off() {
    let home = installed();
    home.write(".copilot/settings.json", r#"{"disabledHooks": ["a"]}"#);
    assert_has(
        home.succeed(&["doctor", COPILOT]).out,
        "disabledHooks is set",
    );
    for name in [".github/copilot/settings.json", ".claude/settings.json"] {
        home.write(&format!("project/{name}"), r#"{"disableAllHooks": true}"#);
        let run = home.run(&["doctor", COPILOT]);
        assert_eq!(run.code, 1);
        assert_has(run.out, name);
    }
}

#[test]
fn its_servers_are_wrapped_and_it_says_that_it_has_no_route() {
    let servers = r#"{"mcpServers": {"notes": {"type": "local", "command": "notes", "args": [], "tools": ["*"]}}}"#;
    let home = Home::with_policy(&[ALLOW]);
    home.write(".copilot/mcp-config.json", servers);
    home.succeed(&["install", COPILOT, "--mcp"]);
    assert_has(home.read(".copilot/mcp-config.json"), r#""mcp""#);
    home.succeed(&["uninstall", COPILOT]);
    assert_eq!(home.read(".copilot/mcp-config.json"), servers);

    let run = home.run(&["install", COPILOT, "--gateway", "127.0.0.1:8485"]);
    assert_ne!(run.code, 0);
    assert_has(run.err, "Copilot CLI");
}
