//! `hookcell serve`, called over HTTP.

mod access;
mod limits;
mod openapi;
mod replicas;
mod routes;
mod sessions;

use std::fs;

use hookcell_tests::service::{Replica, Reply, call, eventually};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::host::approvals::asks;

const ALLOW: &str = "[[interceptor]]\nsource = 'builtin:allow'\n";
const QUEUE: &str = "approval = { resolver = 'queue', timeout_ms = 120000 }\n";
const EMITTER: (&str, &str) = ("authorization", "Bearer emitter-0123456789");
const APPROVER: (&str, &str) = ("authorization", "Bearer approver-0123456789");

/// A directory with this policy and both tokens, saved as Windows would.
fn directory(policy: &str) -> TempDir {
    let dir = tempfile::tempdir().unwrap();
    fs::write(dir.path().join("hookcell.toml"), policy).unwrap();
    for (name, (_, header)) in [("emit", EMITTER), ("approve", APPROVER)] {
        let token = header.trim_start_matches("Bearer ");
        fs::write(dir.path().join(name), format!("\u{feff}{token}\r\n")).unwrap();
    }
    dir
}

/// A replica on which anyone local may emit, and the approver may approve.
fn start(dir: &TempDir, flags: &[&str]) -> Replica {
    Replica::start(
        dir.path(),
        &[&["--approver-token-file", "approve"], flags].concat(),
    )
}

fn refusal(reply: &Reply) -> (u16, String) {
    let body = reply.json();
    assert_eq!(body["proceed"], false);
    (
        reply.status,
        body["error"]["code"].as_str().unwrap().to_owned(),
    )
}

fn next_question(replica: &Replica) -> Value {
    eventually("a question", || {
        let listed = replica.send("GET", "/v1/approvals", &[APPROVER], "").json();
        listed["approvals"].get(0).cloned()
    })
}

fn answer(replica: &Replica, question: &Value, verb: &str, body: &str) -> Reply {
    let path = format!("/v1/approvals/{}/{verb}", question["id"].as_str().unwrap());
    replica.send("POST", &path, &[APPROVER], body)
}
