//! Who gets in.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use super::{ALLOW, ALONE, Console, IN_SERVE, add_token, directory, refusal, run, spawn};

const ROUTES: [(&str, &str); 10] = [
    ("GET", "/api/session"),
    ("GET", "/api/approvals"),
    ("GET", "/api/approvals/1"),
    ("POST", "/api/approvals/1/approve"),
    ("POST", "/api/approvals/1/reject"),
    ("GET", "/api/activity"),
    ("GET", "/api/activity/1-1-1"),
    ("GET", "/api/chain"),
    ("GET", "/api/policy"),
    ("POST", "/api/explain"),
];

#[test]
fn every_route_needs_a_token_in_its_header_also_on_loopback() {
    let console = Console::start(ALLOW, ALONE);
    let cookie = format!("token={}", console.token);
    for (method, path) in ROUTES {
        let in_url = format!("{path}?token={}", console.token);
        for reply in [
            console.send(method, path, &[], ""),
            console.send(method, &in_url, &[("cookie", &cookie)], ""),
            console.send_as(&console.token[1..], method, path, ""),
        ] {
            assert_eq!(refusal(&reply), (401, "bad_token".into()), "{path}");
        }
    }
    let session = console.ask("/api/session");
    assert_eq!(session.json()["approver"], "dana");
    assert!(!session.headers.contains_key("set-cookie"));
}

#[test]
fn a_client_that_sends_all_of_its_body_first_learns_why_it_is_refused() {
    let (console, body) = (Console::start(ALLOW, ALONE), " ".repeat(16 << 20));
    let send = |headers| refusal(&console.send("POST", "/api/explain", headers, &body));
    assert_eq!(send(&[]), (401, "bad_token".into()));
    let elsewhere = [("host", "other.example")];
    assert_eq!(send(&elsewhere), (403, "unknown_host".into()));
}

#[test]
fn a_newcomer_is_told_how_to_get_in_and_needs_no_restart() {
    let dir = directory(ALLOW);
    let console = spawn(&dir, ALONE);
    let (advice, refused) = ("hookcell console token add", console.get("/api/session"));
    assert!(console.log().contains(advice), "{}", console.log());
    assert_eq!(refusal(&refused), (401, "no_approvers".into()));
    assert!(refused.text.contains(advice));

    let bearer = format!("Bearer {}", add_token(&dir, "Zoë O'Neil"));
    let session = || console.send("GET", "/api/session", &[("authorization", &bearer)], "");
    assert_eq!(session().json()["approver"], "Zoë O'Neil");
    add_token(&dir, "sam");
    let revoked = run(&dir, &["console", "token", "revoke", "Zoë O'Neil"]);
    assert!(revoked.status.success());
    assert_eq!(refusal(&session()), (401, "bad_token".into()));
}

#[test]
fn only_a_digest_is_stored_and_it_signs_nobody_in() {
    let console = Console::start(ALLOW, ALONE);
    let tokens = ".local/state/hookcell/console-tokens";
    let file = console.dir.path().join(tokens).join("dana.json");
    let stored = fs::read_to_string(&file).unwrap();
    assert!(!stored.contains(&console.token[20..]));
    assert_eq!(file.metadata().unwrap().permissions().mode() & 0o077, 0);
    let stored: serde_json::Value = serde_json::from_str(&stored).unwrap();
    let digest = stored["sha256"].as_str().unwrap();
    let reply = console.send_as(digest, "GET", "/api/session", "");
    assert_eq!(reply.status, 401);

    for wrong in [["add", "dana"], ["add", "../x"], ["revoke", "nobody"]] {
        let output = run(&console.dir, &[&["console", "token"][..], &wrong].concat());
        assert_eq!(output.status.code(), Some(2), "{wrong:?}");
        assert!(output.stdout.is_empty());
    }
    fs::write(file.with_file_name("torn.json"), "{").unwrap();
    let listed = run(&console.dir, &["console", "token", "list"]).stdout;
    let listed = String::from_utf8(listed).unwrap();
    assert!(listed.contains("dana") && listed.contains("unreadable"));
    assert_eq!(console.ask("/api/session").status, 200);
}

#[test]
fn a_stored_token_still_signs_in() {
    let tokens = hookcell_tests::fixture("0.2.0/console-tokens");
    let flags = [ALONE, &["--console-tokens", tokens.to_str().unwrap()]].concat();
    let console = Console::start(ALLOW, &flags);
    let token = format!("hookcell_console_{}", "0".repeat(64));
    let session = console.send_as(&token, "GET", "/api/session", "");
    assert_eq!(session.json()["approver"], "dana");
}

#[test]
fn another_site_or_port_is_refused_even_with_a_token() {
    let flags = [ALONE, &["--console-host", "console.test"]].concat();
    let console = Console::start(ALLOW, &flags);
    let bearer = format!("Bearer {}", console.token);
    let send = |method, path, header| {
        console.send(method, path, &[("authorization", &bearer), header], "")
    };
    for (method, path) in ROUTES {
        for header in [
            ("origin", "https://other.test"),
            ("origin", "http://127.0.0.1:1"),
            ("origin", "http://console.test:1"),
            ("origin", "null"),
            ("sec-fetch-site", "same-site"),
            ("sec-fetch-site", "cross-site"),
        ] {
            let reply = send(method, path, header);
            assert_eq!(refusal(&reply), (403, "other_site".into()), "{header:?}");
            assert!(!reply.headers.contains_key("access-control-allow-origin"));
        }
    }
    for path in ["/", "/api/session"] {
        let rebound = send("GET", path, ("host", "localhost.other.test"));
        assert_eq!(refusal(&rebound), (403, "unknown_host".into()));
    }
    for header in [
        ("origin", console.url.as_str()),
        ("origin", "https://console.test"),
        ("host", "Console.test:8486"),
        ("host", "[::1]:8486"),
        ("sec-fetch-site", "same-origin"),
    ] {
        let reply = send("GET", "/api/session", header);
        assert_eq!(reply.status, 200, "{header:?}");
    }
}

#[test]
fn the_page_is_served_to_anyone_and_cannot_be_framed() {
    let console = Console::start(ALLOW, ALONE);
    for (path, status, media_type) in [
        ("/", 200, "text/html"),
        ("/approvals/3f9c01ab72", 200, "text/html"),
        ("/console.js", 200, "text/javascript"),
        ("/console.css", 200, "text/css"),
        ("/api/policy", 401, "application/json"),
        ("/nothing", 404, "application/json"),
    ] {
        // As when a link in a chat is followed.
        let from_a_link = [("sec-fetch-site", "cross-site")];
        let headers = if status == 200 { &from_a_link[..] } else { &[] };
        let reply = console.send("GET", path, headers, "");
        let header = |name: &str| reply.headers[name].to_str().unwrap();
        assert_eq!(reply.status, status, "{path}");
        assert!(header("content-type").starts_with(media_type));
        let policy = header("content-security-policy");
        assert!(policy.contains("frame-ancestors 'none'") && policy.contains("default-src 'none'"));
        assert!(!policy.contains("unsafe"));
        assert_eq!(header("cache-control"), "no-store");
    }
}

#[test]
fn beside_a_server_it_has_its_own_address_and_ends_with_it() {
    let gateway = [
        &["gateway", "--openai=http://127.0.0.1:1/v1"],
        &IN_SERVE[1..],
    ]
    .concat();
    for (args, activity) in [(IN_SERVE, 409), (&gateway[..], 200)] {
        let mut console = Console::start(ALLOW, args);
        let health = console.server.get("/healthz").json();
        assert_eq!(console.get("/api/policy")["digest"], health["policy"]);
        assert!([400, 404].contains(&console.server.get("/api/policy").status));
        // Only the gateway keeps the default log.
        assert_eq!(console.ask("/api/activity").status, activity);
        console.server.terminate();
        assert!(console.server.wait().success());
    }
}
