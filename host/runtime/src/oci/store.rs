//! The lock file and the fetched plugins, which lie beside the policy. So they do not depend on
//! who loads it or with which environment, and they outlast the compile cache.

use std::fs::{self, File, Permissions};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use super::error::OciError;
use super::lock::{Lock, Pin};
use super::package::Package;
use super::reference::Reference;
use crate::files::{self, MAX_COMPONENT};

/// `hookcell.lock` and `.hookcell/plugins` in one directory.
#[derive(Clone, Debug)]
pub struct PluginStore {
    base: PathBuf,
}

impl PluginStore {
    /// The store of the policy in `file`.
    pub fn beside(file: &Path) -> Self {
        let base = file.parent().unwrap_or(Path::new("")).to_owned();
        Self { base }
    }

    /// Where the lock file is.
    pub fn lock_path(&self) -> PathBuf {
        self.base.join("hookcell.lock")
    }

    pub(crate) fn directory(&self) -> PathBuf {
        self.base.join(".hookcell/plugins")
    }

    /// The manifest, the component and the signatures.
    pub(crate) fn paths(&self, pin: &Pin) -> [PathBuf; 3] {
        let (manifest, component) = (pin.digest.hex(), pin.component.hex());
        [
            format!("{manifest}.manifest.json"),
            format!("{component}.wasm"),
            format!("{manifest}.signatures.json"),
        ]
        .map(|name| self.directory().join(name))
    }

    /// A missing lock file is an empty one.
    ///
    /// # Errors
    /// If it cannot be read.
    pub fn read_lock(&self) -> Result<Lock, OciError> {
        let path = self.lock_path();
        match files::open(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Lock::default()),
            file => files::read_text(file)
                .and_then(|text| Lock::parse(&text))
                .map_err(|cause| OciError::File { path, cause }),
        }
    }

    /// # Errors
    /// If a part is missing, or does not have its digest.
    pub fn read(&self, pin: &Pin) -> Result<Package, OciError> {
        let read = |path: &PathBuf| {
            let bytes = files::open(path).and_then(|it| files::read_regular(it, MAX_COMPONENT));
            bytes.map_err(|error| match error.kind() {
                ErrorKind::NotFound => OciError::NotFetched,
                _ => failed(path, files::explain(&error)),
            })
        };
        let damaged = |error| OciError::Damaged(Box::new(error));
        let [manifest, component, signatures] = self.paths(pin);
        let mut package = Package::new(read(&manifest)?, read(&component)?, Some(&pin.digest))
            .map_err(damaged)?;
        package.signatures = serde_json::from_slice(&read(&signatures)?)
            .map_err(|error| damaged(failed(&signatures, error)))?;
        Ok(package)
    }

    /// Stores `package`, and only then pins it.
    ///
    /// # Errors
    /// If a file cannot be written. Each is replaced whole or not at all.
    pub fn write(&self, pin: Pin, package: &Package) -> Result<(), OciError> {
        let _turn = self.take_turn()?;
        let mut lock = self.read_lock()?;
        let signatures = serde_json::to_vec(&package.signatures).expect("only text");
        let parts: [&[u8]; 3] = [&package.manifest, package.component(), &signatures];
        for (path, bytes) in self.paths(&pin).iter().zip(parts) {
            replace(path, bytes)?;
        }
        let before = lock.clone();
        lock.set(pin);
        self.save(&lock, &before)
    }

    /// Forgets every plugin but those `in_use`, and counts the files that it deleted.
    ///
    /// # Errors
    /// If a file cannot be written or deleted.
    pub fn prune(&self, in_use: &[&Reference]) -> Result<u64, OciError> {
        if !self.lock_path().exists() && !self.directory().exists() {
            return Ok(0);
        }
        let _turn = self.take_turn()?;
        let before = self.read_lock()?;
        let (mut lock, sources) = (before.clone(), in_use.iter().map(ToString::to_string));
        let sources = Vec::from_iter(sources);
        lock.pins_mut().retain(|pin| sources.contains(&pin.source));
        self.save(&lock, &before)?;

        let kept = Vec::from_iter(lock.pins_mut().iter().flat_map(|pin| self.paths(pin)));
        let directory = self.directory();
        let entries = fs::read_dir(&directory).map_err(|error| failed(&directory, error))?;
        let mut deleted = 0;
        for path in entries.flatten().map(|entry| entry.path()) {
            if is_stored(&path) && !kept.contains(&path) {
                fs::remove_file(&path).map_err(|error| failed(&path, error))?;
                deleted += 1;
            }
        }
        Ok(deleted)
    }

    /// An unchanged lock file is left alone: it may be read-only, or have Windows line ends.
    fn save(&self, lock: &Lock, before: &Lock) -> Result<(), OciError> {
        if lock == before {
            return Ok(());
        }
        let path = self.lock_path();
        replace(
            &path.canonicalize().unwrap_or(path),
            lock.to_string().as_bytes(),
        )
    }

    /// Makes the directory, and keeps other writers out until the handle is dropped.
    fn take_turn(&self) -> Result<File, OciError> {
        let directory = self.directory();
        let handle = fs::create_dir_all(&directory).and_then(|()| File::open(&directory));
        let handle = handle.map_err(|error| unwritable(&directory, &error))?;
        // Some network disks cannot lock a directory. Each file is still replaced whole.
        handle.lock().ok();
        let ignore = directory.join(".gitignore");
        if !ignore.exists() {
            replace(&ignore, b"*\n")?;
        }
        Ok(handle)
    }
}

/// Whether a file is named as the store names its own.
fn is_stored(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().as_encoded_bytes();
    (name.get(..64)).is_some_and(|digest| digest.iter().all(u8::is_ascii_hexdigit))
}

fn failed(path: &Path, cause: impl ToString) -> OciError {
    OciError::File {
        path: path.to_owned(),
        cause: cause.to_string(),
    }
}

fn unwritable(path: &Path, error: &io::Error) -> OciError {
    failed(path, format!("cannot be written: {error}"))
}

fn replace(path: &Path, bytes: &[u8]) -> Result<(), OciError> {
    let write = || {
        // As readable as the umask allows, since another user may load the policy.
        let mut file = tempfile::Builder::new()
            .permissions(Permissions::from_mode(0o644))
            .tempfile_in(Path::new(".").join(path).with_file_name(""))?;
        file.write_all(bytes)?;
        file.as_file().sync_all()?;
        file.persist(path)?;
        io::Result::Ok(())
    };
    write().map_err(|error| unwritable(path, &error))
}
