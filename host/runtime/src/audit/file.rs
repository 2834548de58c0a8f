//! A log in a file, which other processes append to, and other programs may rotate.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use super::destination::follow_links;
use super::handle::Handle;
use super::head::Head;
use super::line::{Link, Position};
use super::pruning::{self, Pruning};
use super::rotation::{Numbers, earlier_files, sibling};
use super::tail::Tail;
use crate::directories;
use crate::policy::AuditConfig;

/// The default log leaves this much of its disk free. The state store is there too, and an agent is
/// denied once that has no room.
const RESERVED_BYTES: u64 = 16 << 20;

/// A writer locks both the log and `<log>.lock`. Either can be taken away while it is locked, and
/// the other then still keeps writers apart.
pub(super) struct FileLog {
    config: AuditConfig,
    /// What `config.path` led to when the locks were last taken.
    path: PathBuf,
    lock: Handle,
    log: Handle,
    head: Head,
    /// The log's length when the locks were last taken.
    len: u64,
    /// Where this writer left off. It holds while the log still ends with that line.
    left_off: Option<Position>,
}

impl FileLog {
    pub fn open(config: &AuditConfig) -> io::Result<Self> {
        let path = follow_links(&config.path);
        if !config.is_default && directories::audit_log().is_some_and(|log| is_same(&log, &path)) {
            pruning::forbid(&path)?;
        }
        Ok(Self {
            config: config.clone(),
            log: Handle::for_appending(&path)?,
            lock: Handle::for_appending(&sibling(&path, "lock"))?,
            path,
            head: Head::default(),
            len: 0,
            left_off: None,
        })
    }

    /// Takes both locks, on the files that are now in place, and rotates a full log. Says whether
    /// they were free. Whatever the result, [`Self::unlock`] must follow.
    pub fn try_lock(&mut self) -> io::Result<bool> {
        // A path that was no link is checked below, by the same call that finds the log's length.
        if self.path != self.config.path {
            self.path = follow_links(&self.config.path);
        }
        while self.lock.try_lock()? && self.log.try_lock()? {
            let lock_path = sibling(&self.path, "lock");
            if self.lock.len_at(&lock_path).is_none() {
                self.lock = Handle::for_appending(&lock_path)?;
                continue;
            }
            let Some(len) = self.log.own_len_at(&self.path) else {
                self.path = follow_links(&self.config.path);
                self.log = Handle::for_appending(&self.path)?;
                continue;
            };
            self.len = len;
            if len < self.config.max_bytes.max(1) {
                return Ok(true);
            }
            self.rotate()?;
        }
        Ok(false)
    }

    pub fn unlock(&self) {
        self.log.file.unlock().ok();
        self.lock.file.unlock().ok();
    }

    pub fn append(&mut self, body: &[u8]) -> io::Result<()> {
        if self.config.is_default && is_nearly_full(&self.log.file) {
            return Err(io::Error::other("its disk is nearly full"));
        }
        let (mut position, is_open) = self.position()?;
        // The first line of a new file says what is deleted, and is written before that happens.
        let is_new = self.config.is_default && self.len == 0;
        let pruning = is_new.then(|| Pruning::due(&self.path)).flatten();
        position.kept_from = pruning.as_ref().map(|pruning| pruning.kept_from);
        let mut bytes = Vec::with_capacity(body.len() + 384);
        bytes.extend(is_open.then_some(b'\n'));
        let link = Link::write(&position, body, &mut bytes)?;
        if let Err(error) = self.log.file.write_all(&bytes).and_then(|()| self.sync()) {
            // The action is about to be denied, so no line may stay that says otherwise.
            if self
                .log
                .file
                .metadata()
                .is_ok_and(|now| now.len() > self.len)
            {
                self.log.file.set_len(self.len).ok();
            }
            return Err(error);
        }
        self.head.write(&self.path, &link);
        self.left_off = Some(Position::after(link));
        if let Some(pruning) = pruning {
            pruning.delete();
        }
        Ok(())
    }

    pub fn check_writable(&mut self) -> io::Result<()> {
        Handle::for_appending(&self.path)?;
        self.position()?;
        // A file with no name shows that the disk has room.
        match tempfile::tempfile_in(self.path.with_file_name(".")) {
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied => Ok(()),
            made => made?.write_all(b"\n"),
        }
    }

    fn sync(&self) -> io::Result<()> {
        if !self.config.fsync {
            return Ok(());
        }
        self.log.file.sync_data()?;
        // A new file's name is in its directory.
        if self.len == 0 {
            File::open(self.path.with_file_name("."))?.sync_all()?;
        }
        Ok(())
    }

    fn rotate(&mut self) -> io::Result<()> {
        let (position, _) = self.position()?;
        let numbers = Numbers::beside(&self.path)?;
        let used = position.rotations.max(numbers.highest(position.index()));
        let rotations = numbers.first_free_after(used);
        fs::rename(&self.path, sibling(&self.path, rotations))?;
        if let Some(last) = position.last {
            self.head.write(&self.path, &Link { rotations, ..last });
        }
        Ok(())
    }

    /// Where the chain goes on, and whether the log lacks its last line break.
    fn position(&mut self) -> io::Result<(Position, bool)> {
        if let Some(position) = self.left_off.take()
            && position
                .last
                .as_ref()
                .is_some_and(|last| self.ends_with(last))
        {
            return Ok((position, false));
        }
        let tail = match Tail::read(&self.log.file, self.len) {
            // Nobody looks after the default log, so it goes on from its saved head. `verify` still
            // reports the damage.
            Err(_) if self.config.is_default => Tail {
                open: true,
                ..Tail::default()
            },
            read => read?,
        };
        let (saved, is_fresh) = (self.head.read(&self.path), tail.last.is_none());
        let mut position = Position {
            last: tail.last,
            after_torn: tail.torn,
            ..Position::default()
        };
        if is_fresh {
            self.continue_earlier_file(&mut position)?;
            // That file may have been compressed or moved away.
            if saved
                .as_ref()
                .is_some_and(|saved| saved.index >= position.index())
            {
                position.last.clone_from(&saved);
            }
        }
        let recorded = position
            .last
            .iter()
            .chain(&saved)
            .map(|link| link.rotations);
        position.rotations = recorded.max().unwrap_or(0);
        if saved.is_none() {
            let seen = Numbers::beside(&self.path)?.highest(position.index());
            position.rotations = position.rotations.max(seen);
        }
        Ok((position, tail.open))
    }

    fn continue_earlier_file(&self, position: &mut Position) -> io::Result<()> {
        for path in earlier_files(&self.path, None)?.iter().rev() {
            let file = File::open(path)?;
            // A file that is no log is for `verify` to report.
            let tail = Tail::read(&file, file.metadata()?.len()).unwrap_or_default();
            position.after_torn += tail.torn;
            position.last = tail.last;
            if position.last.is_some() {
                break;
            }
        }
        Ok(())
    }

    /// The length alone would not tell: a log that was emptied can grow to the same length again.
    fn ends_with(&self, link: &Link) -> bool {
        let expected = link.line_end();
        let mut found = vec![0; expected.len()];
        let start = self.len.saturating_sub(found.len() as u64);
        self.log.file.read_exact_at(&mut found, start).is_ok() && found == expected.as_bytes()
    }
}

fn is_nearly_full(file: &File) -> bool {
    // Some file systems report no size at all.
    rustix::fs::fstatvfs(file).is_ok_and(|disk| {
        disk.f_blocks > 0 && disk.f_bavail.saturating_mul(disk.f_frsize) < RESERVED_BYTES
    })
}

/// Whether two paths name one file, which need not exist.
fn is_same(one: &Path, other: &Path) -> bool {
    let place = |path: &Path| {
        let path = follow_links(path);
        Some((
            path.with_file_name(".").canonicalize().ok()?,
            path.file_name()?.to_owned(),
        ))
    };
    one == other || place(one).is_some_and(|found| Some(found) == place(other))
}
