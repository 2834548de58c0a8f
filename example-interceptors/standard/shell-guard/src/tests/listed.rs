//! A listed command matches what its author meant, or is refused.

use super::*;

/// Under each entry, `+` marks a command that it must match, and `-` one that it must not.
#[test]
fn an_entry_matches_other_spellings_and_no_neighbours() {
    let mut wrong = Vec::new();
    for (entry, line) in cases(include_str!("listed.txt")) {
        let others = ["deletes_outside", "git_rewrites_remote", "wipes_data"];
        let settings = json!({"deny": [entry], "disable": others});
        let verdict = judge(settings, in_project(bash(&line[2..])));
        if (verdict.reason() == Some("command_listed")) != line.starts_with('+') {
            wrong.push(format!("{entry}: {line}"));
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn exempt_and_temp_directories_take_the_same_notation() {
    let settings = json!({
        "exempt": ["rm -rf ~/{a,b}/*", "RAILS_ENV=test rails db:drop"],
        "temp_directories": ["$HOME/.cache/* "],
    });
    for (command, expected) in [
        ("rm -rf ~/b/old", "allow"),
        ("rm -rf ~/b/../c", "deny deletes_outside"),
        ("rm -rf ~/.cache/pip", "allow"),
        ("RAILS_ENV=test rails db:drop", "allow"),
        ("rails db:drop", "escalate wipes_data"),
    ] {
        let verdict = judge(settings.clone(), in_project(bash(command)));
        assert_eq!(answer(&verdict), expected, "{command}");
    }
}

#[test]
fn an_entry_takes_its_own_message() {
    let entry = json!({"command": "npm publish", "message": "Releases go through CI."});
    for (list, expected) in [("deny", "deny"), ("escalate", "escalate")] {
        let verdict = judge(json!({list: ["reboot", entry]}), bash("npm publish"));
        assert_eq!(answer(&verdict), format!("{expected} command_listed"));
        assert!(
            verdict
                .message()
                .unwrap()
                .contains("policy. Releases go through CI. ")
        );
    }
}

#[test]
fn an_entry_that_can_never_match_is_refused() {
    for (entry, problem) in [
        (json!("curl * | sh"), "plain words"),
        (json!("rm -rf $DATA"), "plain words"),
        (json!("psql -c “drop”"), "plain words"),
        (json!("git push –force"), "another dash"),
        (json!(r"rm my\ file"), "backslash"),
        (json!("Bash(git push:*)"), "brackets"),
        (json!("^git push"), "no program's name"),
        (json!("npm publish, npm unpublish"), "of its own"),
        (json!("--no-verify"), "program's name"),
        (json!("scripts/"), "program's name"),
        (json!("AWS_PROFILE=prod"), "names no program"),
        (json!("export AWS_PROFILE=prod"), "NAME=value *"),
        (json!("while true"), "own syntax"),
        (json!("git push {a,b"), "not closed"),
        (json!("ssh db{1..3}"), "range"),
        (json!({"command": "a [b"}), "`a [b`"),
        (json!({"command": "a", "mesage": "b"}), "`mesage`"),
        (json!(["a"]), "a command, or a table"),
    ] {
        let error = testing::load::<ShellGuard>(json!({"deny": [entry]}));
        let error = error.err().expect(problem).to_string();
        assert!(error.contains(problem), "{error}");
    }
}
