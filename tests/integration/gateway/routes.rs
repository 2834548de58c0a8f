//! What reaches which upstream, and what comes back.

use std::io::Write;

use hookcell::Config;
use hookcell_tests::gateway::{Answer, Rig, Upstream};
use hookcell_tests::service::Replica;
use ruzstd::encoding::{CompressionLevel, compress_to_vec};
use serde_json::json;

use super::wire::{ALLOW, CHAT, Wire, rule, talk};
use crate::cli::manual::blocks;
use crate::http::server::Server;

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn zstd(bytes: &[u8]) -> Vec<u8> {
    compress_to_vec(bytes, CompressionLevel::Fastest)
}

fn start(command: &mut std::process::Command, flags: &[&str]) {
    command
        .args(["gateway", "--listen", "127.0.0.1:0"])
        .args(flags);
}

#[test]
fn clean_traffic_and_upstream_errors_pass_unchanged_on_one_connection() {
    let rig = Rig::start(ALLOW);
    let body =
        r#"{ "model":"m", "new":1.0e0, "messages":[{"role":"user","content":"caf\u00e9"}] }"#;
    let error = r#"{"type":"error", "error":{"message":"Slow down"}}"#;
    rig.upstream
        .answer(Answer::json(error).status(429).header("retry-after", "7"));
    let headers = [
        ("x-api-key", "made-up"),
        ("anthropic-beta", "new"),
        ("x-hookcell-session", "s"),
        ("x-original-url", "/v1/files"),
    ];
    let reply = rig.post_with("/v1/messages?beta=true", &headers, body);
    assert_eq!((reply.status, reply.text.as_str()), (429, error));
    assert_eq!(reply.headers["retry-after"], "7");
    let sent = rig.upstream.last();
    assert_eq!(
        (sent.target.as_str(), sent.body.as_str()),
        ("/v1/messages?beta=true", body)
    );
    let crossed = headers.map(|(name, _)| sent.header(name));
    assert_eq!(crossed, [Some("made-up"), Some("new"), None, None]);
    assert_eq!(
        sent.header("host"),
        rig.upstream.url.strip_prefix("http://")
    );

    let whole = r#"{"choices": [{"index":0,"message":{"role":"assistant","content":"\u00e9"},"finish_reason":"stop"}] }"#;
    rig.upstream.answer(Answer::json(whole));
    let reply = rig.post("/v1/messages/count_tokens", talk(&["Hi"]));
    assert_eq!(reply.text, whole);
    assert_eq!(
        (rig.upstream.requests().len(), rig.upstream.connections()),
        (2, 1)
    );
    rig.upstream
        .answer(Answer::json(whole).header("x-request-id", "r2"));
    let reply = rig.post(CHAT, talk(&["Hi"]));
    assert_eq!(reply.text, whole);
    assert_eq!(reply.headers["x-request-id"], "r2");
}

#[test]
fn harmless_routes_pass_without_a_body_and_all_others_are_refused_by_name() {
    let rig = Rig::start(ALLOW);
    let send = |request: &str| Wire::send(&rig.gateway, request, "", b"{}");
    for request in [
        "GET /v1/models?limit=5",
        "GET /v1/models/ft:m:acme::7p4",
        "GET /v1/models/meta%2Fllama-4.1",
        "DELETE /v1/responses/resp_1",
        "GET /api/hello",
    ] {
        assert_eq!(send(request).status(), 200, "{request}");
        let sent = rig.upstream.last();
        assert_eq!(
            format!("{} {}{}", sent.method, sent.target, sent.body),
            request
        );
    }
    let passed = rig.upstream.requests().len();
    for request in [
        "POST /v1/embeddings",
        "POST /v1/completions",
        "POST /v1/messages/batches",
        "POST /v1/responses/resp_1/cancel",
        "GET /v1/responses/resp_1",
        "GET /v1/chat/completions",
        "POST /v1/models",
        "POST /v1/messages/",
        "POST /v1//messages",
        "POST /v1/%6dessages",
        "POST /v1/messages;x",
        "GET /v1/models/../responses/resp_1",
        "GET /v1/models/%2e%2e/responses/resp_1",
        "GET /v1/models/a%2F..%2F..%2Ffiles",
        "GET /v1/models/..;/files",
        "GET /v1/models/a\\..\\files",
        "GET //localhost/v1/models",
    ] {
        let response = send(request).all();
        let named = json!(format!("Hookcell: {request} is refused")).to_string();
        assert!(response.starts_with("HTTP/1.1 400"), "{response}");
        assert!(response.contains(named.trim_matches('"')), "{response}");
    }
    let upload = Wire::send(&rig.gateway, "POST /v1/files", "", &vec![b' '; 8 << 20]);
    assert_eq!(upload.status(), 400);
    let upgrade = Wire::send(
        &rig.gateway,
        "GET /v1/responses",
        "upgrade: WebSocket\r\n",
        b"",
    );
    assert_eq!(upgrade.status(), 426);
    assert_eq!(rig.upstream.requests().len(), passed);
}

#[test]
fn neither_an_absolute_target_nor_a_redirect_leads_to_another_host() {
    let (rig, other) = (Rig::start(ALLOW), Upstream::start());
    let request = format!("GET {}/v1/models", other.url);
    assert_eq!(Wire::send(&rig.gateway, &request, "", b"").status(), 200);
    rig.upstream
        .answer(Answer::json("").status(307).header("location", &other.url));
    let reply = rig.post(CHAT, talk(&["Hi"]));
    assert_eq!((reply.status, reply.headers.get("location")), (502, None));
    assert_eq!((rig.upstream.requests().len(), other.connections()), (2, 0));
}

#[test]
fn a_key_goes_only_to_its_vendors_upstream_and_loopback_is_never_proxied() {
    let (dir, openai, proxy) = (
        tempfile::tempdir().unwrap(),
        Upstream::start(),
        Upstream::start(),
    );
    let mut command = hookcell_tests::hookcell(dir.path());
    start(
        &mut command,
        &[
            "--openai",
            &format!("{}/team/v2/?api-version=1", openai.url),
        ],
    );
    command
        .env("HTTP_PROXY", &proxy.url)
        .env("NO_PROXY", "")
        .env("no_proxy", "");
    let gateway = Replica::spawn(command);
    let reply = gateway.send("GET", "/v1/models", &[("x-api-key", "made-up")], "");
    assert_eq!(
        (reply.status, &reply.json()["type"]),
        (400, &json!("error"))
    );
    assert!(reply.text.contains("--anthropic"), "{reply:?}");
    assert_eq!(gateway.get("/v1/models?limit=1").status, 200);
    let targets = Vec::from_iter(openai.requests().into_iter().map(|sent| sent.target));
    assert_eq!(targets, ["/team/v2/models?api-version=1&limit=1"]);
    assert_eq!(proxy.connections(), 0);
    assert_eq!(
        gateway.get("/healthz").json()["upstreams"],
        json!(["openai"])
    );
}

#[test]
fn an_upstream_gets_no_key_unless_its_certificate_is_trusted() {
    let [trusted, other] = [(); 2].map(|()| tempfile::tempdir().unwrap());
    let (server, impostor) = (
        Server::with_tls(trusted.path()),
        Server::with_tls(other.path()),
    );
    let url = |server: &Server| format!("https://127.0.0.1:{}", server.port);
    let mut command = hookcell_tests::hookcell(trusted.path());
    start(
        &mut command,
        &["--openai", &url(&server), "--anthropic", &url(&impostor)],
    );
    command
        .env("SSL_CERT_FILE", "cert.pem")
        .env_remove("SSL_CERT_DIR");
    let gateway = Replica::spawn(command);
    assert_eq!(gateway.get("/v1/models").status, 200);
    let refused = gateway.send("GET", "/v1/models", &[("x-api-key", "made-up")], "");
    assert_eq!(refused.json()["error"]["code"], "upstream_unreachable");
    assert!(refused.text.contains("certificate"), "{refused:?}");
    assert_eq!((impostor.connections(), impostor.requests().len()), (1, 0));
}

#[test]
fn another_upstream_is_reached_through_the_proxy() {
    let (dir, proxy) = (tempfile::tempdir().unwrap(), Upstream::start());
    let mut command = hookcell_tests::hookcell(dir.path());
    // The name is never looked up: the mock stands in for the proxy, and answers itself.
    start(&mut command, &["--openai", "http://models.invalid/v1"]);
    command
        .env("HTTP_PROXY", &proxy.url)
        .env("NO_PROXY", "")
        .env("no_proxy", "");
    assert_eq!(Replica::spawn(command).get("/v1/models").status, 200);
    assert_eq!(proxy.last().target, "http://models.invalid/v1/models");
}

#[test]
fn a_compressed_body_is_judged_as_its_text_and_bounded() {
    let rig = Rig::start("max_context_mb = 1\n[[interceptor]]\nsource = 'builtin:pii'\n");
    let post = |encoding: &str, body: &[u8]| {
        let header = format!("content-encoding: {encoding}\r\n");
        Wire::send(&rig.gateway, "POST /v1/messages", &header, body).status()
    };
    let text = talk(&["Write to pat@example.com"]).to_string();
    for (name, compress) in [("gzip", gzip as fn(&[u8]) -> Vec<u8>), ("ZSTD", zstd)] {
        assert_eq!(post(name, &compress(text.as_bytes())), 200);
        let sent = rig.upstream.last();
        assert_eq!(
            sent.json()["messages"][0]["content"],
            "Write to [REDACTED:email]"
        );
        assert_eq!(sent.header("content-encoding"), None);
        assert_eq!(post(name, &compress(&vec![b' '; (1 << 20) + 1])), 413);
        assert_eq!(post(name, text.as_bytes()), 415);
    }
    assert_eq!(post("br", text.as_bytes()), 415);
    assert_eq!(post("gzip, gzip", &gzip(&gzip(text.as_bytes()))), 415);
    for format in ["application/json; charset=utf-7", "text/plain"] {
        let headers = [("content-type", format)];
        assert_eq!(rig.gateway.send("POST", CHAT, &headers, &text).status, 415);
    }
    assert_eq!(rig.upstream.requests().len(), 2);

    let message = json!({"role": "assistant", "content": "Ask pat@example.com"});
    let reply = json!({"choices": [{"index": 0, "message": message, "finish_reason": "stop"}]});
    let chunks = std::iter::once(gzip(reply.to_string().as_bytes()));
    rig.upstream
        .answer(Answer::new("application/json", chunks).header("content-encoding", "gzip"));
    let reply = rig.post(CHAT, talk(&["Who?"])).json();
    assert_eq!(
        reply["choices"][0]["message"]["content"],
        "Ask [REDACTED:email]"
    );
}

#[test]
fn a_deny_has_each_apis_form_is_final_and_shows_in_the_log() {
    let rig = Rig::start(&rule("input", "{ decision = 'deny', reason = 'closed' }"));
    let responses = json!({"model": "m", "input": "Hi"});
    for (path, body, kind) in [
        (CHAT, talk(&["Hi"]), json!(null)),
        ("/v1/responses", responses, json!(null)),
        ("/v1/messages", talk(&["Hi"]), json!("error")),
    ] {
        let reply = rig.post_with(path, &[], body);
        assert_eq!((reply.status, &reply.json()["type"]), (400, &kind));
        assert_eq!(reply.headers["x-should-retry"], "false");
        let error = &reply.json()["error"];
        assert_eq!(error["code"], "hookcell_denied");
        assert!(
            error["message"].as_str().unwrap().contains("closed"),
            "{error}"
        );
    }
    assert!(rig.upstream.requests().is_empty());
    let denies = "hookcell_emissions_total{point=\"input\",decision=\"deny\"}";
    assert_eq!(rig.gateway.metric(denies), 3.0);
    assert_eq!(
        rig.gateway
            .metric("hookcell_refusals_total{code=\"hookcell_denied\"}"),
        3.0
    );

    let mut log = hookcell_tests::hookcell(rig.dir.path());
    let log = String::from_utf8(log.arg("log").output().unwrap().stdout).unwrap();
    assert_eq!(
        log.lines().filter(|line| line.contains("gateway")).count(),
        3,
        "{log}"
    );
}

#[test]
fn the_job_in_the_manual_gives_what_it_shows() {
    let page = std::fs::read_to_string(hookcell_tests::root().join("docs/gateway.md")).unwrap();
    let between = |start, end| page.split(start).nth(1).unwrap().split(end).next().unwrap();
    let rig = Rig::start("");
    assert_eq!(
        rig.post_with(CHAT, &[], between("--json '", "'")).status,
        200
    );
    let sent = rig.upstream.last().json();
    assert_eq!(
        sent["messages"][0]["content"],
        between("```text\n", "\n```")
    );

    // An entry of the log starts with its id and its age.
    let mut log = hookcell_tests::hookcell(rig.dir.path());
    let log = String::from_utf8(log.arg("log").output().unwrap().stdout).unwrap();
    assert!(log.contains(between("seconds ago", "```")), "{log}");
}

#[test]
fn the_rule_in_the_manual_gives_the_refusal_shown() {
    let shown = |language| blocks("docs/gateway.md", language).remove(0);
    let rig = Rig::start(&format!("{}{}", Config::DEFAULT_POLICY, shown("toml")));
    let reply = rig.post(CHAT, talk(&["Summarize the plan for Project Falcon."]));
    assert_eq!((reply.status, &*reply.text), (400, shown("json").trim()));
    assert!(rig.upstream.requests().is_empty());
}
