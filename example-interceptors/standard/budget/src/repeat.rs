//! The session's latest calls, as digests.

use std::num::NonZeroUsize;

use hookcell_guest::{Context, Result};
use serde::Deserialize;
use setting::Tools;

const KEY: &str = "latest";

/// Twice as many digests still fit in one state value.
const MAX_AMONG: usize = 500;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Repeat {
    calls: NonZeroUsize,
    among_last: Option<NonZeroUsize>,
    #[serde(default)]
    except: Tools,
}

impl Repeat {
    pub fn check(&self) -> Result<()> {
        if self.among() < self.calls.get() {
            return Err("`repeat.among_last` must be at least `repeat.calls`".into());
        }
        if self.except.names().contains(&"*") {
            return Err("`repeat.except` holds every tool; leave `repeat` out".into());
        }
        if self.among() > MAX_AMONG {
            return Err(format!("`repeat` looks back at most {MAX_AMONG} calls").into());
        }
        Ok(())
    }

    fn among(&self) -> usize {
        self.among_last.unwrap_or(self.calls).get()
    }

    pub fn covers(&self, tool: &str) -> bool {
        !self.except.hold(tool)
    }

    /// Adds the call to the latest ones, unless it is one too many.
    pub fn note(&self, context: &Context, call: &str) -> bool {
        let state = context.session_state();
        loop {
            let stored = state.get(KEY);
            let mut latest = newest_first(stored.as_deref());
            let same = latest.iter().take(self.among()).filter(|c| **c == call);
            if same.count() >= self.calls.get() {
                return false;
            }
            latest.insert(0, call);
            // The older half moves up again when calls are forgotten.
            latest.truncate(2 * self.among());
            if state.compare_and_swap(KEY, stored.as_deref(), Some(&latest.join(" "))) {
                return true;
            }
        }
    }

    pub fn message(&self) -> String {
        format!(
            "The limit on calls with the same arguments is reached: {}. Use the result that you \
             have, try another way, or tell the user that you are stuck.",
            self.calls
        )
    }
}

/// Takes back a call that was noted and then refused.
pub fn forget(context: &Context, call: &str) {
    context.session_state().update(KEY, |stored| {
        let mut latest = newest_first(stored);
        if let Some(index) = latest.iter().position(|noted| *noted == call) {
            latest.remove(index);
        }
        Some(latest.join(" "))
    });
}

fn newest_first(stored: Option<&str>) -> Vec<&str> {
    stored.unwrap_or_default().split_whitespace().collect()
}
