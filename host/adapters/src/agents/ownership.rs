//! Whether a file that the whole machine relies on is safe from its users, and open to them.

use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

const WRITABLE_BY_OTHERS: u32 = 0o022;
/// In such a directory, as in `/tmp`, only a file's owner can rename or remove it.
const STICKY: u32 = 0o1000;
/// The kernel gives up after as many.
const MAX_LINKS: usize = 40;

/// How a user other than root could replace what `path` leads to, if one could.
pub fn why_replaceable(path: &Path) -> Option<String> {
    on_the_way(path).into_iter().find_map(|(part, found)| {
        let is_sticky = found.is_dir() && found.mode() & STICKY != 0;
        let is_open = found.mode() & WRITABLE_BY_OTHERS != 0 && !found.is_symlink() && !is_sticky;
        let part = part.display();
        match found.uid() {
            0 => is_open.then(|| format!("{part} is writable by others than root")),
            owner => Some(format!("{part} belongs to user {owner}")),
        }
    })
}

/// Why some user could not read what `path` leads to, or with `to_run` could not run it.
pub fn why_out_of_reach(path: &Path, to_run: bool) -> Option<String> {
    on_the_way(path).into_iter().find_map(|(part, found)| {
        let needed = if found.is_dir() || to_run {
            0o001
        } else {
            0o004
        };
        (found.mode() & needed == 0 && !found.is_symlink())
            .then(|| format!("{} is closed to other users", part.display()))
    })
}

/// Each directory, link and file that is passed when `path` is opened.
fn on_the_way(path: &Path) -> Vec<(PathBuf, Metadata)> {
    let (mut passed, mut pending) = (Vec::new(), vec![path.to_owned()]);
    for _ in 0..MAX_LINKS {
        let Some(path) = pending.pop() else { break };
        for part in path.ancestors() {
            let Ok(found) = part.symlink_metadata() else {
                continue;
            };
            if let (Ok(target), Some(directory)) = (part.read_link(), part.parent()) {
                let directory = directory.canonicalize().unwrap_or(directory.to_owned());
                pending.push(directory.join(target));
            }
            passed.push((part.to_owned(), found));
        }
    }
    passed
}
