//! Compiled code on disk. Loading it runs it as native code, so only this user may have written it.

use std::cmp::Reverse;
use std::fs::{self, DirBuilder};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use wasmtime::Engine;

use super::cache_file::{
    CODE, CacheFile, LOCK, NOTE, PARTIAL, RECEIPT, REFUSAL, check_private, user,
};
use super::interruptible;

/// Room for about eight Python plugins. Past it, the code that was used longest ago goes.
const MAX_BYTES: u64 = 512 << 20;
/// Locks, notes, refusals and what a killed compiler left behind go at this age.
const LEFTOVER_AGE: Duration = Duration::from_hours(24);

pub(super) struct Cache {
    pub directory: PathBuf,
    /// Stands for the wasmtime version, its settings and the processor.
    compatibility: u64,
    /// The code of the policy that is being loaded. It stays, so that no hook compiles it again.
    in_use: Vec<PathBuf>,
}

impl Cache {
    pub fn open(directory: &Path, engine: &Engine) -> io::Result<Self> {
        DirBuilder::new()
            .recursive(true)
            .mode(0o700)
            .create(directory)?;
        let directory = directory.canonicalize()?;
        check_private(&fs::metadata(&directory)?)?;
        // Whoever can write above the directory can put another in its place.
        for ancestor in directory.ancestors().skip(1) {
            let above = fs::metadata(ancestor)?;
            let sticky = above.mode() & 0o1000 != 0;
            let own_group = above.gid() == rustix::process::getegid().as_raw();
            let open = above.mode() & if own_group { 0o002 } else { 0o022 } != 0;
            if (open && !sticky) || ![0, user()].contains(&above.uid()) {
                return Err(io::Error::other(format!(
                    "other users can write to {}",
                    ancestor.display()
                )));
            }
        }
        let mut hasher = DefaultHasher::new();
        (
            engine.precompile_compatibility_hash(),
            interruptible::VERSION,
        )
            .hash(&mut hasher);
        Ok(Self {
            directory,
            compatibility: hasher.finish(),
            in_use: Vec::new(),
        })
    }

    /// The place of the component with this digest.
    pub fn claim(&mut self, digest: &str) -> CacheFile {
        let path = self
            .directory
            .join(format!("{digest}-{:016x}.{CODE}", self.compatibility));
        self.in_use.push(path.clone());
        CacheFile(path)
    }

    pub fn store(&self, file: &CacheFile, code: &[u8]) -> io::Result<()> {
        // First, since that may be what makes room on a full disk.
        self.trim(MAX_BYTES.saturating_sub(code.len() as u64))?;
        file.store(code)
    }

    /// A process that has mapped a file keeps its code when the file is removed.
    fn trim(&self, max_bytes: u64) -> io::Result<()> {
        remove_leftovers(&self.directory);
        let mut compiled = Vec::new();
        for entry in fs::read_dir(&self.directory)?.flatten() {
            let path = entry.path();
            if has_extension(&path, &[CODE]) {
                let used = modified(&path.with_extension(RECEIPT)).max(modified(&path));
                let size = entry.metadata().map_or(0, |file| file.len());
                compiled.push((Reverse((self.in_use.contains(&path), used)), size, path));
            }
        }
        compiled.sort();
        let mut total = 0;
        for (Reverse((is_in_use, _)), size, path) in compiled {
            total += size;
            if total > max_bytes && !is_in_use {
                fs::remove_file(path.with_extension(RECEIPT)).ok();
                fs::remove_file(path).ok();
            }
        }
        Ok(())
    }
}

pub(super) fn remove_leftovers(directory: &Path) {
    let is_old = |time: SystemTime| time.elapsed().is_ok_and(|age| age > LEFTOVER_AGE);
    for entry in fs::read_dir(directory).into_iter().flatten().flatten() {
        let path = entry.path();
        if has_extension(&path, &[LOCK, NOTE, REFUSAL, PARTIAL])
            && modified(&path).is_some_and(is_old)
        {
            fs::remove_file(path).ok();
        }
    }
}

fn has_extension(path: &Path, any: &[&str]) -> bool {
    (path.extension()).is_some_and(|end| any.iter().any(|one| end == *one))
}

fn modified(path: &Path) -> Option<SystemTime> {
    fs::metadata(path).and_then(|file| file.modified()).ok()
}
