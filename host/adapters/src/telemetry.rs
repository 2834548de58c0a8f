//! Exports a span for each emission, and one for each interceptor, over OTLP.
//!
//! Spans are made once an emission is over, from the times that it kept, and put in a bounded queue.
//! Nothing that judges ever waits for the collector. A process has one exporter.

mod collector;
mod exporter;
pub(crate) mod parent;
mod settings;
mod spans;

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use hookcell::Builder;
use parking_lot::{Mutex, RwLock};
use tokio::runtime::Handle;
use tracing::warn;

use self::exporter::Exporter;
use self::settings::Destination;

static EXPORTER: RwLock<Option<Exporter>> = RwLock::new(None);
/// Whether there is an exporter. Without one, an emission takes no lock.
static IS_ON: AtomicBool = AtomicBool::new(false);

/// Has the host's emissions exported, whenever its policy or the environment names a collector.
/// Call it on the multi-threaded runtime that is to send the spans.
pub fn traced(builder: Builder) -> Builder {
    let (runtime, followed) = (Handle::current(), Mutex::new(None));
    builder
        .on_config(move |config| {
            let endpoint = &config.traces_endpoint;
            let before = followed.lock().replace(endpoint.clone());
            if before.as_ref() != Some(endpoint) {
                restart(endpoint.as_deref(), &runtime);
            }
        })
        .on_outcome(|emitted| {
            if is_on()
                && let Some(exporter) = &*EXPORTER.read()
            {
                spans::record(&exporter.tracer, emitted);
            }
        })
}

/// Sends the spans that still wait, and ends the export. It blocks for at most `limit`, and needs
/// the runtime to be running.
pub fn flush(limit: Duration) {
    if let Some(exporter) = replace(None)
        && exporter.provider.shutdown_with_timeout(limit).is_err()
    {
        warn!("the last spans may be lost: the collector did not take them");
    }
}

fn is_on() -> bool {
    IS_ON.load(Ordering::Relaxed)
}

/// Settings that cannot be used turn the export off. They never keep a host from guarding.
fn restart(policy_endpoint: Option<&str>, runtime: &Handle) {
    let start = |destination| Exporter::start(destination, runtime.clone());
    let next = Destination::find(policy_endpoint).and_then(|found| found.map(start).transpose());
    let next = next.inspect_err(|why| warn!("no traces are exported: {why}"));
    if let Some(old) = replace(next.unwrap_or(None)) {
        // It blocks while it sends what it still holds.
        std::thread::spawn(move || old.provider.shutdown());
    }
}

fn replace(next: Option<Exporter>) -> Option<Exporter> {
    let mut current = EXPORTER.write();
    IS_ON.store(next.is_some(), Ordering::Relaxed);
    std::mem::replace(&mut *current, next)
}
