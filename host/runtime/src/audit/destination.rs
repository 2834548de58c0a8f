//! What a log's path leads to.

use std::fs::{self, File, Metadata};
use std::io;
use std::os::fd::AsFd;
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::path::{Path, PathBuf};

/// Linux follows no more. A longer chain is a loop, and opening it reports that.
const MAX_LINKS: usize = 40;

/// Where lines go. All but a file are streams, which cannot be read back or rotated.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Destination {
    /// A regular file, or the place for one. The path is no link.
    File(PathBuf),
    Stdout,
    Stderr,
    Pipe(PathBuf),
    /// Such as a terminal, or `/dev/null`.
    Device(PathBuf),
}

impl Destination {
    pub fn of(path: &Path) -> Self {
        // By name first: a standard stream is one even while it is redirected to a file.
        let standard = link_chain(path).find_map(|step| match step.to_str()? {
            "/dev/stdout" | "/dev/fd/1" | "/proc/self/fd/1" => Some(Self::Stdout),
            "/dev/stderr" | "/dev/fd/2" | "/proc/self/fd/2" => Some(Self::Stderr),
            _ => None,
        });
        standard.unwrap_or_else(|| match path.metadata() {
            Ok(found) if found.file_type().is_fifo() && is_stdout(&found) => Self::Stdout,
            Ok(found) if found.file_type().is_fifo() => Self::Pipe(path.to_owned()),
            Ok(found) if !found.is_file() && !found.is_dir() => Self::Device(path.to_owned()),
            _ => Self::File(follow_links(path)),
        })
    }
}

/// The file that `path` names, which need not exist. Unlike `canonicalize`, this leaves the
/// directories as they were written.
pub(super) fn follow_links(path: &Path) -> PathBuf {
    link_chain(path).last().expect("the path itself")
}

fn link_chain(path: &Path) -> impl Iterator<Item = PathBuf> {
    let next = |link: &PathBuf| Some(link.parent()?.join(fs::read_link(link).ok()?));
    std::iter::successors(Some(path.to_owned()), next).take(MAX_LINKS)
}

fn is_stdout(pipe: &Metadata) -> bool {
    let stdout = io::stdout().as_fd().try_clone_to_owned();
    stdout
        .and_then(|stdout| File::from(stdout).metadata())
        .is_ok_and(|stdout| (stdout.dev(), stdout.ino()) == (pipe.dev(), pipe.ino()))
}
