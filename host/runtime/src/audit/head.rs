//! A copy of the chain's last link, from which the chain goes on after another program has moved,
//! compressed or emptied the log.
//!
//! The log itself counts first, so no action is denied because this copy cannot be kept.

use std::ffi::OsString;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use super::handle::Handle;
use super::line::Link;

/// Each copy is padded to this length, so that one write replaces the last and needs no new space.
const SIZE: usize = 384;

/// It is hidden, so that housekeeping with a pattern such as `audit.jsonl*` leaves it in place.
pub(crate) fn head_path(log: &Path) -> PathBuf {
    let mut name = OsString::from(".");
    name.push(log.file_name().unwrap_or_default());
    name.push(".head");
    log.with_file_name(name)
}

/// The caller holds the log's lock.
#[derive(Default)]
pub(super) struct Head(Option<Handle>);

impl Head {
    pub fn read(&mut self, log: &Path) -> Option<Link> {
        let mut bytes = [0; SIZE];
        self.open(log)?.file.read_exact_at(&mut bytes, 0).ok()?;
        Link::read(&bytes)
    }

    pub fn write(&mut self, log: &Path, link: &Link) {
        let mut bytes = Vec::with_capacity(SIZE);
        serde_json::to_writer(&mut bytes, link).expect("a link is JSON");
        bytes.resize(SIZE, b' ');
        if let Some(handle) = self.open(log) {
            handle.file.write_all_at(&bytes, 0).ok();
        }
    }

    fn open(&mut self, log: &Path) -> Option<&Handle> {
        let path = head_path(log);
        self.0.take_if(|handle| handle.len_at(&path).is_none());
        if self.0.is_none() {
            self.0 = Handle::for_overwriting(&path).ok();
        }
        self.0.as_ref()
    }
}
