//! Puts one event to the policy.

use std::path::PathBuf;
use std::sync::{OnceLock, mpsc};
use std::time::{Duration, Instant};

use hookcell::audit::{Action, Handling};
use hookcell::{
    Agent, BoxError, Builder, Config, Event, Mode, Outcome, Point, Session, Step, printable,
};
use tokio::runtime::Handle;

use crate::agents::agent::CodingAgent;
use crate::agents::directive::Directive;
use crate::agents::event::Exposure;
use crate::agents::hook::error::HookError;
use crate::agents::hook::notice::{Notice, untold};
use crate::agents::hook::uncleared::{Conversation, OutputNote};
use crate::agents::hook::unjudged::BareLog;
use crate::agents::payload::Payload;
use crate::agents::policy_paths::PolicyPaths;
use crate::agents::settings::Scope;
use crate::agents::timeouts;
use crate::handover::McpCall;
use crate::location::located_in_project;

const NOT_CLEARED: &str =
    "A tool's output was not cleared for the model, and could not be replaced.";

/// How long a question that ran out of time may take to leave the queue. It expires there anyway.
const QUEUE_CLEANUP: Duration = Duration::from_millis(500);

/// The policy for one event.
pub struct FoundPolicy {
    /// With all of its layers.
    pub config: Config,
    /// What the user should know of it.
    pub notices: Vec<Notice>,
}

/// Where the hook gets its policy. An event that needs no verdict reads none.
pub trait PolicySource {
    /// Reads the policy of an agent that works in `directories`.
    ///
    /// # Errors
    /// If it cannot be found or parsed.
    fn read(&self, directories: Vec<PathBuf>) -> Result<FoundPolicy, BoxError>;

    /// Starts setting up a host for it.
    fn builder(&self, config: Config) -> Builder;

    /// The line for a shell that runs [`precheck`](super::precheck()) under this policy, if there is one.
    fn precheck_command(&self) -> Option<String>;

    /// The files that name the policy.
    fn paths(&self) -> PolicyPaths {
        PolicyPaths::default()
    }

    /// Whose settings have started this hook.
    fn scope(&self) -> Scope {
        Scope::User
    }

    /// The event's name, if the hook's command line gives it.
    fn event(&self) -> Option<String> {
        None
    }
}

/// What [`judge`] has done so far. The reply depends on it, even if judging never ends.
#[derive(Default)]
pub struct Progress {
    pub mode: OnceLock<Mode>,
    pub note: OnceLock<OutputNote>,
}

pub fn judge(
    coding_agent: &dyn CodingAgent,
    payload: &Payload,
    policy: &impl PolicySource,
    deadline: Instant,
    progress: &Progress,
) -> Result<Directive, HookError> {
    let event = coding_agent.decode(payload);
    if matches!(event.step, Ok(None)) && event.exposure.is_none() {
        return Ok(Directive::default());
    }
    // Errors wait, since the mode decides what any failure means, and an output must be noted even
    // if its event is damaged or there is no policy to judge it.
    let (config, notices) = match policy.read(event.directories()) {
        Ok(found) => (Ok(found.config), found.notices),
        Err(error) => (Err(error), Vec::new()),
    };
    let mode = config.as_ref().map_or(Mode::Enforce, |config| config.mode);
    progress.mode.get_or_init(|| mode);
    let sender = coding_agent.sender(payload);
    let agent = Agent::new(sender, sender);

    if let (Some(exposure), Mode::Enforce) = (event.exposure, mode) {
        let id = event.session_id.clone()?;
        let conversation = Conversation::new(&agent, &id, event.subagent.as_deref());
        let state = config.as_ref().ok().map(|config| &config.state);
        if exposure != Exposure::AboutToSend {
            let note = conversation.note_output(state, exposure)?;
            progress.note.get_or_init(|| note);
        } else if let Some(state) = state
            && conversation.take_notes(state)?
        {
            return Ok(Directive::block(NOT_CLEARED));
        }
    }

    let (step, config) = (event.step?, config.map_err(HookError::Config)?);
    let Some(step) = step else {
        return Ok(Directive::default());
    };
    let id = event.session_id?;
    let located = |step| located_in_project(step, event.cwd.as_deref(), event.project.as_deref());

    let left = deadline.saturating_duration_since(Instant::now());
    let (report, reported) = mpsc::channel();
    let is_start = step.point() == Point::AgentStartup;
    let (tell, told) = mpsc::channel();
    let bare_log = BareLog::of(&config);
    let builder = policy
        .builder(config)
        .one_shot()
        .only_for(&step)
        .across_processes()
        .default_audit_log()
        .agent_can_ask(coding_agent.can_ask(payload))
        .max_approval_wait(timeouts::approval_wait(left))
        .on_event(move |event| {
            match event {
                Event::Fault { text } => report.send(printable(text).into_owned()).ok(),
                // Once in a session is enough.
                Event::Unlogged { text } if is_start => {
                    tell.send(format!("Hookcell: {}", printable(text))).ok()
                }
                _ => None,
            };
        });
    let runtime = hookcell::executor::single_threaded()?;
    let directive_for = |outcome: &Outcome, faults: &[String]| {
        Directive::of(outcome, faults)
            .within_reach(|target| coding_agent.can_rewrite(payload, target))
    };
    let action = |outcome: &Outcome| coding_agent.action(payload, &directive_for(outcome, &[]));
    let handling = Handling::new(&action)
        .in_project(event.project.as_deref().or(event.cwd.as_deref()))
        .with_transcript(event.transcript.as_deref());
    let host = match runtime.block_on(builder.load()) {
        Ok(host) => host,
        Err(error) => {
            runtime.block_on(bare_log.record(agent, &id, step.point(), handling));
            return Err(error.into());
        }
    };
    // The agent goes on even if the hook failed at the session's start, or was not yet installed.
    let session = host
        .stored_session(agent, &id)
        .started_by(located(Step::agent_startup([""; 0])));
    let point = step.point();
    let result = event
        .mcp_call
        .clone()
        .filter(|_| point == Point::PostToolCall);
    let keys = move || Vec::from_iter(result.as_ref().and_then(McpCall::result_key));
    let emission = emit(&session, located(step), handling);
    let outcome = runtime.block_on(hookcell::taking_over(emission, keys));
    if let (Some(call), Point::PreToolCall) = (&event.mcp_call, point) {
        let action = action(&outcome);
        if action != Action::Blocked {
            runtime.block_on(call.hand_over_call(&session, &outcome, action == Action::Asked));
        }
    }
    let notices = match point {
        Point::AgentShutdown => Vec::new(),
        _ => untold(coding_agent.name(), &id, notices),
    };
    // The process is about to end, and taking stores and threads apart would only delay the agent.
    std::mem::forget((session, host, runtime));

    let mut faults = Vec::new();
    for fault in reported.try_iter() {
        if !faults.contains(&fault) {
            faults.push(fault);
        }
    }
    let mut directive = directive_for(&outcome, &faults);
    directive.notices.extend(told.try_iter().chain(notices));
    Ok(directive)
}

/// Also waits for the task that takes an unanswered question out of the approval queue, since the
/// process would otherwise end first.
async fn emit(session: &Session, step: Step, handling: Handling<'_>) -> Outcome {
    let tasks = || Handle::current().metrics().num_alive_tasks();
    let before = tasks();
    let outcome = session.emit_with(step, handling).await;
    let (start, asked) = (Instant::now(), outcome.record().resolved_by.is_some());
    while asked && tasks() > before && start.elapsed() < QUEUE_CLEANUP {
        tokio::time::sleep(Duration::from_millis(1)).await;
    }
    outcome
}
