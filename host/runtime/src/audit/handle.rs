//! An open file that another program may rename, remove or replace.

use std::fs::{DirBuilder, File, Metadata, OpenOptions, TryLockError};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
use std::path::Path;

pub(super) struct Handle {
    pub file: File,
    /// The device and the inode.
    identity: (u64, u64),
}

impl Handle {
    pub fn for_appending(path: &Path) -> io::Result<Self> {
        Self::open(path, File::options().append(true))
    }

    pub fn for_overwriting(path: &Path) -> io::Result<Self> {
        Self::open(path, File::options().write(true))
    }

    /// Makes the file and its directory if they are missing, for their owner alone.
    fn open(path: &Path, options: &mut OpenOptions) -> io::Result<Self> {
        options.read(true).create(true).mode(0o600);
        let file = match options.open(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                let directory = path.parent().unwrap_or(Path::new(""));
                DirBuilder::new()
                    .recursive(true)
                    .mode(0o700)
                    .create(directory)?;
                options.open(path)?
            }
            opened => opened?,
        };
        let metadata = file.metadata()?;
        let identity = (metadata.dev(), metadata.ino());
        Ok(Self { file, identity })
    }

    /// The file's length, if `path` still names it.
    pub fn len_at(&self, path: &Path) -> Option<u64> {
        self.len_if_same(&path.metadata().ok()?)
    }

    /// As [`Self::len_at`], where a link to the file does not count.
    pub fn own_len_at(&self, path: &Path) -> Option<u64> {
        self.len_if_same(&path.symlink_metadata().ok()?)
    }

    fn len_if_same(&self, found: &Metadata) -> Option<u64> {
        ((found.dev(), found.ino()) == self.identity).then_some(found.len())
    }

    /// Says whether the lock was free.
    pub fn try_lock(&self) -> io::Result<bool> {
        match self.file.try_lock() {
            Ok(()) => Ok(true),
            Err(TryLockError::WouldBlock) => Ok(false),
            Err(TryLockError::Error(error)) => Err(error),
        }
    }
}
