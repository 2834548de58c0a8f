//! The headers that an operator attaches.

use std::fs;
use std::path::Path;

use serde_json::json;

use super::server::Server;
use super::{builder, post, reply, send, session};

const KEY: &str = "made-up/key-0123";

fn with_key(server: &Server, file: &Path) -> String {
    format!(
        "[[interceptor.grant.http]]\norigin = '{}'\n\
         headers.Authorization = {{ file = '{}', prefix = 'Bearer ' }}\n",
        server.url(""),
        file.display()
    )
}

#[tokio::test]
async fn a_header_goes_to_its_origin_alone_and_the_guest_never_sees_it() {
    let (server, other) = (Server::start(), Server::start());
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, format!("\u{feff}{KEY}\r\n")).unwrap();
    let second = format!("[[interceptor.grant.http]]\norigin = '{}'", other.url(""));
    let session = session(&(with_key(&server, file.path()) + &second)).await;

    let own = json!({"authorization": "own", "accept-encoding": "gzip", "x-other": "kept"});
    let outcome = send(
        &session,
        json!({"url": server.url("/mirror"), "headers": own}),
    )
    .await;
    let head = &server.requests()[0];
    assert!(head.contains(&format!("authorization: Bearer {KEY}\r\n")));
    assert!(head.contains("x-other: kept"), "{head}");
    assert!(!head.contains("own") && !head.contains("gzip"), "{head}");
    let (seen, masked) = (reply(&outcome), format!("Bearer {}", "*".repeat(KEY.len())));
    assert_eq!(seen.matches(&masked).count(), 2, "{seen}");

    reply(&post(&session, &other.url("/")).await);
    assert!(!other.requests()[0].contains("authorization"));
}

#[tokio::test]
async fn a_reload_takes_up_a_new_value_and_keeps_the_digest() {
    let server = Server::start();
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, "first").unwrap();
    let host = builder(&with_key(&server, file.path()))
        .load()
        .await
        .unwrap();
    let digest = host.digest();
    fs::write(&file, "second").unwrap();
    host.reload().await.unwrap();
    reply(&post(&host.session("s"), &server.url("/")).await);
    assert!(server.requests()[0].contains("Bearer second"));
    assert_eq!(host.digest(), digest);
}

#[tokio::test]
async fn a_value_that_cannot_be_used_stops_the_load_and_is_not_quoted() {
    let (server, dir) = (Server::start(), tempfile::tempdir().unwrap());
    let file = dir.path().join("key");
    for (content, cause) in [
        (None, "cannot be read"),
        (Some(" \n".to_owned()), "it is empty"),
        (Some(format!("{KEY}\n{KEY}")), "it must be one line"),
    ] {
        content.inspect(|text| fs::write(&file, text).unwrap());
        let error = builder(&with_key(&server, &file)).load().await.unwrap_err();
        let error = error.to_string();
        assert!(error.contains(cause) && !error.contains(KEY), "{error}");
    }
}
