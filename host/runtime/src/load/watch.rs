//! Reloads a policy when its files have changed.
//!
//! It polls, because change notices miss network file systems and links that are swapped above
//! the watched path, which is how Kubernetes updates a mount.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use super::current::{ConfigSource, CurrentPolicy};
use super::options::Options;
use crate::error::LoadError;
use crate::executor;
use crate::policy::{Dependency, Policy, Usage};

/// A failed load is tried again after this many intervals.
const RETRY_INTERVALS: u32 = 4;
/// And only after this many times as long as it took, so that a hopeless one costs little.
const RETRY_COST: u32 = 10;

/// The version of every file that a policy was loaded from, or why it could not be resolved.
#[derive(Clone, PartialEq, Eq)]
struct Fingerprint(Result<Vec<(PathBuf, Vec<i128>)>, String>);

impl Fingerprint {
    fn of(policy: Result<&Policy, &LoadError>) -> Self {
        let versioned = |Dependency { path, usage }| {
            let version = match usage {
                Usage::Read => file_version(&path),
                Usage::Opened => directory_version(&path),
                Usage::Run | Usage::Written => return None,
            };
            Some((path, version))
        };
        let files = policy.map(|policy| policy.files().into_iter().filter_map(versioned).collect());
        Self(files.map_err(ToString::to_string))
    }

    fn now(current: &CurrentPolicy) -> Self {
        Self::of(current.resolve().as_ref())
    }
}

/// The change time moves with every write, whatever a copy sets the modification time to.
fn file_version(path: &Path) -> Vec<i128> {
    fs::metadata(path).map_or(Vec::new(), |file| {
        vec![
            file.ino().into(),
            file.len().into(),
            file.ctime().into(),
            file.ctime_nsec().into(),
        ]
    })
}

/// Which directory the path leads to. Its times do not count, since others may keep writing in it.
/// A ConfigMap mount stays the same directory, and swaps the link `..data` in it.
fn directory_version(path: &Path) -> Vec<i128> {
    let found = [fs::metadata(path), fs::metadata(path.join("..data"))];
    found
        .into_iter()
        .flatten()
        .flat_map(|one| [one.dev().into(), one.ino().into()])
        .collect()
}

/// A load that failed. Its cause may pass with no change to the files, as an outage does.
struct Failure {
    error: String,
    retry_at: Instant,
}

/// Loads the policy, and looks at its files at this interval until it is dropped.
pub(crate) async fn load_and_watch(
    source: ConfigSource,
    options: Options,
    interval: Duration,
) -> Result<Arc<CurrentPolicy>, LoadError> {
    let first = Policy::resolve(source()?)?;
    // Before the components are read, so that a change during the load is not missed.
    let loaded = Fingerprint::of(Ok(&first));
    let current = CurrentPolicy::starting_with(first, source, options).await?;
    let watched = Arc::downgrade(&current);
    executor::spawn_lasting(move || Box::pin(watch(watched.clone(), interval, loaded.clone())));
    Ok(current)
}

async fn watch(current: Weak<CurrentPolicy>, interval: Duration, mut tried: Fingerprint) {
    let mut seen = tried.clone();
    let mut failure: Option<Failure> = None;
    loop {
        tokio::time::sleep(interval).await;
        let Some(current) = current.upgrade() else {
            return;
        };
        let now = Fingerprint::now(&current);
        // Files must stay the same for one interval, so that a copy under way is not loaded.
        let is_settled = std::mem::replace(&mut seen, now.clone()) == now;
        let is_retry_due = failure
            .as_ref()
            .is_some_and(|last| last.retry_at <= Instant::now());
        if !is_settled || (now == tried && !is_retry_due) {
            continue;
        }

        let _turn = current.turn_to_reload().await;
        let start = Instant::now();
        let next = current.load_next().await;
        if Fingerprint::now(&current) != now {
            // The load may hold parts of two versions.
            continue;
        }
        let reported = failure
            .take()
            .filter(|_| now == tried)
            .map(|last| last.error);
        failure = next.as_ref().err().map(|error| Failure {
            error: error.to_string(),
            retry_at: Instant::now()
                + (interval * RETRY_INTERVALS).max(start.elapsed() * RETRY_COST),
        });
        tried = now;
        let is_repeat = failure
            .as_ref()
            .is_some_and(|new| Some(&new.error) == reported.as_ref());
        if !is_repeat {
            current.swap_in(next).ok();
        }
    }
}
