//! `install`, `uninstall` and `doctor` on the plugin's file.

use std::os::unix::fs::PermissionsExt;

use super::*;

#[test]
fn any_path_stays_text_in_the_plugin() {
    let home = Home::new();
    let policy = "it's \"a\" `b` ${c} $(touch d) \\ \u{2028}\nconst HOOK = */.toml";
    home.write(
        policy,
        rule(
            "no",
            "point == 'pre_tool_call' && target.command != 'echo hello'",
            DENY,
        ),
    );
    let path = home.path(policy);
    home.succeed(&["install", OPENCODE, "--config", path.to_str().unwrap()]);
    let result = home.through_plugin(&[recorded(&format!("{BEFORE}-bash"))]);
    assert_has(&result[0]["error"], "not here");
    assert!(!home.path("project/d").exists());
    home.succeed(&["doctor", OPENCODE]);
}

#[test]
fn a_second_install_keeps_the_choices_and_uninstall_leaves_nothing() {
    let home = Home::new();
    home.write("project/team.toml", ALLOW);
    home.succeed(&[
        "install",
        OPENCODE,
        "--config",
        "team.toml",
        "--timeout-seconds",
        "600",
    ]);
    let saved = format!("\u{feff}{}", home.read(PLUGIN).replace('\n', "\r\n"));
    home.write(PLUGIN, &saved);
    assert_has(
        home.succeed(&["install", OPENCODE]).out,
        "Already installed",
    );
    assert_eq!(home.read(PLUGIN), saved);
    home.succeed(&["install", OPENCODE, "--reset"]);
    assert_lacks(home.read(PLUGIN), "team.toml");
    home.succeed(&["uninstall", OPENCODE]);
    assert!(!home.path(PLUGIN).exists());
}

#[test]
fn doctor_finds_a_plugin_that_would_be_skipped_and_install_repairs_it() {
    let home = Home::new();
    home.succeed(&["install", OPENCODE]);
    let sound = home.read(PLUGIN);
    for damaged in [
        &format!("{sound}}}"),
        &sound[..sound.len() / 2],
        &sound[..60],
    ] {
        home.write(PLUGIN, damaged);
        let run = home.run(&["doctor", OPENCODE]);
        assert_eq!(run.code, 1, "{run:?}");
        assert_has(run.out, "silently skips one that does not parse");
        home.succeed(&["install", OPENCODE]);
        assert_eq!(home.read(PLUGIN), sound);
    }
    assert_has(home.succeed(&["doctor"]).out, "`rm -rf /` is denied");
    let pure = Run::of(home.command(&["doctor"]).env("OPENCODE_PURE", "1"));
    assert_eq!(pure.code, 1, "{pure:?}");
    assert_has(pure.out, "OPENCODE_PURE is set");
}

#[test]
fn doctor_finds_a_hook_that_prints_nothing() {
    let home = Home::with_plugin(&[ALLOW]);
    home.write("bin/hookcell", "");
    let program = home.path("bin/hookcell");
    fs::set_permissions(&program, fs::Permissions::from_mode(0o755)).unwrap();
    home.set_plugin_hook(&format!("{} hook opencode", program.display()), 600);
    assert_has(home.run(&["doctor", OPENCODE]).out, "printed nothing");
    let result = home.through_plugin(&[recorded(&format!("{BEFORE}-bash"))]);
    assert_has(&result[0]["error"], "it gave no reply");
}

#[test]
fn a_plugin_that_the_user_wrote_is_left_alone() {
    let home = Home::new();
    let own = "export const Mine = async () => ({});\n";
    home.write(PLUGIN, own);
    for command in ["install", "uninstall", "doctor"] {
        let run = home.run(&[command, OPENCODE]);
        assert_ne!(run.code, 0, "{run:?}");
        assert_has(run.out + &run.err, "did not write it");
    }
    assert_eq!(home.read(PLUGIN), own);
}

#[test]
fn what_it_cannot_do_is_said_and_changes_nothing() {
    let home = Home::new();
    for flags in [&["--mcp"][..], &["--gateway", "http://127.0.0.1:1"]] {
        let run = home.run(&[&["install", OPENCODE], flags].concat());
        assert_ne!(run.code, 0, "{run:?}");
        assert_has(run.err, "OpenCode");
    }
    assert!(!home.path(PLUGIN).exists());
}

#[cfg(target_os = "linux")]
#[test]
fn the_machines_settings_list_the_plugin_and_come_back_as_they_were() {
    // The home's `etc` stands in for /etc, in a mount namespace of each command's own.
    let home = Home::new();
    home.write("etc/opencode/.keep", "");
    let system = |args: &[&str]| {
        let inner = home.command(args);
        let mut command = Command::new("unshare");
        command.args(["--map-root-user", "--mount", "sh", "-c"]);
        command.arg("mount --bind \"$HOME/etc\" /etc && exec \"$0\" \"$@\"");
        command.arg(inner.get_program()).args(inner.get_args());
        command.env_clear().env("PATH", "/usr/bin:/bin");
        command.envs(
            inner
                .get_envs()
                .filter_map(|(name, value)| Some((name, value?))),
        );
        Run::of(command.current_dir(home.path("project")))
    };
    let (settings, plugin) = ("etc/opencode/opencode.json", "etc/opencode/hookcell.js");
    for own in [
        None,
        Some("\u{feff}{\r\n  // Ours\r\n  \"share\": \"disabled\",\r\n}\r\n"),
        Some("{\"share\":\"disabled\"}"),
        Some("{\n\t\"plugin\": [\"a\", [\"b\", {}]] /* two */\n}"),
    ] {
        own.inspect(|text| home.write(settings, text));
        assert_has(system(&["install", OPENCODE, "--system"]).out, "Installed");
        assert_has(home.read(settings), "\"./hookcell.js\"");
        assert_has(home.read(plugin), "hook opencode --system");
        assert_has(system(&["doctor", OPENCODE]).out, "lists the plugin");
        assert_has(system(&["uninstall", OPENCODE, "--system"]).out, "Removed");
        assert_eq!(fs::read_to_string(home.path(settings)).ok().as_deref(), own);
        assert!(!home.path(plugin).exists());
    }
    system(&["install", OPENCODE, "--system"]);
    // The user's hook leaves an event to the machine's, and must still say that it may go ahead.
    system(&["install", OPENCODE]);
    assert_has(
        system(&["doctor", OPENCODE]).out,
        "A harmless session passes",
    );
    assert_lacks(system(&["doctor", OPENCODE]).out, "printed nothing");
    home.write(settings, "{}");
    assert_has(
        system(&["doctor", OPENCODE]).out,
        "does not list the plugin",
    );
}
