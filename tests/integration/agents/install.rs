//! `install` and `uninstall`.

use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};

use super::*;

const THEIRS: &str = r#"{
    "zebra": 1.50,
    "hooks": {
        "PreToolUse": [
            { "matcher": "Bash", "hooks": [{ "type": "command", "command": "lint hook codex" }] }
        ],
        "Notification": []
    },
    "apple": "caf\u00e9",
    "big": 123456789012345678901234567890
}
"#;

fn handler(home: &Home, agent: &str, event: &str) -> Value {
    let settings = home.json(settings_file(agent));
    settings["hooks"][event].as_array().unwrap().last().unwrap()["hooks"][0].clone()
}

#[test]
fn it_adds_an_absolute_command_that_fails_closed_wherever_that_is_safe() {
    for agent in AGENTS {
        let home = Home::with_policy(&[ALLOW]);
        let run = home.succeed(&["install", agent]);
        assert_eq!(run.err.contains("/hooks"), agent == CODEX, "{run:?}");
        assert!(
            !home.path(".codex/config.toml").exists(),
            "trust is the user's to give"
        );
        for event in [
            "SessionStart",
            "UserPromptSubmit",
            "PreToolUse",
            "PostToolUse",
        ] {
            let handler = handler(&home, agent, event);
            assert_eq!(
                (&handler["timeout"], &handler["onFailure"]),
                (&json!(60), &json!("block"))
            );
            for path in [hookcell_tests::binary(), home.path(POLICY_FILE)] {
                assert_has(&handler["command"], path.to_str().unwrap());
            }
        }
        for event in ["Stop", "SessionEnd"] {
            assert_eq!(handler(&home, agent, event).get("onFailure"), None);
        }
    }
}

#[test]
fn it_keeps_everything_else_is_safe_to_repeat_and_is_undone_to_the_byte() {
    for agent in AGENTS {
        for original in [
            THEIRS.to_owned(),
            THEIRS.replace('\n', "\r\n").replace("    ", "\t"),
            "{\n  \"model\": \"x\"\n}".to_owned(),
        ] {
            let (home, file) = (Home::with_policy(&[ALLOW]), settings_file(agent));
            home.write(file, &original);
            home.succeed(&["install", agent]);
            let (installed, inode) = (home.read(file), home.path(file).metadata().unwrap().ino());
            assert_eq!(
                installed.matches("\r\n").count() > 0,
                original.contains('\r')
            );
            assert_eq!(
                installed.replace("\r\n", "").contains('\n'),
                !original.contains('\r')
            );
            let mut rest = installed.as_str();
            for line in original.lines() {
                rest = rest.split_once(line).expect(line).1;
            }

            assert_has(home.succeed(&["install", agent]).out, "Already installed");
            assert_eq!(home.path(file).metadata().unwrap().ino(), inode);
            home.succeed(&["uninstall", agent]);
            assert_eq!(home.read(file), original);
            assert_has(home.succeed(&["uninstall", agent]).out, "Not installed");
        }
    }
}

#[test]
fn a_file_on_one_line_or_with_odd_indentation_comes_back_to_the_byte() {
    for agent in AGENTS {
        for original in [r#"{"model":"x"}"#, "{\n\n     \"a\": 1,\n \"b\": 2 }\n"] {
            let (home, file) = (Home::with_policy(&[ALLOW]), settings_file(agent));
            home.write(file, original);
            home.succeed(&["install", agent]);
            assert_eq!(handler(&home, agent, "Stop")["type"], "command");
            home.succeed(&["uninstall", agent]);
            assert_eq!(home.read(file), original);
        }
    }
}

#[test]
fn a_blank_or_compact_file_or_one_with_a_byte_order_mark_is_taken() {
    for original in [
        "",
        " \n",
        "{}",
        r#"{"hooks":{"Stop":[]}}"#,
        "\u{feff}{}\r\n",
    ] {
        let home = Home::with_policy(&[ALLOW]);
        home.write(settings_file(CODEX), original);
        home.succeed(&["install", CODEX]);
        assert_eq!(handler(&home, CODEX, "Stop")["type"], "command");
        home.succeed(&["uninstall", CODEX]);
        assert_eq!(home.json(settings_file(CODEX)), json!({}));
    }
}

#[test]
fn an_old_entry_is_replaced_in_its_place_and_its_copies_go() {
    let (home, file) = (Home::with_policy(&[ALLOW]), settings_file(CODEX));
    let old =
        json!({"type": "command", "command": "'/old place/hookcell' hook codex", "async": true});
    let other = json!({"type": "command", "command": "echo hookcell hook codex"});
    let groups = json!([{"matcher": "Bash", "hooks": [old]}, {"hooks": [old, other, old]}]);
    home.write(
        file,
        json!({"hooks": {"PreToolUse": groups, "Gone": [{"hooks": [old]}]}}).to_string(),
    );
    home.succeed(&["install", CODEX, "--timeout-seconds", "600"]);
    let new = handler(&home, CODEX, "PostToolUse");
    assert_eq!(new["timeout"], 600);
    assert_has(&new["command"], "--deadline-ms 597000");
    assert_eq!(
        home.json(file)["hooks"]["PreToolUse"],
        json!([{"hooks": [new, other]}])
    );
    home.succeed(&["uninstall", CODEX]);
    assert_eq!(
        home.json(file),
        json!({"hooks": {"PreToolUse": [{"hooks": [other]}]}})
    );
}

#[test]
fn a_link_stays_a_link_and_its_target_keeps_its_mode() {
    let home = Home::with_policy(&[ALLOW]);
    let (link, target) = (home.path(settings_file(CLAUDE)), "dotfiles/claude.json");
    home.write(target, THEIRS);
    fs::set_permissions(home.path(target), fs::Permissions::from_mode(0o640)).unwrap();
    fs::create_dir(link.parent().unwrap()).unwrap();
    symlink(format!("../{target}"), &link).unwrap();
    home.succeed(&["install", CLAUDE]);
    assert!(link.is_symlink());
    assert_has(home.read(target), "hook claude-code");
    assert_eq!(link.metadata().unwrap().mode() & 0o777, 0o640);
    assert_eq!(fs::read_dir(home.path("dotfiles")).unwrap().count(), 1);

    fs::set_permissions(&link, fs::Permissions::from_mode(0o444)).unwrap();
    assert_has(home.run(&["uninstall", CLAUDE]).err, "read-only");
    fs::remove_file(home.path(target)).unwrap();
    assert_eq!(home.run(&["install", CLAUDE]).code, 2);
    assert!(link.is_symlink());
}

#[test]
fn a_broken_file_is_refused_untouched() {
    let (home, file) = (Home::with_policy(&[ALLOW]), settings_file(CLAUDE));
    for (text, cause) in [
        (&b"{\n\"a\": 1,\n}"[..], "line 3"),
        (b"// note\n{}", "line 1"),
        (b"[]", "not a JSON object"),
        (b"{\"hooks\": []}", "`hooks` is not an object"),
        (b"{\"hooks\": {\"Stop\": {}}}", "hooks.Stop"),
        (b"{\"hooks\": {}, \"hooks\": {}}", "duplicate"),
        (b"\xff\xfe{\0}\0", "UTF-8"),
    ] {
        home.write(file, text);
        let run = home.run(&["install", CLAUDE]);
        assert_eq!(run.code, 2, "{run:?}");
        assert_has(&run.err, "settings.json");
        assert_has(run.err, cause);
        home.run(&["uninstall", CLAUDE]);
        assert_eq!(fs::read(home.path(file)).unwrap(), text);
    }
}

#[test]
fn a_policy_that_does_not_load_is_not_installed() {
    let home = Home::with_policy(&[BROKEN]);
    let run = home.run(&["install", CLAUDE]);
    assert_eq!(run.code, 2);
    assert_has(run.err, "absent.wasm");
    assert!(!home.path(".claude").exists());
}

#[test]
fn a_dry_run_shows_the_change_and_makes_none() {
    let (home, file) = (Home::with_policy(&[AUDITED, ALLOW]), settings_file(CODEX));
    assert_has(
        home.succeed(&["install", CODEX, "--dry-run"]).out,
        "+    \"PreToolUse\": [",
    );
    for untouched in [".codex", ".local", "audit.jsonl"] {
        assert!(!home.path(untouched).exists(), "{untouched}");
    }
    home.succeed(&["install", CODEX]);
    let installed = home.read(file);
    assert_has(
        home.succeed(&["uninstall", CODEX, "--dry-run"]).out,
        "-    \"PreToolUse\": [",
    );
    assert_eq!(home.read(file), installed);
}

#[test]
fn odd_paths_reach_the_hook_through_the_shell_as_they_are() {
    let home = Home::new();
    let name = "it's a \"b\" $HOME `echo c` \\ é;*/policy.toml";
    home.write(
        &format!("project/{name}"),
        rule("policy", BEFORE_TOOL, DENY),
    );
    home.succeed(&["install", CLAUDE, "--config", name]);
    assert_has(
        home.succeed(&["install", CLAUDE, "--config", name]).out,
        "Already",
    );
    let mut shell = Command::new("/bin/sh");
    shell.args([
        "-c",
        handler(&home, CLAUDE, "PreToolUse")["command"]
            .as_str()
            .unwrap(),
    ]);
    shell
        .env_clear()
        .current_dir("/")
        .env("HOME", home.path(""));
    shell.env("HOOKCELL_CACHE_DIR", hookcell_tests::cache());
    shell.stdin(fs::File::open(captured(CLAUDE).join("PreToolUse.json")).unwrap());
    assert_has(decided(&Run::of(&mut shell).reply(), "deny"), "not here");
}

#[test]
fn the_agents_own_variables_move_the_file() {
    for (agent, variable, file) in [
        (CLAUDE, "CLAUDE_CONFIG_DIR", "moved/settings.json"),
        (CODEX, "CODEX_HOME", "moved/hooks.json"),
    ] {
        let home = Home::with_policy(&[ALLOW]);
        Run::of(
            home.command(&["install", agent])
                .env(variable, home.path("moved")),
        );
        assert_has(home.read(file), "PreToolUse");
        assert!(!home.path(settings_file(agent)).exists());
    }
}

#[test]
fn it_warms_the_cache_that_the_hook_reads() {
    let home = Home::with_policy(&[ALLOW]);
    let cache = home.path(".cache/hookcell");
    let cached = || {
        let files = hookcell_tests::plugins::files(&cache, &[]).into_iter();
        let code = files.filter(|file| file.extension().unwrap() != "note");
        Vec::from_iter(code.map(|file| (file.metadata().unwrap().ino(), file)))
    };
    Run::of(
        home.command(&["install", CODEX])
            .env_remove("HOOKCELL_CACHE_DIR"),
    );
    let warmed = cached();
    assert!(!warmed.is_empty());
    let mut hook = home.command(&["hook", CODEX]);
    hook.stdin(fs::File::open(captured(CODEX).join("PreToolUse.json")).unwrap());
    assert_eq!(
        Run::of(hook.env_remove("HOOKCELL_CACHE_DIR")).reply(),
        Value::Null
    );
    assert_eq!(cached(), warmed);
}

#[test]
fn a_policy_in_the_working_directory_is_not_installed_unless_it_is_named() {
    let home = Home::new();
    home.write("project/hookcell.toml", ALLOW);
    assert_has(
        home.succeed(&["install", CLAUDE]).out,
        "the built-in policy",
    );
    assert_lacks(home.read(settings_file(CLAUDE)), "--config");
}

#[test]
fn settings_that_a_variable_has_moved_are_protected_from_every_agent() {
    let home = Home::new();
    for (variable, file) in [
        ("CLAUDE_CONFIG_DIR", "moved/settings.json"),
        ("CODEX_HOME", "moved/hooks.json"),
        ("CODEX_HOME", "moved/config.toml"),
    ] {
        for agent in AGENTS {
            let call = shell_event(agent, &format!("echo > {}", home.path(file).display()));
            assert_eq!(home.hook(agent, &call), Value::Null);
            let mut hook = home.command(&["hook", agent]);
            let run = Run::with_input(hook.env(variable, home.path("moved")), call.to_string());
            assert_has(decided(&run.reply(), "deny"), "path-guard");
        }
    }
}
