//! One running interceptor, sandboxed or native.

use std::future::poll_fn;
use std::panic::AssertUnwindSafe;
use std::path::PathBuf;
use std::pin::pin;
use std::sync::Arc;
use std::task::Poll;
use std::time::Instant;

use futures_util::FutureExt;
use hookcell_core::{Context, DecisionKind, Failure, Point, Reply, Verdict};
use tokio::runtime::Handle;
use tokio::sync::oneshot;
use tokio::time::error::Elapsed;

use crate::event::{Event, Events};
use crate::interceptor::{Description, Interceptor, NoVerdict};
use crate::metadata::Metadata;
use crate::policy::{InterceptorConfig, Source};
use crate::process::fork_safe;
use crate::sandbox::Sandboxed;

/// An interceptor as it was loaded.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct InterceptorInfo {
    /// How it is configured.
    pub config: InterceptorConfig,
    /// What it says of itself.
    pub description: Description,
    /// The component's SHA-256, in hex. Native code has none.
    pub digest: Option<String>,
    /// The file and fingerprint of the trusted key that signed it, if it came from a registry.
    pub signer: Option<String>,
    /// The component's size in bytes.
    pub size: usize,
    /// Whether it imports `wasi:http`, and so may want `grant.http`.
    pub imports_http: bool,
    /// What its author wrote into the component.
    pub metadata: Metadata,
    /// Its layer's place in [`Config::layers`](crate::Config::layers), from 0 for the highest.
    pub layer: usize,
    /// Its layer's file, if that has one.
    pub layer_file: Option<PathBuf>,
}

impl InterceptorInfo {
    /// Whether it is bound at `point`, has said that it has work there, and is not kept from it by
    /// its `tools`.
    pub fn acts_at(&self, point: Point) -> bool {
        let has_tool = matches!(point, Point::PreToolCall | Point::PostToolCall);
        self.config.at.contains(point)
            && self.description.points.contains(point)
            && (has_tool || self.config.tools.is_none())
    }

    /// Whether its verdict at `pre_model_call` can depend on messages that it has passed before,
    /// apart from the opening instructions and the first message after them. Only the standard
    /// guards are known not to: a masker without state judges each message by itself.
    #[doc(hidden)]
    pub fn needs_whole_history(&self) -> bool {
        let Source::Builtin(name) = &self.config.source else {
            return true;
        };
        match name.as_str() {
            "allow" | "provenance" => false,
            "secrets" | "pii" => self.description.needs.state,
            _ => true,
        }
    }
}

pub(crate) enum Runner {
    Sandboxed(Arc<Sandboxed>),
    Native(Arc<dyn Interceptor>, Events),
    /// It has nothing to say about this process's one step.
    Skipped,
}

pub(crate) struct LoadedInterceptor {
    pub name: Arc<str>,
    pub info: InterceptorInfo,
    pub runner: Runner,
}

/// One copy of a context up to this size, into a guest or out of it, takes a few milliseconds.
const LARGE_CONTEXT: usize = 4 << 20;

/// Nothing interrupts the host while it copies or indexes a large value for a guest. So that call
/// gets a thread of its own, where it delays neither its own deny nor anyone else. Dropping this
/// future stops the guest as soon as it can be.
async fn intercept_on_thread(
    component: Arc<Sandboxed>,
    context: Context,
    deadline: Instant,
) -> Result<Verdict, Failure> {
    let (mut sender, receiver) = oneshot::channel();
    let call = async move {
        tokio::select! {
            biased;
            () = sender.closed() => {}
            result = component.intercept(&context, deadline) => drop(sender.send(result)),
        }
    };
    let runtime = Handle::current();
    tokio::task::spawn_blocking(move || runtime.block_on(fork_safe(call)));
    receiver.await.unwrap_or(Err(Failure::Failed("panicked")))
}

/// Goes on with a future that has just returned `Pending`. It is not polled again until it is woken,
/// since a guest that has used up its time slice would take that for its next turn.
async fn pending_until<F: Future + Unpin>(
    deadline: Instant,
    mut future: F,
) -> Result<F::Output, Elapsed> {
    let mut is_woken = false;
    let resumed = poll_fn(|waker| match std::mem::replace(&mut is_woken, true) {
        true => future.poll_unpin(waker),
        false => Poll::Pending,
    });
    tokio::time::timeout_at(deadline.into(), resumed).await
}

impl LoadedInterceptor {
    pub fn acts_at(&self, point: Point) -> bool {
        self.info.acts_at(point)
    }

    pub async fn call(&self, context: &Context) -> Reply {
        let InterceptorInfo {
            config,
            description,
            ..
        } = &self.info;
        if !description.points.contains(context.point()) || !config.is_bound_to(context.tool_name())
        {
            return Reply {
                result: Ok(Verdict::allow()),
                started: None,
                elapsed: std::time::Duration::ZERO,
            };
        }
        let start = Instant::now();
        let deadline = start + config.timeout;
        let mut run = pin!(AssertUnwindSafe(self.run(context, deadline)).catch_unwind());
        // Most calls end at their first poll, and a timer would be a good part of their cost.
        let ended = match poll_fn(|waker| Poll::Ready(run.as_mut().poll(waker))).await {
            Poll::Ready(ended) => Ok(ended),
            Poll::Pending => pending_until(deadline, run).await,
        };
        let result = match ended {
            Ok(Ok(Ok(verdict)))
                if verdict.kind() == DecisionKind::Transform && !description.needs.transform =>
            {
                Err(Failure::Failed(
                    "returned a transform without declaring that need",
                ))
            }
            Ok(Ok(result)) => result,
            Ok(Err(_)) => Err(Failure::Failed("panicked")),
            Err(_) => Err(Failure::Timeout),
        };
        Reply {
            result,
            started: Some(start),
            elapsed: start.elapsed(),
        }
    }

    async fn run(&self, context: &Context, deadline: Instant) -> Result<Verdict, Failure> {
        match &self.runner {
            Runner::Sandboxed(component) if context.json().text().len() > LARGE_CONTEXT => {
                intercept_on_thread(Arc::clone(component), context.clone(), deadline).await
            }
            Runner::Sandboxed(component) => component.intercept(context, deadline).await,
            Runner::Native(code, events) => code.intercept(context).await.map_err(|error| {
                events.send(Event::GuestLog {
                    name: &self.name,
                    text: &error.to_string(),
                });
                match error.is::<NoVerdict>() {
                    true => Failure::Invalid("returned something that is no verdict"),
                    false => Failure::Failed("returned an error"),
                }
            }),
            Runner::Skipped => Err(Failure::Failed("was not started for this step")),
        }
    }

    /// Frees what is kept warm for a session.
    pub fn release(&self, session: &str) {
        if let Runner::Sandboxed(component) = &self.runner {
            component.release(session);
        }
    }
}
