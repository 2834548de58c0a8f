use hookcell::{Config, OnApproval, OnConflict, Point, Profile};

fn error(toml: &str) -> String {
    Config::from_toml(toml, "team/hookcell.toml")
        .unwrap_err()
        .to_string()
}

#[test]
fn an_error_names_the_file_the_line_and_the_key() {
    let allow = "[[interceptor]]\nsource = 'builtin:allow'\n";
    for (toml, start, cure) in [
        ("\nmode = 'off'".to_owned(), "2: mode: ", "evaluate_only"),
        (
            "mdoe = 'enforce'".to_owned(),
            "1: mdoe: ",
            "expected one of `mode`",
        ),
        ("\n\nmode = enforce".to_owned(), "3: mode: ", "quoted"),
        (
            "max_context_mb = 0".to_owned(),
            "1: max_context_mb: ",
            "from 1 to 256",
        ),
        ("identity = 'md5'".to_owned(), "1: identity: ", "jcs-sha256"),
        (
            "identity = 'hmac-sha256-a'".to_owned(),
            "1: identity: ",
            "identity_key_file",
        ),
        (
            "[composition]\nprofile = 'strictest'".to_owned(),
            "2: composition.profile: ",
            "parallel/strictest",
        ),
        (
            "[composition]\nprofile = 'sequential/run_all'\non_approval = 'stop'".to_owned(),
            "3: composition.on_approval: ",
            "sequential/first_deny",
        ),
        (
            "[composition.at.output]\non_disagreement = 'deny'".to_owned(),
            "2: composition.at.output.on_disagreement: ",
            "parallel/unanimous",
        ),
        (
            "[composition.at.outptu]".to_owned(),
            "1: composition.at",
            "`output`",
        ),
        (
            format!("{allow}{allow}timeout_ms = 0"),
            "5: interceptor[1].timeout_ms: ",
            "a positive whole number",
        ),
        (
            format!("{allow}grant.network = true"),
            "3: interceptor[0].grant.network: ",
            "`files`",
        ),
        (
            format!("{allow}at = []"),
            "3: interceptor[0].at: ",
            "at least one",
        ),
        (
            format!("{allow}at = ['tool']"),
            "3: interceptor[0].at[0]: ",
            "`pre_tool_call`",
        ),
        (
            "\n[[interceptor]]\nname = 'a'".to_owned(),
            "2: interceptor[0]: ",
            "`source` is missing",
        ),
        (
            "[[interceptor]]\nsource = 'builtin:nope'".to_owned(),
            "2: interceptor[0].source: ",
            "rules",
        ),
    ] {
        let error = error(&toml);
        assert!(
            error.starts_with(&format!("team/hookcell.toml:{start}")) && error.contains(cure),
            "{toml}\n{error}"
        );
    }
}

#[test]
fn asking_for_a_rejected_policy_gets_the_reason() {
    for (line, reason) in [
        (
            "profile = 'most-permissive-wins'",
            "one lax interceptor would cancel",
        ),
        (
            "profile = 'parallel/most_permissive'",
            "one lax interceptor would cancel",
        ),
        ("profile = 'parallel/quorum'", "would be overruled"),
        ("profile = '2-of-3'", "would be overruled"),
        ("quorum = 2", "would be overruled"),
    ] {
        let error = error(&format!("[composition]\n{line}"));
        assert!(error.contains(reason), "{line}: {error}");
    }
}

#[test]
fn a_point_has_its_own_profile_or_its_own_knob() {
    let toml = "[composition]\non_approval = 'resume'\n\
                [composition.at.output]\nprofile = 'parallel/unanimous'\non_transform_conflict = 'approval'\n\
                [composition.at.input]\non_approval = 'stop'";
    let config = Config::from_toml(toml, "hookcell.toml").unwrap();
    let at = |point| config.composition.at(point);
    assert_eq!(
        at(Point::PreToolCall),
        Profile::FirstDeny {
            on_approval: OnApproval::Resume
        }
    );
    assert_eq!(
        at(Point::Input),
        Profile::FirstDeny {
            on_approval: OnApproval::Stop
        }
    );
    assert_eq!(
        at(Point::Output),
        Profile::Unanimous {
            on_disagreement: OnConflict::Deny
        }
    );
    assert!(config.warnings[0].contains("on_transform_conflict has no effect"));
}

#[test]
fn a_file_saved_on_windows_reads_like_any_other() {
    let toml = "\u{feff}plugins = 'my plugins'\r\n\r\n[[interceptor]]\r\nsource = 'a b.wasm'\r\nsettings.since = 2026-01-02\r\n";
    let config = Config::from_toml(toml, "team/hookcell.toml").unwrap();
    assert_eq!(config.plugins.unwrap().to_str(), Some("team/my plugins"));
    assert_eq!(config.interceptors[0].name, "a b");
    assert_eq!(
        config.interceptors[0].settings.text(),
        r#"{"since":"2026-01-02"}"#
    );
}

#[test]
fn an_error_cannot_steer_the_terminal() {
    assert!(!error("\"\\u001b[2J\" = 1").contains('\x1b'));
}

#[test]
fn a_keyed_identity_reads_its_key_from_a_file() {
    let dir = tempfile::tempdir().unwrap();
    let toml = "identity = 'hmac-sha256-k1'\nidentity_key_file = 'key'";
    let load = |key: &str| {
        std::fs::write(dir.path().join("key"), key).unwrap();
        Config::from_toml(toml, dir.path().join("hookcell.toml"))
    };
    assert_eq!(
        load("0123456789abcdef\r\n").unwrap().identity.name(),
        Some("hmac-sha256-k1")
    );
    assert_eq!(load("short").unwrap_err().key(), Some("identity_key_file"));
}
