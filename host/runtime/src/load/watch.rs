//! Notices that a policy's files have changed.
//!
//! It polls, because change notices miss network file systems and links that are swapped above
//! the watched path, which is how Kubernetes updates a mount.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::host::WeakHost;
use crate::{Config, LoadError, Source};

/// The state of every file that a configuration names, or why it could not be read.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Fingerprint(Result<Vec<Version>, String>);

/// A file, and its inode, size and time if it is there.
type Version = (PathBuf, Option<[i128; 4]>);

impl Fingerprint {
    pub fn of(config: Result<&Config, &LoadError>) -> Self {
        Self(config.map(files).map_err(ToString::to_string))
    }
}

fn files(config: &Config) -> Vec<Version> {
    let mut paths: Vec<PathBuf> = config.file().map(Path::to_owned).into_iter().collect();
    paths.extend(config.declaration_file.clone());
    let entries = config
        .plugins
        .iter()
        .flat_map(fs::read_dir)
        .flatten()
        .flatten()
        .map(|entry| entry.path());
    let relevant = |path: &PathBuf| {
        path.extension()
            .is_some_and(|end| end.eq_ignore_ascii_case("wasm") || end.eq_ignore_ascii_case("toml"))
    };
    paths.extend(entries.filter(relevant));
    paths.extend(
        config
            .interceptors
            .iter()
            .filter_map(|listed| match &listed.source {
                Source::File(path) => Some(path.clone()),
                _ => None,
            }),
    );
    paths.sort();
    let version = |path: &Path| {
        let file = fs::metadata(path).ok()?;
        // The change time moves with every write, whatever a copy sets the modification time to.
        Some([
            file.ino().into(),
            file.len().into(),
            file.ctime().into(),
            file.ctime_nsec().into(),
        ])
    };
    paths
        .into_iter()
        .map(|path| (path.clone(), version(&path)))
        .collect()
}

/// Reloads once the files have changed and then stayed the same for one interval, so that a copy
/// under way is not taken for the result. It ends when the host is dropped.
pub(crate) async fn watch(host: WeakHost, interval: Duration, mut tried: Fingerprint) {
    let mut seen = tried.clone();
    loop {
        tokio::time::sleep(interval).await;
        let Some(host) = host.upgrade() else { return };
        let now = host.fingerprint();
        if now != tried && now == seen && host.reload_unless_changed_from(&now).await.is_some() {
            tried = now.clone();
        }
        seen = now;
    }
}
