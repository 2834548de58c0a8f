//! Gives exactly one reply to an event, by the deadline, whatever fails.

use std::convert::Infallible;
use std::io::{self, Read};
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use hookcell::Mode;

use crate::agents::agent::CodingAgent;
use crate::agents::directive::Directive;
use crate::agents::hook::call_id::CallId;
use crate::agents::hook::error::HookError;
use crate::agents::hook::judge::{PolicySource, Progress, judge};
use crate::agents::hook::overlap::stands_aside;
use crate::agents::hook::precheck::preview_passes;
use crate::agents::hook::repeat::is_repeat;
use crate::agents::hook::uncleared::OutputNote;
use crate::agents::payload::Payload;
use crate::agents::reply::Reply;

/// The reply to an event, on its way to the agent.
pub struct Response<'a> {
    /// What to write.
    pub reply: Reply,
    /// The note on a tool's output that this reply clears for the model.
    cleared: Option<&'a OutputNote>,
}

impl Response<'_> {
    /// Call this once the reply is on stdout. Until then a tool's output counts as not cleared.
    pub fn delivered(&self) {
        if let Some(note) = self.cleared {
            note.retract();
        }
    }
}

/// Judges the event in `input`, and calls `respond` once, which must end the process.
///
/// If there is no verdict within `limit`, another thread calls it with a failure.
///
/// # Errors
/// If that thread cannot be started. Nothing else makes this function return.
pub fn answer(
    agent: &'static dyn CodingAgent,
    input: impl Read,
    policy: &impl PolicySource,
    limit: Duration,
    respond: fn(Response) -> !,
) -> io::Result<Infallible> {
    let deadline = Instant::now() + limit;
    let exchange = Arc::new(Exchange {
        agent,
        respond,
        payload: OnceLock::new(),
        progress: Progress::default(),
        responding: Mutex::new(()),
    });
    // A thread, since reading and compiling block, and no timer would fire meanwhile.
    let watched = Arc::clone(&exchange);
    std::thread::Builder::new().spawn(move || {
        std::thread::sleep(limit);
        watched.finish(Err(HookError::Deadline(limit)))
    })?;

    exchange.finish(catching_panics(|| {
        let mut payload = Payload::read(input);
        payload.event = policy.event();
        let paths = policy.paths();
        if stands_aside(agent, &payload, policy.scope(), &paths)
            || is_repeat(agent, &payload, &paths)
        {
            exchange.respond_silently();
        }
        agent.prepare(&mut payload, &|| policy.precheck_command());
        let call = CallId::of(agent, &payload);
        payload.call_id = call.as_ref().map(|call| call.id.clone());
        let payload = exchange.payload.get_or_init(|| payload);
        if agent.is_preview(payload) && preview_passes(agent, payload, policy, &exchange.progress) {
            exchange.respond_silently();
        }
        let directive = judge(agent, payload, policy, deadline, &exchange.progress)?;
        if let Some(call) = call {
            call.keep(&directive);
        }
        Ok(directive)
    }))
}

/// What the thread that judges shares with the one that watches the deadline.
struct Exchange {
    agent: &'static dyn CodingAgent,
    respond: fn(Response) -> !,
    payload: OnceLock<Payload>,
    progress: Progress,
    /// Held by whichever thread finishes first, until the process ends.
    responding: Mutex<()>,
}

impl Exchange {
    fn respond_silently(&self) -> ! {
        let _responding = self.responding.lock();
        (self.respond)(Response {
            reply: self.agent.no_objection(),
            cleared: None,
        })
    }

    fn finish(&self, result: Result<Directive, HookError>) -> ! {
        let _responding = self.responding.lock();
        let Progress { mode, note } = &self.progress;
        let mode = mode.get().copied().unwrap_or(Mode::Enforce);
        let directive = result.unwrap_or_else(|error| Directive::failure(mode, &error.to_string()));
        (self.respond)(Response {
            reply: match self.payload.get() {
                Some(payload) => self.agent.encode(payload, &directive),
                None => Reply::Refuse(directive.reason.clone()),
            },
            cleared: note.get().filter(|note| note.is_cleared_by(&directive)),
        })
    }
}

fn catching_panics<T>(work: impl FnOnce() -> Result<T, HookError>) -> Result<T, HookError> {
    panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or(Err(HookError::Panic))
}

#[cfg(test)]
mod tests {
    use hookcell::Mode;

    use super::catching_panics;
    use crate::agents::directive::{Directive, Effect};

    #[test]
    fn a_panic_is_a_deny_that_does_not_quote_it() {
        let error = catching_panics::<()>(|| panic!("payload")).unwrap_err();
        let directive = Directive::failure(Mode::Enforce, &error.to_string());
        assert!(matches!(directive.effect, Effect::Block));
        assert_eq!(
            directive.reason,
            "Hookcell failed, and so denies: it panicked"
        );
    }
}
