//! What users stored with earlier releases, which every later one must open whole.
//! `tests/fixtures/README.md` lists the fixtures, and the other tests that open them.

mod gateway;
mod guards;
mod plugins;

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;
use std::path::Path;

use hookcell::{Agent, Config, PendingApproval, StateUrl, Step};
use hookcell_tests::plugins::succeed;
use hookcell_tests::service::Valkey;
use hookcell_tests::{builder, fixture, hookcell};
use serde_json::json;

use crate::scratch::ScratchDir;

fn copy_of(fixture: &str) -> ScratchDir {
    let dir = ScratchDir::new();
    dir.add_fixture(fixture);
    dir
}

/// The stored session has made two of its three calls, and has a label.
async fn resume(dir: &Path, url: Option<String>) {
    let mut config = Config::from_file(dir.join("hookcell.toml")).unwrap();
    config.state.url = url.map_or(config.state.url, StateUrl::Redis);
    let session = builder(config)
        .load()
        .await
        .unwrap()
        .stored_session(Agent::default(), "kept");
    for (sequence, tool, reason) in [(2, "send", "after_untrusted"), (3, "ls", "budget_exceeded")] {
        let outcome = session
            .emit(Step::pre_tool_call("1", tool, json!({})))
            .await;
        assert_eq!(
            (
                outcome.record().sequence,
                outcome.verdict().reason.as_deref()
            ),
            (sequence, Some(reason))
        );
    }
}

#[tokio::test]
async fn a_session_and_its_audit_log_go_on_from_0_1_0() {
    let dir = copy_of("0.1.0/project");
    resume(dir.path(), None).await;
    succeed(hookcell(dir.path()).args(["audit", "verify"]));
    let shown =
        succeed(hookcell(dir.path()).args(["audit", "show", "--session", "kept", "--json"]));
    assert_eq!(shown.lines().count(), 4, "{shown}");
    let shown = succeed(hookcell(dir.path()).args(["log", "--all", "--config", "hookcell.toml"]));
    assert!(shown.contains("blocked a call of send"), "{shown}");
}

#[tokio::test]
async fn a_session_in_redis_goes_on_from_0_1_0() {
    let (dir, valkey) = (copy_of("0.1.0/project"), Valkey::start());
    let commands = dir.read("state.redis");
    let mut server = TcpStream::connect(valkey.url().rsplit('@').next().unwrap()).unwrap();
    write!(server, "AUTH {}\n{commands}QUIT\n", Valkey::PASSWORD).unwrap();
    assert!(
        BufReader::new(server)
            .lines()
            .all(|reply| !reply.unwrap().starts_with('-'))
    );
    resume(dir.path(), Some(valkey.url())).await;
}

#[test]
fn a_question_cases_and_an_installed_hook_of_0_1_0_are_understood() {
    let dir = copy_of("0.1.0/project");
    let question: PendingApproval = serde_json::from_str(&dir.read("approval.json")).unwrap();
    assert_eq!(question.request.context.tool_name(), Some("send"));
    assert!(hookcell::describe_request(&question.request).contains(" of send, in session"));
    succeed(hookcell(dir.path()).args(["test", "."]));
    succeed(
        hookcell(dir.path())
            .args(["uninstall", "claude-code"])
            .env("CLAUDE_CONFIG_DIR", dir.path()),
    );
    assert_eq!(dir.json("settings.json"), json!({"model": "kept"}));
}

#[tokio::test]
async fn stored_deferred_questions_still_wait_and_a_stored_yes_passes_once() {
    let dir = copy_of("0.2.0/deferred");
    fs::copy(fixture("0.1.0/plugin/plugin.wasm"), dir.join("plugin.wasm")).unwrap();
    fs::create_dir(dir.join("files")).unwrap();
    let config = Config::from_file(dir.join("hookcell.toml")).unwrap();
    let host = builder(config).load().await.unwrap();
    let retry = async |name: &str| host.emit_json(&fs::read(dir.join(name)).unwrap()).await;

    let waiting = host.approvals().list().await.unwrap();
    assert_eq!(waiting.len(), 1);
    assert_eq!(
        retry("waiting.json").await.pending_question(),
        Some(&*waiting[0].id)
    );
    let passed = retry("approved.json").await;
    assert_eq!(passed.approval().unwrap().by.as_deref(), Some("dana"));
    assert_eq!(
        passed.target().unwrap().view().canonical(),
        r#"{"text":"edited"}"#
    );
    assert!(!retry("approved.json").await.proceeds());
    succeed(hookcell(dir.path()).args(["audit", "verify", "audit.jsonl"]));
}
