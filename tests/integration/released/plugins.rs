//! Plugins' projects, and plugins that were fetched from a registry.

use std::fs;

use hookcell::{Config, Step};
use hookcell_tests::{builder, hookcell};
use serde_json::json;

use super::copy_of;
use crate::scratch::{Run, ScratchDir, assert_has};

fn output(dir: &ScratchDir, args: &[&str]) -> String {
    Run::of(hookcell(dir.path()).args(args)).passes()
}

#[test]
fn each_releases_plugin_passes_its_cases() {
    for (fixture, result) in [("0.1.0/plugin", "1 passed"), ("0.2.0/plugin", "2 passed")] {
        let dir = copy_of(fixture);
        dir.write(
            "dist/plugin.wasm",
            fs::read(dir.join("plugin.wasm")).unwrap(),
        );
        assert_has(output(&dir, &["test"]), result);
    }
}

#[test]
fn the_metadata_that_0_2_0_built_into_a_plugin_is_shown() {
    let shown = output(&copy_of("0.2.0/plugin"), &["inspect", "plugin.wasm"]);
    for part in ["Posts the target to its url", "1.2.0", "MIT", "Free text"] {
        assert_has(&shown, part);
    }
}

#[tokio::test]
async fn plugins_that_0_2_0_fetched_load_with_their_signatures_and_no_registry() {
    let dir = copy_of("0.2.0/registry");
    let mut config = Config::from_file(dir.join("hookcell.toml")).unwrap();
    config.offline = true;
    let host = builder(config).load().await.unwrap();
    let signers = Vec::from_iter(host.interceptors().iter().map(|it| it.signer.clone()));
    assert_eq!(signers.len(), 2);
    for signer in signers {
        assert_has(signer.unwrap(), "cosign.pub");
    }
    let step = Step::pre_tool_call("1", "deny", json!({}));
    let outcome = host.session("s").emit(step).await;
    assert_eq!(outcome.answers()[0].verdict.reason.as_deref(), Some("s:0"));
}
