//! Tells the debug log how far a call had come when its deadline passed.

use std::time::Instant;

use super::guest::Setup;
use crate::event::Event;

/// How far a call has come.
#[derive(Clone, Copy)]
pub(super) enum Stage {
    Waiting,
    Starting,
    Running,
    Answered,
}

/// Reports when it is dropped, since the deadline drops the call's future.
pub(super) struct Overrun<'a> {
    pub setup: &'a Setup,
    pub deadline: Instant,
    pub stage: Stage,
}

impl Drop for Overrun<'_> {
    fn drop(&mut self) {
        let text = match self.stage {
            Stage::Answered => return,
            Stage::Waiting => {
                "`timeout_ms` ran out while it waited for a store: all `max_stores` were busy"
            }
            Stage::Starting => {
                "`timeout_ms` ran out while a new store started: do less when reading the settings"
            }
            Stage::Running => {
                "`timeout_ms` ran out during the call. `hookcell test` shows what a store's first call costs"
            }
        };
        if Instant::now() >= self.deadline {
            let name = &self.setup.name;
            self.setup.events.send(Event::GuestLog { name, text });
        }
    }
}
