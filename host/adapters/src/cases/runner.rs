//! Puts each case to a host.

use std::collections::HashMap;
use std::sync::Arc;

use hookcell::{Config, Event, Host, LoadError, Session};
use parking_lot::Mutex;

use super::case::{Case, CaseInput, Expectation};
use super::compare::{Mismatch, compare_outcome, compare_settings_error};
use super::subject::Subject;

/// How one case went.
pub struct CaseReport {
    /// Empty if it passed.
    pub mismatches: Vec<Mismatch>,
    /// What guests logged meanwhile.
    pub logs: Vec<GuestLog>,
}

/// Text from a guest. It may hold payload, and is not escaped.
pub struct GuestLog {
    /// The interceptor's name.
    pub interceptor: String,
    /// One or more lines.
    pub text: String,
}

/// Runs cases in order, and keeps the sessions that they name.
pub struct Runner<'a> {
    subject: &'a Subject,
    logs: Arc<Mutex<Vec<GuestLog>>>,
    /// By name and settings. Each has a host of its own, so that no global state is shared.
    sessions: HashMap<(String, Option<String>), (Host, Session)>,
}

impl<'a> Runner<'a> {
    /// A runner with no session yet.
    pub fn new(subject: &'a Subject) -> Self {
        Self {
            subject,
            logs: Arc::default(),
            sessions: HashMap::new(),
        }
    }

    /// Runs one case.
    ///
    /// # Errors
    /// If the subject does not load, for a reason that would fail every case.
    pub async fn run(&mut self, case: &Case) -> Result<CaseReport, LoadError> {
        let may_be_refused = case.settings.is_some() || case.expect == Expectation::BadSettings;
        let mismatches = match self.session_for(case).await {
            Ok((host, session)) => {
                let outcome = match &case.input {
                    CaseInput::Step(step) => session.emit(step.clone()).await,
                    CaseInput::Context(text) => host.emit_json(text.as_bytes()).await,
                };
                compare_outcome(case, &outcome)
            }
            Err(error) if may_be_refused && error.is_about_settings() => {
                compare_settings_error(case, &error)
            }
            Err(error) => return Err(error),
        };
        let logs = std::mem::take(&mut *self.logs.lock());
        Ok(CaseReport { mismatches, logs })
    }

    async fn session_for(&mut self, case: &Case) -> Result<(Host, Session), LoadError> {
        let settings = case.settings.as_ref().map(ToString::to_string);
        let key = case.session.clone().map(|name| (name, settings));
        if let Some(known) = key.as_ref().and_then(|key| self.sessions.get(key)) {
            return Ok(known.clone());
        }
        let host = self.load(self.subject.config_for(case)?).await?;
        let session = host.session(case.session.as_deref().unwrap_or("test"));
        self.sessions
            .extend(key.map(|key| (key, (host.clone(), session.clone()))));
        Ok((host, session))
    }

    async fn load(&self, config: Config) -> Result<Host, LoadError> {
        let logs = Arc::clone(&self.logs);
        let keep = move |event: Event<'_>| {
            if let Event::GuestLog { name, text } = event {
                logs.lock().push(GuestLog {
                    interceptor: name.to_owned(),
                    text: text.to_owned(),
                });
            }
        };
        Host::builder(config)
            .protect(crate::agents::moved_settings())
            .one_shot()
            .on_event(keep)
            .load()
            .await
    }
}
