//! Puts one event to the policy.

use std::sync::mpsc;
use std::time::{Duration, Instant};

use anyhow::Result;
use hookcell::{Agent, Event as HostEvent, Outcome, Session, Step, printable};
use tokio::runtime::Handle;

use super::event::{Event, Name};
use super::mark::Mark;
use super::ruling::Ruling;
use super::{CodingAgent, MARGIN, claude_code};
use crate::policy;

/// How long a question that ran out of time may take to leave the queue. It expires there anyway.
const TIDYING: Duration = Duration::from_millis(500);

pub fn judge(
    agent: CodingAgent,
    event: &Event,
    flags: &policy::Flags,
    deadline: Instant,
) -> Result<Ruling> {
    let unstarted = owed_startup(event);
    let Some(step) = event.step()? else {
        return match event.name {
            Name::PostToolBatch => claude_code::before_model(event),
            _ => Ok(Ruling::default()),
        };
    };
    let id = event.session_id()?;

    let mut config = policy::across_processes(flags.user_policy()?.config)?;
    let left = deadline.saturating_duration_since(Instant::now());
    config.approval.timeout = config.approval.timeout.min(left - MARGIN.min(left / 2));
    let (heard, faults) = mpsc::channel();
    let builder = flags.builder(config).one_shot().on_event(move |event| {
        if let HostEvent::Fault { text } = event {
            heard.send(printable(text).into_owned()).ok();
        }
    });

    let runtime = hookcell::executor::single_threaded()?;
    let host = runtime.block_on(builder.load()).map_err(policy::complete)?;
    let session = host.stored_session(Agent::new(agent.name(), agent.name()), &id);
    let outcome = runtime.block_on(async {
        let Some(unstarted) = unstarted else {
            return anyhow::Ok(emit(&session, step).await);
        };
        let startup = emit(&session, event.startup()).await;
        // With no number, the state store failed, and it has not kept this verdict either.
        if startup.record().sequence >= 0 {
            unstarted.clear()?;
        }
        if event.name == Name::SessionStart || !startup.proceeds() {
            return Ok(startup);
        }
        Ok(emit(&session, step).await)
    })?;
    // The process is about to end, and taking stores and threads apart would only delay the agent.
    std::mem::forget((session, host, runtime));
    Ok(Ruling::of(&outcome, &Vec::from_iter(faults.try_iter())))
}

/// A session goes on after its start could not be judged, so each later event tries that again first.
fn owed_startup(event: &Event) -> Option<Mark> {
    let mark = Mark::unstarted(event).ok()?;
    match event.name {
        // Set beforehand, since this process may be killed.
        Name::SessionStart => mark.set().ok().map(|()| mark),
        Name::SessionEnd => {
            mark.clear().ok();
            Mark::exposed(event).and_then(|mark| mark.clear()).ok();
            None
        }
        _ => mark.is_set().unwrap_or(false).then_some(mark),
    }
}

/// Also waits for the tasks that the emission left behind, which the process would not outlive.
async fn emit(session: &Session, step: Step) -> Outcome {
    let tasks = || Handle::current().metrics().num_alive_tasks();
    let before = tasks();
    let outcome = session.emit_adapted(step).await;
    let start = Instant::now();
    while outcome.record().resolved_by.is_some() && tasks() > before && start.elapsed() < TIDYING {
        tokio::time::sleep(Duration::from_millis(1)).await;
    }
    outcome
}
