//! `install --mcp` on the text of an agent's settings. The real clients are in `clients/servers.rs`.

mod remote;

use super::*;

const JSON: &str = r#"{
  "history": ["half a pair: \ud83d", 1.50, 123456789012345678901234567890],
  "mcpServers": {
    "files": {
      "type": "stdio",
      "command": "npx",
      "args": [
        "-y", "caf\u00e9", "--", "${HOME}"
      ],
      "env": {"TOKEN": "made-up-token"}
    },
    "bare": {"command": "a b\/c"},
    "-sorted": {"args": [ ], "command": "x", "env": {}},
    "web": {"type": "sse", "url": "http://127.0.0.1:1/"}
  },
  "projects": {"/p": {"mcpServers": {"db": {"command": "db", "args": []}}}}
}"#;

const TOML: &str = r#"# Mine.
model   = 'x'

[mcp_servers]
inline = { command = "a", env = { A = "b" } }
  dotted.command = 'c:\d' # why
web.url = "http://127.0.0.1:1/"
web.oauth_resource = "x"

[mcp_servers."my files"]
args = [ # which
  '-y', # yes
  """x""",
]
command = "npx"

[mcp_servers."my files".env]
TOKEN = "made-up-token"

[mcp_servers.empty]
command = "e"
args = []

[mcp_servers.last]
command = "z""#;

pub fn servers_file(agent: &str) -> &'static str {
    match agent {
        CLAUDE => ".claude.json",
        _ => ".codex/config.toml",
    }
}

fn sample(agent: &str) -> &'static str {
    if agent == CLAUDE { JSON } else { TOML }
}

fn codex_server(home: &Home, name: &str) -> Value {
    let config: Value = toml::from_str(&home.read(servers_file(CODEX))).unwrap();
    config["mcp_servers"][name].clone()
}

#[test]
fn wrapping_is_safe_to_repeat_and_is_undone_to_the_byte() {
    for (agent, count) in [(CLAUDE, 4), (CODEX, 5)] {
        let (text, file) = (sample(agent), servers_file(agent));
        for original in [
            text.into(),
            format!("{text}\n").replace('\n', "\r\n"),
            format!("\u{feff}{text}"),
        ] {
            let home = Home::with_policy(&[ALLOW]);
            home.write(file, &original);
            assert_has(home.succeed(&["install", agent]).err, "--mcp would");
            let diff = home.succeed(&["install", agent, "--mcp", "--dry-run"]).out;
            assert_has(&diff, "--wrapped-for");
            assert_lacks(&diff, "made-up-token");
            assert_eq!(home.read(file), original);

            assert_has(
                home.succeed(&["install", agent, "--mcp"]).err,
                "and so not web",
            );
            let wrapped = home.read(file);
            assert_eq!(wrapped.matches(POLICY_FILE).count(), count, "{wrapped}");
            assert_eq!(
                wrapped.replace("\r\n", "").contains('\n'),
                !original.contains('\r')
            );
            assert_has(
                home.succeed(&["install", agent, "--mcp"]).out,
                "Already wrapped",
            );
            home.succeed(&["uninstall", agent, "--dry-run"]);
            assert_eq!(home.read(file), wrapped);
            home.succeed(&["uninstall", agent]);
            assert_eq!(home.read(file), original);
        }
    }
}

#[test]
fn the_servers_own_words_follow_the_dashes_and_survive_a_rewrite_of_the_file() {
    let (home, file) = (Home::with_policy(&[ALLOW]), servers_file(CODEX));
    home.write(file, TOML);
    home.succeed(&["install", CODEX, "--mcp"]);
    let server = codex_server(&home, "my files");
    assert_eq!(server["command"], json!(hookcell_tests::binary()));
    let args: Vec<String> = serde_json::from_value(server["args"].clone()).unwrap();
    assert_eq!(args[..3], ["mcp", "--name", "my files"]);
    assert_eq!(args[args.len() - 4..], ["--", "npx", "-y", "x"]);

    let parsed = |text: &str| toml::from_str::<toml::Table>(text).unwrap();
    home.write(
        file,
        toml::to_string_pretty(&parsed(&home.read(file))).unwrap(),
    );
    home.succeed(&["uninstall", CODEX, "--mcp"]);
    assert_eq!(parsed(&home.read(file)), parsed(TOML));
    assert_has(home.read(settings_file(CODEX)), "hook codex");
}

#[test]
fn a_later_install_updates_wrapped_servers_and_keeps_the_users_flags() {
    let (home, file) = (Home::with_policy(&[ALLOW]), servers_file(CODEX));
    home.write(file, "[mcp_servers.a]\ncommand = 'a'\n");
    home.succeed(&["install", CODEX, "--mcp"]);
    let edited = home
        .read(file)
        .replace("\"--\"", "'--session', 'desk', \"--\"")
        + "[mcp_servers.b]\ncommand = 'b'\n";
    let program = hookcell_tests::binary().display().to_string();
    home.write(file, edited.replace(&program, "/old/hookcell"));
    assert_has(
        home.run(&["doctor"]).out,
        "a cannot start: /old/hookcell does not exist",
    );
    home.succeed(&["install", CODEX]);
    assert_eq!(home.read(file), edited);
    home.write("team.toml", ALLOW);
    home.succeed(&["install", CODEX, "--config", "~/team.toml"]);
    assert_eq!(home.read(file), edited.replace(POLICY_FILE, "team.toml"));
}

#[test]
fn a_proxy_written_by_hand_gets_the_policy_and_is_never_unwrapped() {
    let (home, file) = (Home::new(), servers_file(CODEX));
    let program = json!(hookcell_tests::binary());
    home.write(
        file,
        format!("[mcp_servers.a]\ncommand = {program}\nargs = ['mcp', '--', 'a']\n"),
    );
    home.write("team.toml", ALLOW);
    home.succeed(&["install", CODEX, "--config", "~/team.toml"]);
    assert_has(home.run(&["doctor"]).out, "a is wrapped with no --config");
    home.succeed(&["install", CODEX, "--mcp"]);
    assert_has(
        home.run(&["doctor"]).out,
        "a is wrapped, under the same policy",
    );
    home.succeed(&["uninstall", CODEX]);
    let args = &codex_server(&home, "a")["args"];
    assert_eq!(
        (&args[1], &args[2]),
        (&json!("--config"), &json!(home.path("team.toml")))
    );
}

#[test]
fn with_no_policy_file_one_is_written_for_the_hook_and_the_proxies_to_name() {
    let home = Home::new();
    assert_has(
        home.succeed(&["install", CLAUDE, "--mcp"]).out,
        "No MCP server",
    );
    home.write(servers_file(CLAUDE), JSON);
    home.succeed(&["install", CLAUDE, "--mcp", "--dry-run"]);
    assert!(!home.path(POLICY_FILE).exists());
    home.succeed(&["install", CLAUDE, "--mcp"]);
    assert_eq!(home.read(POLICY_FILE), hookcell::Config::DEFAULT_POLICY);
    for file in [settings_file(CLAUDE), servers_file(CLAUDE)] {
        assert_has(home.read(file), POLICY_FILE);
    }
}

#[test]
fn a_broken_list_of_servers_stops_only_the_wrapping() {
    for agent in AGENTS {
        let home = Home::with_policy(&[ALLOW]);
        home.write(servers_file(agent), "\n{\"made-up-token\" oops");
        let run = home.run(&["install", agent, "--mcp"]);
        assert_eq!(run.code, 2);
        assert_has(&run.err, "line 2");
        assert_lacks(&run.err, "made-up-token");
        assert!(!home.path(settings_file(agent)).exists());
        home.succeed(&["install", agent]);
        home.succeed(&["uninstall", agent]);
    }
}

#[test]
fn a_projects_shared_file_is_reported_and_never_edited() {
    let home = Home::new();
    home.write("project/.mcp.json", JSON);
    home.write(
        servers_file(CLAUDE),
        r#"{"mcpServers": {"mine": {"command": "x"}}}"#,
    );
    home.succeed(&["install", CLAUDE]);
    assert_has(
        home.succeed(&["doctor"]).out,
        "warning  The MCP server mine is not wrapped",
    );
    home.succeed(&["install", CLAUDE, "--mcp"]);
    assert_eq!(home.read("project/.mcp.json"), JSON);
    let report = home.succeed(&["doctor"]).out;
    assert_has(&report, "mine is wrapped");
    assert_has(&report, "files is not wrapped");
}
