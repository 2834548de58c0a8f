//! The official clients and servers, with the proxy between them over Streamable HTTP.

use std::process::Stdio;

use hookcell_tests::listening::Listening;

use super::*;

fn everything_over_http() -> Listening {
    let mut node = Command::new("node");
    node.arg("--require")
        .arg(root().join("tests/mcp/loopback.cjs"));
    Listening::start(
        node.args(everything())
            .arg("streamableHttp")
            .stderr(Stdio::null()),
    )
}

fn bookings_over_http(flags: &[&str]) -> Listening {
    let [python, script] = bookings();
    let mut command = Command::new(python);
    command.arg("-B").arg(script).arg("--http").args(flags);
    Listening::start(command.stderr(Stdio::null()))
}

type Client<'a> = &'a (dyn Fn(&[PathBuf]) -> Value + Sync);

/// The client's reports with `--url` alone, and with `--listen`.
fn through_both_proxies(home: &TempDir, url: &str, client: Client) -> [Value; 2] {
    let stdio = [
        hookcell_tests::binary(),
        "mcp".into(),
        "--url".into(),
        url.into(),
    ];
    let mut command = hookcell_tests::hookcell(home.path());
    let proxy = Listening::start(command.args(["mcp", "--url", url, "--listen", "127.0.0.1:0"]));
    [client(&stdio), client(&[proxy.url.clone().into()])]
}

/// The report, which must be the same through either proxy as without one.
fn same_every_way(home: &TempDir, url: &str, client: Client) -> Value {
    let report = client(&[url.into()]);
    let [stdio, listening] = through_both_proxies(home, url, client);
    assert_eq!(stdio, report, "with --url alone");
    assert_eq!(listening, report, "with --listen");
    report
}

#[test]
fn the_everything_server_gives_the_python_client_the_same_results() {
    let (home, server, steps) = (home(ALLOW), everything_over_http(), tour_of_everything());
    // In this mode the client tries 2026-07-28 first, and falls back on the server's refusal.
    let report = same_every_way(&home, &server.url, &|to| direct(&home, "auto", &steps, to));
    assert_eq!(report["version"], "2025-11-25");
    assert_eq!(report["results"][1]["progress"], json!([1.0]));
    for (step, words) in [(2, "a sampled answer"), (3, "Pat"), (15, "Oslo")] {
        assert!(
            report["results"][step].to_string().contains(words),
            "{report}"
        );
    }
}

#[test]
fn the_everything_server_gives_the_typescript_client_the_same_results_in_each_2025_revision() {
    let (home, server) = (home(ALLOW), everything_over_http());
    let client = |to: &[PathBuf]| {
        let mut node = Command::new("node");
        node.arg(root().join("tests/mcp/client.cjs"))
            .args(to)
            .env_clear();
        node.env("PATH", std::env::var_os("PATH").unwrap())
            .env("HOME", home.path());
        node.env("NODE_PATH", tool("node_modules"));
        node.env("HOOKCELL_CACHE_DIR", hookcell_tests::cache());
        let printed = hookcell_tests::plugins::succeed(&mut node);
        serde_json::from_str(printed.lines().next().unwrap()).unwrap()
    };
    let report = same_every_way(&home, &server.url, &client);
    for version in ["2025-03-26", "2025-06-18", "2025-11-25"] {
        assert!(
            report[version].to_string().contains("a sampled answer"),
            "{report}"
        );
    }
}

fn trip() -> Value {
    json!([
        ["call_tool", "book", {"city": "Tromsø"}],
        ["read_resource", "bookings://agent"],
        ["list_tools"],
        ["read_resource", "bookings://absent"],
        ["call_tool", "absent", {}],
    ])
}

#[test]
fn both_revisions_give_the_same_results() {
    let (home, server) = (home(ALLOW), bookings_over_http(&[]));
    for (mode, version) in [("legacy", "2025-11-25"), ("auto", "2026-07-28")] {
        let report = same_every_way(&home, &server.url, &|to| direct(&home, mode, &trip(), to));
        assert_eq!(report["version"], version);
        assert_eq!(report["results"][0]["structuredContent"]["name"], "Pat");
    }
}

#[test]
fn json_replies_are_masked_and_nothing_else_in_them_changes() {
    let (home, server) = (home(PII), bookings_over_http(&["--json"]));
    let client = |to: &[PathBuf]| direct(&home, "2026-07-28", &trip(), to);
    let open = client(&[server.url.clone().into()]);
    assert_ne!(masked(&open), open);
    for report in through_both_proxies(&home, &server.url, &client) {
        assert_eq!(without_announcements(report), masked(&open));
    }
}
