//! How right the standard pack is on public data, in the real host. The tests hold these figures
//! to their bars, and `just pack-figures` prints them. `None` means that the data is missing.

mod alarms;
mod cases;
mod injection;
mod masking;
mod passwords;
mod shell;

use hookcell::{Config, Host, Outcome, Session, Step};
use serde_json::{Value, json};

pub use alarms::{Alarms, alarms};
pub use cases::guard_cases;
pub use injection::{Injections, Score, airline_alarms, injection_state, injections};
pub use masking::{Masked, changed_by_secrets, labelled_pii};
pub use passwords::{Leaks, generated_passwords};
pub use shell::{Commands, agent_commands, shell_cases, shell_commands};

/// A host that runs `builtin:<name>` alone, with these further keys.
pub async fn builtin(name: &str, keys: &str) -> Host {
    load(&format!(
        "[[interceptor]]\nname = '{name}'\nsource = 'builtin:{name}'\n{keys}"
    ))
    .await
}

async fn load(toml: &str) -> Host {
    // As for a coding agent, the policy does not lie in the working directory.
    let config = Config::from_toml(toml, "/policy/hookcell.toml").expect("a valid policy");
    crate::builder(config).load().await.expect("it loads")
}

/// The step of an agent that was started in `cwd`.
fn located(step: Step, home: &str, cwd: &str) -> Step {
    step.with(
        "extensions",
        json!({"hookcell": {"home": home, "cwd": cwd}}),
    )
}

fn result(value: &Value) -> Step {
    Step::post_tool_call("1", "read", json!({}), value, false)
}

/// What the agent gets for a tool's result, if it gets anything.
async fn shown(session: &Session, value: &Value) -> Option<Value> {
    let outcome = session.emit(result(value)).await;
    outcome.target().map(|target| parse(target.text()))
}

fn answer(outcome: &Outcome) -> &'static str {
    let verdict = outcome.verdict();
    match verdict.reason.as_deref() {
        Some(reason) if reason.starts_with("host_error:") => "failure",
        _ if outcome.proceeds() => "allow",
        _ if verdict.is_liftable() => "escalate",
        _ => "deny",
    }
}

fn read(name: &str) -> Option<String> {
    Some(std::fs::read_to_string(crate::data(name)?).expect("readable data"))
}

fn parse(line: &str) -> Value {
    serde_json::from_str(line).expect("JSON")
}
