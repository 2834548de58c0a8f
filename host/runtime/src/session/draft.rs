//! A step that is judged again and again as it grows, at the cost of one number and one log line.

use hookcell_core::Outcome;

/// One version of such a step. Sinks get the record of every version.
#[derive(Clone, Copy, Default)]
pub(super) struct Draft {
    /// The number of the earlier versions, while no log line has used it.
    pub sequence: Option<u64>,
    is_last: bool,
}

impl Draft {
    /// The version that follows one with this outcome.
    pub fn after(outcome: &Outcome) -> Self {
        let sequence = u64::try_from(outcome.record().sequence).ok();
        Self {
            sequence: sequence.filter(|_| !is_notable(outcome)),
            is_last: false,
        }
    }

    /// This version, as the whole step.
    pub fn last(self) -> Self {
        Self {
            is_last: true,
            ..self
        }
    }

    pub fn is_logged(self, outcome: &Outcome) -> bool {
        self.is_last || is_notable(outcome)
    }
}

/// Whether something happened that the last version's line would not show.
fn is_notable(outcome: &Outcome) -> bool {
    !outcome.proceeds()
        || outcome.record().resolved_by.is_some()
        || outcome.notices().next().is_some()
}
