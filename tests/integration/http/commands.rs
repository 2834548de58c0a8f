//! What each command sends, and what it shows of the grant.

use std::fs::File;
use std::process::Command;

use hookcell_tests::service::{self, Replica};
use hookcell_tests::{guest, hookcell};
use serde_json::{Value, json};

use super::caller;
use super::server::Server;
use crate::scratch::ScratchDir;

const KEY: &str = "made-up-key-0123";

/// A policy that grants `server`, with a header from a variable.
struct Project {
    dir: ScratchDir,
    server: Server,
}

impl Project {
    fn new() -> Self {
        let (dir, server) = (ScratchDir::new(), Server::start());
        let project = Self { dir, server };
        let grant = format!(
            "grant.http = [{{ origin = '{}', headers.X-Key.env = 'SERVICE_KEY' }}]",
            project.server.url("")
        );
        project.dir.write("hookcell.toml", caller(&grant));
        project
    }

    fn command(&self) -> Command {
        let mut command = hookcell(self.dir.path());
        command.env("SERVICE_KEY", KEY);
        command
    }

    fn run(&self, args: &[&str]) -> (i32, String) {
        output(self.command().args(args))
    }

    fn args(&self, path: &str) -> Value {
        json!({"url": self.server.url(path)})
    }
}

/// The exit code, and stdout followed by stderr. Neither may hold the key.
fn output(command: &mut Command) -> (i32, String) {
    let output = command.output().unwrap();
    let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert!(!text.contains(KEY), "{text}");
    (output.status.code().unwrap(), text)
}

#[test]
fn a_hook_calls_the_service_and_denies_when_it_fails() {
    let project = Project::new();
    for (path, denies) in [("/", false), ("/cut", true)] {
        let event = json!({
            "hook_event_name": "PreToolUse", "session_id": "s", "cwd": project.dir.path(),
            "tool_name": "send", "tool_use_id": "1", "tool_input": project.args(path),
        });
        project.dir.write("event", event.to_string());
        let mut hook = project.command();
        hook.args(["hook", "claude-code", "--config", "hookcell.toml"]);
        let (_, said) = output(hook.stdin(File::open(project.dir.path().join("event")).unwrap()));
        assert_eq!(said.contains("got no reply"), denies, "{said}");
    }
    let requests = project.server.requests();
    assert_eq!(requests.len(), 2);
    assert!(requests[0].contains(&format!("x-key: {KEY}")));
}

#[test]
fn serve_calls_the_service() {
    let project = Project::new();
    let served = Replica::start_with(project.command(), &[]);
    for (sequence, path) in [(0, "/"), (1, "/cut")] {
        let context = service::call("s", sequence, "send", &project.args(path));
        let answer = served.emit(&context).json().to_string();
        assert_eq!(answer.contains("got no reply"), path == "/cut", "{answer}");
    }
    assert_eq!(project.server.requests().len(), 2);
}

#[test]
fn a_dry_run_sends_nothing_unless_asked() {
    let project = Project::new();
    let args = project.args("/").to_string();
    let call =
        json!({"id": "1", "type": "function", "function": {"name": "send", "arguments": args}});
    let chat = json!({"messages": [{"role": "assistant", "tool_calls": [call]}]});
    project.dir.write("chats", chat.to_string());
    let config = ["--config", "hookcell.toml"];
    let explain = [&["explain", "--tool", "send", "--args", &args], &config[..]].concat();
    let (replay, demo) = (vec!["replay", "chats"], [&["demo"], &config[..]].concat());
    for args in [&explain, &replay, &demo] {
        // Nor do they need the key.
        let (_, said) = output(project.command().args(args).env_remove("SERVICE_KEY"));
        assert!(said.contains("add --allow-http"), "{args:?}: {said}");
    }
    let (code, said) = project.run(&explain);
    assert!(code == 1 && said.contains("sends nothing"), "{said}");
    assert_eq!(project.server.connections(), 0);

    for (args, sent) in [(explain, 1), (replay, 2)] {
        let (code, said) = project.run(&[&args[..], &["--allow-http"]].concat());
        assert_eq!((code, project.server.requests().len()), (0, sent), "{said}");
    }
}

#[test]
fn check_and_inspect_say_that_payload_can_leave() {
    let project = Project::new();
    let (_, said) = project.run(&["check"]);
    let line = format!(
        "{} (payload can leave through it), x-key from $SERVICE_KEY",
        project.server.url("")
    );
    assert!(said.contains(&line), "{said}");
    let (code, said) = output(project.command().arg("check").env_remove("SERVICE_KEY"));
    assert!(
        code == 2 && said.contains("SERVICE_KEY: it is not set"),
        "{said}"
    );

    for (keys, warning) in [
        ("", "any request will fail"),
        ("grant.http = ['http://a.test']", "unencrypted"),
    ] {
        project.dir.write("hookcell.toml", caller(keys));
        let (code, said) = project.run(&["check"]);
        assert!(code == 0 && said.contains(warning), "{said}");
    }
    for (name, imports) in [("caller", true), ("reader", false)] {
        let file = guest(name);
        let (_, said) = project.run(&["inspect", file.to_str().unwrap()]);
        assert_eq!(said.contains("payload can leave"), imports, "{said}");
    }
    assert_eq!(project.server.connections(), 0);
}

#[test]
fn a_case_scripts_the_replies_and_never_reaches_the_service() {
    let project = Project::new();
    let url = project.server.url("/a");
    let run = |keys: &str| {
        let case = format!("[[case]]\nname = 'a'\ntool = 'send'\nargs.url = '{url}'\n{keys}");
        project.dir.write("cases.toml", &case);
        output(project.command().arg("test").env_remove("SERVICE_KEY"))
    };
    let scripted = format!("{{ url = '{url}', method = 'post', status = 201, reply.ok = true }}");
    for (keys, code, text) in [
        (
            &*format!("expect = 'allow'\nmessage = '201 {{\"ok\":true}}'\nhttp = [{scripted}]"),
            0,
            "1 passed",
        ),
        (
            "expect = 'failure'\nhttp = [{ down = true }]",
            0,
            "1 passed",
        ),
        (
            "expect = 'failure'",
            1,
            "no request without a [[case.http]], got POST",
        ),
        (
            "expect = 'allow'\nhttp = [{}, {}]",
            1,
            "expected a request, got none",
        ),
        (
            "expect = 'allow'\nhttp = [{ request.a = 1 }]",
            1,
            r#"with {"a":1}, got POST"#,
        ),
        (
            "expect = 'allow'\nhttp = [{ down = true, status = 200 }]",
            2,
            "gives no reply",
        ),
    ] {
        let (got, said) = run(keys);
        assert!(got == code && said.contains(text), "{keys}: {said}");
    }
    assert_eq!(project.server.connections(), 0);
}
