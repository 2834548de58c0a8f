//! The Activity view's routes. They answer from the log's end while the rest is still being read.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use axum::Json;
use axum::extract::rejection::QueryRejection;
use axum::extract::{Path, Query};
use axum::http::StatusCode;
use parking_lot::{Mutex, MutexGuard};
use serde::{Deserialize, Serialize};

use super::emission::{Details, Emission};
use super::refusal::Refusal;
use super::server::{Shared, blocking};
use crate::history::{Class, Filter, HistoryError, Index, Key, Summary};
use crate::time;

/// How long a request reads before it answers with what it has.
const PATIENCE: Duration = Duration::from_millis(250);
const DEFAULT_LIMIT: usize = 50;
const MAX_LIMIT: usize = 500;

/// The index, which stays empty until someone opens the view.
#[derive(Default)]
pub struct Activity {
    index: Mutex<Index>,
    is_reading: AtomicBool,
}

impl Activity {
    /// The index with the newest lines in it. What takes longer is left to a thread.
    fn current(self: &Arc<Self>, logs: &[PathBuf]) -> Result<MutexGuard<'_, Index>, HistoryError> {
        let (mut index, start) = (self.index.lock(), Instant::now());
        index.refresh(logs)?;
        while index.read_block()? && start.elapsed() < PATIENCE {}
        if !index.is_complete() && !self.is_reading.swap(true, Ordering::SeqCst) {
            let activity = Arc::clone(self);
            std::thread::spawn(move || activity.read_the_rest());
        }
        Ok(index)
    }

    /// It stops at an error, which the next request then meets and reports.
    fn read_the_rest(&self) {
        let mut index = self.index.lock();
        while let Ok(true) = index.read_block() {
            // Lets a request that waits go first.
            MutexGuard::bump(&mut index);
        }
        self.is_reading.store(false, Ordering::SeqCst);
    }
}

/// An empty one counts as absent, as a form sends it.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Parameters {
    since: String,
    until: String,
    agent: String,
    project: String,
    session: String,
    guard: String,
    decision: String,
    before: String,
    limit: String,
}

impl Parameters {
    fn filter(&self) -> Result<Filter, Refusal> {
        let given = |text: &String| (!text.is_empty()).then(|| text.clone());
        let class = |word: &str| {
            let class = serde_json::from_value::<Class>(word.into());
            class.map_err(|_| "give allow, transform, ask or deny")
        };
        Ok(Filter {
            since: parsed("since", &self.since, time::parse)?,
            until: parsed("until", &self.until, time::parse)?,
            agent: given(&self.agent),
            project: given(&self.project),
            session: given(&self.session),
            guard: given(&self.guard),
            class: parsed("decision", &self.decision, class)?,
        })
    }
}

fn parsed<T>(
    name: &str,
    text: &str,
    parse: impl FnOnce(&str) -> Result<T, &'static str>,
) -> Result<Option<T>, Refusal> {
    let value = (!text.is_empty()).then(|| parse(text)).transpose();
    value.map_err(|why| Refusal::bad_request(format!("The filter's `{name}` is wrong: {why}.")))
}

#[derive(Serialize)]
pub struct Listing {
    #[serde(flatten)]
    summary: Summary,
    emissions: Vec<Emission>,
    next: Option<String>,
}

pub async fn list(
    state: Shared,
    query: Result<Query<Parameters>, QueryRejection>,
) -> Result<Json<Listing>, Refusal> {
    let Query(query) = query.map_err(|error| Refusal::bad_request(error.body_text()))?;
    let filter = query.filter()?;
    let before = parsed("before", &query.before, str::parse::<Key>)?;
    let number = |text: &str| text.parse::<usize>().map_err(|_| "give a number");
    let limit = parsed("limit", &query.limit, number)?.unwrap_or(DEFAULT_LIMIT);
    let listing = blocking(move || -> Result<_, Refusal> {
        let index = state.activity.current(&state.logs()?)?;
        let (summary, page) = index.query(&filter, before, limit.clamp(1, MAX_LIMIT));
        Ok(Json(Listing {
            summary,
            emissions: page.entries.iter().map(Emission::new).collect(),
            next: page.next.map(|key| key.to_string()),
        }))
    });
    listing.await?
}

pub async fn show(state: Shared, key: Path<String>) -> Result<Json<Details>, Refusal> {
    let missing =
        || Refusal::not_found("The log has no such step. Its file may have been deleted.");
    let key: Key = key.parse().map_err(|_| missing())?;
    let details = blocking(move || -> Result<_, Refusal> {
        let index = state.activity.current(&state.logs()?)?;
        match index.line(key).and_then(|line| Details::new(&line)) {
            Some(details) => Ok(Json(details)),
            None if index.is_complete() => Err(missing()),
            None => Err(Refusal::new(
                StatusCode::SERVICE_UNAVAILABLE,
                "still_reading",
                "The log is still being read.",
            )),
        }
    });
    details.await?
}
