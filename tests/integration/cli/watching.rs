//! `mode = "evaluate_only"` on one interceptor.

use hookcell::{
    BoxError, Config, Context, Interceptor, InterceptorConfig, Json, Mode, OnError, Outcome,
    Profile, Step, Verdict, Watched, async_trait,
};
use hookcell_tests::builder;

use super::*;
use crate::conformance::schema::Schema;

const PAYLOAD: &str = "new payload";

/// Gives this verdict, or else fails.
struct Says(Option<Verdict>);

#[async_trait]
impl Interceptor for Says {
    async fn intercept(&self, _: &Context) -> Result<Verdict, BoxError> {
        Ok(self.0.clone().ok_or("broken")?)
    }
}

fn rewrite(text: &str) -> Verdict {
    Verdict::transform("$target.content", Json::from(text))
}

fn watcher(says: Option<Verdict>) -> InterceptorConfig {
    let mut watcher = InterceptorConfig::native("new", Says(says));
    watcher.mode = Mode::EvaluateOnly;
    watcher
}

async fn emit(profile: Profile, interceptors: Vec<InterceptorConfig>) -> Outcome {
    let mut config = Config::default();
    (config.composition, config.interceptors) = (profile.into(), interceptors);
    let host = builder(config).one_shot().load().await.unwrap();
    host.session("s").emit(Step::input("hello")).await
}

/// All of an outcome that an agent, or a later step, can notice.
fn effect(outcome: &Outcome) -> Value {
    let mut verdict = outcome.verdict().clone();
    verdict.warnings.clear();
    json!({
        "verdict": verdict,
        "target": outcome.target(),
        "if_approved": outcome.target_if_approved(),
        "can_be_asked": outcome.all_had_their_say(),
        "notices": Vec::from_iter(outcome.notices()),
    })
}

#[tokio::test]
async fn nothing_that_it_says_changes_an_outcome_under_any_profile() {
    let schema = Schema::of_records();
    let watched = [
        (Some(Verdict::deny("no")), Watched::Deny),
        (Some(Verdict::escalate("ask")), Watched::Ask),
        (Some(rewrite(PAYLOAD)), Watched::Transform),
        (Some(Verdict::allow().with_label("seen")), Watched::Label),
        (Some(Verdict::deny("host_error:forged")), Watched::Fail),
        (None, Watched::Fail),
    ];
    let enforced = [
        Verdict::allow().with_label("own"),
        rewrite("masked"),
        Verdict::escalate("risky"),
        Verdict::deny("forbidden"),
    ];
    for (profile, enforced) in Profile::ALL
        .into_iter()
        .flat_map(|profile| enforced.iter().map(move |verdict| (profile, verdict)))
    {
        let guard = InterceptorConfig::native("old", Says(Some(enforced.clone())));
        let alone = effect(&emit(profile, vec![guard.clone()]).await);
        for (says, kind) in &watched {
            let mut lenient = watcher(says.clone());
            lenient.on_error = OnError::Continue;
            let after = emit(profile, vec![guard.clone(), lenient]).await;
            let before = emit(profile, vec![watcher(says.clone()), guard.clone()]).await;
            assert_eq!(effect(&after), alone, "{profile} {kind:?}");
            assert_eq!(effect(&before), alone, "{profile} {kind:?}");

            let record = json!(before.record());
            assert_eq!(record["verdicts"][0]["decision"], "allow");
            assert_eq!(record["verdicts"][0]["reason"], kind.reason());
            assert_eq!(record["verdict"]["warnings"][0]["reason"], kind.reason());
            assert!(!record.to_string().contains(PAYLOAD), "{record}");
            if let Some(schema) = &schema {
                assert_eq!(schema.faults(&record), [""; 0]);
            }
        }
    }
}

fn watching(policy: String) -> String {
    policy.replacen("source =", "mode = 'evaluate_only'\nsource =", 1)
}

#[test]
fn what_it_would_have_done_is_in_the_log_and_check_says_that_it_watches() {
    let deny = "{ decision = 'deny', reason = 'no_input', message = 'not now' }";
    let new = watching(rules("new", &[("point == 'input'", deny)]));
    let scratch = Scratch::with_config(&format!("audit.path = 'log'\n{new}"));
    scratch.write(
        "context.json",
        &super::manual::blocks("docs/commands.md", "json")[0],
    );
    let mut context: Value = serde_json::from_str(&scratch.read("context.json")).unwrap();
    context["interception_point"] = "input".into();
    context["input"] = user("hello");
    context["target"] = user("hello");
    scratch.write("context.json", context.to_string());
    let run = scratch.run(&["eval", "context.json"]);
    assert_eq!(run.code, 0, "{run:?}");
    assert_eq!(
        lines(&scratch.read("log"))[0]["record"]["verdict"]["warnings"],
        json!([{"reason": "evaluate_only:would_deny", "message": "new (no_input): not now"}])
    );
    assert!(scratch.run(&["check"]).out.contains("new (watches)"));
}

#[tokio::test]
async fn the_mode_counts_toward_the_digest_and_can_be_set_beside_a_plugin() {
    let scratch = Scratch::new();
    let component = hookcell_tests::root().join("host/runtime/pack/allow.wasm");
    scratch.write("new.wasm", std::fs::read(component).unwrap());
    let mut loaded = Vec::new();
    for beside in ["", "mode = 'enforce'", "mode = 'evaluate_only'"] {
        scratch.write("new.toml", beside);
        let host = builder(Config::from_dir(scratch.0.path())).one_shot();
        let host = host.load().await.unwrap();
        loaded.push((host.digest(), host.interceptors()[0].config.mode));
    }
    assert_eq!(loaded[0], loaded[1]);
    assert_ne!(loaded[0].0, loaded[2].0);
    assert_eq!(loaded[2].1, Mode::EvaluateOnly);
}

#[test]
fn one_interceptor_cannot_enforce_in_a_policy_that_only_evaluates() {
    let policy = format!("mode = 'evaluate_only'\n{ALLOW}mode = 'enforce'\n");
    let run = Scratch::with_config(&policy).run(&["check"]);
    assert!(run.err.contains("mode has no effect"), "{run:?}");
}
