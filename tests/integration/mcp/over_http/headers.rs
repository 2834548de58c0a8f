//! Mirrored headers, and whose credential goes where.

use super::*;

#[test]
fn mirrored_headers_are_rebuilt_from_the_masked_body_with_or_without_a_listing() {
    for is_listed in [true, false] {
        let rig = Listening::new(PII);
        if is_listed {
            let list = modern(request(1, "tools/list", json!({})));
            rig.exchange(&[MODERN], list, Answer::json(response(1, listing())));
            assert_eq!(rig.server.last().header("mcp-method"), Some("tools/list"));
        }
        let city = ("mcp-param-city", "=?base64?WsO8cmljaA==?=");
        let named = [
            MODERN,
            ("mcp-method", "tools/call"),
            ("mcp-name", "send"),
            city,
        ];
        let raw = [
            ("mcp-param-to", ADDRESS),
            ("mcp-param-stray", "sam@example.com"),
        ];
        let asked = modern(call(
            2,
            "send",
            json!({"to": ADDRESS, "via": {"city": "Zürich"}}),
        ));
        rig.exchange(&[&named[..], &raw].concat(), asked, ok(2));
        let got = rig.server.last();
        for (name, value) in named.into_iter().chain([("mcp-param-to", MASKED)]) {
            assert_eq!(got.header(name), Some(value));
        }
        assert!(!format!("{got:?}").contains("example.com"), "{got:?}");
    }
}

#[test]
fn the_name_of_a_resource_is_masked_in_its_header_too() {
    let rig = Listening::new(PII);
    let uri = format!("people:///?q={ADDRESS}");
    let asked = modern(request(1, "resources/read", json!({"uri": uri})));
    rig.exchange(&[MODERN, ("mcp-name", &uri)], asked, ok(1));
    let got = rig.server.last();
    assert_eq!(got.header("mcp-name"), got.json()["params"]["uri"].as_str());
    assert!(!format!("{got:?}").contains(ADDRESS));
}

#[test]
fn a_header_that_contradicts_the_body_is_refused() {
    let rig = Listening::new(ALLOW);
    for header in [("mcp-name", "other"), ("mcp-method", "tools/list")] {
        let reply = rig.post(&[MODERN, header], modern(call(1, "t", json!({}))));
        assert_eq!(
            (reply.status, &reply.json()["error"]["code"]),
            (400, &json!(-32020))
        );
    }
    assert!(rig.server.requests().is_empty());
}

#[test]
fn the_server_gets_the_operators_credential_and_never_the_clients() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, "\u{feff}# ours\r\nX-Api-Key:  from-file \r\n\r\n").unwrap();
    let path = file.path().to_str().unwrap();
    let flags = [
        "--header-file",
        path,
        "--header-env",
        "Authorization=UPSTREAM",
    ];
    let own = [
        ("authorization", "Bearer clients-own"),
        ("cookie", "clients-own"),
        ("x-api-key", "clients-own"),
        ("x-hookcell-session", "clients-own"),
    ];
    for (flags, expected) in [
        (&flags[..], (Some("Bearer from-env"), Some("from-file"))),
        (&[], (None, None)),
    ] {
        let rig = Listening::start(ALLOW, flags, &[("UPSTREAM", "Bearer from-env\n")]);
        rig.exchange(&own, call(1, "t", json!({})), ok(1));
        let got = rig.server.last();
        assert_eq!(
            (got.header("authorization"), got.header("x-api-key")),
            expected
        );
        assert!(!format!("{got:?}").contains("clients-own"));
    }
}

#[test]
fn a_header_or_url_that_cannot_be_used_is_named_without_its_secret() {
    let (home, (_socket, url)) = (home(ALLOW), dead_url());
    std::fs::write(home.path().join("bare"), "\nhunter2\n").unwrap();
    std::fs::write(home.path().join("ours"), "Mcp-Session-Id: hunter2").unwrap();
    let with_password = url.replace("//", "//pat:hunter2@");
    for (flags, cause) in [
        (&[&*url, "--header-file", "bare"][..], "line 2"),
        (
            &[&url, "--header-file", "ours"],
            "sets mcp-session-id itself",
        ),
        (
            &[&url, "--header-env", "Authorization=hunter2"],
            "for authorization: it names no variable that is set",
        ),
        (&[&url, "--header-env", "Bearer hunter2"], "NAME=VARIABLE"),
        (&[&with_password], "--header-file"),
        (&["localhost/hunter2"], "https://"),
    ] {
        let mut command = hookcell_tests::hookcell(home.path());
        let output = command.args(["mcp", "--url"]).args(flags).output().unwrap();
        let said = String::from_utf8(output.stderr).unwrap();
        assert_eq!(output.status.code(), Some(2));
        assert!(said.contains(cause) && !said.contains("hunter2"), "{said}");
    }
}
