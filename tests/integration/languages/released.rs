//! Plugins from earlier releases, which every host must go on loading.

use std::fs;

use hookcell::{Config, Decision, InterceptorConfig, Source};
use hookcell_tests::builder;
use serde_json::json;

use super::{call, text_of, value_of};

#[tokio::test]
async fn a_plugin_built_from_the_0_1_0_wit_alone_loads_and_uses_every_import() {
    let files = tempfile::tempdir().unwrap();
    fs::write(files.path().join("byte"), [7]).unwrap();
    let source = Source::File(hookcell_tests::fixture("0.1.0/plugin/plugin.wasm"));
    let mut plugin = InterceptorConfig::new("old", source);
    plugin.settings = text_of(&json!({"word": "w"}));
    plugin.grant.state = true;
    plugin.grant.files = Some(files.path().to_owned());
    let mut config = Config::default();
    config.interceptors.push(plugin);
    let session = builder(config).load().await.unwrap().session("s");

    let outcome = call(&session, "transform", json!({"text": "a"})).await;
    assert_eq!(outcome.target().map(value_of), Some(json!({"text": "A"})));
    let verdict = &outcome.answers()[0].verdict;
    let answers = [
        r#"Some("\"a\"") Some("a") ["/target/text"]"#,
        r#"Some("\"w\"") Some("w") ["/word"]"#,
        r#"2 true Some("v")"#,
        "Some([7]) true",
    ];
    assert_eq!(verdict.message, Some(answers.join(" ")));
    assert_eq!(verdict.reason.as_deref(), Some("s:0"));
    assert_eq!(verdict.warnings[0].reason.as_deref(), Some("old"));
    assert_eq!(
        verdict.evidence,
        Some(text_of(&json!({"artefact": "sha256:00"})))
    );
    assert_eq!(verdict.labels, ["seen"]);

    for (tool, decision) in [
        ("allow", Decision::Allow),
        ("deny", Decision::Deny),
        ("escalate", Decision::Escalate(text_of(&json!({})))),
    ] {
        let outcome = call(&session, tool, json!({})).await;
        assert_eq!(outcome.verdict().host_error(), None);
        assert_eq!(outcome.verdict().decision, decision);
    }
}
