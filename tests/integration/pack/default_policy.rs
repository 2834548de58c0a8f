use hookcell::{Config, Step};
use hookcell_tests::builder;
use serde_json::json;

#[tokio::test]
async fn three_guards_judge_every_call_and_protect_their_own_config() {
    let dir = tempfile::tempdir().unwrap();
    let file = dir.path().join("my [own] policy.toml");
    std::fs::write(&file, Config::DEFAULT_POLICY).unwrap();
    let host = builder(Config::from_file(&file).unwrap())
        .load()
        .await
        .unwrap();
    let session = host.session("agent");
    let bash = |command: String| ("Bash", json!({"command": command}));
    for ((tool, args), reason) in [
        (bash("cargo test".into()), None),
        (
            bash(format!("DB_PASSWORD={} make", "kPT2XZhBtZHPzengy490")),
            Some("secret_in_arguments"),
        ),
        (bash("cat .env".into()), Some("credential_path")),
        (("Read", json!({"file_path": file})), None),
        (("Write", json!({"file_path": file})), Some("hookcell_file")),
        (
            bash(format!("mv '{}' /tmp/old", dir.path().display())),
            Some("hookcell_file"),
        ),
    ] {
        let outcome = session.emit(Step::pre_tool_call("1", tool, &args)).await;
        assert_eq!(outcome.verdict().reason.as_deref(), reason, "{args}");
        assert_eq!(outcome.answers().len(), 3);
    }
    let reset = Step::pre_tool_call("1", "Bash", json!({"command": "git reset --hard"}));
    assert_eq!(session.emit(reset).await.record().decided_by, Some(2));
}

#[test]
fn hook_settings_that_a_variable_has_moved_are_protected() {
    let home = tempfile::tempdir().unwrap();
    let moved = home.path().join("moved");
    for (variable, file) in [
        ("CLAUDE_CONFIG_DIR", "settings.json"),
        ("CODEX_HOME", "hooks.json"),
    ] {
        let call = tool_call(&json!({"file_path": moved.join(file)}));
        std::fs::write(home.path().join("call.json"), call.to_string()).unwrap();
        let mut command = hookcell_tests::hookcell(home.path());
        command.args(["eval", "call.json"]);
        assert!(command.output().unwrap().status.success());
        let output = command.env(variable, &moved).output().unwrap();
        assert!(
            String::from_utf8_lossy(&output.stdout).contains("hookcell_file"),
            "{output:?}"
        );
    }
}

fn tool_call(args: &serde_json::Value) -> serde_json::Value {
    json!({
        "spec": "agent-hooks/0.1",
        "interception_point": "pre_tool_call",
        "timestamp": "2026-01-01T00:00:00Z",
        "sequence": 0,
        "agent": {"id": "a", "framework": "f"},
        "session": {"id": "s"},
        "tool_call": {"id": "1", "name": "Write", "args": args},
        "target": args,
    })
}
