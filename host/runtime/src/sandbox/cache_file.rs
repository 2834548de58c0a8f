//! One component's compiled code in the cache.
//!
//! Wasmtime runs what it loads unchecked, so damaged code crashes the process. Hashing megabytes in
//! each hook would cost too much. A receipt beside the code holds its hash, and what the file system
//! said of the file when that was last checked. While both are recent and agree, it is trusted.

use std::fs::{File, Metadata};
use std::io::{self, Read, Seek, Write};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use sha2::{Digest, Sha256};
use wasmtime::Engine;
use wasmtime::component::Component;

use crate::policy::CompileLimits;

/// A failing disk changes a file without a trace in its metadata, so code is hashed again this often.
/// The receipt's time thus also says when the code was last used.
const RECHECK: Duration = Duration::from_hours(1);

/// Room for a note with a plugin's settings schema.
const MAX_TEXT: u64 = 256 << 10;

/// The extensions of a component's files.
pub(super) const CODE: &str = "cwasm";
pub(super) const RECEIPT: &str = "receipt";
pub(super) const LOCK: &str = "compiling";
pub(super) const REFUSAL: &str = "refused";
pub(super) const NOTE: &str = "note";
pub(super) const PARTIAL: &str = "partial";

/// The path of the code, in a directory that only this user can write to.
#[derive(Clone)]
pub(super) struct CacheFile(pub PathBuf);

impl CacheFile {
    pub fn load(&self, engine: &Engine) -> wasmtime::Result<Component> {
        let file = File::options()
            .read(true)
            .custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK)
            .open(&self.0)?;
        let metadata = file.metadata()?;
        check_private(&metadata)?;
        let (receipt, is_recent) = read_with_age(&self.0.with_extension(RECEIPT))?;
        let (hash, version_checked) = receipt.split_once(' ').unwrap_or_default();
        if !is_recent || version_checked != version(&metadata) {
            wasmtime::ensure!(
                hex::encode(Sha256::digest(read_all(&file)?)) == hash,
                "it is damaged"
            );
            // A cache that cannot be written is checked each time.
            self.write_receipt(hash, &metadata).ok();
        }
        // SAFETY: only this user can write the file or the directories above it, and its receipt
        // shows that it is what `store` was given: wasmtime's own output.
        #[expect(unsafe_code, reason = "loading compiled code has no safe form")]
        unsafe {
            // Code on a `noexec` mount cannot be mapped, but a copy of it can run.
            Component::deserialize_file(engine, &self.0)
                .or_else(|_| Component::deserialize(engine, read_all(&file)?))
        }
    }

    pub fn store(&self, code: &[u8]) -> io::Result<()> {
        let file = write_whole(&self.0, code, true)?;
        self.write_receipt(&hex::encode(Sha256::digest(code)), &file.metadata()?)
    }

    fn write_receipt(&self, hash: &str, code: &Metadata) -> io::Result<()> {
        let receipt = format!("{hash} {}", version(code));
        write_whole(&self.0.with_extension(RECEIPT), receipt.as_bytes(), false).map(drop)
    }

    /// Waits for any other process that is compiling the same component.
    pub fn lock(&self) -> io::Result<File> {
        let file = File::create(self.0.with_extension(LOCK))?;
        file.lock().map(|()| file)
    }

    /// Spares each later hook the time and memory that it took to meet a limit.
    pub fn remember_refusal(&self, limits: CompileLimits, why: &str) {
        let text = format!("{limits:?} {why}");
        write_whole(&self.0.with_extension(REFUSAL), text.as_bytes(), false).ok();
    }

    /// Why the component was lately refused under these limits.
    pub fn refusal(&self, limits: CompileLimits) -> Option<String> {
        let (text, is_recent) = read_with_age(&self.0.with_extension(REFUSAL)).ok()?;
        let why = text.strip_prefix(&format!("{limits:?} "))?;
        is_recent.then(|| why.to_owned())
    }
}

/// The change time moves with every write, and no program can set it back.
pub(super) fn version(file: &Metadata) -> String {
    format!(
        "{} {} {}.{}",
        file.ino(),
        file.len(),
        file.ctime(),
        file.ctime_nsec()
    )
}

/// A small file's text, and whether it was written within [`RECHECK`].
pub(super) fn read_with_age(path: &Path) -> io::Result<(String, bool)> {
    let file = crate::files::open(path)?;
    let metadata = file.metadata()?;
    let is_recent = (metadata.modified()?.elapsed()).is_ok_and(|age| age < RECHECK);
    let mut text = String::with_capacity(metadata.len().min(MAX_TEXT) as usize);
    file.take(MAX_TEXT).read_to_string(&mut text)?;
    Ok((text, is_recent))
}

fn read_all(mut file: &File) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes).map(|_| bytes)
}

/// Renames the file into place once it is whole, so that no reader sees half of it.
pub(super) fn write_whole(path: &Path, bytes: &[u8], sync: bool) -> io::Result<File> {
    let mut file =
        tempfile::NamedTempFile::with_suffix_in(format!(".{PARTIAL}"), path.with_file_name("."))?;
    file.write_all(bytes)?;
    if sync {
        file.as_file().sync_data()?;
    }
    Ok(file.persist(path)?)
}

pub(super) fn user() -> u32 {
    rustix::process::geteuid().as_raw()
}

pub(super) fn check_private(metadata: &Metadata) -> io::Result<()> {
    if metadata.uid() == user() && metadata.mode() & 0o022 == 0 {
        Ok(())
    } else {
        Err(io::Error::other("other users can write to it"))
    }
}
