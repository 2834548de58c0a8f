//! Each SDK's way to post JSON. The guests of `tests/http/` post the target to its `url`, and
//! answer with the reply as their target.

use hookcell::{Config, InterceptorConfig, Source};
use hookcell_tests::plugins::{Toolchain, build};
use hookcell_tests::{builder, root};
use serde_json::json;

use super::{call, value_of};
use crate::http::server::Server;

for_each!(
    [rust: RUST, rust_wasi: RUST_WASI, python: PYTHON, typescript: TYPESCRIPT, c: C, go: GO],
    [posts_json, a_plugin_that_does_not_use_it_imports_none_of_it]
);

async fn posts_json(Toolchain(language, target): Toolchain) {
    let (server, other) = (Server::start(), Server::start());
    let component = build(
        &root().join("tests/http").join(format!("post-{language}")),
        target,
    );
    let mut guest = InterceptorConfig::new(language, Source::Bytes(component.into()));
    guest.grant.http = vec![hookcell::HttpGrant::new(server.url("").parse().unwrap())];
    let mut config = Config::default();
    config.interceptors.push(guest);
    let session = builder(config).load().await.unwrap().session("s");

    let args = json!({"url": server.url("/echo?a=1#b"), "text": "é😀\"\n".repeat(20_000)});
    let outcome = call(&session, "post", args.clone()).await;
    assert!(outcome.target().is_some(), "{:?}", outcome.verdict());
    assert_eq!(value_of(outcome.target().unwrap()), args);
    let head = &server.requests()[0];
    assert!(head.starts_with("POST /echo?a=1 "), "{head}");
    assert!(head.contains("content-type: application/json"), "{head}");

    // More calls than a store has handles.
    for _ in 0..1100 {
        let outcome = call(&session, "post", json!({"url": server.url("")})).await;
        assert_eq!(
            outcome.target().map(value_of),
            Some(json!({})),
            "{:?}",
            outcome.verdict()
        );
    }
    for (url, cause) in [
        (server.url("/status/503"), "status 503"),
        (server.url("/cut"), "no reply"),
        (other.url("/"), "`grant.http` does not list"),
    ] {
        let outcome = call(
            &session,
            "post",
            json!({"url": url, "text": "x".repeat(20_000)}),
        )
        .await;
        let verdict = outcome.verdict();
        assert!(outcome.target().is_none(), "{url}");
        assert!(
            verdict.message.as_deref().unwrap().contains(cause),
            "{verdict:?}"
        );
    }
    assert_eq!(other.connections(), 0);
}

async fn a_plugin_that_does_not_use_it_imports_none_of_it(toolchain: Toolchain) {
    assert!(!hookcell::imports_http(&toolchain.suite_guest()));
}
