//! One emission: recall the session, settle its start-up, number, judge, remember, record.

use std::sync::Arc;
use std::time::Instant;

use futures_util::future::BoxFuture;
use hookcell_core::{Context, HostError, InvalidContext, Json, Outcome, Point, Step};

use super::author::Author;
use super::draft::Draft;
use super::fault::Fault;
use super::labels;
use super::memory::{Memory, Prepared, Unprepared};
use super::project;
use super::record::{self, RecordSink};
use super::startup::{Startup, StartupWriter};
use crate::approval::Attempt;
use crate::audit::Subject;
use crate::event::{Emitted, Events};
use crate::load::{CurrentPolicy, LoadedPolicy};
use crate::state::StateError;

/// What all sessions of a host share.
pub(crate) struct Pipeline {
    pub current: Arc<CurrentPolicy>,
    sinks: Vec<Box<dyn RecordSink>>,
    startups: StartupWriter,
}

/// A step that is denied before any interceptor is asked.
pub(super) struct Unasked(pub HostError, pub InvalidContext);

impl From<InvalidContext> for Unasked {
    fn from(invalid: InvalidContext) -> Self {
        Self(HostError::ContextInvalid, invalid)
    }
}

/// One pass through the pipeline. It keeps to one policy, whatever is reloaded meanwhile.
pub(super) struct Emission<'a> {
    pipeline: &'a Pipeline,
    pub policy: Arc<LoadedPolicy>,
    /// `None` if the caller builds and numbers the contexts.
    author: Option<Author<'a>>,
    draft: Option<Draft>,
    start: Instant,
}

impl Pipeline {
    pub fn new(current: Arc<CurrentPolicy>, sinks: Vec<Box<dyn RecordSink>>) -> Self {
        Self {
            current,
            sinks,
            startups: StartupWriter::new(),
        }
    }

    /// Judges a whole context, which `read` gives under the policy's size limit.
    pub async fn emit_context(
        &self,
        read: impl FnOnce(&LoadedPolicy) -> Result<Context, InvalidContext>,
    ) -> Outcome {
        let emission = self.emission(None);
        match read(&emission.policy) {
            Ok(context) => {
                let memory = emission.open(context.session_id(), context.point()).await;
                emission.judge(Ok(context), memory).await
            }
            Err(invalid) => Box::pin(emission.refuse_invalid(invalid)).await,
        }
    }

    pub(super) async fn emit_step(
        &self,
        author: Author<'_>,
        step: Step,
        draft: Option<Draft>,
    ) -> Outcome {
        let mut emission = self.emission(Some(author));
        // Before the step is numbered, since a start-up that is judged again comes first.
        let memory = emission.open(author.id, step.point()).await;
        emission.draft = draft;
        emission.judge_step(author, step, memory).await
    }

    pub(super) fn emission<'a>(&'a self, author: Option<Author<'a>>) -> Emission<'a> {
        Emission {
            pipeline: self,
            policy: self.current.get(),
            author,
            draft: None,
            start: Instant::now(),
        }
    }
}

impl Emission<'_> {
    fn events(&self) -> &Events {
        self.pipeline.current.events()
    }

    /// Tells the operator the cause, which the verdict leaves out.
    pub fn report(&self, fault: Fault, cause: &StateError) -> Fault {
        self.events().fault(&cause.to_string());
        fault
    }

    pub async fn recall(&self, session: &str) -> Result<Memory, Fault> {
        let memory = match self.author {
            Some(author) => author.recall(&self.policy.state).await,
            None => Memory::read(&self.policy.state, session).await,
        };
        let mut memory = memory.map_err(|error| self.report(Fault::STATE_UNREADABLE, &error))?;
        if let Some(startup) = self.pipeline.startups.unsaved(session) {
            self.save_startup(session, &startup).await;
            memory.startup = startup;
        }
        Ok(memory)
    }

    /// Recalls a session for a step at `point`, after judging any start-up that is owed.
    async fn open(&self, session: &str, point: Point) -> Result<Memory, Fault> {
        let memory = self.recall(session).await?;
        if matches!(point, Point::AgentStartup | Point::AgentShutdown) {
            return Ok(memory);
        }
        let missed = self
            .author
            .and_then(|author| Some((author, author.startup?)));
        // Boxed, so that these rare paths do not enlarge every emission's future.
        let outcome = match (&memory.startup, missed) {
            (Startup::Faulted(text), _) => {
                let context = self.renumbered(text).await?;
                Box::pin(self.judge(Ok(context), Ok(memory))).await
            }
            (Startup::Unknown, Some((author, step))) if self.startup_matters() => {
                Box::pin(self.judge_step(author, step.clone(), Ok(memory))).await
            }
            _ => return Ok(memory),
        };
        // The caller never gets this outcome, and would not learn why its steps are denied.
        if let Some(error) = outcome
            .verdict()
            .host_error()
            .filter(|error| error.is_fault())
        {
            let cause = outcome.verdict().message.as_deref().unwrap_or_default();
            let reason = match HostError::misleads(error.as_str()) {
                true => String::new(),
                false => format!(" ({error})"),
            };
            self.events()
                .fault(&format!("the session's start-up failed{reason}: {cause}"));
        }
        self.recall(session).await
    }

    fn startup_matters(&self) -> bool {
        let mut interceptors = self.policy.interceptors.iter();
        interceptors.any(|one| one.acts_at(Point::AgentStartup))
    }

    /// A stored start-up, as the next step of its session. A caller's own number stays.
    async fn renumbered(&self, text: &str) -> Result<Context, Fault> {
        let damaged = |error| self.report(Fault::STATE_UNREADABLE, &StateError::unavailable(error));
        let context = Context::parse(text.as_bytes()).map_err(damaged)?;
        let Some(author) = self.author else {
            return Ok(context);
        };
        let sequence = Json::of(&self.number(author).await?).expect("a number");
        let now = Json::from(format!("{:.3}", jiff::Timestamp::now()).as_str());
        let renumbered = context
            .with_value("/sequence", &sequence)
            .and_then(|one| one.with_value("/timestamp", &now));
        Ok(renumbered.expect("a valid context has both members"))
    }

    pub async fn number(&self, author: Author<'_>) -> Result<u64, Fault> {
        if let Some(sequence) = self.draft.and_then(|draft| draft.sequence) {
            return Ok(sequence);
        }
        let sequence = author.next_sequence(&self.policy.state).await;
        sequence.map_err(|error| self.report(Fault::UNNUMBERED, &error))
    }

    async fn judge_step(
        &self,
        author: Author<'_>,
        mut step: Step,
        memory: Result<Memory, Fault>,
    ) -> Outcome {
        let limit = self.policy.emitter.max_context_bytes;
        if let Some(caller) = author.caller {
            step = caller.describe(step);
        }
        let original = step.quote_wide_integers(limit);
        let mut outcome = match self.number(author).await {
            Ok(sequence) => {
                self.judge(
                    step.into_context(author.agent, author.id, sequence, limit),
                    memory,
                )
                .await
            }
            Err(fault) => {
                let is_startup = step.point() == Point::AgentStartup;
                let startup = is_startup
                    .then(|| step.clone().into_context(author.agent, author.id, 0, limit));
                let outcome = self
                    .refuse(Unasked(
                        fault.reason,
                        step.refused(author.id, fault.message),
                    ))
                    .await;
                if let Some(context) = startup {
                    self.save_startup(author.id, &Startup::after(&outcome, context.as_ref().ok()))
                        .await;
                }
                outcome
            }
        };
        if let Some(original) = original {
            outcome.restore_wide_integers(&original);
        }
        outcome
    }

    async fn judge(
        &self,
        context: Result<Context, InvalidContext>,
        memory: Result<Memory, Fault>,
    ) -> Outcome {
        let context = match context {
            Ok(context) => context,
            Err(invalid) => return Box::pin(self.refuse_invalid(invalid)).await,
        };
        let (point, session) = (context.point(), context.session_id());
        let is_inside = !matches!(point, Point::AgentStartup | Point::AgentShutdown);
        let before = memory.as_ref().ok().map(|memory| memory.startup.clone());
        let prepared = match memory {
            Err(fault) => Err(Unasked(
                fault.reason,
                InvalidContext::new(fault.message).about(&context),
            )),
            Ok(memory) if is_inside && memory.startup.blocks() => {
                Err(unstarted(&memory.startup, &context))
            }
            Ok(memory) => self.prepare(memory, &context).await,
        };
        let is_logged = self.policy.audit.is_some();
        let project = is_logged
            .then(|| project::root(prepared.as_ref().map_or(&context, |it| &it.context), None))
            .flatten()
            .map(|root| root.into_owned().into());
        let mut outcome = match prepared {
            Ok(prepared) if self.policy.config.defers_questions() => {
                self.ask_deferring(&context, prepared).await
            }
            Ok(prepared) if self.policy.passes.is_empty() => match prepared.into_highest() {
                Ok(context) => {
                    (self
                        .policy
                        .emitter
                        .judge(context, self.policy.at(point))
                        .await)
                        .0
                }
                Err(invalid) => self.deny(invalid.into()),
            },
            Ok(prepared) => self.ask_layers(point, prepared).await,
            Err(unasked) => self.deny(unasked),
        };

        if point == Point::AgentShutdown {
            self.end_session(session, before.as_ref()).await;
        } else if let Err(error) = labels::after(&self.policy.state, &context, &outcome).await {
            let fault = self.report(Fault::STATE_UNWRITABLE, &error);
            outcome.overrule(fault.reason, fault.message);
        }
        let subject = match is_logged {
            true => Subject::of(&context, project),
            false => Subject::default(),
        };
        self.record(&mut outcome, Some(&context), subject).await;
        // After recording, which can still turn the verdict into a deny.
        if point == Point::AgentStartup {
            let remembers = |author: Author<'_>| author.remembers_a_pass(self.startup_matters());
            let now = match Startup::after(&outcome, Some(&context)) {
                Startup::Passed if !self.author.is_some_and(remembers) => Startup::Unknown,
                other => other,
            };
            if before.as_ref() != Some(&now) {
                self.save_startup(session, &now).await;
            }
        }
        outcome
    }

    /// Its type is erased, so that layers make every emission's future neither larger nor deeper.
    /// A caller's `Send` check on that future is close to the compiler's recursion limit.
    fn ask_layers(&self, point: Point, prepared: Prepared) -> BoxFuture<'_, Outcome> {
        let (passes, bound) = (&self.policy.passes, self.policy.at(point).0.len());
        Box::pin(passes.emit(point, bound, move |layer| prepared.for_layer(layer)))
    }

    /// Judges under a policy that defers its questions. Its type is erased for the same reason.
    fn ask_deferring(&self, context: &Context, prepared: Prepared) -> BoxFuture<'_, Outcome> {
        let (policy, point) = (&self.policy, context.point());
        let attempt = Attempt::new(&policy.state, self.events(), &policy.digest, context);
        Box::pin(attempt.judge(async move {
            if !policy.passes.is_empty() {
                return self.ask_layers(point, prepared).await;
            }
            match prepared.into_highest() {
                Ok(context) => policy.emitter.emit(context, policy.at(point)).await,
                Err(invalid) => self.deny(invalid.into()),
            }
        }))
    }

    pub async fn prepare(&self, memory: Memory, context: &Context) -> Result<Prepared, Unasked> {
        memory
            .prepare(&self.policy.state, context)
            .await
            .map_err(|unprepared| match unprepared {
                Unprepared::Invalid(invalid) => invalid.into(),
                Unprepared::Store(fault, cause) => {
                    self.report(fault, &cause);
                    Unasked(
                        fault.reason,
                        InvalidContext::new(fault.message).about(context),
                    )
                }
            })
    }

    /// Frees what a session holds, unless it can be resumed. A start-up that did not pass is
    /// remembered in either case, so that a step after the shutdown gets the same answer in both.
    pub async fn end_session(&self, session: &str, startup: Option<&Startup>) {
        self.policy.release(session);
        // With the store unreadable, removing the session might remove a deny that was not seen.
        let Some(startup) = startup else { return };
        if let Err(error) = self.policy.state.end_session(session).await {
            self.events().fault(&format!(
                "an ended session's state stays until it expires: {error}"
            ));
        }
        if startup.blocks() {
            self.save_startup(session, startup).await;
        }
    }

    async fn save_startup(&self, session: &str, startup: &Startup) {
        if let Err(error) = self
            .pipeline
            .startups
            .save(&self.policy.state, session, startup)
            .await
        {
            self.events().fault(&format!(
                "the verdict at start-up could not be stored: {error}"
            ));
        }
    }

    /// Denies what is no valid context. If that was a session's start-up, the session is denied.
    async fn refuse_invalid(&self, invalid: InvalidContext) -> Outcome {
        let is_startup = invalid.point() == Some(Point::AgentStartup);
        let outcome = self.refuse(invalid.into()).await;
        let session = &outcome.record().session_id;
        if is_startup && !session.is_empty() && !outcome.proceeds() {
            self.save_startup(session, &Startup::after(&outcome, None))
                .await;
        }
        outcome
    }

    /// Denies and records a step.
    pub async fn refuse(&self, unasked: Unasked) -> Outcome {
        let mut outcome = self.deny(unasked);
        let subject = self.author.map(|author| Subject::of_agent(author.agent));
        self.record(&mut outcome, None, subject.unwrap_or_default())
            .await;
        outcome
    }

    fn deny(&self, Unasked(reason, invalid): Unasked) -> Outcome {
        let policy = &self.policy;
        let bound = invalid
            .point()
            .map_or(policy.interceptors.len(), |point| policy.at(point).0.len());
        policy.emitter.deny_unasked(reason, invalid, bound)
    }

    async fn record(&self, outcome: &mut Outcome, context: Option<&Context>, subject: Subject<'_>) {
        let handling = self.author.and_then(|author| author.handling);
        let handling = handling.filter(|(point, _)| *point == outcome.record().interception_point);
        record::tell_sinks(&self.pipeline.sinks, self.events(), outcome).await;
        if self.draft.is_some_and(|draft| !draft.is_logged(outcome)) {
            return;
        }
        record::log(
            &self.policy,
            self.events(),
            outcome,
            subject,
            handling.map(|(_, handling)| handling),
            self.start,
        )
        .await;
        self.events().judged(Emitted {
            outcome,
            context,
            started: self.start,
        });
    }
}

/// The deny for a step of a session whose start-up did not pass.
fn unstarted(startup: &Startup, context: &Context) -> Unasked {
    const REMEDY: &str = "start it again once that is put right";
    let message = match startup {
        Startup::Denied(reason) if reason.is_empty() || HostError::misleads(reason) => {
            format!("the session was denied at start-up: {REMEDY}")
        }
        Startup::Denied(reason) => format!("the session was denied at start-up ({reason}): {REMEDY}"),
        _ => "the session was denied at start-up by a fault, which has not passed yet: repair what the host reports, or answer a pending question".to_owned(),
    };
    Unasked(
        HostError::AdapterUnsupported,
        InvalidContext::new(message).about(context),
    )
}
