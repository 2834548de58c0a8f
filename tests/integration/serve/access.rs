use super::*;

#[test]
fn it_does_not_start_with_an_unsafe_set_up() {
    let dir = directory(ALLOW);
    fs::write(dir.path().join("short"), "secret").unwrap();
    let cases: [(&[&str], &str); 4] = [
        (&["--listen", "0.0.0.0:0"], "it needs a token"),
        (
            &["--listen", "[::]:0", "--approver-token-file", "approve"],
            "it needs a token",
        ),
        (
            &["--token-file", "emit", "--approver-token-file", "emit"],
            "the two tokens are the same",
        ),
        (&["--token-file", "short"], "short: a token is 16 or more"),
    ];
    for (flags, cause) in cases {
        let output = hookcell_tests::hookcell(dir.path())
            .arg("serve")
            .args(flags)
            .output()
            .unwrap();
        let error = String::from_utf8_lossy(&output.stderr);
        assert!(
            output.status.code() == Some(2) && error.contains(cause),
            "{error}"
        );
    }
}

#[test]
fn each_token_opens_its_own_routes_only() {
    let dir = directory(ALLOW);
    let replica = start(&dir, &["--token-file", "emit"]);
    let context = call("s", 0, "ls", &json!({}));
    let wrong = ("authorization", "Bearer emitter-012345678");
    let routes = [
        ("POST", "/v1/emit", [401, 401, 200, 403]),
        ("GET", "/v1/approvals", [401, 401, 403, 200]),
        ("POST", "/v1/approvals/x/approve", [401, 401, 403, 422]),
        ("GET", "/metrics", [401, 401, 200, 200]),
        ("GET", "/healthz", [200; 4]),
    ];
    for (method, path, statuses) in routes {
        let body = if method == "POST" { &*context } else { "" };
        let tokens: [&[_]; 4] = [&[], &[wrong], &[EMITTER], &[APPROVER]];
        assert_eq!(
            tokens.map(|token| replica.send(method, path, token, body).status),
            statuses,
            "{path}"
        );
    }
}

#[test]
fn a_client_that_sends_all_of_its_body_first_learns_why_it_is_refused() {
    let dir = directory(ALLOW);
    let replica = start(&dir, &["--token-file", "emit"]);
    let reply = replica.send("POST", "/v1/emit", &[], &" ".repeat(16 << 20));
    assert_eq!(refusal(&reply), (401, "unauthorized".into()));
}

#[test]
fn approving_needs_a_token_even_on_loopback() {
    let dir = directory(ALLOW);
    let reply = Replica::start(dir.path(), &[]).get("/v1/approvals");
    assert_eq!(refusal(&reply), (403, "no_approver".into()));
    assert_eq!(
        refusal(&start(&dir, &[]).get("/v1/approvals")),
        (401, "unauthorized".into())
    );
}

#[test]
fn what_a_web_page_can_send_is_refused() {
    let dir = directory(&format!("audit.path = 'audit.jsonl'\n{ALLOW}"));
    let (replica, context) = (start(&dir, &[]), call("s", 0, "ls", &json!({})));
    let cases = [
        (("origin", "https://example.com"), 403),
        (("origin", "null"), 403),
        (("sec-fetch-site", "same-site"), 403),
        (("host", "rebound.example.com:8484"), 403),
        (("host", "localhost.example.com"), 403),
        (("content-type", "text/plain"), 415),
    ];
    for (header, status) in cases {
        let reply = replica.send("POST", "/v1/emit", &[header], &context);
        assert_eq!(refusal(&reply).0, status, "{header:?}");
    }
    let preflight = replica.send("OPTIONS", "/v1/emit", &[cases[0].0], "");
    assert!(
        preflight.status >= 400
            && !preflight
                .headers
                .contains_key("access-control-allow-origin")
    );
    assert_eq!(
        fs::read_to_string(dir.path().join("audit.jsonl")).unwrap(),
        ""
    );
    for host in ["localhost:1", "[::1]:8484"] {
        assert_eq!(
            replica
                .send("POST", "/v1/emit", &[("host", host)], &context)
                .status,
            200
        );
    }
}
