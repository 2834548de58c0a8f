//! Deadlines, limits and failures.

use std::sync::{Mutex, mpsc};

use hookcell::HostError;
use serde_json::json;

use super::server::Server;
use super::{assert_failed, builder, post, reply, send, session};

const MIB: usize = 1 << 20;

#[tokio::test]
async fn each_call_may_make_so_many_requests() {
    let server = Server::start();
    let session = session(&format!("{}\nhttp_requests = 3", server.grant())).await;
    let times = |times: usize| json!({"url": server.url("/"), "times": times});
    reply(&send(&session, times(3)).await);
    reply(&send(&session, times(3)).await);
    assert_failed(&send(&session, times(4)).await, "(http_requests)");
    assert_eq!(server.requests().len(), 9);
}

#[tokio::test]
async fn nothing_is_sent_of_a_request_that_goes_over_the_limit() {
    let server = Server::start();
    let session = session(&format!("{}\nhttp_mb = 1", server.grant())).await;
    let request =
        |size: usize, times: usize| json!({"url": server.url("/"), "size": size, "times": times});
    assert_failed(&send(&session, request(MIB + 1, 1)).await, "bytes sent");
    assert_eq!(server.connections(), 0);
    reply(&send(&session, request(MIB - 100, 1)).await);
    assert_failed(&send(&session, request(MIB / 2 + 1, 2)).await, "bytes sent");
    assert_eq!(server.requests().len(), 2);
}

#[tokio::test]
async fn replies_count_together_and_an_endless_one_is_cut_off() {
    let server = Server::start();
    let session = session(&format!("{}\nhttp_mb = 1", server.grant())).await;
    let url = server.url(&format!("/bytes/{}", MIB - 100));
    reply(&post(&session, &url).await);
    let twice = send(&session, json!({"url": url, "times": 2})).await;
    assert_failed(&twice, "bytes received");
    let endless = post(&session, &server.url("/endless")).await;
    assert_failed(&endless, "bytes received");
}

#[tokio::test]
async fn a_silent_service_or_name_server_ends_at_the_deadline() {
    let server = Server::start();
    let named = format!("http://service.test:{}", server.port);
    let keys = format!(
        "grant.http = ['{}', '{named}']\ntimeout_ms = 1000",
        server.url("")
    );
    let (_until_the_test_ends, blocked) = mpsc::channel::<()>();
    let blocked = Mutex::new(blocked);
    let host = builder(&keys).dns_resolver(move |_| {
        blocked.lock().unwrap().recv().ok();
        Ok(Vec::new())
    });
    let session = host.load().await.unwrap().session("s");
    for url in [server.url("/silent"), named] {
        let reason = post(&session, &url).await.verdict().reason.clone();
        assert_eq!(reason, Some(HostError::InterceptorTimeout.to_string()));
    }
}

#[tokio::test]
async fn an_outage_denies_unless_the_operator_chose_otherwise() {
    let server = Server::start();
    let with = async |keys: &str| {
        let session = session(&format!("{}\n{keys}", server.grant())).await;
        post(&session, &server.url("/cut")).await
    };
    assert_failed(&with("").await, "got no reply from a service");
    assert!(with("on_error = 'continue'").await.target().is_some());
    let own = with("settings.careful = true").await;
    assert_eq!(own.verdict().reason.as_deref(), Some("service_down"));
}

#[tokio::test]
async fn a_warm_store_does_not_run_out_of_handles() {
    let server = Server::start();
    let session = session(&server.grant()).await;
    for _ in 0..70 {
        reply(&send(&session, json!({"url": server.url("/"), "times": 16})).await);
    }
}
