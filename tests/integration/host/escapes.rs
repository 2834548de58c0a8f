//! Ways out of the sandbox, and ways to pose as the host.

use std::io::ErrorKind;
use std::net::TcpListener;

use hookcell::HostError::{InterceptorFailed, VerdictInvalid};
use serde_json::json;

use super::fixtures::{load, surrounded};
use super::limits::assert_contained;

#[tokio::test]
async fn wasi_offers_no_variables_arguments_directories_or_sockets() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    let session = load(&surrounded("")).await.session("s");
    for tool in ["variables", "arguments", "directories", "tcp", "udp"] {
        assert_contained(
            &session,
            tool,
            json!({"n": port}),
            InterceptorFailed,
            "returned an error",
        )
        .await;
    }
    listener.set_nonblocking(true).unwrap();
    assert_eq!(listener.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
}

#[tokio::test]
async fn a_guest_cannot_end_the_host_or_speak_for_it() {
    let session = load(&surrounded("settings.needs = ['transform']"))
        .await
        .session("s");
    for (tool, error, words) in [
        ("exit", InterceptorFailed, "exited"),
        ("trap", InterceptorFailed, "trapped"),
        ("read", InterceptorFailed, "malformed JSON pointer"),
        ("forged_reason", VerdictInvalid, "reserved for the host"),
        ("forged_warning", VerdictInvalid, "reserved for the host"),
        ("broken_json", VerdictInvalid, "no valid JSON"),
    ] {
        assert_contained(&session, tool, json!({"n": 1}), error, words).await;
    }
}
