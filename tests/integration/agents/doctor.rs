//! `doctor`. What it says of Codex's trust is tested with the real client.

use super::*;

fn guarded(agent: &str) -> Home {
    let when = format!("{BEFORE_TOOL} && target.command.startsWith('rm ')");
    let home = Home::with_policy(&[&rule("policy", &when, DENY)]);
    home.succeed(&["install", agent]);
    home
}

#[track_caller]
fn assert_problem(home: &Home, flags: &[&str], words: &str) {
    let run = home.run(&[&["doctor"], flags].concat());
    assert_eq!(run.code, 1, "{run:?}");
    let problems = run.out.lines().filter(|line| line.starts_with("  problem"));
    assert_has(String::from_iter(problems), words);
}

#[test]
fn a_sound_setup_passes_and_the_gaps_are_listed() {
    let out = guarded(CLAUDE).succeed(&["doctor"]).out;
    for words in [
        "harmless session passes",
        "is denied",
        "cannot cover",
        "named with @",
        "Codex: no hook",
    ] {
        assert_has(&out, words);
    }
}

#[test]
fn no_hook_is_no_success() {
    let run = Home::new().run(&["doctor"]);
    assert_eq!(run.code, 1);
    assert_has(run.out, "hookcell install claude-code");
    assert_eq!(guarded(CLAUDE).run(&["doctor", CODEX]).code, 1);
}

#[test]
fn a_forbidden_command_that_passes_is_a_problem_and_is_not_run() {
    let home = guarded(CLAUDE);
    assert_problem(
        &home,
        &["--forbidden", "touch marker"],
        "`touch marker` would run",
    );
    assert!(!home.path("project/marker").exists());
}

#[test]
fn a_policy_that_blocks_everything_is_a_problem() {
    let home = guarded(CLAUDE);
    home.write(POLICY_FILE, BROKEN);
    assert_problem(&home, &[], "absent.wasm");
    home.write(POLICY_FILE, rule("policy", AFTER_TOOL, DENY));
    assert_problem(&home, &[], "stopped at PostToolUse");
}

#[test]
fn each_damage_to_the_settings_is_named_and_install_repairs_it() {
    let (home, file) = (guarded(CLAUDE), settings_file(CLAUDE));
    let sound = home.json(file);
    let moved = "/nowhere/hookcell hook claude-code";
    for (parent, key, value, words) in [
        (
            "",
            "PreToolUse",
            json!([]),
            "At PreToolUse the hook is missing",
        ),
        (
            "/PreToolUse/0",
            "matcher",
            json!("Bash"),
            "only for some calls",
        ),
        (
            "/PreToolUse/0/hooks/0",
            "onFailure",
            json!("continue"),
            "onFailure",
        ),
        ("/PreToolUse/0/hooks/0", "async", json!(true), "async"),
        (
            "/PreToolUse/0/hooks/0",
            "timeout",
            json!(50),
            "above its own deadline",
        ),
        (
            "/PreToolUse/0/hooks/0",
            "command",
            json!(moved),
            "/nowhere/hookcell",
        ),
    ] {
        let mut damaged = sound.clone();
        damaged["hooks"].pointer_mut(parent).unwrap()[key] = value;
        home.write(file, damaged.to_string());
        assert_problem(&home, &[], words);
        home.succeed(&["install", CLAUDE]);
        assert_eq!(home.json(file), sound);
    }
    home.write(
        "project/.claude/settings.json",
        r#"{"disableAllHooks": true}"#,
    );
    assert_problem(&home, &[], "disableAllHooks");
    home.write(file, "{");
    assert_problem(&home, &[], "line 1");
}

#[test]
fn what_makes_codex_skip_the_hook_is_named() {
    let (home, file) = (guarded(CODEX), settings_file(CODEX));
    assert_problem(&home, &[], "enter /hooks");
    assert_has(home.run(&["doctor"]).out, "write_stdin");
    home.write(".codex/config.toml", "[features]\nhooks = false\n");
    assert_problem(&home, &[], "features.hooks is false");
    home.write(file, format!("\u{feff}{}", home.read(file)));
    assert_problem(&home, &[], "byte order mark");
}

#[test]
fn a_shell_that_greets_on_start_up_is_a_problem_for_codex() {
    let home = guarded(CODEX);
    home.write("greet", "echo welcome\n");
    let mut doctor = home.command(&["doctor"]);
    doctor
        .env("SHELL", "bash")
        .env("BASH_ENV", home.path("greet"));
    assert_has(Run::of(&mut doctor).out, "the reply is not JSON");
}

#[test]
fn the_default_policy_passes_and_leaves_only_its_state_store_and_log() {
    let home = Home::new();
    home.succeed(&["install", CLAUDE]);
    assert_has(home.succeed(&["doctor"]).out, "shell-guard");
    for entry in fs::read_dir(home.path(".local/state/hookcell")).unwrap() {
        let name = entry.unwrap().file_name().into_string().unwrap();
        assert!(name == "log" || name.starts_with("state.db"), "{name}");
    }
}

#[test]
fn it_names_the_policy_its_mode_and_the_standard_guards_that_it_leaves_out() {
    let home = Home::new();
    home.succeed(&["install", CLAUDE]);
    let report = home.succeed(&["doctor"]).out;
    assert_has(&report, "The policy is the built-in policy");
    assert_lacks(&report, "leaves out");

    let only = "[[interceptor]]\nname = 'mine'\nsource = 'builtin:shell-guard'\n";
    home.write(POLICY_FILE, only);
    let report = home.succeed(&["doctor"]).out;
    assert_has(
        &report,
        "hookcell.toml, your own configuration. Its mode is enforce",
    );
    assert_has(&report, "leaves out secrets, path-guard.");
    home.write(POLICY_FILE, format!("mode = 'evaluate_only'\n{only}"));
    assert_has(home.run(&["doctor"]).out, "Its mode is evaluate_only");
    home.write(POLICY_FILE, format!("{only}mode = 'evaluate_only'\n"));
    assert_has(home.run(&["doctor"]).out, "mine is evaluate_only");
    home.write(POLICY_FILE, format!("{only}{SECRETS}at = ['input']\n"));
    assert_has(home.run(&["doctor"]).out, "The `at` of secrets leaves out");
    home.write(POLICY_FILE, format!("{only}{SECRETS}tools = ['Read']\n"));
    assert_has(home.run(&["doctor"]).out, "The `tools` of secrets leave");
}

#[test]
fn events_under_different_policies_are_a_problem() {
    let (home, file) = (guarded(CLAUDE), settings_file(CLAUDE));
    home.write("other.toml", ALLOW);
    home.write(file, home.read(file).replacen(POLICY_FILE, "other.toml", 1));
    assert_problem(&home, &[], "other.toml instead");
}

#[test]
fn a_cache_that_cannot_be_used_is_a_problem() {
    let home = Home::with_policy(&[ALLOW]);
    home.succeed(&["install", CLAUDE]);
    assert_lacks(home.run(&["doctor"]).out, "unusable");
    home.write("cache", "a file");
    let run = Run::of(
        home.command(&["doctor"])
            .env("HOOKCELL_CACHE_DIR", home.path("cache")),
    );
    assert_has(run.out, "is unusable, so each event takes");
}

#[test]
fn a_resolver_that_cannot_reach_anyone_is_a_problem() {
    use std::os::unix::fs::PermissionsExt;

    let home = guarded(CLAUDE);
    let rules = home.read(POLICY_FILE);
    for (name, text, mode) in [
        ("plain", "#!/bin/sh\n", 0o644),
        ("dos", "#!/bin/sh\r\n", 0o755),
    ] {
        home.write(name, text);
        fs::set_permissions(home.path(name), fs::Permissions::from_mode(mode)).unwrap();
    }
    let set = |keys: &str| {
        home.write(
            POLICY_FILE,
            format!("approval = {{ resolver = {keys} }}\n{rules}"),
        )
    };
    for (keys, words) in [
        ("'terminal'", "the terminal, which Claude Code owns"),
        ("'command', command = ['~/absent']", "absent does not exist"),
        (
            "'command', command = ['no-such-approver']",
            "is not on PATH",
        ),
        ("'command', command = ['~/plain']", "is not executable"),
        ("'command', command = ['~/dos']", "needs the interpreter"),
    ] {
        set(keys);
        assert_problem(&home, &[], words);
    }
    for keys in ["'queue'", "'command', command = ['sh']"] {
        set(keys);
        assert_has(home.succeed(&["doctor"]).out, "Questions");
    }
}

/// No network disk can be mounted in a test, so the process is shown a table of mounts that has one.
#[cfg(target_os = "linux")]
#[test]
fn state_or_a_cache_on_a_network_disk_is_reported() {
    let home = guarded(CLAUDE);
    let (state, cache) = (home.path(".local"), home.path("cache"));
    let (state, cache) = (state.display(), cache.display());
    let table = format!("a / ext4 rw 0 0\nb {state} nfs4 rw 0 0\nc {cache} fuse.sshfs rw 0 0\n");
    home.write("project/mounts", table);
    let mut doctor = Command::new("unshare");
    let script = r#"mount --bind mounts /proc/$$/mounts && exec "$0" doctor"#;
    doctor
        .args(["--map-root-user", "--mount", "sh", "-c", script])
        .arg(hookcell_tests::binary());
    doctor
        .current_dir(home.path("project"))
        .env_clear()
        .env("PATH", "/usr/bin:/bin");
    let run = Run::of(
        doctor
            .env("HOME", home.path(""))
            .env("HOOKCELL_CACHE_DIR", home.path("cache")),
    );
    assert_eq!(run.code, 1, "{run:?}");
    assert_has(&run.out, "state.db, on a network disk (nfs4)");
    assert_has(&run.out, "is on a network disk (fuse.sshfs)");
}
