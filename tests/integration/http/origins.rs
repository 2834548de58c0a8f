//! Where a request may go.

use serde_json::json;

use super::server::Server;
use super::{assert_failed, builder, post, reply, send, session};
use crate::host::fixtures::Heard;

const UNLISTED: &str = "an origin that `grant.http` does not list";

#[tokio::test]
async fn a_granted_origin_is_called_over_one_connection_from_every_session() {
    let server = Server::start();
    let host = builder(&server.grant()).load().await.unwrap();
    for name in ["a", "a", "b"] {
        let request = json!({"url": server.url("/echo?q=1"), "size": 3, "times": 2});
        let outcome = send(&host.session(name), request).await;
        assert!(reply(&outcome).starts_with("200 xxx "));
    }
    assert_eq!((server.requests().len(), server.connections()), (6, 1));
    let head = &server.requests()[0];
    assert!(head.starts_with("POST /echo?q=1 HTTP/1.1"), "{head}");
    assert!(head.contains(&format!("host: 127.0.0.1:{}", server.port)));
}

#[tokio::test]
async fn another_host_port_or_scheme_is_refused_though_the_guest_allows() {
    let (granted, other) = (Server::start(), Server::start());
    let (session, port) = (session(&granted.grant()).await, granted.port);
    for url in [
        other.url("/"),
        format!("http://localhost:{port}/"),
        format!("http://service.test:{port}/"),
        format!("https://127.0.0.1:{port}/"),
        format!("ws://127.0.0.1:{port}/"),
        format!("http://user@127.0.0.1:{port}/"),
        format!("http://127.0.0.1:{port}@127.0.0.1:{}/", other.port),
    ] {
        let outcome = post(&session, &url).await;
        assert!(outcome.target().is_none(), "{url}: {:?}", outcome.answers());
        assert_failed(&outcome, UNLISTED);
    }
    assert_eq!((granted.connections(), other.connections()), (0, 0));
    assert!(reply(&post(&session, &granted.url("/")).await).starts_with("200"));
}

#[tokio::test]
async fn without_the_grant_a_guest_loads_and_reaches_nothing() {
    let server = Server::start();
    assert_failed(&post(&session("").await, &server.url("/")).await, UNLISTED);
    assert_eq!(server.connections(), 0);
}

#[tokio::test]
async fn one_interceptors_grant_is_not_anothers() {
    let server = Server::start();
    let second = super::caller("name = 'second'");
    let session = session(&format!("{}\n{second}", server.grant())).await;
    assert_failed(&post(&session, &server.url("/")).await, UNLISTED);
    assert_eq!(server.requests().len(), 1);
}

#[tokio::test]
async fn a_redirect_is_never_followed_and_one_to_an_unlisted_origin_fails() {
    let (granted, other) = (Server::start(), Server::start());
    let session = session(&granted.grant()).await;
    for link in [other.url("/"), format!("//127.0.0.1:{}/", other.port)] {
        let outcome = post(&session, &granted.url(&format!("/redirect/{link}"))).await;
        assert_failed(&outcome, &format!("was redirected to {UNLISTED}"));
    }
    let outcome = post(&session, &granted.url("/redirect//echo")).await;
    assert!(reply(&outcome).starts_with("307"));
    assert_eq!((granted.requests().len(), other.connections()), (3, 0));
}

#[tokio::test]
async fn a_name_that_resolves_to_a_private_address_is_refused_before_connecting() {
    let server = Server::start();
    let url = format!("http://service.test:{}", server.port);
    let public = session(&format!("grant.http = ['{url}']")).await;
    assert_failed(&post(&public, &url).await, "resolves to a private address");
    assert_eq!(server.connections(), 0);

    let private = session(&format!(
        "grant.http = [{{ origin = '{url}', private = true }}]"
    ))
    .await;
    assert!(reply(&post(&private, &url).await).starts_with("200"));
}

#[tokio::test]
async fn localhost_is_loopback_without_a_lookup_and_in_any_case() {
    let server = Server::start();
    let keys = format!("grant.http = ['HTTP://LocalHost:{}/']", server.port);
    let host = builder(&keys).dns_resolver(|_| Err(std::io::Error::other("no lookup")));
    let session = host.load().await.unwrap().session("s");
    let outcome = post(&session, &format!("http://LOCALHOST:{}", server.port)).await;
    assert!(reply(&outcome).starts_with("200"));
}

#[tokio::test]
async fn connect_and_trace_are_refused() {
    let server = Server::start();
    let session = session(&server.grant()).await;
    for method in ["CONNECT", "TRACE", "trace"] {
        let outcome = send(&session, json!({"url": server.url("/"), "method": method})).await;
        assert_failed(&outcome, "CONNECT or TRACE");
    }
    assert_eq!(server.connections(), 0);
}

#[tokio::test]
async fn loading_never_uses_the_network() {
    let server = Server::start();
    let keys = format!("{}\nsettings.start = '{}'", server.grant(), server.url("/"));
    let error = builder(&keys).load().await.unwrap_err().to_string();
    assert!(error.contains("outside intercept"), "{error}");
    assert_eq!(server.connections(), 0);
}

#[tokio::test]
async fn tls_needs_a_trusted_certificate_for_the_granted_name() {
    let dir = tempfile::tempdir().unwrap();
    let server = Server::with_tls(dir.path());
    let trust = format!(", ca_file = '{}'", dir.path().join("cert.pem").display());
    for (name, trust, works) in [
        ("service.test", "", false),
        ("other.test", &trust, false),
        ("service.test", &trust, true),
    ] {
        let url = format!("https://{name}:{}", server.port);
        let keys = format!("grant.http = [{{ origin = '{url}', private = true{trust} }}]");
        let heard = Heard::default();
        let host = heard.listen(builder(&keys)).load().await.unwrap();
        let outcome = send(&host.session("s"), json!({"url": url, "times": 2})).await;
        if works {
            assert!(reply(&outcome).starts_with("200"));
        } else {
            assert_failed(&outcome, "got no reply");
            let heard = heard.take().join("\n");
            assert!(
                heard.contains("Fault") && heard.contains("certificate"),
                "{heard}"
            );
        }
    }
    assert_eq!(server.requests().len(), 2);
}
