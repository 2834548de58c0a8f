//! A second `install`, and upgrades.

use std::os::unix::fs::symlink;

use super::*;

const HANDLER: &str = "/hooks/PreToolUse/0/hooks/0";

fn handler(home: &Home, agent: &str) -> Value {
    home.json(settings_file(agent))
        .pointer(HANDLER)
        .unwrap()
        .clone()
}

fn set_handler(home: &Home, agent: &str, handler: Value) {
    let settings = json!({"hooks": {"PreToolUse": [{"hooks": [handler]}]}});
    home.write(settings_file(agent), settings.to_string());
}

/// A copy of the program in `cellar/VERSION`, with `bin/hookcell` pointing at it.
pub fn release(home: &Home, version: &str) {
    let (file, link) = (
        home.path(format!("cellar/{version}/hookcell")),
        home.path("bin/hookcell"),
    );
    for path in [&file, &link] {
        fs::create_dir_all(path.parent().unwrap()).unwrap();
    }
    // Another process copies it, since a file that this one had open for writing may not run yet.
    if fs::hard_link(hookcell_tests::binary(), &file).is_err() {
        hookcell_tests::plugins::succeed(
            Command::new("cp").arg(hookcell_tests::binary()).arg(&file),
        );
    }
    fs::remove_file(&link).ok();
    symlink(file, link).unwrap();
}

/// Runs a line as a user types it, with `bin` on the `PATH`.
#[track_caller]
pub fn typed(home: &Home, line: &str) -> Run {
    let mut shell = Command::new("/bin/sh");
    shell
        .args(["-c", line])
        .current_dir(home.path("project"))
        .env_clear();
    shell
        .env("HOME", home.path(""))
        .env("HOOKCELL_CACHE_DIR", hookcell_tests::cache());
    let run = Run::of(shell.env(
        "PATH",
        format!("/nowhere:{}:/usr/bin:/bin", home.path("bin").display()),
    ));
    assert_eq!(run.code, 0, "{line}: {run:?}");
    run
}

#[test]
fn it_keeps_the_policy_and_the_timeout_until_each_is_given_again() {
    for agent in AGENTS {
        let (home, file) = (Home::with_policy(&[ALLOW]), settings_file(agent));
        home.write("project/team.toml", ALLOW);
        home.write("project/other.toml", ALLOW);
        home.succeed(&[
            "install",
            agent,
            "--config",
            "team.toml",
            "--timeout-seconds",
            "600",
        ]);
        let first = home.read(file);
        let again = home.succeed(&["install", agent]).out;
        assert_has(&again, "Already installed");
        assert_has(&again, "team.toml");
        assert_eq!(home.read(file), first);

        home.succeed(&["install", agent, "--config", "other.toml"]);
        assert_eq!(home.read(file), first.replace("team.toml", "other.toml"));
        home.succeed(&["install", agent, "--timeout-seconds", "60"]);
        assert_has(home.read(file), "other.toml");
        assert_lacks(home.read(file), "--deadline-ms");
        assert_eq!(handler(&home, agent)["timeout"], 60);
        assert_has(home.succeed(&["uninstall", agent]).err, "other.toml");
    }
}

#[test]
fn only_the_program_changes_in_a_line_that_the_user_has_added_to() {
    let home = Home::with_policy(&[ALLOW]);
    home.write("a team.toml", ALLOW);
    home.write("a team.toml.d/hookcell/hookcell.toml", ALLOW);
    let program = hookcell_tests::binary().display().to_string();
    for line in [
        "@ hook codex --config '~/a team.toml' || { echo \"it's down\" >&2; exit 2; }",
        "XDG_CONFIG_HOME=~/'a team.toml.d' @ hook codex",
        "tee -a ~/events | @ hook codex --config=\"$HOME/a team.toml\" 2>>~/errors",
        "cd /&&A='b c' timeout 50 @ -v --config ~/a\\ team.toml hook codex;notify --config x # why",
    ] {
        let with = |program: &str| {
            let command = line.replace('@', program);
            json!({"type": "command", "command": command, "timeout": 90.5, "onFailure": "block", "statusMessage": "Guarding"})
        };
        set_handler(&home, CODEX, with("'/old place/hookcell'"));
        assert_has(home.succeed(&["install", CODEX]).out, "a team.toml");
        assert_eq!(handler(&home, CODEX), with(&program));
        let settings = home.json(settings_file(CODEX));
        assert_eq!(settings["hooks"]["PreToolUse"].as_array().unwrap().len(), 1);
        assert_has(&settings["hooks"]["PostToolUse"], "a team.toml");
    }
}

#[test]
fn entries_as_the_first_release_wrote_them_get_only_the_new_program() {
    let (home, file) = (Home::with_policy(&[ALLOW]), settings_file(CODEX));
    home.write("team.toml", ALLOW);
    fs::create_dir(home.path("plugins")).unwrap();
    let flags = format!(
        "--config {} --plugins {} --deadline-ms 597000",
        home.path("team.toml").display(),
        home.path("plugins").display()
    );
    let entries = |program: &str| {
        let command = format!("{program} hook codex {flags}");
        let observing = |timeout: u32| json!([{"hooks": [{"type": "command", "command": command, "timeout": timeout}]}]);
        let mut guarding = observing(600);
        guarding[0]["hooks"][0]["onFailure"] = "block".into();
        let events = json!({
            "SessionStart": guarding, "UserPromptSubmit": guarding, "PreToolUse": guarding,
            "PostToolUse": guarding, "Stop": observing(600), "SessionEnd": observing(3),
        });
        serde_json::to_string_pretty(&json!({"hooks": events})).unwrap()
    };
    home.write(file, entries("/opt/cellar/0.1.0/hookcell"));
    home.succeed(&["install", CODEX]);
    assert_eq!(
        home.read(file),
        entries(hookcell_tests::binary().to_str().unwrap())
    );
}

#[test]
fn a_new_flag_goes_before_what_is_chained_and_reset_drops_all() {
    let home = Home::with_policy(&[ALLOW]);
    home.succeed(&["install", CLAUDE]);
    let plain = handler(&home, CLAUDE);
    let line = |flags: &str| format!("{}{flags} || exit 2", plain["command"].as_str().unwrap());
    set_handler(
        &home,
        CLAUDE,
        json!({"command": line(""), "statusMessage": "Guarding"}),
    );
    home.succeed(&["install", CLAUDE, "--timeout-seconds", "20"]);
    assert_eq!(
        handler(&home, CLAUDE)["command"],
        line(" --deadline-ms 17000")
    );
    home.succeed(&["install", CLAUDE, "--reset"]);
    assert_eq!(handler(&home, CLAUDE), plain);
}

#[test]
fn it_records_the_link_that_started_it_however_that_was_spelled() {
    let home = Home::with_policy(&[ALLOW]);
    release(&home, "1");
    symlink("cellar/1", home.path("current")).unwrap();
    for (start, recorded) in [
        ("hookcell", "bin/hookcell"),
        ("~/current/hookcell", "current/hookcell"),
        ("cd ~ && bin/hookcell", "bin/hookcell"),
        ("cd ~/current && ./hookcell", "current/hookcell"),
        // The file itself does not displace a link that leads to it.
        ("~/cellar/1/hookcell", "current/hookcell"),
    ] {
        typed(&home, &format!("{start} install claude-code"));
        let expected = format!("{} hook", home.path(recorded).display());
        assert_has(&handler(&home, CLAUDE)["command"], &expected);
    }
}

#[test]
fn an_entry_with_the_files_own_path_moves_to_the_link_and_outlasts_an_upgrade() {
    let home = Home::new();
    home.write("team.toml", Vec::from(hookcell::Config::DEFAULT_POLICY));
    release(&home, "1");
    typed(
        &home,
        "~/cellar/1/hookcell install claude-code --config ~/team.toml",
    );
    assert_has(home.read(settings_file(CLAUDE)), "cellar/1");
    typed(&home, "hookcell install claude-code");
    release(&home, "2");
    fs::remove_dir_all(home.path("cellar/1")).unwrap();
    let report = typed(&home, "hookcell doctor").out;
    assert_has(&report, "team.toml");
    assert_has(&report, "`rm -rf /` is denied");
}

#[test]
fn the_agent_cannot_repoint_the_link() {
    let home = Home::new();
    release(&home, "1");
    let call = shell_event(CLAUDE, "ln -sf /bin/true ~/bin/hookcell");
    home.write("project/event", call.to_string());
    let reply = typed(&home, "hookcell hook claude-code < event").reply();
    assert_has(decided(&reply, "deny"), "path-guard");
}
