//! The session in which one proxy's steps are judged.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use crate::location::located;
use hookcell::{Agent, Blocked, Host, Json, Session, Step, printable};
use tracing::warn;
use uuid::Uuid;

use super::call::{Call, Method};

/// Clones share one session.
#[derive(Clone)]
pub struct ProxySession(Arc<Shared>);

struct Shared {
    session: Session,
    cwd: Option<String>,
    next_call: AtomicU64,
}

impl ProxySession {
    pub fn new(host: &Host, name: &str) -> Self {
        let cwd = std::env::current_dir().ok();
        Self(Arc::new(Shared {
            session: host.session_for(Agent::new(name, "mcp"), &Uuid::new_v4().to_string()),
            cwd: cwd.and_then(|cwd| cwd.into_os_string().into_string().ok()),
            next_call: AtomicU64::new(1),
        }))
    }

    /// No tool is known yet, since the server has not run.
    pub async fn start(&self) -> Result<(), Blocked> {
        self.emit(Step::agent_startup([""; 0])).await.map(drop)
    }

    pub async fn end(&self, reason: &str) {
        self.emit(Step::agent_shutdown(reason)).await.ok();
    }

    /// A client may use a request's id again, so calls have numbers of their own.
    pub fn new_call(&self, method: Method, name: &str, args: &str) -> Call {
        Call {
            id: self.0.next_call.fetch_add(1, Ordering::Relaxed).to_string(),
            method,
            name: name.to_owned(),
            args: args.into(),
            declaration: None,
            wants_task: false,
            task: None,
        }
    }

    /// The target, if it was rewritten.
    pub async fn emit(&self, step: Step) -> Result<Option<Json>, Blocked> {
        let step = located(step, self.0.cwd.as_deref());
        let outcome = self.0.session.emit_adapted(step).await;
        for notice in outcome.notices() {
            warn!("{}", printable(notice));
        }
        if outcome.proceeds() && !outcome.is_rewritten() {
            return Ok(None);
        }
        outcome.into_target().map(Some)
    }
}
