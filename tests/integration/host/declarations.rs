//! Host declarations, beyond what the contract's vectors cover.

use std::fs;

use hookcell::{Config, Host, LoadError, RefusalClass as Class, Registry, StateUrl};
use hookcell_tests::{builder, guest};
use serde_json::{Value, json};
use tempfile::tempdir;

use super::fixtures::{call, load};

const VERSION: &str = "agent-hooks-declaration/1.1";

fn binding(id: &str, config: Value) -> Value {
    json!({"id": id, "kind": "hookcell.wasm", "config": config})
}

/// A document that allows everything, with `more` members.
fn document(more: Value) -> Value {
    let allow = binding("allow", json!({"source": "builtin:allow"}));
    let mut document = json!({"declaration": VERSION, "bindings": [allow]});
    let members = document.as_object_mut().unwrap();
    members.extend(more.as_object().unwrap().clone());
    document
}

fn read(document: &Value) -> Result<Config, LoadError> {
    Config::from_declaration(&document.to_string(), "host.json", &Registry::default())
}

pub async fn declared(more: Value) -> Host {
    builder(read(&document(more)).unwrap())
        .load()
        .await
        .unwrap()
}

fn refusal(error: &LoadError) -> (Class, Vec<&str>) {
    let refusal = error.refusal().unwrap();
    let pointers = refusal.findings.iter().map(|finding| &*finding.pointer);
    (refusal.class, pointers.collect())
}

#[tokio::test]
async fn a_declaration_and_a_toml_file_resolve_to_one_policy() {
    let toml = load(
        "composition = { profile = 'parallel/strictest', on_transform_conflict = 'approval' }
         approval = { resolver = 'queue', timeout_ms = 9000 }
         [[interceptor]]
         name = 'policy'
         source = 'builtin:rules'
         at = ['pre_tool_call']
         timeout_ms = 7000
         on_error = 'continue'
         memory_mb = 64
         grant.state = true
         settings.rule = [{ verdict = { decision = 'deny', reason = 'no' } }]",
    )
    .await;
    let rule = json!({"verdict": {"decision": "deny", "reason": "no"}});
    let config = json!({"source": "builtin:rules", "memory_mb": 64, "grant": {"state": true}, "settings": {"rule": [rule]}});
    let json = declared(json!({
        "configuration": {
            "composition": {"profile": "parallel/strictest", "on_transform_conflict": "approval"},
            "approval": {"resolver": "queue"},
            "failure": {"on_error": "continue"},
            "timeouts": {"interceptor_ms": 7000, "approval_resolver_ms": 9000},
        },
        "bindings": [{"id": "policy", "kind": "hookcell.wasm", "at": ["pre_tool_call"], "config": config}],
    }))
    .await;
    assert_eq!(json.digest(), toml.digest());

    for (host, claim) in [(json, Some(VERSION)), (toml, None)] {
        let outcome = call(&host.session("s"), "ls", json!({})).await;
        assert_eq!(outcome.verdict().reason.as_deref(), Some("no"));
        assert_eq!(outcome.record().declaration.as_deref(), claim);
    }
}

#[test]
fn each_step_refuses_with_its_own_class_and_all_its_findings() {
    let with = |key: &str, value: Value| {
        let mut one = binding("a", json!({"source": "builtin:allow"}));
        one[key] = value;
        json!({"bindings": [one]})
    };
    let mut old = with("on_error", json!("continue"));
    old["declaration"] = json!("agent-hooks-declaration/1.0");
    let deep = (0..31).fold(json!({}), |inner, _| json!({"a": inner}));
    let floor = ["agent_startup", "input", "output", "agent_shutdown"];
    let cases = [
        (json!({"extensions": deep}), Class::Malformed, vec![""]),
        (
            json!({"declaration": "agent-hooks-declaration/1.2", "x": 1}),
            Class::VersionUnsupported,
            vec!["/declaration"],
        ),
        (json!({"spec": 1}), Class::SpecUnsupported, vec!["/spec"]),
        (old, Class::UnknownField, vec!["/bindings/0/on_error"]),
        (
            json!({"a/b": 1, "id": "BAD", "z": 2}),
            Class::UnknownField,
            vec!["/a~1b", "/z"],
        ),
        (
            json!({"host": {}, "id": "BAD"}),
            Class::InvalidField,
            vec!["/host/name", "/id"],
        ),
        (
            with("timeout_ms", json!(5000.0)),
            Class::InvalidField,
            vec!["/bindings/0/timeout_ms"],
        ),
        (
            with("at", json!(["input", "input"])),
            Class::InvalidField,
            vec!["/bindings/0/at"],
        ),
        (
            with("kind", json!("wasm")),
            Class::InvalidField,
            vec!["/bindings/0/kind"],
        ),
        (
            json!({"surface": {"buffered_output": false}}),
            Class::InvalidField,
            vec!["/surface/exposure_bound"],
        ),
        (
            json!({"surface": {"capabilities": ["model_calls", "tool_calls", "incremental_output"]}}),
            Class::Inconsistent,
            vec!["/surface/capabilities"],
        ),
        (
            json!({"surface": {"profiles": {"sequential/first_deny": {"on_approval": ["resume"]}}}}),
            Class::Inconsistent,
            vec!["/configuration/composition"],
        ),
        (
            json!({"surface": {"interception_points": floor}}),
            Class::SurfaceUnsupported,
            vec!["/surface/capabilities"; 2],
        ),
        (
            with("timeout_ms", Value::Null),
            Class::SurfaceUnsupported,
            vec!["/bindings/0/timeout_ms"],
        ),
        (
            json!({"configuration": {"approval": {"resolver": "desk"}}}),
            Class::ReferenceUnresolved,
            vec!["/configuration/approval/resolver"],
        ),
        (
            with("config", json!({})),
            Class::BindingRejected,
            vec!["/bindings/0"],
        ),
    ];
    for (more, class, pointers) in cases {
        let error = read(&document(more.clone())).unwrap_err();
        assert_eq!(refusal(&error), (class, pointers), "{more}: {error}");
    }
}

#[tokio::test]
async fn no_refusal_quotes_a_bindings_config() {
    let configs = [
        json!({"source": "builtin:hunter2"}),
        json!({"source": "hunter2.wasm"}),
        json!({"source": "builtin:allow", "memory_mb": "hunter2"}),
        json!({"source": "builtin:allow", "grant": {"files": "hunter2"}}),
        json!({"source": "builtin:rules", "settings": {"rule": "hunter2"}}),
    ];
    for config in configs {
        let loaded = async {
            let config = read(&document(json!({"bindings": [binding("a", config)]})))?;
            builder(config).load().await
        };
        let error = loaded.await.unwrap_err();
        assert_eq!(
            refusal(&error),
            (Class::BindingRejected, vec!["/bindings/0"])
        );
        assert!(!error.to_string().contains("hunter2"), "{error}");
    }
}

#[tokio::test]
async fn a_declared_policy_is_sealed() {
    let changes: [fn(&mut Config); 3] = [
        |config| config.mode = hookcell::Mode::EvaluateOnly,
        |config| config.plugins = Some("plugins".into()),
        |config| config.interceptors[0].on_error = hookcell::OnError::Continue,
    ];
    for change in changes {
        let mut config = read(&document(json!({}))).unwrap();
        change(&mut config);
        let error = builder(config).load().await.unwrap_err();
        assert_eq!(error.key(), Some("declaration"));
    }
}

#[tokio::test]
async fn files_are_read_by_name_and_a_toml_file_adds_state() {
    let dir = tempdir().unwrap();
    let (json, toml) = (
        dir.path().join("host.json"),
        dir.path().join("hookcell.toml"),
    );
    fs::copy(guest("rogue"), dir.path().join("beside.wasm")).unwrap();
    let calm = binding(
        "a",
        json!({"source": "beside.wasm", "settings": {"calm": true}}),
    );
    let text = document(json!({"bindings": [calm]})).to_string();

    fs::write(&json, format!("\u{feff}{text}")).unwrap();
    let error = Config::from_file(&json).unwrap_err();
    assert_eq!(refusal(&error).0, Class::Unreadable);
    assert!(error.to_string().contains("byte-order mark"), "{error}");

    fs::write(&json, text).unwrap();
    fs::write(
        &toml,
        "declaration = 'host.json'\nstate.url = 'sqlite:state.db'",
    )
    .unwrap();
    let host = builder(Config::from_file(&toml).unwrap())
        .load()
        .await
        .unwrap();
    assert_eq!(
        host.config().state.url,
        StateUrl::Sqlite(dir.path().join("state.db"))
    );
    let outcome = call(&host.session("s"), "ls", json!({})).await;
    assert!(outcome.proceeds());
    assert_eq!(outcome.record().declaration.as_deref(), Some(VERSION));

    fs::write(&toml, "declaration = 'host.json'\nmode = 'enforce'").unwrap();
    let error = Config::from_file(&toml).unwrap_err().to_string();
    assert!(error.contains("the document governs `mode`"), "{error}");
}

#[test]
fn a_declaration_cannot_grant_the_network() {
    let config = json!({"source": "builtin:allow", "grant": {"http": ["https://a.test"]}});
    let error = read(&document(json!({"bindings": [binding("a", config)]}))).unwrap_err();
    assert!(error.to_string().contains("only hookcell.toml"), "{error}");
}
