//! What a short-lived process has learnt about a plugin, kept beside the compiled code for the next.
//!
//! A note only saves work. One that is missing, damaged or an hour old is made again.

use std::fs::File;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use hookcell_core::{Point, PointSet};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::cache::remove_leftovers;
use super::cache_file::{NOTE, read_with_age, version, write_whole};
use super::plugin::{Code, Plugin};
use crate::files::{MAX_COMPONENT, MIB};
use crate::interceptor::{Description, Needs};
use crate::metadata::Metadata;

/// A smaller file is read and hashed in under a millisecond.
const LARGE_FILE: usize = MIB;

/// Some file systems count in steps of two seconds. A file that changed within one could change
/// again, and keep its change time.
const SETTLED: Duration = Duration::from_secs(2);

/// Its directory is the cache's, which only this user can write to.
pub(crate) struct Notes(pub(super) PathBuf);

/// What a component said of itself when it last started.
#[derive(Serialize, Deserialize)]
struct Started {
    name: String,
    version: String,
    points: Vec<Point>,
    /// State, files and transform.
    needs: [bool; 3],
}

impl Notes {
    /// The component in `file`. A large one is not read while the file is as it was noted.
    ///
    /// The digest chooses the compiled code, so what runs is always what has that digest.
    pub fn code_in(&self, file: File) -> std::io::Result<Code> {
        let found = file.metadata()?;
        let size = found.len() as usize;
        let age = jiff::Timestamp::now().as_second() - found.ctime();
        if !(LARGE_FILE..=MAX_COMPONENT).contains(&size) || age <= SETTLED.as_secs() as i64 {
            return Code::read(file);
        }
        let note = self.path(&("file", found.dev(), version(&found)));
        if let Some((digest, metadata)) = read::<(String, Metadata)>(&note) {
            return Ok(Code::unread(file, size, digest, metadata));
        }
        let code = Code::read(file)?;
        self.write(&note, &(&code.digest, &code.metadata));
        Ok(code)
    }

    /// What `plugin` said of itself, if it has started with the same code, settings, grants and limits.
    pub fn description(&self, plugin: &Plugin) -> Option<Description> {
        let started: Started = read(&self.start_of(plugin)?)?;
        let [state, files, transform] = started.needs;
        Some(Description {
            name: started.name,
            version: started.version,
            // It may have read them from a file, which may have changed.
            points: match plugin.config.grant.files.is_some() {
                true => PointSet::ALL,
                false => started.points.into_iter().collect(),
            },
            needs: Needs {
                state,
                files,
                transform,
            },
        })
    }

    /// Notes that `plugin` has started, and gave this description.
    pub fn started(&self, plugin: &Plugin, description: &Description) {
        let (points, needs) = (description.points, description.needs);
        let started = Started {
            name: description.name.clone(),
            version: description.version.clone(),
            points: Vec::from_iter(Point::ALL.into_iter().filter(|it| points.contains(*it))),
            needs: [needs.state, needs.files, needs.transform],
        };
        if let Some(note) = self.start_of(plugin) {
            self.write(&note, &started);
        }
    }

    fn start_of(&self, plugin: &Plugin) -> Option<PathBuf> {
        let (config, digest) = (&plugin.config, &plugin.code.as_ref()?.digest);
        let limits = (config.memory_bytes, config.timeout);
        let grant = serde_json::to_value(&config.grant).ok()?;
        Some(self.path(&("start", digest, &plugin.settings, grant, limits)))
    }

    fn path(&self, key: &impl Serialize) -> PathBuf {
        let key = serde_json::to_vec(&(env!("CARGO_PKG_VERSION"), key)).expect("it is JSON");
        self.0
            .join(format!("{}.{NOTE}", hex::encode(Sha256::digest(key))))
    }

    fn write(&self, note: &Path, value: &impl Serialize) {
        remove_leftovers(&self.0);
        write_whole(note, &serde_json::to_vec(value).expect("it is JSON"), false).ok();
    }
}

fn read<T: DeserializeOwned>(note: &Path) -> Option<T> {
    let (text, is_recent) = read_with_age(note).ok()?;
    serde_json::from_str(&text).ok().filter(|_| is_recent)
}
