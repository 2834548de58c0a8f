//! The commands here are judged as text, and never run.

use hookcell_guest::testing::{self, tool_call};
use hookcell_guest::{Decision, Value, Verdict, json};

use crate::ShellGuard;

fn judge(settings: Value, context: Value) -> Verdict {
    let mut guard = testing::load::<ShellGuard>(settings).unwrap();
    guard.run(context).unwrap().verdict
}

fn bash(command: &str) -> Value {
    tool_call("Bash", json!({"command": command}))
}

fn at(cwd: &str, home: &str, mut context: Value) -> Value {
    context["extensions"] = json!({"hookcell": {"cwd": cwd, "home": home}});
    context
}

fn in_project(context: Value) -> Value {
    at("/home/u/project", "/home/u", context)
}

fn answer(verdict: &Verdict) -> String {
    match (verdict.decision(), verdict.reason().unwrap_or_default()) {
        (Decision::Deny, reason) => format!("deny {reason}"),
        (Decision::Escalate, reason) => format!("escalate {reason}"),
        _ => "allow".into(),
    }
}

/// A line `## answer` heads its commands, one a line, in which `⏎` stands for a line break.
fn cases(file: &str) -> impl Iterator<Item = (&str, String)> {
    file.split("## ").skip(1).flat_map(|section| {
        let (expected, commands) = section.split_once('\n').unwrap();
        let commands = commands.lines().filter(|line| !line.is_empty());
        commands.map(move |line| (expected, line.replace('⏎', "\n")))
    })
}

/// Each must be right whether or not the directories are known.
fn assert_cases(file: &str) {
    let mut wrong = Vec::new();
    for (expected, command) in cases(file) {
        let answers = [bash(&command), in_project(bash(&command))];
        let answers = answers.map(|context| answer(&judge(json!({}), context)));
        if answers != [expected; 2] {
            wrong.push(format!("{command:?}: {answers:?}, not {expected}"));
        }
    }
    assert!(cases(file).count() > 0);
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn git() {
    assert_cases(include_str!("tests/git.txt"));
}

#[test]
fn deletion() {
    assert_cases(include_str!("tests/deletion.txt"));
}

#[test]
fn disks() {
    assert_cases(include_str!("tests/disks.txt"));
}

#[test]
fn downloads_and_what_cannot_be_read() {
    assert_cases(include_str!("tests/code.txt"));
}

#[test]
fn every_disguise_shows_every_kind_and_keeps_a_harmless_command_harmless() {
    let kinds = [
        ("git reset --hard", "deny git_discards_work"),
        ("git push -f", "deny git_rewrites_remote"),
        ("rm -rf /srv", "deny deletes_outside"),
        ("dd of=/dev/sda", "deny writes_disk"),
        ("hookcell uninstall", "deny hookcell_command"),
        ("git status", "allow"),
    ];
    let mut wrong = Vec::new();
    for (role, form) in cases(include_str!("tests/forms.txt")) {
        for (command, expected) in kinds {
            let expected = if role == "data" { "allow" } else { expected };
            let lf = form.replace("CMD", command);
            for text in [format!("\u{feff}{}\r\n", lf.replace('\n', "\r\n")), lf] {
                let answer = answer(&judge(json!({}), bash(&text)));
                if answer != expected {
                    wrong.push(format!("{text:?}: {answer}"));
                }
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn the_known_directories_decide_what_is_outside() {
    let outside = Some("deletes_outside");
    for (cwd, home, command, reason) in [
        ("/home/u/app", "/home/u", "rm -rf /home/u/app/dist", None),
        ("/home/u/app", "/home/u", "rm -rf ~/app/a ../app/b", None),
        (
            "/home/u/app",
            "/home/u",
            "cd / && rm -rf home/u/app/a",
            None,
        ),
        ("/home/u/app", "/home/u", "rm -rf /home/u/app2", outside),
        ("/home/u/app", "/home/u", "rm -rf /home/u/app*", outside),
        ("/home/u", "/home/u", "rm -rf build", None),
        ("/home/u", "/home/u", "find . -name '*.o' -delete", None),
        ("/home/u", "/home/u", "rm -rf ~", outside),
        ("/home/u", "/home/u", "rm -rf *", outside),
        ("/", "/root", "rm -rf build /tmp/a /var/tmp/a", None),
        ("/", "/root", "rm -rf /", outside),
        ("/", "/root", "rm -rf /*", outside),
        ("/", "/root", "rm -rf usr/lib", outside),
        ("/", "/root", "find / -delete", outside),
        ("/tmp/a/app", "/home/u", "rm -rf ../other", None),
        ("/tmp/a/app", "/home/u", "rm -rf ..", outside),
        ("/tmp/a/app", "/home/u", "rm -rf /tmp/*", outside),
        ("/tmp/a/app", "/tmp/a", "rm -rf ~/notes", outside),
    ] {
        let verdict = judge(json!({}), at(cwd, home, bash(command)));
        assert_eq!(verdict.reason(), reason, "{command} in {cwd}");
    }
}

#[test]
fn the_command_is_found_in_every_shape_of_call() {
    let (reset, discards) = ("git reset --hard", "deny git_discards_work");
    for (tool, args, expected) in [
        ("bash", json!({"cmd": reset}), discards),
        ("bash", json!({"cmd": "echo \r#; git stash drop"}), discards),
        ("terminal", json!({"command": reset}), discards),
        ("shell", json!({"command": [reset]}), discards),
        (
            "shell",
            json!({"command": ["bash", "-lc", reset]}),
            discards,
        ),
        (
            "shell",
            json!({"cmd": ["git", "reset", "--hard"]}),
            discards,
        ),
        ("shell", json!({"command": ["echo", "a;", reset]}), "allow"),
        ("shell", json!({"command": ["rm", "-r", "$X"]}), "allow"),
        (
            "shell",
            json!({"command": {"a": 1}}),
            "escalate command_unreadable",
        ),
        (
            "shell",
            json!({"cmd": "rm -r a", "workdir": "/etc"}),
            "deny deletes_outside",
        ),
        (
            "shell",
            json!({"cmd": "rm -r ../a", "workdir": "src"}),
            "allow",
        ),
        ("shell", json!({"command": ""}), "allow"),
        ("Bash", json!({"restart": true}), "allow"),
        ("take_note", json!({"command": reset}), "allow"),
    ] {
        let context = in_project(tool_call(tool, args.clone()));
        let verdict = judge(json!({"shell_tools": ["terminal"]}), context);
        assert_eq!(answer(&verdict), expected, "{tool} {args}");
    }
}

#[test]
fn users_add_and_exempt_commands() {
    let settings = json!({
        "deny": ["terraform destroy", "docker system prune -af", "kubectl delete --all", "reboot"],
        "escalate": ["npm publish", "git push * main"],
        "exempt": ["git clean *", "git branch -D tmp/*", "rm -rf /data/*", "eval *"],
        "temp_directories": ["~/.cache"],
    });
    let (denied, escalated) = ("deny command_listed", "escalate command_listed");
    for (command, expected) in [
        ("sudo /bin/terraform -chdir=a destroy -auto-approve", denied),
        ("terraform plan; echo terraform destroy", "allow"),
        ("docker system prune -f -a", denied),
        ("docker system prune -f", "allow"),
        ("kubectl --all=true -n a delete pods", denied),
        ("sh -c 'reboot now'", denied),
        ("npm publish --tag next", escalated),
        ("git push origin main", escalated),
        ("git push -f origin main", "deny git_rewrites_remote"),
        ("sudo git clean -fd", "allow"),
        ("git clean -fd; git stash drop", "deny git_discards_work"),
        ("git branch -D tmp/a", "allow"),
        ("git branch -D tmp/a main", "deny git_discards_work"),
        ("rm -rf /data/a", "allow"),
        ("rm -rf /data/../etc", "deny deletes_outside"),
        ("rm -rf /data/$X", "escalate target_unknown"),
        ("eval \"$(ssh-agent)\"", "allow"),
        ("eval git stash drop", "deny git_discards_work"),
        ("find ~/.cache/pip -delete", "allow"),
        ("rm -rf ~/.cache", "deny deletes_outside"),
    ] {
        let verdict = judge(settings.clone(), in_project(bash(command)));
        assert_eq!(answer(&verdict), expected, "{command}");
    }
}

#[test]
fn bad_settings_stop_start_up() {
    for (settings, problem) in [
        (json!({"deny": [" "]}), "empty"),
        (json!({"deny": ["a [b"]}), "`a [b`"),
        (json!({"exempt": ["a | b"]}), "plain words"),
        (json!({"temp_directories": ["cache"]}), "must start with"),
        (json!({"allow": []}), "`allow`"),
    ] {
        let error = testing::load::<ShellGuard>(settings).err().unwrap();
        assert!(error.to_string().contains(problem), "{error}");
    }
}

#[test]
fn a_message_holds_no_part_of_the_call() {
    for command in ["rm -r /orion", "git branch -D orion", "$orion", "'orion"] {
        let verdict = judge(json!({}), bash(command));
        assert!(!verdict.message().unwrap().contains("orion"));
    }
}

#[test]
fn what_is_too_deep_or_grows_too_much_is_escalated_and_a_long_document_is_not() {
    for command in [
        format!("{}a{}", "$(".repeat(10_000), ")".repeat(10_000)),
        "eval ".repeat(10_000),
        format!("a=aaaaaaaa; {}", "a=$a$a; ".repeat(100)),
        "a;".repeat(500_000),
    ] {
        let verdict = judge(json!({}), bash(&command));
        assert_eq!(answer(&verdict), "escalate command_unreadable");
    }
    let document = format!("cat > a <<'E'\n{}E\n", "rm -rf /\n".repeat(200_000));
    assert_eq!(answer(&judge(json!({}), bash(&document))), "allow");
    let verdict = judge(json!({}), bash(&format!("{document}git stash drop")));
    assert_eq!(answer(&verdict), "deny git_discards_work");
}
