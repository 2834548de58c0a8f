//! Paths that were written as for a shell, and an `init` that fails.

use std::fs;
use std::process::Command;

use super::{ALLOW, Scratch};

fn names(scratch: &Scratch) -> Vec<String> {
    let entries = fs::read_dir(scratch.0.path()).unwrap();
    let mut names =
        Vec::from_iter(entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()));
    names.sort();
    names
}

#[test]
fn each_spelling_of_home_means_the_home_directory() {
    for home in ["~", "$HOME", "${HOME}"] {
        let scratch = Scratch::new();
        let config = format!("{home}/etc/a.toml");
        assert_eq!(scratch.run(&["init", "--config", &config]).code, 0);
        scratch.write(
            "etc/a.toml",
            format!("audit.path = '{home}/logs/a'\nstate.url = 'sqlite:{home}/state/a'\n{ALLOW}"),
        );
        let mut check = scratch.command(&["check", "--config", &config]);
        let output = check
            .env("HOOKCELL_CACHE_DIR", format!("{home}/cache"))
            .output()
            .unwrap();
        assert!(output.status.success(), "{output:?}");
        assert_eq!(names(&scratch), ["cache", "etc", "logs", "state"]);
    }
}

#[test]
fn another_variable_or_user_is_refused_and_nothing_is_made() {
    for path in [
        "$XDG_STATE_HOME/a",
        "logs/${USER}/a",
        "~/a-$(date)",
        "~root/a",
        "$HOMEDIR/a",
    ] {
        for (key, line) in [
            ("audit.path", format!("audit.path = '{path}'")),
            ("state.url", format!("state.url = 'sqlite:{path}'")),
            ("plugins", format!("plugins = '{path}'")),
            ("source", format!("[[interceptor]]\nsource = '{path}'")),
        ] {
            let scratch = Scratch::with_config(&format!("{line}\n{ALLOW}"));
            let run = scratch.run(&["check"]);
            assert!(
                run.code == 2 && run.err.contains(key) && run.err.contains("in full"),
                "{run:?}"
            );
            assert_eq!(names(&scratch), ["hookcell.toml"]);
        }
        let scratch = Scratch::new();
        for flag in ["--config", "--plugins"] {
            let run = scratch.run(&["init", flag, path]);
            assert!(run.code == 2 && run.err.contains("in full"), "{run:?}");
        }
        let output = scratch
            .command(&["check"])
            .env("HOOKCELL_CACHE_DIR", path)
            .output()
            .unwrap();
        assert!(
            String::from_utf8_lossy(&output.stderr).contains("HOOKCELL_CACHE_DIR: `"),
            "{output:?}"
        );
        assert_eq!(names(&scratch), [""; 0]);
    }
}

#[test]
fn a_directory_that_really_has_such_a_name_is_used() {
    let scratch = Scratch::with_config(&format!("audit.path = '$data/cost-in-$'\n{ALLOW}"));
    fs::create_dir(scratch.0.path().join("$data")).unwrap();
    assert_eq!(scratch.run(&["check"]).code, 0);
    assert_eq!(scratch.read("$data/cost-in-$"), "");
}

#[test]
fn a_failed_init_leaves_no_policy() {
    let scratch = Scratch::new();
    // A limit on file size fails a write as a full disk does: at once, or after one block.
    for blocks in ["0", "1"] {
        let output = Command::new("sh")
            .args(["-c", "trap '' XFSZ; ulimit -f $1; exec \"$0\" init"])
            .arg(hookcell_tests::binary())
            .arg(blocks)
            .current_dir(scratch.0.path())
            .output()
            .unwrap();
        assert_eq!(output.status.code(), Some(2), "{output:?}");
        assert_eq!(names(&scratch), [""; 0]);
    }
    scratch.write("file", "");
    assert_eq!(scratch.run(&["init", "--plugins", "file/plugins"]).code, 2);
    assert_eq!(names(&scratch), ["file"]);
}
