//! `install --system`, in a mount namespace where a directory of the test stands in for `/etc`.

use std::os::unix::fs::{PermissionsExt, symlink};

pub use hookcell_tests::wrapped;

use super::*;

const CLAUDE_SETTINGS: &str = "etc/claude-code/managed-settings.json";
const GEMINI_SETTINGS: &str = "etc/gemini-cli/settings.json";
const FILES: [(&str, &str); 3] = [
    (CLAUDE, CLAUDE_SETTINGS),
    (CODEX, "etc/codex/hooks.json"),
    (GEMINI, GEMINI_SETTINGS),
];

impl Home {
    /// `command`, on a machine whose `/etc` is this home's `etc`, under a umask that shares nothing.
    pub fn on_machine(&self, command: &Command) -> Command {
        if !self.path("etc/passwd").exists() {
            fs::create_dir_all(self.path("etc")).unwrap();
            let mut copy = Command::new("cp");
            copy.args(["-R", "/etc/passwd", "/etc/hosts", "/etc/alternatives"]);
            copy.arg("/etc/ld.so.cache");
            copy.arg(self.path("etc")).output().unwrap();
        }
        let script = r#"mount --bind "$0" /etc && umask 077 && exec "$@""#;
        let etc = self.path("etc").display().to_string();
        let unshare = ["unshare", "--map-root-user", "--mount"];
        let wrapper = [&unshare[..], &["sh", "-c", script, &etc]].concat();
        wrapped(&wrapper, command)
    }

    #[track_caller]
    pub fn succeed_on_machine(&self, args: &[&str]) -> Run {
        let run = Run::of(&mut self.on_machine(&self.command(args)));
        assert_eq!(run.code, 0, "{run:?}");
        run
    }

    /// The reply of the hook that `file` has for Claude Code's tool calls.
    fn reply_of(&self, file: &str, call: &Value) -> Value {
        let line = self.json(file)["hooks"]["PreToolUse"][0]["hooks"][0]["command"].take();
        let words = Vec::from_iter(line.as_str().unwrap().split(' ').skip(1));
        Run::with_input(
            &mut self.on_machine(&self.command(&words)),
            call.to_string(),
        )
        .reply()
    }

    fn set_mode(&self, name: &str, mode: u32) {
        fs::set_permissions(self.path(name), fs::Permissions::from_mode(mode)).unwrap();
    }
}

#[test]
fn every_user_can_read_the_entry_and_nothing_of_the_installer_is_in_it() {
    for (agent, file) in FILES {
        let home = Home::with_policy(&[BROKEN]);
        let run = home.succeed_on_machine(&["install", agent, "--system"]);
        assert_has(run.err, "there is no /etc/hookcell/hookcell.toml");
        assert_has(home.read(file), &format!("hook {agent} --system"));
        assert_lacks(home.read(file), home.path("").to_str().unwrap());
        let mode = |path: &Path| path.metadata().unwrap().permissions().mode() & 0o777;
        let path = home.path(file);
        assert_eq!((mode(&path), mode(path.parent().unwrap())), (0o644, 0o755));
        assert!(!home.path(settings_file(agent)).exists() && !home.path(STATE_FILE).exists());
    }
}

#[test]
fn the_administrators_settings_stay_and_come_back_to_the_byte() {
    let with_switch = "{\n  \"hooksConfig\": {\n    \"enabled\": true\n  }\n}\n";
    let plain = FILES.map(|(agent, file)| (agent, file, "{\n  \"model\": \"ours\"\n}\n"));
    for (agent, file, text) in plain
        .into_iter()
        .chain([(GEMINI, GEMINI_SETTINGS, with_switch)])
    {
        let home = Home::new();
        home.write(file, text);
        home.succeed_on_machine(&["install", agent, "--system", "--dry-run"]);
        assert_eq!(home.read(file), text);
        home.succeed_on_machine(&["install", agent, "--system"]);
        let again = home.succeed_on_machine(&["install", agent, "--system"]);
        assert_has(again.out, "Already installed");
        let own = home.succeed_on_machine(&["uninstall", agent]);
        assert_has(own.err, "The machine-wide hook stays");
        home.succeed_on_machine(&["uninstall", agent, "--system"]);
        assert_eq!(home.read(file), text);
    }
}

#[test]
fn gemini_clis_hook_is_switched_on_under_a_name_that_no_project_can_guess() {
    let names = [(); 2].map(|()| {
        let home = Home::new();
        home.succeed_on_machine(&["install", GEMINI, "--system"]);
        let mut settings = home.json(GEMINI_SETTINGS);
        assert_eq!(settings["hooksConfig"]["enabled"], true);
        settings["hooks"]["BeforeTool"][0]["hooks"][0]["name"].take()
    });
    assert_ne!(names[0], names[1]);
}

#[test]
fn codexs_hooks_are_pinned_on_in_requirements_of_any_layout() {
    let file = "etc/codex/requirements.toml";
    for text in [
        "",
        "# features\nmodel = 'ours'",
        "[features] # ours\r\napps = false\r\n[other]\r\n",
        "features.apps = false\n[other]\n",
        "[features]\nhooks = true\n",
    ] {
        let home = Home::new();
        home.write(file, text);
        home.succeed_on_machine(&["install", CODEX, "--system"]);
        let pinned: Value = toml::from_str(&home.read(file)).unwrap();
        assert_eq!(pinned["features"]["hooks"], true, "{pinned}");
        home.succeed_on_machine(&["uninstall", CODEX, "--system"]);
        assert_eq!(
            fs::read_to_string(home.path(file)).unwrap_or_default(),
            text
        );
    }
}

#[test]
fn without_the_rights_it_says_what_is_needed() {
    let home = Home::new();
    home.succeed_on_machine(&["--version"]);
    home.set_mode("etc", 0o555);
    // In a user namespace that maps nobody, a program has none of root's rights.
    let mut install = Command::new("unshare");
    install.arg("--user").arg(home.command(&[]).get_program());
    install
        .args(["install", CODEX, "--system"])
        .current_dir(home.path("project"));
    install
        .env("HOME", home.path(""))
        .env("HOOKCELL_CACHE_DIR", hookcell_tests::cache());
    let run = Run::of(&mut home.on_machine(&install));
    home.set_mode("etc", 0o755);
    assert_ne!(run.code, 0);
    assert_has(
        run.err,
        "/etc/codex/hooks.json: permission denied. Machine-wide settings need root",
    );
}

#[test]
fn a_program_that_a_user_could_replace_or_could_not_run_is_warned_of() {
    let home = Home::new();
    fs::create_dir(home.path("bin")).unwrap();
    symlink(home.command(&[]).get_program(), home.path("bin/hookcell")).unwrap();
    for (mode, warning) in [
        (0o777, "bin is writable by others"),
        (0o700, "bin is closed to other users"),
    ] {
        home.set_mode("bin", mode);
        let mut install = Command::new(home.path("bin/hookcell"));
        install
            .args(["install", CLAUDE, "--system"])
            .current_dir(home.path("project"));
        install
            .env("HOME", home.path(""))
            .env("HOOKCELL_CACHE_DIR", hookcell_tests::cache());
        assert_has(Run::of(&mut home.on_machine(&install)).err, warning);
    }
}

#[test]
fn with_both_entries_a_step_is_judged_once_and_under_the_users_policy() {
    let (home, own) = (Home::new(), settings_file(CLAUDE));
    home.write(
        "own.toml",
        [AUDITED, &rule("own", BEFORE_TOOL, DENY)].concat(),
    );
    home.succeed(&[
        "install",
        CLAUDE,
        "--config",
        home.path("own.toml").to_str().unwrap(),
    ]);
    home.succeed_on_machine(&["install", CLAUDE, "--system"]);
    let mut call = event(CLAUDE, "PreToolUse");
    assert_has(
        decided(&home.reply_of(CLAUDE_SETTINGS, &call), "deny"),
        "own (forbidden)",
    );
    assert_eq!(home.reply_of(own, &call), Value::Null);
    assert_eq!(
        home.read("audit.jsonl")
            .matches("\"pre_tool_call\"")
            .count(),
        1
    );

    // The user's hook judges a session that is resumed once the machine's is off, or gone.
    let installed = home.read(CLAUDE_SETTINGS);
    for text in [
        &installed.replacen('{', r#"{"disableAllHooks": true,"#, 1),
        "{}",
    ] {
        home.write(CLAUDE_SETTINGS, text);
        decided(&home.reply_of(own, &call), "deny");
    }
    // It also judges one in which the machine's hook does not run.
    home.write(CLAUDE_SETTINGS, installed);
    call["session_id"] = json!("started before the installation");
    decided(&home.reply_of(own, &call), "deny");
}

#[test]
fn doctor_checks_the_machines_entry_which_needs_no_trust_and_outlasts_a_projects_switch() {
    let home = Home::new();
    home.write(
        "project/.claude/settings.json",
        r#"{"disableAllHooks": true}"#,
    );
    for (agent, file) in &FILES[..2] {
        home.succeed_on_machine(&["install", agent, "--system"]);
        let report = home.succeed_on_machine(&["doctor", agent]).out;
        assert_has(&report, &format!("/{file}, for every user"));
        assert_has(&report, "`rm -rf /` is denied");

        home.write(file, home.read(file).replace("PreToolUse", "Other"));
        let run = Run::of(&mut home.on_machine(&home.command(&["doctor", agent])));
        assert_eq!(run.code, 1, "{run:?}");
        assert_has(
            run.out,
            &format!("`hookcell install {agent} --system` repairs this"),
        );
    }
}
