//! The guards behind the host's catalogue of tools. The commands are only text, and are never run.

use hookcell::{Config, Host, Step};
use hookcell_tests::accuracy::builtin;
use serde_json::{Value, json};

use crate::cli::manual::blocks;

/// The decision and the reason, for an agent in `cwd` whose project is `/home/u/project`.
async fn answer(host: &Host, cwd: &str, tool: &str, args: &Value) -> String {
    let directories = json!({"cwd": cwd, "home": "/home/u", "project": "/home/u/project"});
    let step =
        Step::pre_tool_call("1", tool, args).with("extensions", json!({"hookcell": directories}));
    let outcome = host.session("s").emit(step).await;
    let verdict = outcome.verdict();
    match verdict.reason.as_deref() {
        None => "allow".into(),
        Some(reason) if verdict.is_liftable() => format!("escalate {reason}"),
        Some(reason) => format!("deny {reason}"),
    }
}

/// A case is a line: the tool, its arguments, `=>` and the answer.
async fn assert_cases(host: &Host, cwd: &str, cases: &str) {
    let mut wrong = Vec::new();
    for case in cases.lines() {
        let (call, expected) = case.split_once(" => ").unwrap();
        let (tool, args) = call.trim().split_once(' ').unwrap();
        let answer = answer(host, cwd, tool, &serde_json::from_str(args).unwrap()).await;
        if answer != expected {
            wrong.push(format!("{}, but got: {answer}", case.trim()));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

async fn load(toml: &str) -> Host {
    let config = Config::from_toml(toml, "/srv/policy/hookcell.toml").unwrap();
    hookcell_tests::builder(config).load().await.unwrap()
}

const ROOT: &str = "/home/u/project";

#[tokio::test]
async fn shell_guard_finds_the_command_in_every_shape_of_call() {
    assert_cases(
        &builtin("shell-guard", "").await,
        ROOT,
        r#"Monitor {"command": "git clean -fdx"} => deny git_discards_work
        mcp__box__bash {"command": "git clean -fdx"} => deny git_discards_work
        run_shell {"command": "git clean -fdx"} => deny git_discards_work
        bash {"cmd": "git reset --hard"} => deny git_discards_work
        bash {"cmd": "echo \r#; git stash clear"} => deny git_discards_work
        exec_command {"command": "ls", "cmd": "git reset --hard"} => deny git_discards_work
        shell {"command": ["git reset --hard"]} => deny git_discards_work
        shell {"command": ["bash", "-lc", "git reset --hard"]} => deny git_discards_work
        shell {"cmd": ["git", "reset", "--hard"]} => deny git_discards_work
        shell {"command": ["echo", "a;", "git reset --hard"]} => allow
        shell {"command": ["rm", "-r", "$X"]} => allow
        shell {"command": []} => allow
        shell {"cmd": "rm -r a", "workdir": "/etc"} => deny deletes_outside
        shell {"cmd": "rm -r ../a", "workdir": "src"} => allow
        shell {"command": ""} => allow
        run_command {"command": "git", "args": ["clean", "-fdx"]} => deny git_discards_work
        run_command {"command": "git", "args": "clean -fdx"} => deny git_discards_work
        run_command {"command": ["git", "clean"], "args": ["-fdx"]} => deny git_discards_work
        Bash {"command": "git clean -fdx", "args": ["-n"]} => deny git_discards_work
        run_command {"command": "bash", "args": ["-c", "ls"]} => allow
        run_command {"command": "echo", "args": ["it's; git clean -fdx"]} => allow
        terminal {"commands": ["ls", "git reset --hard"]} => deny git_discards_work
        terminal {"commands": ["cd /", "rm -r etc"]} => deny deletes_outside
        shell {"commands": ["cd src", "rm -r ../a"]} => deny deletes_outside
        shell {"commands": ["cat <<E", "git stash clear"]} => deny git_discards_work
        shell {"commands": ["cd src", "rm -r a"]} => allow
        take_note {"command": "git reset --hard"} => allow
        execute_sql {"command": "select count(*) from a"} => allow"#,
    )
    .await;
}

#[tokio::test]
async fn a_shell_call_with_no_readable_command_is_escalated() {
    for guard in ["shell-guard", "path-guard"] {
        assert_cases(
            &builtin(guard, "").await,
            ROOT,
            r#"Bash {} => escalate command_unreadable
            mcp__box__bash {"line": "git clean -fdx"} => escalate command_unreadable
            shell {"command": {"a": 1}} => escalate command_unreadable
            shell {"command": "git", "args": [{"a": 1}]} => escalate command_unreadable
            Bash {"restart": true} => allow
            read_bash {"shellId": "1", "delay": 5} => allow"#,
        )
        .await;
    }
}

#[tokio::test]
async fn path_guard_finds_the_files_of_every_shape_of_call() {
    assert_cases(
        &load("[[interceptor]]\nsource = 'builtin:path-guard'").await,
        ROOT,
        r#"Read {"file_path": "~/project/../.npmrc"} => deny credential_path
        Read {"file_path": "/srv/policy/hookcell.toml"} => allow
        Edit {"file_path": "/srv/policy/hookcell.toml"} => deny hookcell_file
        NotebookEdit {"notebook_path": "/srv/policy/hookcell.toml"} => deny hookcell_file
        Write {"file_path": ".gitignore", "content": ".env"} => allow
        Grep {"pattern": ".env"} => allow
        Grep {"pattern": "a", "path": "~/.aws"} => deny credential_path
        Grep {"pattern": "a", "glob": "**/.env*"} => deny credential_path
        Grep {"pattern": "a", "glob": "!.env"} => allow
        Glob {"pattern": "*", "path": "~/.ssh"} => allow
        read_many_files {"include": ["a", ".e*"]} => deny credential_path
        mcp__fs__read_multiple_files {"paths": ["a", ".env"]} => deny credential_path
        mcp__fs__move_file {"source": "/srv/policy", "destination": "/tmp/a"} => deny hookcell_file
        copy_file {"source": "/srv/policy/hookcell.toml", "destination": "/tmp/a"} => allow
        resources/read {"uri": "file:///app/%2eenv"} => deny credential_path
        str_replace_editor {"command": "view", "path": "/srv/policy/hookcell.toml"} => allow
        attach {"items": [{"filePath": ".env"}]} => deny credential_path
        attach {"path": "/srv/policy/hookcell.toml"} => escalate hookcell_file
        send_email {"to": "pat@example.env", "body": ".env"} => allow
        mcp__box__bash {"command": "cat .env"} => deny credential_path
        apply_patch {"command": "*** Begin Patch\n*** Add File: .env\n+A=1"} => deny credential_path
        apply_patch {"command": "*** Update File: a\r\n*** Move to: .codex/hooks.json\r\n"} => deny hook_settings
        apply_patch {"command": "--- a/.env\t2026\n+++ b/.env\t2026"} => deny credential_path
        apply_patch {"command": "*** Add File: .gitignore\n+.env\n+*** Add File: .env"} => allow"#,
    )
    .await;
}

#[tokio::test]
async fn a_tool_that_an_operator_adds_is_known_to_every_guard() {
    let policy = r#"
        tool = [
          { name = "job", command = "line", workdir = "in" },
          { name = "publish", read_tree = ["site"], workdir = "in" },
          { name = "mcp__robot__bash", ignore = true },
        ]
        interceptor = [
          { source = "builtin:path-guard" },
          { source = "builtin:shell-guard", settings.shell_tools = ["console"] },
        ]"#;
    assert_cases(
        &load(policy).await,
        ROOT,
        r#"mcp__ci__job {"line": "rm -r a", "in": "/opt"} => deny deletes_outside
        job {"line": "cat .env"} => deny credential_path
        publish {"site": ".aws", "in": "~"} => deny credential_path
        mcp__robot__bash {"command": "git reset --hard"} => allow
        console {"command": "git reset --hard"} => deny git_discards_work
        console {"cmd": "cat .env"} => deny credential_path"#,
    )
    .await;
}

#[tokio::test]
async fn the_project_stays_put_after_cd() {
    let policy = r#"interceptor = [
        { source = "builtin:path-guard", settings.read_only = ["./migrations"] },
        { source = "builtin:shell-guard" },
    ]"#;
    assert_cases(
        &load(policy).await,
        "/home/u/project/src",
        r#"Bash {"command": "rm ../migrations/1.sql"} => deny read_only_path
        Write {"file_path": "/home/u/project/migrations/1.sql"} => deny read_only_path
        Write {"file_path": "migrations/1.sql"} => allow
        Bash {"command": "rm -rf ../node_modules"} => allow
        Bash {"command": "rm -rf ../../other"} => deny deletes_outside"#,
    )
    .await;
}

#[tokio::test]
async fn the_annotations_in_the_manual_are_what_a_rule_sees() {
    let calls = [
        r#"run_shell_command {"command": "make", "dir_path": "src"} => deny same"#,
        r#"mcp__fs__move_file {"destination": "b", "source": "a"} => deny same"#,
    ];
    let shown = blocks("docs/tools.md", "json");
    assert_eq!(shown.len(), calls.len());
    for (annotation, call) in shown.iter().zip(calls) {
        let policy = format!(
            "[[interceptor]]
            source = 'builtin:rules'
            [[interceptor.settings.rule]]
            when = '''context.extensions.hookcell.tool == {annotation}'''
            verdict = {{ decision = 'deny', reason = 'same' }}"
        );
        assert_cases(&load(&policy).await, ROOT, call).await;
    }
}
