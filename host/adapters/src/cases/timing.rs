//! Times a plugin's first call in a new store, beside a later one.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use hookcell::{Host, Outcome, Step};
use parking_lot::Mutex;

use super::guest_log::GuestLog;

/// The quickest of this many rounds counts, so that a busy machine does not make up a gap.
const ROUNDS: usize = 4;

/// Starting a store takes a few milliseconds at most, and no author can change that.
const SMALLEST_GAP: Duration = Duration::from_millis(10);

/// What one step costs a plugin.
pub struct CallTimes {
    /// The name of the case.
    pub case: String,
    /// In a new store, with starting it.
    pub first: Duration,
    /// In the same store again.
    pub warm: Duration,
    /// The lines that only the first call logged. They are not escaped.
    pub first_log: Vec<String>,
}

impl CallTimes {
    pub(super) fn gap(&self) -> Duration {
        self.first.saturating_sub(self.warm)
    }

    /// Whether the first call does work that its author should move elsewhere.
    pub fn has_gap(&self) -> bool {
        self.gap() >= SMALLEST_GAP && self.first >= self.warm * 2
    }
}

/// Times `step` on a host of one plugin, whose guest writes to `logs`. `None` if the plugin gives
/// no verdict on it, or as soon as the gap is seen not to go `beyond` an earlier one.
pub(super) async fn measure(
    host: &Host,
    logs: &Mutex<Vec<GuestLog>>,
    case: &str,
    step: &Step,
    beyond: Option<Duration>,
) -> Option<CallTimes> {
    static SESSIONS: AtomicU64 = AtomicU64::new(0);
    let take_lines = || {
        let logs = std::mem::take(&mut *logs.lock());
        Vec::from_iter(
            logs.iter()
                .flat_map(|log| log.text.lines().map(str::to_owned)),
        )
    };
    let mut times = CallTimes {
        case: case.to_owned(),
        first: Duration::MAX,
        warm: Duration::MAX,
        first_log: Vec::new(),
    };
    let new_session = || {
        host.session(&format!(
            "timing-{}",
            SESSIONS.fetch_add(1, Ordering::Relaxed)
        ))
    };
    // Loading leaves one store started, and its first call would seem quicker than it is.
    elapsed(&new_session().emit(step.clone()).await)?;
    for _ in 0..ROUNDS {
        let session = new_session();
        take_lines();
        times.first = times.first.min(elapsed(&session.emit(step.clone()).await)?);
        times.first_log = take_lines();
        times.warm = times.warm.min(elapsed(&session.emit(step.clone()).await)?);
        let again = std::collections::HashSet::<_>::from_iter(take_lines());
        times.first_log.retain(|line| !again.contains(line));
        if beyond.is_some_and(|gap| times.gap() <= gap) {
            return None;
        }
    }
    Some(times)
}

/// `None` if the plugin was not called, or failed.
fn elapsed(outcome: &Outcome) -> Option<Duration> {
    let answer = outcome.answers().first()?;
    let failed = answer.verdict.host_error().or(answer.substituted_for);
    (failed.is_none() && !answer.elapsed.is_zero()).then_some(answer.elapsed)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_gap_counts_only_if_it_is_long_and_most_of_the_call() {
        for (first, warm, expected) in [(90, 1, true), (4, 0, false), (120, 100, false)] {
            let times = CallTimes {
                case: String::new(),
                first: Duration::from_millis(first),
                warm: Duration::from_millis(warm),
                first_log: Vec::new(),
            };
            assert_eq!(times.has_gap(), expected, "{first} {warm}");
        }
    }
}
