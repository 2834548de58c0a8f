//! Appends to a log, one emission at a time.

use std::io;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use tokio::sync::{Mutex, OwnedMutexGuard};

use super::destination::Destination;
use super::file::FileLog;
use super::stream::StreamLog;
use crate::policy::AuditConfig;
use crate::process::PerProcess;

/// A write takes microseconds, so a writer or a stream's reader that takes this long is stuck.
const TIMEOUT: Duration = Duration::from_secs(10);
/// The default log is done without, so an agent need not wait as long for it.
const DEFAULT_LOG_TIMEOUT: Duration = Duration::from_secs(1);
const LOCK_RETRY: Duration = Duration::from_millis(1);

#[derive(Clone)]
pub(crate) struct Writer {
    pub config: Arc<AuditConfig>,
    destination: Destination,
    /// A forked process opens the log again: a lock on an inherited file would not keep its parent
    /// out, and a stream needs a chain for each writer.
    log: Arc<PerProcess<Arc<Mutex<Log>>>>,
    /// Whether a write may wait for a disk or a reader. One to the page cache takes less time than
    /// reaching another thread.
    blocks: bool,
    /// Whether the last write failed.
    pub is_failing: Arc<AtomicBool>,
}

enum Log {
    File(Box<FileLog>),
    Stream(Box<StreamLog>),
}

/// The log, with any locks that hold across processes.
struct Locked(OwnedMutexGuard<Log>);

impl Drop for Locked {
    fn drop(&mut self) {
        if let Log::File(file) = &*self.0 {
            file.unlock();
        }
    }
}

impl Writer {
    pub fn open(config: &AuditConfig, destination: Destination) -> io::Result<Self> {
        let writer = Self {
            config: Arc::new(config.clone()),
            blocks: config.fsync || !matches!(destination, Destination::File(_)),
            destination,
            log: Arc::new(PerProcess::new()),
            is_failing: Arc::default(),
        };
        writer.log()?;
        Ok(writer)
    }

    fn log(&self) -> io::Result<&Arc<Mutex<Log>>> {
        self.log.get_or_try_init(|| {
            let log = match &self.destination {
                Destination::File(_) => Log::File(Box::new(FileLog::open(&self.config)?)),
                stream => Log::Stream(Box::new(StreamLog::new(stream.clone()))),
            };
            Ok(Arc::new(Mutex::new(log)))
        })
    }

    /// Returns once the operating system has the line, or the disk has with `fsync`.
    pub async fn write(&self, body: Vec<u8>) -> io::Result<()> {
        self.run(move |log| match log {
            Log::File(file) => file.append(&body),
            Log::Stream(stream) => stream.append(&body, TIMEOUT),
        })
        .await
    }

    /// Does all that a write does, short of adding a line.
    pub async fn check_writable(&self) -> io::Result<()> {
        self.run(|log| match log {
            Log::File(file) => file.check_writable(),
            Log::Stream(stream) => stream.check_writable(TIMEOUT),
        })
        .await
    }

    async fn run(
        &self,
        work: impl FnOnce(&mut Log) -> io::Result<()> + Send + 'static,
    ) -> io::Result<()> {
        let patience = match self.config.is_default {
            true => DEFAULT_LOG_TIMEOUT,
            false => TIMEOUT,
        };
        let locked = tokio::time::timeout(patience, self.lock()).await;
        let mut log = locked.map_err(|_| io::Error::other("another writer keeps it locked"))??;
        if self.blocks {
            tokio::task::spawn_blocking(move || work(&mut log.0)).await?
        } else {
            work(&mut log.0)
        }
    }

    async fn lock(&self) -> io::Result<Locked> {
        let mut locked = Locked(Arc::clone(self.log()?).lock_owned().await);
        while let Log::File(file) = &mut *locked.0
            && !file.try_lock()?
        {
            // Two writers that each kept one of the locks would wait for one another.
            file.unlock();
            tokio::time::sleep(LOCK_RETRY).await;
        }
        Ok(locked)
    }
}
