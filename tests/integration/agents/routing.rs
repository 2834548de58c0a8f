//! `install --gateway`, and what `uninstall` and `doctor` make of it.

use hookcell_tests::gateway::Rig;

use super::*;

/// Nothing listens here.
const GATEWAY: &str = "http://127.0.0.1:1";
const OWN: &str = "https://me:password@proxy.example/llm";
const CODEX_CONFIG: &str = ".codex/config.toml";

fn route_file(agent: &str) -> &'static str {
    match agent {
        CLAUDE => settings_file(agent),
        _ => CODEX_CONFIG,
    }
}

fn with_own_url(agent: &str) -> String {
    match agent {
        CLAUDE => format!("{{\n  \"env\": {{\n    \"ANTHROPIC_BASE_URL\": \"{OWN}\"\n  }}\n}}\n"),
        _ => format!("openai_base_url = '{OWN}'\n"),
    }
}

fn routed(agent: &str, settings: &str, gateway: &str) -> (Home, Run) {
    let home = Home::with_policy(&[ALLOW]);
    home.write(route_file(agent), settings);
    let run = home.succeed(&["install", agent, "--gateway", gateway]);
    (home, run)
}

/// The base URL, as the agent would read it.
fn base_url(home: &Home, agent: &str) -> Value {
    if agent == CLAUDE {
        return home.json(route_file(agent))["env"]["ANTHROPIC_BASE_URL"].take();
    }
    let mut config: Value = toml::from_str(&home.read(CODEX_CONFIG)).unwrap();
    match config["model_provider"].clone().as_str() {
        None | Some("openai") => config["openai_base_url"].take(),
        Some(provider) => config["model_providers"][provider]["base_url"].take(),
    }
}

/// The lines of `doctor` with this label.
fn findings(run: &Run, label: &str) -> String {
    let lines = run.out.lines();
    String::from_iter(lines.filter(|line| line.trim_start().starts_with(label)))
}

#[test]
fn the_route_survives_another_install_and_uninstall_restores_every_byte() {
    let claude = [
        "{}\n",
        "{\n  \"env\": {}\n}\n",
        "{\r\n\t\"env\": {\r\n\t\t\"A\": \"b\"\r\n\t},\r\n\t\"model\": \"x\"\r\n}\r\n",
        "{\n  \"env\": {\n    \"ANTHROPIC_BASE_URL\": \"https:\\/\\/a.example\",\n    \"A\": \"b\"\n  }\n}",
        &with_own_url(CLAUDE),
    ];
    let codex = [
        "",
        "\u{feff}# Mine\r\nmodel = 'x'\r\n[features]\r\nplugins = false",
        "#:schema codex.json\nmodel_provider = 'openai'\n",
        "\u{feff}openai_base_url = \"https://a.example/v1\" # Mine",
        "model_provider = 'a.b'\n[model_providers.'a.b']\n  base_url = '''https://a.example'''\n",
        "model_provider = 'a'\nmodel_providers = { a = { name = 'A', base_url = 'https://a.example' } }\n",
    ];
    let cases = claude.map(|text| (CLAUDE, text, "")).into_iter();
    for (agent, settings, suffix) in cases.chain(codex.map(|text| (CODEX, text, "/v1"))) {
        let (home, _) = routed(agent, settings, "127.0.0.1:2");
        home.succeed(&["install", agent, "--gateway", &format!("{GATEWAY}/v1/")]);
        assert_eq!(base_url(&home, agent), format!("{GATEWAY}{suffix}"));
        let installed = home.read(route_file(agent));
        home.succeed(&["install", agent]);
        let again = home.succeed(&["install", agent, "--gateway", GATEWAY]);
        assert_has(again.out, "Already routed");
        assert_eq!(home.read(route_file(agent)), installed);
        home.succeed(&["uninstall", agent]);
        assert_eq!(home.read(route_file(agent)), settings);
    }
}

#[test]
fn an_earlier_base_url_is_offered_as_the_upstream_without_its_login() {
    for (agent, flag) in [(CLAUDE, "--anthropic"), (CODEX, "--openai")] {
        let (_, run) = routed(agent, &with_own_url(agent), GATEWAY);
        let start = format!("gateway --listen 127.0.0.1:1 {flag} https://proxy.example/llm");
        assert_has(&run.err, &start);
        assert_lacks(&run.err, "password");
    }
    let home = Home::with_policy(&[ALLOW]);
    let mut install = home.command(&["install", CLAUDE, "--gateway", GATEWAY]);
    let run = Run::of(install.env("ANTHROPIC_BASE_URL", OWN));
    assert_has(run.err, "Your base URL was https://proxy.example/llm");

    let itself = with_own_url(CLAUDE).replace(OWN, "http://localhost:1");
    assert_lacks(routed(CLAUDE, &itself, GATEWAY).1.err, "localhost");
}

#[test]
fn a_base_url_that_the_user_sets_later_is_a_problem_and_outlasts_uninstall() {
    for agent in AGENTS {
        let (home, _) = routed(agent, &with_own_url(agent), GATEWAY);
        let ours = base_url(&home, agent);
        let key = if agent == CLAUDE {
            "_BASE_URL\": "
        } else {
            " = "
        };
        let (old, new) = (
            format!("{key}{ours}"),
            format!("{key}\"https://b.example\""),
        );
        home.write(
            route_file(agent),
            home.read(route_file(agent)).replace(&old, &new),
        );
        let doctor = home.run(&["doctor", agent]);
        assert_has(findings(&doctor, "problem"), "no longer sends");
        assert_has(home.succeed(&["uninstall", agent]).err, "proxy.example");
        assert_eq!(base_url(&home, agent), "https://b.example");
        assert_lacks(home.read(route_file(agent)).to_lowercase(), "hookcell");
    }
}

#[test]
fn the_route_can_be_tried_and_removed_apart_from_the_hook_and_the_servers() {
    let servers = "[mcp_servers.notes]\ncommand = 'notes'\nargs = ['a']\n";
    let home = Home::with_policy(&[ALLOW]);
    home.write(CODEX_CONFIG, servers);
    let install = ["install", CODEX, "--mcp", "--gateway", GATEWAY];
    let dry = home.succeed(&[&install[..], &["--dry-run"]].concat());
    assert_has(dry.out, "+openai_base_url");
    assert_eq!(home.read(CODEX_CONFIG), servers);
    home.succeed(&install);
    home.succeed(&["uninstall", CODEX, "--gateway"]);
    assert_eq!(base_url(&home, CODEX), Value::Null);
    assert_has(home.read(CODEX_CONFIG), "hookcell");
    assert_has(home.read(settings_file(CODEX)), "hookcell");
    home.succeed(&install);
    home.succeed(&["uninstall", CODEX]);
    assert_eq!(home.read(CODEX_CONFIG), servers);
}

#[test]
fn what_cannot_be_routed_is_refused_and_nothing_is_installed() {
    for (agent, settings, url, words) in [
        (CLAUDE, "{}", "gateway", "such as http://"),
        (CLAUDE, "{}", "ftp://127.0.0.1:1", "such as http://"),
        (CLAUDE, "{}", "http://me:x@127.0.0.1:1", "no login"),
        (CLAUDE, r#"{"env": []}"#, GATEWAY, "`env` is not an object"),
        (CODEX, "model_provider = 'a'", GATEWAY, "has no `base_url`"),
        (CODEX, "a = 1\nb", GATEWAY, "line 2"),
    ] {
        let home = Home::with_policy(&[ALLOW]);
        home.write(route_file(agent), settings);
        let run = home.run(&["install", agent, "--gateway", url]);
        assert_ne!(run.code, 0);
        assert_has(run.err, words);
        assert_eq!(home.read(route_file(agent)), settings);
        assert!(!home.path(settings_file(CODEX)).exists());
    }
}

#[test]
fn doctor_tells_a_gateway_from_another_server_and_from_none() {
    let rig = Rig::start(ALLOW);
    for agent in AGENTS {
        for (url, label, words) in [
            (rig.gateway.url.as_str(), "ok", "answers, with the policy"),
            (
                rig.upstream.url.as_str(),
                "problem",
                "is not `hookcell gateway`",
            ),
            (GATEWAY, "problem", "No gateway answers"),
        ] {
            let run = routed(agent, "", url).0.run(&["doctor", agent]);
            assert_has(findings(&run, label), words);
            assert_eq!(run.out.contains("--gateway URL"), label == "problem");
        }
    }
}

#[test]
fn doctor_names_what_overrides_the_route() {
    let (home, _) = routed(CLAUDE, "", GATEWAY);
    let with = |name, value| Run::of(home.command(&["doctor"]).env(name, value));
    let bedrock = with("CLAUDE_CODE_USE_BEDROCK", "true");
    assert_has(
        findings(&bedrock, "problem"),
        "BEDROCK is set in your environment",
    );
    assert_lacks(with("CLAUDE_CODE_USE_BEDROCK", "0").out, "past the gateway");
    // The settings beat the shell.
    assert_lacks(with("ANTHROPIC_BASE_URL", OWN).out, "past the gateway");
    home.write("project/.claude/settings.local.json", with_own_url(CLAUDE));
    let problems = findings(&home.run(&["doctor"]), "problem");
    assert_has(
        problems,
        "https://proxy.example/llm in .claude/settings.local.json",
    );

    let (home, _) = routed(CODEX, "", GATEWAY);
    home.write(".codex/deep.config.toml", "model = 'x'");
    home.write(".codex/local.config.toml", "model_provider = 'ollama'");
    let warnings = findings(&home.run(&["doctor"]), "warning");
    assert_has(&warnings, "--profile local");
    assert_lacks(&warnings, "--profile deep");
}

#[test]
fn a_proxy_is_a_problem_unless_the_gateway_is_exempt() {
    for agent in AGENTS {
        let (home, _) = routed(agent, "", GATEWAY);
        for (exempt, is_problem) in [("", true), ("localhost", true), ("a, 127.0.0.1", false)] {
            let mut doctor = home.command(&["doctor", agent]);
            doctor.envs([("http_proxy", "http://127.0.0.1:2"), ("NO_PROXY", exempt)]);
            let problems = findings(&Run::of(&mut doctor), "problem");
            assert_eq!(problems.contains("Add 127.0.0.1 to NO_PROXY"), is_problem);
        }
    }
}
