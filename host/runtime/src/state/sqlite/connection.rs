//! This process's connection to the file.
//!
//! SQLite remembers, for the whole process, which locks it holds on each file. A forked child
//! inherits that memory but not the locks, and would write without them. So a child closes every
//! inherited connection before it opens one. That leaves the file and the parent's locks alone,
//! since closing makes no checkpoint.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};

use parking_lot::Mutex;

use super::file;
use super::handle::{Handle, Mode};
use crate::process::{ForkGuard, PerProcess};
use crate::state::error::StateError;
use crate::state::lease::Lease;

static ALL: Mutex<Vec<Weak<LocalConnection>>> = Mutex::new(Vec::new());

pub(super) struct LocalConnection {
    pub path: PathBuf,
    /// Empty in a child, until it needs one.
    open: Mutex<Option<Handle>>,
}

impl LocalConnection {
    /// Sessions that were stored without a lease get `lease`.
    pub fn open(path: &Path, lease: Lease) -> Result<Arc<Self>, StateError> {
        let _guard = ForkGuard::new();
        close_inherited();
        let connection = Arc::new(Self {
            path: std::path::absolute(path).map_err(StateError::unavailable)?,
            open: Mutex::new(Some(Handle::new(file::open(path, lease)?))),
        });
        let mut all = ALL.lock();
        all.retain(|other| other.strong_count() > 0);
        all.push(Arc::downgrade(&connection));
        Ok(connection)
    }

    /// Runs `work` on the connection. Callers must take turns.
    pub fn run<T>(
        &self,
        lease: Lease,
        work: impl FnOnce(&mut Handle) -> Result<T, StateError>,
    ) -> Result<T, StateError> {
        let _guard = ForkGuard::new();
        close_inherited();
        let mut open = self.open.try_lock().ok_or_else(|| {
            StateError::unavailable("it was in use when this process was forked: restart it")
        })?;
        let handle = match &mut *open {
            Some(handle) => handle,
            closed => closed.insert(Handle::new(file::open(&self.path, lease)?)),
        };
        handle.set_mode(Mode::Blocking)?;
        work(handle)
    }

    /// As [`Self::run`], without waiting for anything. `None` if nothing was done, and `run` must
    /// be tried.
    pub fn try_run<T>(
        &self,
        work: impl FnOnce(&mut Handle) -> Result<T, StateError>,
    ) -> Option<Result<T, StateError>> {
        let _guard = ForkGuard::try_new()?;
        close_inherited();
        let mut open = self.open.try_lock()?;
        let handle = open.as_mut()?;
        match handle
            .set_mode(Mode::NonBlocking)
            .and_then(|()| work(handle))
        {
            Err(StateError::Unavailable(_)) => None,
            answer => Some(answer),
        }
    }
}

fn close_inherited() {
    static DONE: PerProcess<()> = PerProcess::new();
    DONE.get_or_init(|| {
        for inherited in ALL.lock().iter().filter_map(Weak::upgrade) {
            if let Some(mut open) = inherited.open.try_lock() {
                *open = None;
            }
        }
    });
}
