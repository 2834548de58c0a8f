//! `grant.http`. Every origin here is a server of the test's own, and every name resolves to one.
//! The ranges of refused addresses are tested beside the resolver, where nothing can connect.

mod commands;
mod configuration;
mod headers;
mod limits;
mod origins;
pub mod server;

use hookcell::{Builder, HostError, Outcome, Session};
use hookcell_tests::guest;
use serde_json::{Value, json};

use crate::host::fixtures::{call, configure};

/// The guest that sends what a tool call describes, and allows whatever comes of it.
fn caller(keys: &str) -> String {
    let source = guest("caller");
    format!("[[interceptor]]\nsource = '{}'\n{keys}\n", source.display())
}

fn builder(keys: &str) -> Builder {
    configure(&caller(keys)).dns_resolver(|_| Ok(vec![[127, 0, 0, 1].into()]))
}

async fn session(keys: &str) -> Session {
    builder(keys).load().await.unwrap().session("s")
}

async fn send(session: &Session, request: Value) -> Outcome {
    call(session, "send", request).await
}

async fn post(session: &Session, url: &str) -> Outcome {
    send(session, json!({"url": url})).await
}

/// What the guest saw of the reply: its status, the start of its body, and its headers' values.
#[track_caller]
fn reply(outcome: &Outcome) -> &str {
    assert!(outcome.target().is_some(), "{:?}", outcome.verdict());
    outcome.answers()[0].verdict.message.as_deref().unwrap()
}

#[track_caller]
fn assert_failed(outcome: &Outcome, cause: &str) {
    let verdict = outcome.verdict();
    assert!(outcome.target().is_none(), "{:?}", outcome.answers());
    let failed = HostError::InterceptorFailed.to_string();
    assert_eq!(verdict.reason.as_deref(), Some(&*failed), "{verdict:?}");
    let message = verdict.message.as_deref().unwrap();
    assert!(message.contains(cause), "{message}");
}
