//! How a question ended, for an approver who comes too late.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::files::MIB;
use crate::state::{Owner, State, StateError};

const ENDINGS: Owner<'static> = Owner {
    name: "host:question-endings",
    quota: 16 * MIB,
};

/// Long enough for a link in a chat to be opened the next morning.
const KEPT: Duration = Duration::from_hours(24);

/// Why a question no longer waits. It holds no payload.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "state", rename_all = "snake_case")]
#[non_exhaustive]
pub enum ApprovalEnding {
    /// Someone said yes.
    Approved {
        /// Who.
        by: Option<String>,
        /// When, in RFC 3339.
        at: String,
    },
    /// Someone said no.
    Rejected {
        /// Who.
        by: Option<String>,
        /// When, in RFC 3339.
        at: String,
    },
    /// It ran out of time, or its asker gave up.
    Expired,
}

impl ApprovalEnding {
    /// Keeps this until a day after `open_for` has passed. It only informs, so a failure is ignored.
    ///
    /// `Expired` is saved when a question is asked, since nobody may be there when it runs out.
    pub(super) async fn save(&self, state: &State, id: &str, open_for: Duration) {
        let text = serde_json::to_string(self).expect("names and times");
        let (space, ttl) = (ENDINGS.global(), Some(KEPT.saturating_add(open_for)));
        if let Ok(old) = state.get(space, id).await {
            let swap = state.compare_and_swap(space, id, old.as_deref(), Some(&text), ttl);
            swap.await.ok();
        }
    }

    pub(super) async fn read(state: &State, id: &str) -> Result<Option<Self>, StateError> {
        let text = state.get(ENDINGS.global(), id).await?;
        Ok(text.and_then(|text| serde_json::from_str(&text).ok()))
    }
}
