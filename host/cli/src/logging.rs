//! Shows on stderr what the servers report through `tracing`.

use std::fmt::Debug;
use std::io;

use tracing::field::Field;
use tracing::{Event, Level, Subscriber};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::{Context, Layer};
use tracing_subscriber::prelude::*;

use crate::terminal;

/// Writes a service's log: one line for each event, with its time and level.
pub fn show_log(verbose: bool) {
    let lines = tracing_subscriber::fmt::layer()
        .with_target(false)
        .with_writer(io::stderr);
    let level = if verbose { Level::DEBUG } else { Level::INFO };
    tracing_subscriber::registry()
        .with(lines)
        .with(own_events(level))
        .init();
}

/// Writes warnings alone, in the form that every command gives them.
pub fn show_warnings() {
    tracing_subscriber::registry()
        .with(Warnings)
        .with(own_events(Level::WARN))
        .init();
}

/// Other crates' events are left out, since they could hold what a guest wrote.
fn own_events(level: Level) -> Targets {
    Targets::new().with_target("hookcell_adapters", level)
}

struct Warnings;

impl<S: Subscriber> Layer<S> for Warnings {
    fn on_event(&self, event: &Event<'_>, _: Context<'_, S>) {
        event.record(&mut |field: &Field, value: &dyn Debug| {
            if field.name() == "message" {
                terminal::warn(&format!("{value:?}"));
            }
        });
    }
}
