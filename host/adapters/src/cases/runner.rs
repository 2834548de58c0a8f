//! Puts each case to a host.

use std::collections::HashMap;
use std::sync::Arc;

use hookcell::{Config, Event, Host, HostError, Isolation, LoadError, Outcome, Session};
use parking_lot::Mutex;

use super::case::{Case, CaseInput, Expectation};
use super::compare::{Mismatch, compare_outcome, compare_settings_error};
use super::guest_log::GuestLog;
use super::http::Script;
use super::subject::Subject;
use super::timing::{self, CallTimes};

/// In the session of this name, the SDKs of interpreted languages log the lines that they run.
const TRACE_SESSION: &str = "hookcell-trace";
const TRACE_PREFIX: &str = "hookcell-trace: ";

/// How one case went.
pub struct CaseReport {
    /// Empty if it passed.
    pub mismatches: Vec<Mismatch>,
    /// What guests logged meanwhile.
    pub logs: Vec<GuestLog>,
    /// Whether an interceptor overran its deadline.
    pub timed_out: bool,
}

/// Runs cases in order, and keeps the sessions that they name.
pub struct Runner<'a> {
    subject: &'a Subject,
    logs: Arc<Mutex<Vec<GuestLog>>>,
    script: Arc<Mutex<Script>>,
    /// By name and settings. Each has a host of its own, so that no global state is shared.
    sessions: HashMap<(String, Option<String>), (Host, Session)>,
}

impl<'a> Runner<'a> {
    /// A runner with no session yet.
    pub fn new(subject: &'a Subject) -> Self {
        Self {
            subject,
            logs: Arc::default(),
            script: Arc::default(),
            sessions: HashMap::new(),
        }
    }

    /// Runs one case.
    ///
    /// # Errors
    /// If the subject does not load, for a reason that would fail every case.
    pub async fn run(&mut self, case: &Case) -> Result<CaseReport, LoadError> {
        let may_be_refused = case.settings.is_some() || case.expect == Expectation::BadSettings;
        let mut timed_out = false;
        *self.script.lock() = Script::new(&case.http);
        let mut mismatches = match self.session_for(case).await {
            Ok((host, session)) => {
                let outcome = match &case.input {
                    CaseInput::Step(step) => session.emit(step.clone()).await,
                    CaseInput::Context(text) => host.emit_json(text.as_bytes()).await,
                };
                timed_out = has_timed_out(&outcome);
                compare_outcome(case, &outcome)
            }
            Err(error) if may_be_refused && error.is_about_settings() => {
                compare_settings_error(case, &error)
            }
            Err(error) => return Err(error),
        };
        mismatches.extend(std::mem::take(&mut *self.script.lock()).finish());
        let logs = std::mem::take(&mut *self.logs.lock());
        Ok(CaseReport {
            mismatches,
            logs,
            timed_out,
        })
    }

    /// Runs a case that timed out once more, on its own, and returns the last line of its source
    /// that the plugin reported. `None` if it reports none, or does not time out again.
    pub async fn last_line(&self, case: &Case) -> Option<String> {
        let CaseInput::Step(step) = &case.input else {
            return None;
        };
        let host = self.load(self.subject.config_for(case).ok()?).await.ok()?;
        *self.script.lock() = Script::new(&case.http);
        let outcome = host.session(TRACE_SESSION).emit(step.clone()).await;
        let logs = std::mem::take(&mut *self.logs.lock());
        let mut lines = logs.iter().flat_map(|log| log.text.lines());
        let last = lines.rfind(|line| line.starts_with(TRACE_PREFIX))?;
        has_timed_out(&outcome).then(|| last[TRACE_PREFIX.len()..].to_owned())
    }

    /// Finds the case in which a plugin's first call is furthest behind a warm one. It uses
    /// sessions of its own. `None` for a policy, and if no case gets a verdict from the plugin.
    pub async fn call_times(&self, cases: &[&Case]) -> Option<CallTimes> {
        if !matches!(self.subject, Subject::Plugin { .. }) {
            return None;
        }
        let mut loaded: Option<(&Case, Host)> = None;
        let mut worst: Option<CallTimes> = None;
        for case in cases {
            let CaseInput::Step(step) = &case.input else {
                continue;
            };
            if matches!(case.expect, Expectation::Failure | Expectation::BadSettings) {
                continue;
            }
            if !(loaded.as_ref()).is_some_and(|(other, _)| other.settings == case.settings) {
                loaded = self.load_warm(case).await.map(|host| (*case, host));
            }
            let Some((_, host)) = &loaded else { continue };
            *self.script.lock() = Script::repeating(&case.http);
            let beyond = worst.as_ref().map(CallTimes::gap);
            let times = timing::measure(host, &self.logs, &case.name, step, beyond).await;
            worst = times.or(worst);
        }
        worst
    }

    /// A host that keeps stores between calls, whatever the cases' own `isolation`.
    async fn load_warm(&self, case: &Case) -> Option<Host> {
        let mut config = self.subject.config_for(case).ok()?;
        config.interceptors.first_mut()?.isolation = Isolation::Session;
        self.load(config).await.ok()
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
        let script = Arc::clone(&self.script);
        Host::builder(config)
            .http_responder(move |request| script.lock().answer(&request))
            .protect(crate::agents::moved_settings())
            .one_shot()
            .on_event(keep)
            .load()
            .await
    }
}

fn has_timed_out(outcome: &Outcome) -> bool {
    let mut errors =
        (outcome.answers().iter()).map(|one| one.verdict.host_error().or(one.substituted_for));
    errors.any(|error| error == Some(HostError::InterceptorTimeout))
}
