//! What a session remembers, whether its contexts are built by the host or by the caller.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use hookcell::{
    Agent, BoxError, Builder, Host, Outcome, Point, Record, RecordSink, Session, Step, async_trait,
};
use serde_json::{Value, json};
use tempfile::tempdir;

use super::fixtures::{configure, load, rogue, said};

const NO_WIRE: &str = "[[interceptor]]\nsource = 'builtin:rules'\nsettings.rule = [{ \
    when = 'point == \"agent_startup\" && \"wire\" in target.tools_registered', \
    verdict = { decision = 'deny', reason = 'no_wire' } }]\n";

/// A way to put the steps of the session `s` to a host.
enum Caller {
    Steps(Session),
    /// A new session object for each step, as a hook has.
    Stored(Host),
    Contexts(Host),
}

impl Caller {
    async fn all(builder: impl Fn() -> Builder) -> [Self; 3] {
        let host = async || builder().load().await.unwrap();
        [
            Self::Steps(host().await.session("s")),
            Self::Stored(host().await),
            Self::Contexts(host().await),
        ]
    }

    async fn emit(&self, step: Step) -> Outcome {
        match self {
            Self::Steps(session) => session.emit(step).await,
            Self::Stored(host) => host.stored_session(Agent::default(), "s").emit(step).await,
            Self::Contexts(host) => {
                let context = step.into_context(&Agent::default(), "s", 7, usize::MAX);
                host.emit(context.unwrap()).await
            }
        }
    }

    /// What the rogue guest is shown in `extensions.hookcell`, on a call from `cwd`.
    async fn sees(&self, member: &str, cwd: &str) -> Value {
        let args = json!({"key": format!("/extensions/hookcell/{member}")});
        let outcome = self
            .emit(within(Step::pre_tool_call("9", "read", args), cwd))
            .await;
        serde_json::from_str(said(&outcome, 0)).unwrap_or_default()
    }
}

fn within(step: Step, cwd: &str) -> Step {
    step.with("extensions", json!({"hookcell": {"cwd": cwd}}))
}

fn search() -> Step {
    Step::pre_tool_call("1", "search", json!({}))
}

/// A sink that can be broken and repaired.
#[derive(Clone, Default)]
struct Sink {
    is_broken: Arc<AtomicBool>,
    points: Arc<Mutex<Vec<Point>>>,
}

#[async_trait]
impl RecordSink for Sink {
    async fn record(&self, record: &Record) -> Result<(), BoxError> {
        if self.is_broken.load(Ordering::SeqCst) {
            return Err("the disk is full".into());
        }
        self.points.lock().unwrap().push(record.interception_point);
        Ok(())
    }
}

impl Sink {
    fn take(&self) -> Vec<Point> {
        std::mem::take(&mut self.points.lock().unwrap())
    }
}

#[tokio::test]
async fn a_denied_startup_lasts_past_shutdown_until_another_passes() {
    for caller in Caller::all(|| configure(NO_WIRE)).await {
        assert!(!caller.emit(Step::agent_startup(["wire"])).await.proceeds());
        let denied = caller.emit(search()).await;
        let message = denied.verdict().message.as_deref();
        assert_eq!(
            message,
            Some(
                "the session was denied at start-up (no_wire): start it again once that is put right"
            )
        );
        assert!(denied.answers().is_empty());
        assert!(caller.emit(Step::agent_shutdown("error")).await.proceeds());
        assert!(!caller.emit(search()).await.proceeds());

        assert!(
            caller
                .emit(Step::agent_startup(["search"]))
                .await
                .proceeds()
        );
        assert!(caller.emit(search()).await.proceeds());
        assert!(
            caller
                .emit(Step::agent_shutdown("completed"))
                .await
                .proceeds()
        );
        assert!(caller.emit(search()).await.proceeds());
    }
}

#[tokio::test]
async fn a_startup_that_met_a_fault_is_judged_again_with_its_own_tools() {
    for (tool, passes) in [("search", true), ("wire", false)] {
        let sink = Sink::default();
        for caller in Caller::all(|| configure(NO_WIRE).sink(sink.clone())).await {
            sink.is_broken.store(true, Ordering::SeqCst);
            assert!(!caller.emit(Step::agent_startup([tool])).await.proceeds());
            assert!(!caller.emit(search()).await.proceeds());

            sink.is_broken.store(false, Ordering::SeqCst);
            assert_eq!(caller.emit(search()).await.proceeds(), passes);
            assert_eq!(caller.emit(search()).await.proceeds(), passes);
            assert_eq!(
                sink.take(),
                [Point::AgentStartup, Point::PreToolCall, Point::PreToolCall]
            );
        }
    }
}

#[tokio::test]
async fn a_startup_during_an_outage_of_the_store_is_not_forgotten() {
    let mut server = hookcell_tests::service::Valkey::start();
    let policy = format!("state.url = '{}'\n{NO_WIRE}", server.url());
    for (index, caller) in Caller::all(|| configure(&policy))
        .await
        .into_iter()
        .enumerate()
    {
        assert!(
            caller
                .emit(Step::agent_startup(["search"]))
                .await
                .proceeds()
        );
        server.stop();
        assert!(!caller.emit(Step::agent_startup(["wire"])).await.proceeds());
        server.resume();
        for _ in 0..3 {
            assert!(!caller.emit(search()).await.proceeds(), "caller {index}");
        }
        let message = caller
            .emit(search())
            .await
            .verdict()
            .message
            .clone()
            .unwrap();
        assert!(message.contains("no_wire"), "caller {index}: {message}");
    }
}

#[tokio::test]
async fn a_missed_startup_is_judged_once_if_any_interceptor_acts_there() {
    let sink = Sink::default();
    let host = configure(NO_WIRE).sink(sink.clone()).load().await.unwrap();
    let late = |host: &Host, id, tool| {
        host.stored_session(Agent::default(), id)
            .started_by(Step::agent_startup([tool]))
    };
    assert_eq!(
        late(&host, "a", "search")
            .emit(search())
            .await
            .record()
            .sequence,
        1
    );
    assert!(late(&host, "a", "search").emit(search()).await.proceeds());
    assert_eq!(
        sink.take(),
        [Point::AgentStartup, Point::PreToolCall, Point::PreToolCall]
    );
    assert!(!late(&host, "b", "wire").emit(search()).await.proceeds());

    let indifferent = load(&rogue("rogue", "")).await;
    assert_eq!(
        late(&indifferent, "a", "wire")
            .emit(search())
            .await
            .record()
            .sequence,
        0
    );
}

#[tokio::test]
async fn the_labels_of_an_escalated_call_are_kept_once_its_result_shows_that_it_ran() {
    let rules = |name, verdict| {
        format!(
            "[[interceptor]]\nname = '{name}'\nsource = 'builtin:rules'\n\
        settings.rule = [{{ when = 'point == \"pre_tool_call\" && tool == \"fetch\"', verdict = {verdict} }}]\n"
        )
    };
    let policy = rogue("rogue", "")
        + &rules(
            "labels",
            "{ decision = 'allow', result_labels = ['untrusted'] }",
        )
        + &rules("asks", "{ decision = 'deny', approval = {} }");
    for caller in Caller::all(|| configure(&policy)).await {
        let result = |id| Step::post_tool_call(id, "fetch", json!({}), "page", false);
        let asked = caller
            .emit(Step::pre_tool_call("1", "fetch", json!({})))
            .await;
        assert!(asked.target_if_approved().is_some());
        assert!(caller.emit(result("another")).await.proceeds());
        assert_eq!(caller.sees("source_labels", "/").await, Value::Null);
        assert!(caller.emit(result("1")).await.proceeds());
        assert_eq!(
            caller.sees("source_labels", "/").await,
            json!(["untrusted"])
        );
    }
}

#[tokio::test]
async fn the_project_root_stays_put_until_the_session_is_resumed_elsewhere() {
    for caller in Caller::all(|| configure(&rogue("rogue", ""))).await {
        let start = async |cwd| {
            assert!(
                caller
                    .emit(within(Step::agent_startup([""; 0]), cwd))
                    .await
                    .proceeds()
            )
        };
        start("/home/pat/shop").await;
        assert_eq!(
            caller.sees("cwd", "/home/pat/shop/src").await,
            "/home/pat/shop/src"
        );
        assert_eq!(caller.sees("project", "/tmp").await, "/home/pat/shop");
        // Agents also start up again when they compact a conversation.
        start("/home/pat/shop/src").await;
        assert_eq!(
            caller.sees("project", "/home/pat/shop/src").await,
            "/home/pat/shop"
        );
        start("/home/pat/shop2").await;
        assert_eq!(caller.sees("project", "/").await, "/home/pat/shop2");

        let named = search().with("extensions", json!({"hookcell": {"project": "/srv/app"}}));
        assert!(caller.emit(named).await.proceeds());
        assert_eq!(caller.sees("project", "/").await, "/srv/app");
    }
}

#[tokio::test]
async fn a_note_reaches_another_host_until_it_is_taken_or_retracted_by_each_setter() {
    let dir = tempdir().unwrap();
    let policy = format!(
        "state.url = 'sqlite:{}/db'\n{}",
        dir.path().display(),
        rogue("rogue", "")
    );
    let (one, other) = (
        load(&policy).await.session("s"),
        load(&policy).await.session("s"),
    );
    for (set, retracted, is_set) in [(0, 1, false), (1, 0, true), (2, 1, true), (2, 2, false)] {
        for _ in 0..set {
            one.set_note("stop").await.unwrap();
        }
        for _ in 0..retracted {
            one.retract_note("stop").await.unwrap();
        }
        assert_eq!(other.take_note("stop").await.unwrap(), is_set);
        assert!(!other.take_note("stop").await.unwrap());
    }
}
