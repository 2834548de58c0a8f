use std::sync::{Arc, Mutex};
use std::time::Duration;

use hookcell::{
    BoxError, Config, Context, Host, HostError, Interceptor, InterceptorConfig, Json, Record,
    RecordSink, Session, Step, Verdict, async_trait,
};
use hookcell_tests::builder;
use serde_json::{Value, json};

use super::fixtures::{call, configure, load, rogue, said};

struct Native(fn(&Context) -> Result<Verdict, BoxError>);

#[async_trait]
impl Interceptor for Native {
    async fn intercept(&self, context: &Context) -> Result<Verdict, BoxError> {
        if context.tool_name() == Some("hang") {
            std::future::pending::<()>().await;
        }
        (self.0)(context)
    }
}

async fn native(answer: fn(&Context) -> Result<Verdict, BoxError>) -> Host {
    let mut interceptor = InterceptorConfig::native("native", Native(answer));
    interceptor.timeout = Duration::from_millis(50);
    let mut config = Config::default();
    config.interceptors.push(interceptor);
    builder(config).load().await.unwrap()
}

#[derive(Clone, Default)]
struct Sink(Arc<Mutex<Vec<Record>>>);

#[async_trait]
impl RecordSink for Sink {
    async fn record(&self, record: &Record) -> Result<(), BoxError> {
        self.0.lock().unwrap().push(record.clone());
        if record.session_id == "unrecordable" {
            Err("full".into())
        } else {
            Ok(())
        }
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn overlapping_steps_each_get_their_own_number_and_record() {
    fn shareable<T: Clone + Send + Sync + 'static>() {}
    shareable::<(Host, Session)>();
    let sink = Sink::default();
    let host = configure(&rogue("rogue", ""))
        .sink(sink.clone())
        .load()
        .await
        .unwrap();
    let session = host.session("s");
    let mut tasks = tokio::task::JoinSet::new();
    for n in 0..200 {
        let session = session.clone();
        tasks.spawn(async move { (n, call(&session, "sleep", json!({"n": 1, "mine": n})).await) });
    }
    for (n, outcome) in tasks.join_all().await {
        assert_eq!(
            outcome.into_target().unwrap().decode::<Value>().unwrap()["mine"],
            n
        );
    }
    let mut numbers: Vec<i64> = sink
        .0
        .lock()
        .unwrap()
        .iter()
        .map(|record| record.sequence)
        .collect();
    numbers.sort_unstable();
    assert_eq!(numbers, (0..200).collect::<Vec<_>>());
}

#[tokio::test]
async fn a_blocked_action_gives_its_target_to_nobody() {
    let host = native(|_| Ok(Verdict::deny("no").with_message("use search"))).await;
    let outcome = call(&host.session("s"), "any", json!({"key": "PAYLOAD"})).await;
    assert!(outcome.target().is_none() && outcome.target_if_approved().is_none());
    let shown = format!("{outcome:?} {}", serde_json::to_string(&outcome).unwrap());
    let blocked = outcome.into_target().unwrap_err();
    assert_eq!(blocked.to_string(), "blocked by native (no): use search");
    assert!(!format!("{shown} {blocked:?}").contains("PAYLOAD"));
}

#[tokio::test]
async fn native_code_fails_closed_like_a_guest() {
    let host = native(|context| match context.tool_name() {
        Some("error") => Err("PAYLOAD".into()),
        Some("panic") => panic!("on purpose"),
        _ => Ok(Verdict::allow()),
    })
    .await;
    let session = host.session("s");
    for (tool, error) in [
        ("error", HostError::InterceptorFailed),
        ("panic", HostError::InterceptorFailed),
        ("hang", HostError::InterceptorTimeout),
    ] {
        let outcome = call(&session, tool, json!({})).await;
        assert_eq!(outcome.verdict().host_error(), Some(error));
        assert!(!format!("{outcome:?}").contains("PAYLOAD"));
    }
    assert!(call(&session, "fine", json!({})).await.proceeds());
}

#[tokio::test]
async fn an_action_that_cannot_be_recorded_is_denied() {
    let host = configure(&rogue("rogue", ""))
        .sink(Sink::default())
        .load()
        .await
        .unwrap();
    let outcome = call(&host.session("unrecordable"), "any", json!({})).await;
    assert_eq!(
        outcome
            .into_target()
            .unwrap_err()
            .verdict()
            .message
            .as_deref(),
        Some("a record sink failed, so the record could not be written: repair the sink")
    );
}

#[tokio::test]
async fn only_the_shutdown_follows_a_deny_at_startup() {
    let host = native(|context| {
        Ok(if context.sequence() == 0 {
            Verdict::deny("no")
        } else {
            Verdict::allow()
        })
    })
    .await;
    let session = host.session("s");
    assert!(
        !session
            .emit(Step::agent_startup(["shell"]))
            .await
            .proceeds()
    );
    let input = session.emit(Step::input("hello")).await;
    assert!(!input.proceeds() && input.answers().is_empty());
    assert!(session.emit(Step::agent_shutdown("error")).await.proceeds());
}

#[tokio::test]
async fn a_context_over_the_limit_is_denied_but_evaluate_only_still_hands_it_on() {
    let args = json!({"text": "x".repeat(600_000)});
    for (mode, proceeds) in [("enforce", false), ("evaluate_only", true)] {
        let host = load(&format!(
            "mode = '{mode}'\nmax_context_mb = 1\n{}",
            rogue("rogue", "")
        ))
        .await;
        let outcome = call(&host.session("s"), "any", args.clone()).await;
        assert_eq!(
            outcome.verdict().host_error(),
            Some(HostError::ContextInvalid)
        );
        assert_eq!(
            (&*outcome.record().session_id, outcome.record().sequence),
            ("s", 0)
        );
        assert_eq!(outcome.target().is_some(), proceeds);
    }
}

#[tokio::test]
async fn a_session_shows_wide_integers_as_strings_and_passes_the_numbers_on() {
    let session = load(&rogue("rogue", "settings.needs = ['transform']"))
        .await
        .session("s");
    let args = Json::parse(r#"{"id":123456789012345678901,"n":1,"key":"/target/id"}"#).unwrap();
    let seen = session.emit(Step::pre_tool_call("1", "read", &args)).await;
    assert_eq!(
        (said(&seen, 0), seen.target()),
        ("\"123456789012345678901\"", Some(&args))
    );
    let rewritten = session
        .emit(Step::pre_tool_call("1", "transform", &args))
        .await;
    assert_eq!(
        rewritten.into_target().unwrap().text(),
        args.text().replace(":1,", ":0,")
    );
    let result = session
        .emit_adapted(Step::post_tool_call("1", "read", &args, &args, false))
        .await;
    assert_eq!(result.into_target().unwrap(), args);
}

#[tokio::test]
async fn labels_come_back_within_their_session_until_it_ends() {
    let host = load(&rogue("rogue", "")).await;
    let (session, other) = (host.session("s"), host.session("other"));
    let labels = async |session| {
        said(
            &call(
                session,
                "read",
                json!({"key": "/extensions/hookcell/source_labels"}),
            )
            .await,
            0,
        )
        .to_owned()
    };
    for key in ["web", "mail", "web"] {
        assert!(
            call(&session, "many_labels", json!({"key": key}))
                .await
                .proceeds()
        );
    }
    assert_eq!(labels(&session).await, r#"["web0","mail0"]"#);
    assert_eq!(labels(&other).await, "");
    assert!(
        session
            .emit(Step::agent_shutdown("completed"))
            .await
            .proceeds()
    );
    assert_eq!(labels(&session).await, "");
}
