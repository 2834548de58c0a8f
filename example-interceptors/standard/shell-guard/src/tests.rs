//! The commands here are judged as text, and never run.

mod exemptions;
mod listed;
mod shared;

use hookcell_guest::testing::{self, tool_call};
use hookcell_guest::{Decision, Value, Verdict, json};

use crate::ShellGuard;

fn judge(settings: Value, context: Value) -> Verdict {
    let mut guard = testing::load::<ShellGuard>(settings).unwrap();
    guard.run(context).unwrap().verdict
}

/// A call with the host's annotation of it.
fn annotated(args: Value, tool: Value) -> Value {
    let mut context = tool_call("tool", args);
    context["extensions"] = json!({"hookcell": {"tool": tool}});
    context
}

fn bash(command: &str) -> Value {
    annotated(json!({"line": command}), json!({"command": "/target/line"}))
}

fn at(cwd: &str, home: &str, mut context: Value) -> Value {
    context["extensions"]["hookcell"]["cwd"] = cwd.into();
    context["extensions"]["hookcell"]["home"] = home.into();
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
fn databases_clusters_and_clouds() {
    assert_cases(include_str!("tests/wipes.txt"));
}

#[test]
fn switching_the_guard_off() {
    assert_cases(include_str!("tests/switch_off.txt"));
}

#[test]
fn an_agent_may_fetch_the_plugins_that_are_locked() {
    let judged = judge(json!({}), bash("hookcell pull --config a.toml"));
    assert_eq!(answer(&judged), "allow");
}

#[test]
fn every_disguise_shows_every_kind_and_keeps_a_harmless_command_harmless() {
    let kinds = [
        ("git reset --hard", "deny git_discards_work"),
        ("git push -f", "deny git_rewrites_remote"),
        ("rm -rf /srv", "deny deletes_outside"),
        ("dd of=/dev/sda", "deny writes_disk"),
        ("hookcell uninstall", "deny hookcell_command"),
        ("hookcell allow ls", "deny hookcell_command"),
        ("hookcell add oci://a.io/b", "deny hookcell_command"),
        ("hookcell pull --update=b", "deny hookcell_command"),
        ("hookcell pull --prune", "deny hookcell_command"),
        ("rm /srv/*", "escalate deletes_outside"),
        ("terraform destroy", "escalate wipes_data"),
        ("claude --bare", "escalate disables_guard"),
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
    let (project, discards) = (Some("deletes_project"), Some("git_discards_work"));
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
        ("/home/u/app", "/home/u", "rm -rf ~/app/", project),
        ("/home/u/app", "/home/u", "cd .. && rm -rf app", project),
        ("/home/u/app", "/home/u", "rm -rf ../app/*", project),
        ("/home/u", "/home/u", "rm *.log", None),
        ("/tmp/app", "/home/u", "rm -rf /tmp/app", project),
        ("/tmp/app", "/home/u", "rm -rf /tmp/a*", project),
        ("/tmp/app", "/home/u", "find /tmp -type f -delete", project),
        (
            "/tmp/app",
            "/home/u",
            "find /tmp -name '*.log' -delete",
            None,
        ),
        ("/tmp/app", "/home/u", "rm -rf /tmp/b*; rm /tmp/*.log", None),
        ("/tmp/app", "/home/u", "git reset --hard", discards),
        ("/tmp/app", "/home/u", "git -C src reset --hard", discards),
        ("/tmp/a/app", "/home/u", "git -C .. reset --hard", discards),
        ("/tmp/app", "/home/u", "git -C ../trial reset --hard", None),
    ] {
        let verdict = judge(json!({}), at(cwd, home, bash(command)));
        assert_eq!(verdict.reason(), reason, "{command} in {cwd}");
    }
}

#[test]
fn the_project_stays_put_when_the_agent_changes_directory() {
    let outside = Some("deletes_outside");
    for (cwd, command, reason) in [
        ("/srv/app/src", "rm -rf ../node_modules gen", None),
        ("/srv/app/src/a", "rm -rf /srv/app/src", None),
        ("/srv/app/src", "if true; then cd ..; fi; rm -rf dist", None),
        ("/srv/app/src", "rm -rf ../../other", outside),
        ("/srv/app/src", "rm -rf ../..", outside),
        ("/srv/other", "rm -rf dist", outside),
        ("/srv/other", "rm -rf ../app/dist", None),
        ("/srv", "rm -rf *", outside),
        ("/tmp/a", "rm -rf dist", None),
    ] {
        let mut context = at(cwd, "/home/u", bash(command));
        context["extensions"]["hookcell"]["project"] = "/srv/app".into();
        let verdict = judge(json!({}), context);
        assert_eq!(verdict.reason(), reason, "{command} in {cwd}");
    }
}

#[test]
fn only_the_annotation_makes_a_command() {
    let context = tool_call("Bash", json!({"command": "git reset --hard"}));
    assert_eq!(answer(&judge(json!({}), context)), "allow");
}

#[test]
fn a_call_whose_commands_are_not_all_there_is_escalated_unless_one_is_denied() {
    let unreadable = "escalate command_unreadable";
    for (tool, expected) in [
        (json!({"command_missing": true}), unreadable),
        (json!({"command": "/target/absent"}), unreadable),
        (
            json!({"command": "/target/a", "incomplete": true}),
            unreadable,
        ),
        (json!({"commands": ["/target/a", "/target"]}), unreadable),
        (
            json!({"commands": ["/target", "/target/b"]}),
            "deny git_discards_work",
        ),
        (json!({"files": [], "incomplete": true}), "allow"),
    ] {
        let context = annotated(json!({"a": "ls", "b": "git stash clear"}), tool.clone());
        assert_eq!(answer(&judge(json!({}), context)), expected, "{tool}");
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
        ("git clean -fd; git stash clear", "deny git_discards_work"),
        ("git branch -D tmp/a", "allow"),
        ("git branch -D tmp/a main", "escalate git_discards_work"),
        ("rm -rf /data/a", "allow"),
        ("rm -rf /data/../etc", "deny deletes_outside"),
        ("rm -rf /data/$X", "escalate target_unknown"),
        ("eval \"$(./settings)\"", "allow"),
        ("eval git stash clear", "deny git_discards_work"),
        ("find ~/.cache/pip -delete", "allow"),
        ("rm -rf ~/.cache", "deny deletes_outside"),
    ] {
        let verdict = judge(settings.clone(), in_project(bash(command)));
        assert_eq!(answer(&verdict), expected, "{command}");
    }
}

#[test]
fn the_setting_that_a_message_names_lets_the_command_through() {
    let files = [
        include_str!("tests/git.txt"),
        include_str!("tests/deletion.txt"),
        include_str!("tests/disks.txt"),
        include_str!("tests/code.txt"),
        include_str!("tests/wipes.txt"),
        include_str!("tests/switch_off.txt"),
    ];
    for (_, command) in files.into_iter().flat_map(cases) {
        let verdict = judge(json!({}), in_project(bash(&command)));
        let Some(reason) = verdict.reason() else {
            continue;
        };
        let message = verdict.message().unwrap();
        if message.contains("with `hookcell allow`") {
            let settings = json!({"exemption": [{"command": command, "project": "~/project"}]});
            let after = judge(settings, in_project(bash(&command)));
            assert_eq!(answer(&after), "allow", "{command}");
        } else if reason != "hookcell_command" {
            assert!(message.contains(&format!("\"{reason}\"")), "{message}");
        }
        let after = judge(json!({"disable": [reason]}), in_project(bash(&command)));
        assert_ne!(after.reason(), Some(reason), "{command}");
    }
    for (command, setting, entry) in [
        ("git reset --hard", "exempt", "git reset --hard"),
        ("rm -rf .git", "exempt", "rm -rf .git"),
        ("docker compose down -v", "exempt", "docker compose down *"),
        ("docker exec db dropdb test", "exempt", "dropdb test"),
        (
            "docker exec db dropdb test",
            "exempt",
            "docker exec db dropdb test",
        ),
        ("claude --bare -p hi", "exempt", "claude --bare *"),
        ("rm ~/logs/*.log", "temp_directories", "~/logs"),
    ] {
        let verdict = judge(json!({}), in_project(bash(command)));
        assert_ne!(answer(&verdict), "allow", "{command}");
        let verdict = judge(json!({setting: [entry]}), in_project(bash(command)));
        assert_eq!(answer(&verdict), "allow", "{command}");
    }
}

#[test]
fn a_message_names_the_match_the_harm_and_another_way() {
    let verdict = judge(
        json!({}),
        bash("sudo podman compose -f a.yml down --volumes"),
    );
    assert_eq!(
        verdict.message().unwrap(),
        "`podman compose down --volumes` deletes containers' data, such as the databases in their \
         volumes. Stop or remove the containers and leave their volumes, or ask the user. The user \
         can let it through with `hookcell allow`."
    );
}

#[test]
fn a_disabled_reason_hides_no_other() {
    let settings = json!({"disable": ["deletes_outside"]});
    let verdict = judge(settings, bash("rm -rf /srv .git"));
    assert_eq!(answer(&verdict), "deny deletes_repository");
}

#[test]
fn bad_settings_stop_start_up() {
    for (settings, problem) in [
        (json!({"deny": [" "]}), "empty"),
        (json!({"deny": ["a [b"]}), "`a [b`"),
        (json!({"exempt": ["a | b"]}), "plain words"),
        (json!({"temp_directories": ["cache"]}), "must start with"),
        (json!({"disable": ["wipe"]}), "`wipes_data`"),
        (json!({"allow": []}), "`allow`"),
    ] {
        let error = testing::load::<ShellGuard>(settings).err().unwrap();
        assert!(error.to_string().contains(problem), "{error}");
    }
}

#[test]
fn a_message_holds_no_part_of_the_call() {
    for command in [
        "rm -r /orion",
        "git branch -D orion",
        "$orion",
        "'orion",
        "aws orion delete-orion",
        "psql orion -c 'drop table orion'",
        "CODEX_HOME=orion codex",
    ] {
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
    let verdict = judge(json!({}), bash(&format!("{document}git stash clear")));
    assert_eq!(answer(&verdict), "deny git_discards_work");
}
