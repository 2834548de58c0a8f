//! Five languages in one stack, under each profile.

use hookcell::{Config, HostError, Outcome};
use hookcell_tests::builder;
use hookcell_tests::plugins::Toolchain;
use serde_json::json;

use super::{call, guest, value_of};

const STACK: [Toolchain; 5] = [
    Toolchain::RUST,
    Toolchain::PYTHON,
    Toolchain::JAVASCRIPT,
    Toolchain::C,
    Toolchain::GO,
];

async fn session(profile: &str) -> hookcell::Session {
    let toml = format!("composition.profile = '{profile}'");
    let mut config = Config::from_toml(&toml, "hookcell.toml").unwrap();
    config.interceptors.extend(STACK.map(guest));
    builder(config).load().await.unwrap().session("s")
}

/// A guest that adds its tag gives the text that it saw as its reason.
fn seen(outcome: &Outcome) -> Vec<&str> {
    let reasons = outcome.answers().iter().map(|one| &one.verdict.reason);
    reasons.map(|reason| reason.as_deref().unwrap()).collect()
}

#[tokio::test]
async fn in_a_sequential_profile_each_language_sees_the_rewrites_before_it() {
    for (profile, asked_on_deny) in [("sequential/first_deny", 1), ("sequential/run_all", 5)] {
        let session = session(profile).await;
        let outcome = call(&session, "tag", json!({"text": "é"})).await;
        let expected = [
            "é",
            "é+rust",
            "é+rust+python",
            "é+rust+python+javascript",
            "é+rust+python+javascript+c",
        ];
        assert_eq!(seen(&outcome), expected, "{profile}");
        let last = json!({"text": "é+rust+python+javascript+c+go"});
        assert_eq!(outcome.target().map(value_of), Some(last));

        let outcome = call(&session, "deny", json!({})).await;
        assert!(!outcome.proceeds());
        assert_eq!(seen(&outcome), vec!["denied"; asked_on_deny]);
    }
}

#[tokio::test]
async fn in_a_parallel_profile_no_language_sees_another_s_rewrite() {
    for (profile, error) in [
        ("parallel/strictest", HostError::TransformConflict),
        ("parallel/unanimous", HostError::CompositionDisagreement),
    ] {
        let session = session(profile).await;
        let outcome = call(&session, "tag", json!({"text": "é"})).await;
        assert_eq!(seen(&outcome), ["é"; 5], "{profile}");
        assert_eq!(outcome.verdict().host_error(), Some(error));

        let outcome = call(&session, "allow", json!({})).await;
        assert!(outcome.proceeds() && outcome.answers().len() == 5);
    }
}
