//! Components and hosts for these tests.

use std::sync::{Arc, Mutex};

use hookcell::{Builder, Config, Event, Host, Outcome, Session, Step};
pub use hookcell_tests::components::{component, module};
use hookcell_tests::{builder, guest};
use serde_json::Value;

/// An `[[interceptor]]` table for the guest that misbehaves on request.
pub fn rogue(name: &str, keys: &str) -> String {
    format!(
        "[[interceptor]]\nname = '{name}'\nsource = '{}'\n{keys}\n",
        guest("rogue").display()
    )
}

/// The rogue at index 1, between two calm ones, so that a test sees whom a failure is laid on.
pub fn surrounded(keys: &str) -> String {
    let calm = |name| rogue(name, "settings.calm = true");
    format!(
        "composition.profile = 'sequential/run_all'\n{}{}{}",
        calm("before"),
        rogue("rogue", keys),
        calm("after")
    )
}

/// `policy` with a limit on contexts, and so on what follows from it, that a test can pass quickly.
pub fn with_5_mib_contexts(policy: &str) -> String {
    format!("max_context_mb = 5\n{policy}")
}

pub fn configure(toml: &str) -> Builder {
    builder(Config::from_toml(toml, "hookcell.toml").unwrap())
}

pub async fn load(toml: &str) -> Host {
    configure(toml).load().await.unwrap()
}

pub async fn load_error(toml: &str) -> String {
    configure(toml).load().await.unwrap_err().to_string()
}

pub async fn call(session: &Session, tool: &str, args: Value) -> Outcome {
    session.emit(Step::pre_tool_call("1", tool, args)).await
}

/// The reason that the interceptor at `index` gave.
pub fn said(outcome: &Outcome, index: usize) -> &str {
    outcome.answers()[index]
        .verdict
        .reason
        .as_deref()
        .unwrap_or_default()
}

/// The events of a host, each as a line.
#[derive(Clone, Default)]
pub struct Heard(Arc<Mutex<Vec<String>>>);

impl Heard {
    pub fn listen(&self, builder: Builder) -> Builder {
        let lines = Arc::clone(&self.0);
        builder.on_event(move |event| {
            lines.lock().unwrap().push(match event {
                Event::GuestLog { name, text } => format!("{name}: {text}"),
                other => format!("{other:?}"),
            });
        })
    }

    pub fn take(&self) -> Vec<String> {
        std::mem::take(&mut self.0.lock().unwrap())
    }
}
