//! The trust store: for each repository's policy that the user has trusted, a file with the digests
//! of all that it names. It is in the state directory, which guards keep agents from changing.

use std::collections::BTreeMap;
use std::fs::{self, DirBuilder, File};
use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use hookcell::{Config, LoadError};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use walkdir::WalkDir;

use super::complete;
use crate::terminal;

/// Every step of an agent reads all that a trusted policy names, so each path is held to these.
const MAX_ENTRIES: usize = 10_000;
const MAX_MIB: u64 = 256;

/// One policy, as it was when the user trusted it.
#[derive(Serialize, Deserialize)]
pub struct Trusted {
    /// Its directory is canonical. The file may be a link, whose paths still count from there.
    pub policy: PathBuf,
    /// The digest of each file and directory that it depends on, itself included.
    pub files: BTreeMap<PathBuf, String>,
}

pub enum Standing {
    /// All is as it was trusted, and this is the policy.
    Holds(Box<Config>),
    /// This file or directory is not.
    Changed(PathBuf),
}

impl Trusted {
    /// What there is to trust of `policy` now. Nothing is stored yet.
    pub fn as_it_is(policy: &Path) -> Result<Self> {
        let named = Config::from_file(policy).and_then(|config| config.files());
        let mut files = BTreeMap::new();
        for path in named.map_err(complete)? {
            let unreadable = || format!("cannot read {}", terminal::path(&path));
            let digest = digest(&path).with_context(unreadable)?;
            files.insert(path, digest);
        }
        let policy = policy.to_owned();
        Ok(Self { policy, files })
    }

    /// What is stored for `policy`.
    pub fn find(policy: &Path) -> Result<Option<Self>> {
        let Ok(entry) = entry(policy) else {
            return Ok(None);
        };
        Ok(read(&entry)?.filter(|trusted| trusted.policy == policy))
    }

    /// All that is stored, by path, and then what cannot be read.
    pub fn all() -> Result<Vec<Result<Self>>> {
        let store = store()?;
        let entries = match fs::read_dir(&store) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
            other => other.with_context(|| format!("cannot read {}", terminal::path(&store)))?,
        };
        let mut all = Vec::new();
        for entry in entries {
            let path = entry?.path();
            if path.extension().is_some_and(|end| end == "json") {
                all.extend(read(&path).transpose());
            }
        }
        all.sort_by_key(|one| one.as_ref().map(|it| it.policy.clone()).map_err(drop));
        Ok(all)
    }

    /// The digests are compared first, so that content which nobody trusted is never parsed.
    ///
    /// # Errors
    /// If it is as it was trusted, and still cannot be read.
    pub fn standing(&self) -> Result<Standing, LoadError> {
        for (path, trusted) in &self.files {
            if !digest(path).is_ok_and(|now| now == *trusted) {
                return Ok(Standing::Changed(path.clone()));
            }
        }
        let config = Config::from_file(&self.policy)?;
        // A word of an approval command names a file as soon as there is one. Outside the
        // repository, the list follows each process's PATH, and the repository has no say in it.
        let root = self.policy.with_file_name("");
        let is_new = |path: &PathBuf| path.starts_with(&root) && !self.files.contains_key(path);
        Ok(match config.files()?.into_iter().find(is_new) {
            Some(path) => Standing::Changed(path),
            None => Standing::Holds(Box::new(config)),
        })
    }

    /// Tells this trust from an earlier one in the same policy.
    pub fn version(&self) -> String {
        self.files.values().map(String::as_str).collect()
    }

    /// Stores it, in place of an earlier trust in the same policy.
    pub fn save(&self) -> Result<()> {
        let (store, entry) = (store()?, entry(&self.policy)?);
        let write = || {
            let mut directory = DirBuilder::new();
            directory.recursive(true).mode(0o700).create(&store)?;
            let mut draft = tempfile::NamedTempFile::new_in(&store)?;
            draft.write_all(&serde_json::to_vec(self)?)?;
            draft.as_file().sync_all()?;
            draft.persist(&entry)?;
            anyhow::Ok(())
        };
        write().with_context(|| format!("cannot write {}", terminal::path(&entry)))
    }

    /// Withdraws the trust in `policy`. False if there was none.
    pub fn revoke(policy: &Path) -> Result<bool> {
        let entry = entry(policy)?;
        match fs::remove_file(&entry) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(false),
            other => other
                .map(|()| true)
                .with_context(|| format!("cannot remove {}", terminal::path(&entry))),
        }
    }
}

fn store() -> Result<PathBuf> {
    let state = hookcell::directories::state().filter(|dir| dir.is_absolute());
    let state = state.context("there is no home directory to keep the trust in")?;
    Ok(state.join("trusted"))
}

fn entry(policy: &Path) -> Result<PathBuf> {
    let name = hex::encode(Sha256::digest(policy.as_os_str().as_bytes()));
    Ok(store()?.join(format!("{name}.json")))
}

fn read(entry: &Path) -> Result<Option<Trusted>> {
    let parse = || match fs::read(entry) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        bytes => anyhow::Ok(Some(serde_json::from_slice(&bytes?)?)),
    };
    parse().with_context(|| format!("cannot read {}", terminal::path(entry)))
}

/// Covers where `path` leads, and the names and contents of all that is there. Links within a
/// directory count by their text, since no plugin can follow one out of it.
fn digest(path: &Path) -> io::Result<String> {
    let real = match path.canonicalize() {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok("absent".to_owned()),
        other => other?,
    };
    let (mut hash, mut room) = (Sha256::new(), MAX_MIB << 20);
    let entries = WalkDir::new(real).sort_by_file_name().into_iter();
    for (count, entry) in entries.enumerate() {
        let (entry, mut content) = (entry?, Vec::new());
        let kind = entry.file_type();
        if kind.is_file() {
            let file = File::open(entry.path())?;
            file.take(room + 1).read_to_end(&mut content)?;
        } else if kind.is_symlink() {
            content.extend(fs::read_link(entry.path())?.as_os_str().as_bytes());
        }
        let left = room.checked_sub(content.len() as u64);
        room = left.filter(|_| count < MAX_ENTRIES).ok_or_else(|| {
            io::Error::other(format!(
                "trust covers at most {MAX_ENTRIES} files and {MAX_MIB} MiB at one path"
            ))
        })?;
        hash.update(Sha256::digest(entry.path().as_os_str().as_bytes()));
        hash.update([kind.is_file(), kind.is_dir(), kind.is_symlink()].map(u8::from));
        hash.update(Sha256::digest(content));
    }
    Ok(hex::encode(hash.finalize()))
}
