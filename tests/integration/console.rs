//! The console's API, called over HTTP. The page has tests of its own, in a browser.

mod access;
mod activity;
mod approvals;
mod large_log;
mod policy;

use std::fs;
use std::process::Output;

use hookcell_tests::hookcell;
use hookcell_tests::service::{Replica, Reply, call, eventually};
use serde_json::Value;
use tempfile::TempDir;

const ALLOW: &str = "[[interceptor]]\nsource = 'builtin:allow'\n";
const LOG: &str = "audit.path = 'audit.jsonl'\n";
const ALONE: &[&str] = &["console", "--listen=127.0.0.1:0", "--config=hookcell.toml"];
const IN_SERVE: &[&str] = &["serve", "--listen=127.0.0.1:0", "--console=127.0.0.1:0"];

/// A running console in a home of its own, with a token for Dana.
struct Console {
    server: Replica,
    url: String,
    token: String,
    dir: TempDir,
}

fn directory(policy: &str) -> TempDir {
    let dir = tempfile::tempdir().unwrap();
    fs::write(dir.path().join("hookcell.toml"), policy).unwrap();
    dir
}

fn run(dir: &TempDir, args: &[&str]) -> Output {
    hookcell(dir.path()).args(args).output().unwrap()
}

fn add_token(dir: &TempDir, name: &str) -> String {
    let made = run(dir, &["console", "token", "add", name]);
    assert!(made.status.success(), "{made:?}");
    String::from_utf8(made.stdout).unwrap().trim().to_owned()
}

fn spawn(dir: &TempDir, args: &[&str]) -> Replica {
    let mut command = hookcell(dir.path());
    command.args(args);
    Replica::spawn(command)
}

fn refusal(reply: &Reply) -> (u16, String) {
    let code = reply.json()["error"]["code"].as_str().map(str::to_owned);
    (reply.status, code.unwrap_or_default())
}

impl Console {
    fn start(policy: &str, args: &[&str]) -> Self {
        Self::start_in(directory(policy), args)
    }

    fn start_in(dir: TempDir, args: &[&str]) -> Self {
        let (token, mut server) = (add_token(&dir, "dana"), spawn(&dir, args));
        let url = match args[0] {
            "console" => server.url.clone(),
            _ => server.next_url(),
        };
        Self {
            server,
            url,
            token,
            dir,
        }
    }

    fn send(&self, method: &str, path: &str, headers: &[(&str, &str)], body: &str) -> Reply {
        let url = format!("{}{path}", self.url);
        self.server.send_to(method, &url, headers, body)
    }

    fn send_as(&self, token: &str, method: &str, path: &str, body: &str) -> Reply {
        let bearer = format!("Bearer {token}");
        let headers = [
            ("authorization", bearer.as_str()),
            ("content-type", "application/json"),
        ];
        self.send(method, path, &headers, body)
    }

    fn ask(&self, path: &str) -> Reply {
        self.send_as(&self.token, "GET", path, "")
    }

    fn get(&self, path: &str) -> Value {
        let reply = self.ask(path);
        assert_eq!(reply.status, 200, "{reply:?}");
        reply.json()
    }

    fn post(&self, path: &str, body: &str) -> Reply {
        self.send_as(&self.token, "POST", path, body)
    }

    /// The activity, once the whole log has been read.
    fn activity(&self, query: &str) -> Value {
        eventually("the log to be read", || {
            Some(self.get(&format!("/api/activity?{query}"))).filter(|it| it["complete"] == true)
        })
    }

    /// Has the service beside the console judge a call.
    fn emit(&self, session: &str, tool: &str, args: &Value) -> Value {
        self.server.emit(&call(session, 0, tool, args)).json()
    }
}
