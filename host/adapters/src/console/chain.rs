//! Checks the log's chain in the background, since that reads every line.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::Json;
use jiff::Timestamp;
use parking_lot::Mutex;
use serde::Serialize;

use super::refusal::Refusal;
use super::server::Shared;

/// After a check, the next waits for this many times as long as it took, and at least `MIN_REST`.
/// So a page that stays open takes a tenth of a core at most.
const REST_FACTOR: u32 = 10;
const MIN_REST: Duration = Duration::from_secs(1);

#[derive(Clone, Default, Serialize)]
#[serde(tag = "status", rename_all = "snake_case")]
enum Status {
    #[default]
    Checking,
    Empty,
    Sound {
        lines: u64,
        /// Lines that a crash left unfinished.
        torn: usize,
    },
    Damaged {
        message: String,
    },
    Failed {
        message: String,
    },
}

/// The last check's result, which stands while the next is under way.
#[derive(Clone, Default, Serialize)]
pub struct Finding {
    #[serde(flatten)]
    status: Status,
    checked_at: Option<Timestamp>,
}

#[derive(Default)]
pub struct Chain(Mutex<Progress>);

#[derive(Default)]
struct Progress {
    finding: Finding,
    is_checking: bool,
    rests_until: Option<Instant>,
}

impl Chain {
    /// The last finding. It starts another check if one is due.
    fn finding(self: &Arc<Self>, logs: Vec<PathBuf>) -> Finding {
        let mut progress = self.0.lock();
        let is_due = (progress.rests_until).is_none_or(|time| time <= Instant::now());
        if is_due && !progress.is_checking {
            progress.is_checking = true;
            let chain = Arc::clone(self);
            std::thread::spawn(move || chain.check(&logs));
        }
        progress.finding.clone()
    }

    fn check(&self, logs: &[PathBuf]) {
        let (start, checked_at) = (Instant::now(), Some(Timestamp::now()));
        let status = verify(logs);
        *self.0.lock() = Progress {
            finding: Finding { status, checked_at },
            is_checking: false,
            rests_until: Some(Instant::now() + MIN_REST.max(start.elapsed() * REST_FACTOR)),
        };
    }
}

fn verify(logs: &[PathBuf]) -> Status {
    let (mut lines, mut torn) = (0, 0);
    for log in logs {
        let report = match hookcell::audit::verify(log, false) {
            Ok(report) => report,
            Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
            Err(error) => {
                let message = format!("cannot check {}: {error}", log.display());
                return Status::Failed { message };
            }
        };
        if let Some(damage) = report.damage {
            let message = damage.to_string();
            return Status::Damaged { message };
        }
        lines += report.lines;
        torn += report.torn.len();
    }
    match lines {
        0 => Status::Empty,
        _ => Status::Sound { lines, torn },
    }
}

pub async fn show(state: Shared) -> Result<Json<Finding>, Refusal> {
    Ok(Json(state.chain.finding(state.logs()?)))
}
