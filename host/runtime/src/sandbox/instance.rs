//! One store, and the calls into it.

use std::sync::Arc;
use std::time::Instant;

use hookcell_core::{Context, DecisionKind, Failure, Verdict};
use wasmtime::{Store, StoreContextMut, Trap, UpdateDeadline, WasmBacktrace};
use wasmtime_wasi::I32Exit;

use super::bindings::{Interceptor, InterceptorPre};
use super::guest::{Guest, Setup, Spent};
use super::violation::{HOST_OUT_OF_MEMORY, Violation, is_refused_by_the_system};
use super::wasi::MAX_HANDLES;
use super::{ticker, verdict};
use crate::event::Event;
use crate::files::MIB;
use crate::interceptor::Description;

/// Without a context a guest has only its log and its description to hand over.
const START_TRANSFER: usize = 2 * MIB;

pub(super) struct Instance {
    store: Store<Guest>,
    exports: Interceptor,
}

/// A store did not come up.
pub(super) struct StartError {
    pub failure: Failure,
    /// The guest's own words on its settings, or its log and trap.
    detail: String,
    pub bad_settings: bool,
}

impl StartError {
    /// For the operator, at load. No context has been seen, so the guest's text holds no payload,
    /// but it may quote the settings.
    pub fn explain(&self, may_quote: bool) -> String {
        let detail = match may_quote {
            true => &self.detail[..self.detail.floor_char_boundary(4096)],
            false => "its log has the cause (--verbose)",
        };
        match self.failure {
            _ if self.bad_settings => format!("fix its `settings`: {detail}"),
            Failure::Failed(what) => format!("it {what} while starting\n{detail}"),
            _ => format!("it failed while starting\n{detail}"),
        }
    }
}

/// Reports the debug log when a call ends, also when its future is dropped at the deadline.
struct Running<'a>(&'a mut Store<Guest>);

impl<'a> Running<'a> {
    fn begin(store: &'a mut Store<Guest>, context: Option<&Context>, deadline: Instant) -> Self {
        let guest = store.data_mut();
        (guest.context, guest.deadline, guest.spent) =
            (context.cloned(), deadline, Spent::default());
        store.set_epoch_deadline(1);
        ticker::expect_work();
        Self(store)
    }

    /// A request that was refused or got no reply fails the call, whatever the guest made of it.
    fn http_failure(&self, denied: bool) -> Option<Failure> {
        let call = self.0.data().spent.http.as_ref()?;
        call.failure(denied).map(Failure::Failed)
    }

    fn failed(&mut self, error: &wasmtime::Error) -> Failure {
        // The error has a stack of its own.
        self.0.data_mut().spent.last_seen = None;
        let log = &self.0.data().log;
        log.note(&error.root_cause().to_string());
        if let Some(backtrace) = error.downcast_ref::<wasmtime::WasmBacktrace>() {
            log.note(&backtrace.to_string());
        }
        match (
            error.downcast_ref::<Violation>(),
            error.downcast_ref::<Trap>(),
        ) {
            (Some(Violation(what)), _) => Failure::Failed(what),
            _ if self.0.data().is_late() => Failure::Timeout,
            (_, Some(Trap::StackOverflow)) => Failure::Failed("overflowed its stack"),
            _ if is_refused_by_the_system(error) => Failure::Failed(HOST_OUT_OF_MEMORY.0),
            _ if error.is::<I32Exit>() => Failure::Failed("exited"),
            _ => Failure::Failed("trapped"),
        }
    }
}

impl Drop for Running<'_> {
    fn drop(&mut self) {
        let guest = self.0.data_mut();
        guest.context = None;
        if let Some(stack) = guest.spent.last_seen.take().filter(|_| guest.is_late()) {
            let stack = stack.to_string();
            let frames = stack
                .split_once('\n')
                .map_or("", |(_heading, frames)| frames);
            guest.log.note(&format!("it was last seen in:\n{frames}"));
        }
        let text = guest.log.take();
        if !text.is_empty() {
            guest.setup.events.send(Event::GuestLog {
                name: &guest.setup.name,
                text: text.trim_end(),
            });
        }
    }
}

/// Yielding lets other tasks and the caller's timer run. The timer also covers a guest that waits
/// in a host call, where no epoch reaches it.
fn end_of_slice(mut store: StoreContextMut<'_, Guest>) -> wasmtime::Result<UpdateDeadline> {
    if store.data().is_late() {
        return Ok(UpdateDeadline::Interrupt);
    }
    // A call that the timer ends leaves no stack, so one is taken at doubling intervals.
    store.data_mut().spent.slices += 1;
    if store.data().spent.slices.is_power_of_two() {
        store.data_mut().spent.last_seen = Some(WasmBacktrace::capture(&store));
    }
    let deadline = store.data().deadline;
    let pause = async move {
        tokio::task::yield_now().await;
        // Another slice could begin a long host call. The caller's timer ends this wait.
        if Instant::now() >= deadline {
            std::future::pending::<()>().await;
        }
        ticker::expect_work();
    };
    Ok(UpdateDeadline::YieldCustom(1, Box::pin(pause)))
}

impl Instance {
    /// Instantiates and configures the component in a new store.
    pub async fn start(
        linked: &InterceptorPre<Guest>,
        setup: &Arc<Setup>,
        deadline: Instant,
    ) -> Result<(Self, Description), StartError> {
        let mut store = Store::new(linked.engine(), Guest::new(Arc::clone(setup), deadline));
        store.limiter(|guest| &mut guest.limiter);
        store.epoch_deadline_callback(end_of_slice);
        store.set_hostcall_fuel(START_TRANSFER);
        store.set_max_component_handles(MAX_HANDLES);

        let mut running = Running::begin(&mut store, None, deadline);
        let configure = async {
            let exports = linked.instantiate_async(&mut *running.0).await?;
            let described = exports
                .call_configure(&mut *running.0, &setup.settings.to_string())
                .await?;
            Ok(described.map(|description| (exports, description)))
        };
        let configured = configure.await;
        if let Some(failure) = running.http_failure(false) {
            return Err(StartError {
                failure,
                detail: running.0.data().log.text(),
                bad_settings: false,
            });
        }
        let (exports, description) = match configured {
            Ok(Ok(started)) => started,
            Ok(Err(detail)) => {
                running.0.data().log.note(&detail);
                return Err(StartError {
                    failure: Failure::Failed("refused its settings"),
                    detail,
                    bad_settings: true,
                });
            }
            Err(error) => {
                let failure = running.failed(&error);
                return Err(StartError {
                    failure,
                    detail: running.0.data().log.text(),
                    bad_settings: false,
                });
            }
        };
        drop(running);
        store.set_hostcall_fuel(setup.transfer_bytes);
        Ok((Self { store, exports }, description.into()))
    }

    pub async fn intercept(
        &mut self,
        context: &Context,
        deadline: Instant,
    ) -> Result<Verdict, Failure> {
        let mut running = Running::begin(&mut self.store, Some(context), deadline);
        let result = match self
            .exports
            .call_intercept(&mut *running.0, context.into())
            .await
        {
            Ok(Ok(_)) if running.0.data().is_late() => Err(Failure::Timeout),
            Ok(Ok(answer)) => {
                verdict::accept(answer, running.0.data().setup.rewrite_bytes(context))
            }
            Ok(Err(text)) => {
                running.0.data().log.note(&text);
                Err(Failure::Failed("returned an error"))
            }
            Err(error) => Err(running.failed(&error)),
        };
        let denied = matches!(&result, Ok(verdict) if verdict.kind() == DecisionKind::Deny);
        running.http_failure(denied).map_or(result, Err)
    }

    pub fn has_unfinished_requests(&self) -> bool {
        let call = self.store.data().spent.http.as_ref();
        call.is_some_and(|call| call.is_unfinished())
    }

    pub fn read_files(&self) -> bool {
        self.store.data().read_files
    }
}
