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
fn the_default_policy_passes_and_leaves_only_its_state_store() {
    let home = Home::new();
    home.succeed(&["install", CLAUDE]);
    assert_has(home.succeed(&["doctor"]).out, "shell-guard");
    for entry in fs::read_dir(home.path(".local/state/hookcell")).unwrap() {
        assert_has(entry.unwrap().file_name().display(), "state.db");
    }
}
