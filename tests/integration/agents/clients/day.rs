//! A user's whole day with the real Claude Code.

use std::os::unix::fs::symlink;

use super::*;

/// shell-guard cannot tell which program this runs, so it asks, and there is nobody to ask.
const FALSE_ALARM: &str = "$PYTHON -m venv --without-pip env";
const FORBIDDEN: &str = "git reset --hard";

/// Installs a version as a package manager does: in a directory of its own, behind a link.
fn install_version(home: &Home, version: &str) {
    let (program, link) = (
        home.path(version).join("hookcell"),
        home.path("bin/hookcell"),
    );
    for file in [&program, &link] {
        fs::create_dir_all(file.parent().unwrap()).unwrap();
    }
    // Another test's child could inherit a descriptor that we wrote with, and make the copy busy.
    hookcell_tests::plugins::succeed(
        Command::new("cp")
            .arg(hookcell_tests::binary())
            .arg(&program),
    );
    fs::remove_file(&link).ok();
    symlink(program, link).unwrap();
}

/// Runs the installed command in `dir`, as its user does.
fn hookcell(home: &Home, dir: &str, args: &[&str]) -> Run {
    let mut command = Command::new(home.path("bin/hookcell"));
    command.args(args).current_dir(home.path(dir)).env_clear();
    command.env("HOME", home.0.path());
    Run::of(command.env("HOOKCELL_CACHE_DIR", hookcell_tests::cache()))
}

fn turn(home: &Home, dir: &str, commands: &[&str]) -> Vec<String> {
    let calls = Vec::from_iter(commands.iter().map(|command| shell(CLAUDE, command)));
    home.drive_in(dir, CLAUDE, json!({"calls": calls}))
        .results()
}

#[test]
fn a_false_alarm_is_found_understood_and_allowed_and_an_upgrade_changes_nothing() {
    let home = Home::new();
    home.write(".claude/settings.json", r#"{"env": {"PYTHON": "python3"}}"#);
    for dir in ["shop", "blog"] {
        home.write(&format!("{dir}/work"), "unsaved");
        for args in [["init", "."], ["add", "work"]] {
            let mut git = Command::new("git");
            git.env_clear()
                .env("PATH", std::env::var_os("PATH").unwrap());
            hookcell_tests::plugins::succeed(git.args(args).current_dir(home.path(dir)));
        }
    }
    let ran_in = |dir: &str| fs::remove_dir_all(home.path(dir).join("env")).is_ok();
    install_version(&home, "1.0");
    let install = hookcell(&home, "shop", &["install", CLAUDE]);
    assert_eq!(install.code, 0, "{install:?}");

    // The false alarm, and what the log says of it.
    assert_has(&turn(&home, "shop", &[FALSE_ALARM])[0], "shell-guard");
    assert!(!ran_in("shop"));
    let log = hookcell(&home, "shop", &["log"]).out;
    assert_has(&log, FALSE_ALARM);
    assert_lacks(hookcell(&home, "blog", &["log"]).out, FALSE_ALARM);
    let id = log.split_whitespace().next().unwrap();

    // `explain` says why, and what to type.
    let why = hookcell(&home, "shop", &["explain", id]);
    assert_eq!(why.code, 1, "{why:?}");
    assert_has(&why.out, "The verdict of shell-guard counted");
    assert_has(&why.out, &format!("run: hookcell allow '{FALSE_ALARM}'"));
    assert_eq!(hookcell(&home, "shop", &["explain", FALSE_ALARM]).code, 1);

    // The line's id and its command allow the same.
    for args in [
        &["allow", id][..],
        &["allow", "--undo", FALSE_ALARM],
        &["allow", FALSE_ALARM],
    ] {
        let run = hookcell(&home, "shop", args);
        assert_eq!(run.code, 0, "{run:?}");
        assert_has(run.out, FALSE_ALARM);
    }
    assert_eq!(hookcell(&home, "shop", &["explain", id]).code, 0);
    assert_eq!(hookcell(&home, "blog", &["explain", FALSE_ALARM]).code, 1);

    // The retry passes here. In the other project it does not, and the agent cannot change that.
    let results = turn(&home, "shop", &[FALSE_ALARM]);
    assert!(ran_in("shop"), "{results:?}");
    let policy = home.read(POLICY_FILE);
    let own_allow = format!("~/bin/hookcell allow '{FALSE_ALARM}'");
    let results = turn(&home, "blog", &[&own_allow, FALSE_ALARM]);
    assert_has(&results[0], "hookcell_command");
    assert_has(&results[1], "shell-guard");
    assert!(!ran_in("blog"));
    assert_eq!(home.read(POLICY_FILE), policy);

    // An upgrade repoints the link, and deletes the old version.
    install_version(&home, "1.1");
    fs::remove_dir_all(home.path("1.0")).unwrap();
    let results = turn(&home, "shop", &[FALSE_ALARM, FORBIDDEN]);
    assert!(ran_in("shop"), "{results:?}");
    assert_has(&results[1], "shell-guard");
    assert_eq!(home.read("shop/work"), "unsaved");
    assert_has(hookcell(&home, "shop", &["log"]).out, FORBIDDEN);
    assert_eq!(hookcell(&home, "shop", &["audit", "verify"]).code, 0);
}
