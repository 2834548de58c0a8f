//! The session in which one proxy's steps are judged.
//!
//! A session remembers only its latest start-up, but a start-up's verdict is about one server. So
//! when another proxy's start-up has left a shared session denied, this proxy has its own start-up
//! judged again, and goes by that verdict.

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use futures_util::FutureExt;
use hookcell::audit::{Action, Handling};
use hookcell::{Agent, Blocked, Host, HostError, Json, Outcome, Point, Session, Step, printable};
use tokio::sync::Mutex;
use tracing::warn;
use uuid::Uuid;

use super::call::{Call, Method};
use super::session_id::SessionId;
use crate::handover::McpCall;
use crate::location::located_in_project;
use crate::rewrite::Rewrite;
use crate::telemetry::parent::Parent;

/// Several denied proxies may start at once, each between our start-up and our step. After this
/// many tries, the step stays denied.
const MAX_RETRIES: usize = 3;

/// A client may never read our stderr, and writing to a full pipe would hold the proxy up.
const MAX_LOGGED_ONCE: usize = 32;

/// Whether a message can carry a rewritten target.
pub type Fits<'a> = &'a (dyn Fn(&Json) -> bool + Sync);

/// Clones share one session.
#[derive(Clone)]
pub struct ProxySession(Arc<Shared>);

struct Shared {
    session: Session,
    /// The server's name.
    name: String,
    /// Whether other proxies may be in the session.
    is_shared: bool,
    cwd: Option<String>,
    /// Keeps this proxy's call ids apart from those of the others.
    call_prefix: String,
    next_call: AtomicU64,
    /// While this is set no step is judged, whichever other start-up has passed since.
    needs_startup: AtomicBool,
    /// Held during a start-up, so that steps which overlap wait for the same one.
    starting: Mutex<()>,
    logged: parking_lot::Mutex<HashSet<String>>,
}

impl ProxySession {
    pub fn new(host: &Host, name: &str, id: Option<&SessionId>) -> Self {
        let (agent, run) = (Agent::new(name, "mcp"), Uuid::new_v4());
        let (session, call_prefix) = match id {
            Some(id) => (
                host.stored_session(agent, id.as_str()),
                format!("{}-", run.simple()),
            ),
            None => (host.session_for(agent, &run.to_string()), String::new()),
        };
        let cwd = std::env::current_dir().ok();
        Self(Arc::new(Shared {
            session,
            name: name.to_owned(),
            is_shared: id.is_some(),
            cwd: cwd.and_then(|cwd| cwd.into_os_string().into_string().ok()),
            call_prefix,
            next_call: AtomicU64::new(1),
            needs_startup: AtomicBool::new(true),
            starting: Mutex::default(),
            logged: parking_lot::Mutex::default(),
        }))
    }

    /// Has this server's start-up judged, unless it has passed. It names no tools, since at first
    /// the server has not run.
    pub async fn ensure_started(&self) -> Result<(), Blocked> {
        let _turn = self.0.starting.lock().await;
        if self.0.needs_startup.load(Ordering::Acquire) {
            into_rewrite(self.judge(Step::agent_startup([""; 0]), &|_| true).await)?;
            self.0.needs_startup.store(false, Ordering::Release);
        }
        Ok(())
    }

    pub async fn end(&self, reason: &str) {
        drop(self.judge(Step::agent_shutdown(reason), &|_| true).await);
    }

    /// Warns of something that may happen at every call, the first time that it does.
    pub fn warn_once(&self, line: &str) {
        let mut logged = self.0.logged.lock();
        if logged.len() < MAX_LOGGED_ONCE && logged.insert(line.to_owned()) {
            warn!("{line}");
        }
    }

    /// A client may use a request's id again, so calls have numbers of their own.
    pub fn new_call(&self, method: Method, name: &str, args: &str) -> Call {
        let number = self.0.next_call.fetch_add(1, Ordering::Relaxed);
        Call {
            id: format!("{}{number}", self.0.call_prefix),
            hook_id: None,
            method,
            name: name.to_owned(),
            args: args.into(),
            declaration: None,
            wants_task: false,
            task: None,
            announcement: None,
            parent: Parent::current(),
        }
    }

    /// Judges a step of `call`, whose message can carry only the targets that `fits` accepts.
    /// `None` if the step goes ahead as it was.
    pub async fn emit_for(
        &self,
        call: &Call,
        step: Step,
        fits: Fits<'_>,
    ) -> Result<Option<Rewrite>, Blocked> {
        let point = step.point();
        let emission = self.emit(call.with_declaration(step), fits);
        if call.method != Method::CallTool {
            return into_rewrite(emission.await?);
        }
        let shared = McpCall::new(call.hook_id.clone(), &self.0.name, &call.name);
        if point == Point::PreToolCall {
            let args = Arc::clone(&call.args);
            let keys =
                move || Json::parse(&*args).map_or(Vec::new(), |args| shared.call_keys(&args));
            return into_rewrite(hookcell::taking_over(emission, keys).await?);
        }
        let outcome = emission.await?;
        shared.hand_over_result(&self.0.session, &outcome).await;
        into_rewrite(outcome)
    }

    async fn emit(&self, step: Step, fits: Fits<'_>) -> Result<Outcome, Blocked> {
        if self.0.is_shared {
            for _ in 0..MAX_RETRIES {
                self.ensure_started().await?;
                let outcome = self.judge(step.clone(), fits).await;
                if !may_be_denied_for_startup(&outcome) {
                    return Ok(outcome);
                }
                self.0.needs_startup.store(true, Ordering::Release);
            }
            self.ensure_started().await?;
        }
        Ok(self.judge(step, fits).await)
    }

    async fn judge(&self, step: Step, fits: Fits<'_>) -> Outcome {
        // Left unsaid, the project would be the directory of whichever proxy started last.
        let cwd = self.0.cwd.as_deref();
        let step = located_in_project(step, cwd, cwd);
        let action = |outcome: &Outcome| action(outcome, fits);
        let handling = Handling::new(&action).in_project(cwd);
        // Boxed, since the emission's future is large, and too deeply nested for the compiler to wrap.
        let outcome = self.0.session.emit_with(step, handling).boxed().await;
        for notice in outcome.notices() {
            warn!("{}", printable(notice));
        }
        outcome
    }
}

/// What the proxy does on `outcome`, for the audit log.
fn action(outcome: &Outcome, fits: Fits<'_>) -> Action {
    let refusal = match outcome.record().interception_point {
        Point::AgentShutdown => return Action::Passed,
        Point::PostToolCall => Action::Withheld,
        _ => Action::Blocked,
    };
    match Rewrite::of(outcome) {
        None if outcome.proceeds() => Action::Passed,
        Some(rewrite) if fits(&rewrite.target) => Action::Rewrote,
        Some(rewrite) if rewrite.is_best_effort => Action::Passed,
        _ => refusal,
    }
}

/// A few faults look the same. No interceptor has run, so trying again counts nothing twice.
fn may_be_denied_for_startup(outcome: &Outcome) -> bool {
    !outcome.proceeds()
        && outcome.answers().is_empty()
        && outcome.verdict().host_error() == Some(HostError::AdapterUnsupported)
}

fn into_rewrite(outcome: Outcome) -> Result<Option<Rewrite>, Blocked> {
    if outcome.proceeds() {
        return Ok(Rewrite::of(&outcome));
    }
    outcome.into_target().map(|_| None)
}
