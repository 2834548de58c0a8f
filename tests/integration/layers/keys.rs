//! What a lower file may say, and what is refused at load.

use hookcell::ExemptionKind;

use super::*;

#[tokio::test]
async fn what_would_loosen_is_refused_with_the_file_the_line_and_the_key() {
    for (company, user, key) in [
        ("", "state.url = 'sqlite:mine.db'", "state.url"),
        (
            "state.url = 'sqlite:a.db'",
            "state.url = 'memory:'",
            "state.url",
        ),
        (
            "state.url = 'sqlite:a.db'",
            "state.url = 'sqlite:a.db'",
            "state.url",
        ),
        ("", "state.session_ttl_hours = 1", "state.session_ttl_hours"),
        ("", "audit.enabled = false", "audit"),
        ("", "audit.path = '/dev/null'", "audit"),
        ("audit.path = 'a.jsonl'", "audit.path = 'b.jsonl'", "audit"),
        ("", "identity = 'none'", "identity"),
        ("", "traces.endpoint = 'http://b.test'", "traces.endpoint"),
        (
            "traces.endpoint = 'http://a.test'",
            "traces.endpoint = 'http://b.test'",
            "traces.endpoint",
        ),
        ("", "max_context_mb = 97", "max_context_mb"),
        (
            "max_context_mb = 5",
            "max_context_mb = 96",
            "max_context_mb",
        ),
        ("", "compile.max_seconds = 121", "compile.max_seconds"),
        ("", "compile.max_mb = 2000", "compile.max_mb"),
        ("", "mode = 'evaluate_only'", "mode"),
        (
            "",
            "composition.profile = 'sequential/first_deny'",
            "composition",
        ),
        ("", "approval.resolver = 'terminal'", "approval"),
        ("", "tool = [{ name = 'Bash', ignore = true }]", "tool"),
        (
            "",
            "exemption = [{ guard = 'shell-guard', command = 'x' }]",
            "exemption[0]",
        ),
    ] {
        let files = Files::new(&format!("{company}\n{SHELL}"), user);
        let error = files.error().await;
        let place = (error.file(), error.line(), error.key());
        assert_eq!(
            place,
            (Some(&*files.path("home/user.toml")), Some(2), Some(key))
        );
        let message = error.message();
        assert!(
            message.contains("company.toml") && message.contains("remove"),
            "{error}"
        );
    }
}

#[tokio::test]
async fn what_tightens_or_agrees_loads() {
    for (company, user) in [
        (
            "state.url = 'sqlite:a.db'",
            "state.url = 'sqlite:../etc/a.db'",
        ),
        (
            "lower_layers.own_state = true",
            "state.url = 'sqlite:mine.db'",
        ),
        (
            "mode = 'evaluate_only'",
            "state.url = 'sqlite:mine.db'\nidentity = 'none'",
        ),
        (
            "traces.endpoint = 'http://a.test'",
            "traces.endpoint = 'http://A.test/'",
        ),
        ("audit.enabled = false", "audit.path = 'mine.jsonl'"),
        ("audit.path = 'a.jsonl'", "audit.enabled = true"),
        (
            "",
            "audit.path = 'mine.jsonl'\nstate.session_ttl_hours = 200",
        ),
    ] {
        Files::new(&format!("{company}\n{ALLOW}"), user)
            .host()
            .await;
    }
    let company = format!("audit.path = 'a.jsonl'\nmax_context_mb = 5\n{ALLOW}");
    let files = Files::new(&company, "max_context_mb = 2");
    let config = files.config("home/user.toml").unwrap();
    assert_eq!(config.max_context_bytes, 2 << 20);
    assert!(
        config
            .origin_of("max_context_mb")
            .unwrap()
            .ends_with("user.toml")
    );
    assert!(config.origin_of("audit").unwrap().ends_with("company.toml"));
    assert!(config.audit.unwrap().path.ends_with("etc/a.jsonl"));
}

#[tokio::test]
async fn a_lower_layer_trusts_no_key_that_a_higher_one_does_not() {
    // Ed25519 keys whose 32 bytes are made up.
    let key = |last| {
        format!(
            "-----BEGIN PUBLIC KEY-----\nMCowBQYDK2VwAyEA{}{last}=\n-----END PUBLIC KEY-----\n",
            "A".repeat(42)
        )
    };
    let files = Files::new(
        &format!("trust.keys = ['a.pub']\n{ALLOW}"),
        "trust.keys = ['b.pub']",
    );
    files.write("etc/a.pub", key('A'));
    files.write("home/b.pub", key('E'));
    let error = files.error().await;
    assert!(
        error.key() == Some("trust.keys") && error.message().contains("does not trust"),
        "{error}"
    );
    files.write("home/b.pub", key('A'));
    files.host().await;
    files.write("home/user.toml", "extends = '../etc/company.toml'");
    let inherited = files.host().await.config().trusted_keys.clone().unwrap();
    assert!(inherited[0].ends_with("etc/a.pub"));
}

#[tokio::test]
async fn an_exemption_holds_where_every_layer_above_allows_it() {
    let company = format!("lower_layers.exemptions.shell-guard = ['command']\n{SHELL}");
    let exemption = "exemption = [{ guard = 'shell-guard', command = 'git reset --hard' }]\n";
    let files = Files::new(&company, &format!("{exemption}{SHELL}"));
    let host = files.host().await;
    assert!(
        host.session("s")
            .emit(command("git reset --hard"))
            .await
            .proceeds()
    );
    assert!(
        !host
            .session("s")
            .emit(command("git clean -fdx"))
            .await
            .proceeds()
    );
    assert_eq!(
        host.config()
            .may_exempt("shell-guard", ExemptionKind::Command),
        Ok(())
    );
    assert!(
        host.config()
            .may_exempt("shell-guard", ExemptionKind::Path)
            .is_err()
    );

    files.write(
        "project.toml",
        format!("extends = 'home/user.toml'\n{exemption}"),
    );
    for (user, refusal) in [
        ("", None),
        (SHELL, Some("user.toml does not let")),
        (
            "lower_layers.exemptions.shell-guard = []",
            Some("user.toml does not let"),
        ),
        (
            "lower_layers.exemptions.shell-guard = ['path']",
            Some("company.toml does not let"),
        ),
        (
            "lower_layers.exemptions.shell-gard = []",
            Some("is called shell-gard"),
        ),
    ] {
        files.write(
            "home/user.toml",
            format!("extends = '../etc/company.toml'\n{user}"),
        );
        match (files.load("project.toml").await, refusal) {
            (Ok(_), None) => {}
            (Err(error), Some(text)) if error.message().contains(text) => {}
            other => panic!("{user}: {other:?}"),
        }
    }
}

#[tokio::test]
async fn an_exemptions_project_counts_from_its_file() {
    let company = format!("lower_layers.exemptions.shell-guard = ['command']\n{SHELL}");
    let user =
        "exemption = [{ guard = 'shell-guard', command = 'git reset --hard', project = '.' }]";
    let files = Files::new(&company, user);
    let host = files.host().await;
    for (directory, passes) in [("home", true), ("etc", false)] {
        let cwd = files.path(directory).canonicalize().unwrap();
        let step =
            command("git reset --hard").with("extensions", json!({"hookcell": {"cwd": cwd}}));
        assert_eq!(host.session(directory).emit(step).await.proceeds(), passes);
    }
}
