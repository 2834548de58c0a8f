//! Reads files, with a bound on their size and without blocking.

use std::io::{self, Read};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use cap_fs_ext::OpenOptionsSyncExt;
use cap_std::fs::{Dir, OpenOptions};

pub(crate) const MIB: usize = 1 << 20;

/// Python guests have 18 MiB.
pub(crate) const MAX_COMPONENT: usize = 64 * MIB;

/// Far more than a policy that a person can review, and small enough to parse at once.
const MAX_TEXT: usize = 4 * MIB;

/// Opens without blocking, as a FIFO otherwise would for good.
pub(crate) fn open(path: &Path) -> io::Result<std::fs::File> {
    let nonblocking = rustix::fs::OFlags::NONBLOCK.bits().cast_signed();
    std::fs::File::options()
        .read(true)
        .custom_flags(nonblocking)
        .open(path)
}

/// As [`open`], where no link may lead out of `directory`.
pub(crate) fn open_within(directory: &Dir, path: &Path) -> io::Result<std::fs::File> {
    Ok(directory
        .open_with(path, OpenOptions::new().read(true).nonblock(true))?
        .into_std())
}

/// All of a regular file that has at most `limit` bytes.
pub(crate) fn read_regular(file: std::fs::File, limit: usize) -> io::Result<Vec<u8>> {
    let metadata = file.metadata()?;
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    read_up_to(file, metadata.len(), limit)
}

fn read_up_to(file: std::fs::File, expected: u64, limit: usize) -> io::Result<Vec<u8>> {
    let too_large = || {
        io::Error::new(
            io::ErrorKind::FileTooLarge,
            format!("it is over the limit of {} MiB", limit / MIB),
        )
    };
    if expected > limit as u64 {
        return Err(too_large());
    }
    let mut bytes = Vec::with_capacity(expected as usize + 1);
    file.take(limit as u64 + 1).read_to_end(&mut bytes)?;
    if bytes.len() > limit {
        Err(too_large())
    } else {
        Ok(bytes)
    }
}

/// A small text file.
pub(crate) fn read_text(file: io::Result<std::fs::File>) -> Result<String, String> {
    let bytes = file
        .and_then(|file| read_up_to(file, 0, MAX_TEXT))
        .map_err(|error| explain(&error))?;
    String::from_utf8(bytes).map_err(|_| "it is not UTF-8: save it in that encoding".to_owned())
}

/// Why a file could not be opened or read, for the operator.
pub(crate) fn explain(error: &io::Error) -> String {
    // cap-std reports an escape as a refusal that did not come from the operating system.
    if error.kind() == io::ErrorKind::PermissionDenied && error.raw_os_error().is_none() {
        return "it leads out of the plugin directory: copy it in, link to it by a relative path inside, or list the interceptor in hookcell.toml".to_owned();
    }
    format!("cannot be read: {error}")
}
