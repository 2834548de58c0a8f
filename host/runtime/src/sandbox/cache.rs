//! Compiled code on disk. Loading it runs it as native code, so only this user may have written it.

use std::fs::{self, DirBuilder, File, Metadata};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use wasmtime::Engine;
use wasmtime::component::Component;

/// Older entries go when another is written. One that is still in use costs one more compilation.
const KEEP: Duration = Duration::from_hours(90 * 24);

pub(super) struct Cache {
    pub directory: PathBuf,
    /// Stands for the wasmtime version, its settings and the processor.
    compatibility: u64,
}

/// The place of one component in a cache that has been checked.
pub(super) struct CacheFile(PathBuf);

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
        engine.precompile_compatibility_hash().hash(&mut hasher);
        Ok(Self {
            directory,
            compatibility: hasher.finish(),
        })
    }

    pub fn entry(&self, digest: &str) -> CacheFile {
        CacheFile(
            self.directory
                .join(format!("{digest}-{:016x}.cwasm", self.compatibility)),
        )
    }

    pub fn store(&self, entry: &CacheFile, code: &[u8]) -> io::Result<()> {
        // Renamed into place once it is whole and on disk, so no reader maps half of it.
        let mut file = tempfile::NamedTempFile::new_in(&self.directory)?;
        file.write_all(code)?;
        file.as_file().sync_data()?;
        file.persist(&entry.0)?;
        for other in fs::read_dir(&self.directory)?.flatten() {
            let age = other
                .metadata()
                .and_then(|metadata| metadata.modified())
                .ok()
                .and_then(|time| time.elapsed().ok());
            let path = other.path();
            if age.is_some_and(|age| age > KEEP)
                && path
                    .extension()
                    .is_some_and(|end| end == "cwasm" || end == "compiling")
            {
                fs::remove_file(path).ok();
            }
        }
        Ok(())
    }
}

impl CacheFile {
    pub fn load(&self, engine: &Engine) -> wasmtime::Result<Component> {
        check_private(&fs::symlink_metadata(&self.0)?)?;
        // SAFETY: only this user can write the file or the directories above it. `Cache::store`
        // puts nothing there but wasmtime's own output, and never changes a file in place.
        #[expect(unsafe_code, reason = "mapping compiled code has no safe form")]
        unsafe {
            Component::deserialize_file(engine, &self.0)
        }
    }

    /// Waits for any other process that is compiling the same component.
    pub fn lock(&self) -> io::Result<File> {
        let file = File::create(self.0.with_extension("compiling"))?;
        file.lock().map(|()| file)
    }
}

fn user() -> u32 {
    rustix::process::geteuid().as_raw()
}

fn check_private(metadata: &Metadata) -> io::Result<()> {
    let private =
        metadata.uid() == user() && metadata.mode() & 0o022 == 0 && !metadata.is_symlink();
    if private {
        Ok(())
    } else {
        Err(io::Error::other("other users can write to it"))
    }
}
