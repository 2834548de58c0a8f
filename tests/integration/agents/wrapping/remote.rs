//! Servers with a URL. Each here has an `Authorization`, so none is contacted unless a test starts it.

use hookcell_tests::listening::Listening;

use super::*;

const JSON: &str = r#"{
  "mcpServers": {
    "pretty": {
      "type": "http",
      "url": "https:\/\/a.example/made-up-path?key=${KEY}",
      "headers": {
        "Authorization": "Bearer made-up-token",
        "X-Team": "${TEAM:-blue}"
      }
    },
    "tight":{"headers":{"authorization":"made-up"},"url":"https://b.example/","type":"streamable-http"}
  },
  "projects": {"/p": {"mcpServers": {"pretty": {"url": "${BASE}/mcp", "type": "http", "headers": {"Authorization": "made-up"}}}}}
}"#;

const TOML: &str = r#"[mcp_servers]
inline = { http_headers = { Authorization = "made-up" }, url = "https://a.example/made-up" }
  dotted.url = 'https://b.example/' # why
  dotted.bearer_token_env_var = 'TOKEN'

[mcp_servers.all]
bearer_token_env_var = "TOKEN" # which
"url" = "https://c.example/mcp"
env_http_headers = { "X-Team" = "TEAM" }
startup_timeout_sec = 20

[mcp_servers.all.http_headers]
X-Key = "made-up" # mine

[mcp_servers.last]
env_http_headers = { Authorization = "AUTH" }
url = "https://d.example/""#;

fn sample(agent: &str) -> &'static str {
    if agent == CLAUDE { JSON } else { TOML }
}

fn parsed(agent: &str, text: &str) -> Value {
    match agent {
        CLAUDE => serde_json::from_str(text).unwrap(),
        _ => toml::from_str(text).unwrap(),
    }
}

#[test]
fn wrapping_shows_no_secret_and_is_undone_to_the_byte() {
    for (agent, count) in [(CLAUDE, 3), (CODEX, 4)] {
        let (text, file) = (sample(agent), servers_file(agent));
        for original in [
            text.into(),
            format!("\u{feff}{text}\n").replace('\n', "\r\n"),
        ] {
            let home = Home::with_policy(&[ALLOW]);
            home.write(file, &original);
            let diff = home.succeed(&["install", agent, "--mcp", "--dry-run"]).out;
            assert_has(&diff, "--url-env");
            assert_lacks(&diff, "made-up");

            home.succeed(&["install", agent, "--mcp"]);
            let wrapped = home.read(file);
            assert_eq!(wrapped.matches("--url-env").count(), count, "{wrapped}");
            assert_has(
                home.succeed(&["install", agent, "--mcp"]).out,
                "Already wrapped",
            );
            let report = home.run(&["doctor"]).out;
            assert_eq!(
                report.matches("is wrapped, under the same").count(),
                count,
                "{report}"
            );
            assert_lacks(
                home.succeed(&["uninstall", agent, "--dry-run"]).out,
                "made-up",
            );

            home.write("team.toml", ALLOW);
            home.succeed(&["install", agent, "--config", "~/team.toml"]);
            assert_eq!(home.read(file), wrapped.replace(POLICY_FILE, "team.toml"));
            home.succeed(&["uninstall", agent]);
            assert_eq!(home.read(file), original);
        }
    }
}

#[test]
fn a_new_token_and_a_rewrite_of_the_file_survive_unwrapping() {
    for agent in AGENTS {
        let (home, file) = (Home::with_policy(&[ALLOW]), servers_file(agent));
        home.write(file, sample(agent));
        home.succeed(&["install", agent, "--mcp"]);
        let mut settings = parsed(agent, &home.read(file).replace("made-up", "rotated"));
        let key = if agent == CLAUDE {
            "mcpServers"
        } else {
            "mcp_servers"
        };
        for server in settings[key].as_object_mut().unwrap().values_mut() {
            assert_lacks(server["args"].to_string(), "rotated");
            assert_lacks(server["args"].to_string(), ".example");
            server["env"]["NO_HEADER"] = json!("mine");
        }
        let rewritten = match agent {
            CLAUDE => serde_json::to_string_pretty(&settings).unwrap(),
            _ => toml::to_string_pretty(&settings).unwrap(),
        };
        home.write(file, rewritten);
        home.succeed(&["uninstall", agent]);
        let expected = parsed(agent, &sample(agent).replace("made-up", "rotated"));
        assert_eq!(parsed(agent, &home.read(file)), expected);
    }
}

#[test]
fn a_server_with_no_header_is_wrapped_only_if_it_answers_without_a_sign_in() {
    let scripts = ["tests/mcp/bridge.py", "tests/agents/note_server.py"];
    let [bridge, notes] = scripts.map(|script| hookcell_tests::root().join(script));
    let mut python = Command::new("python3");
    let server = Listening::start(python.arg(&bridge).arg("python3").arg(notes).arg(&bridge));
    let (home, file) = (Home::with_policy(&[ALLOW]), servers_file(CLAUDE));
    let original = json!({"mcpServers": {
        "open": {"type": "http", "url": server.url, "headers": {}},
        "unknown": {"type": "http", "url": "${BASE}/mcp"},
        "helped": {"type": "http", "url": server.url, "headersHelper": "make-headers"},
    }});
    home.write(file, original.to_string());
    let run = home.succeed(&["install", CLAUDE, "--mcp"]);
    assert_has(&run.out, ".claude.json: open\n");
    assert_has(&run.err, "unknown is not wrapped: its URL holds a variable");
    assert_has(&run.err, "and so not helped");
    home.succeed(&["uninstall", CLAUDE]);
    assert_eq!(home.read(file), original.to_string());
}
