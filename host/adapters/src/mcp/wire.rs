//! Reads and writes lines. Each stream has a thread, so a peer that stalls holds up only what is
//! addressed to it.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::Instant;

use parking_lot::{Condvar, Mutex};
use tokio::io::Interest;
use tokio::io::unix::AsyncFd;
use tokio::sync::{mpsc::Receiver, oneshot};
use tokio_util::sync::CancellationToken;

use super::message::{Defect, Line};
use super::outline::Outline;
use crate::input::BYTE_ORDER_MARK;

/// With this much unwritten, nothing more is read for that peer.
const MAX_BACKLOG: usize = 16 << 20;
/// With this much, nothing more is read from that peer either, since it could be refusals that pile
/// up. It is far higher, because a peer may finish writing before it reads a large result.
const MAX_OWN_BACKLOG: usize = 256 << 20;
/// What a pipe holds on Linux.
const CHUNK: usize = 64 << 10;

/// What is queued for one peer and not yet written.
struct Backlog {
    state: Mutex<BacklogState>,
    shrunk: Condvar,
}

struct BacklogState {
    bytes: usize,
    last_write: Instant,
    last_full: Instant,
}

impl Backlog {
    fn new() -> Self {
        let now = Instant::now();
        let state = BacklogState {
            bytes: 0,
            last_write: now,
            last_full: now,
        };
        Self {
            state: Mutex::new(state),
            shrunk: Condvar::new(),
        }
    }

    fn count_written(&self, bytes: usize) {
        let mut state = self.state.lock();
        state.last_write = Instant::now();
        if state.bytes > MAX_BACKLOG {
            state.last_full = state.last_write;
        }
        state.bytes -= bytes;
        self.shrunk.notify_all();
    }

    fn wait_until_within(&self, limit: usize) {
        let is_over = |state: &mut BacklogState| state.bytes > limit;
        self.shrunk.wait_while(&mut self.state.lock(), is_over);
    }
}

/// Where lines for one peer go.
pub struct Writer {
    lines: Option<mpsc::Sender<String>>,
    written: Option<oneshot::Receiver<()>>,
    failed: CancellationToken,
    backlog: Arc<Backlog>,
}

impl Writer {
    pub fn spawn(stream: impl Write + Send + 'static) -> Self {
        let (lines, queue) = mpsc::channel::<String>();
        let (done, written) = oneshot::channel();
        let (backlog, failed) = (Arc::new(Backlog::new()), CancellationToken::new());
        let (shared, failure) = (Arc::clone(&backlog), failed.clone());
        thread::spawn(move || {
            let mut stream = Some(stream);
            for line in queue {
                let write = |stream: &mut _| {
                    Write::write_all(stream, line.as_bytes()).and_then(|()| Write::flush(stream))
                };
                if stream.take_if(|stream| write(stream).is_err()).is_some() {
                    failure.cancel();
                }
                shared.count_written(line.len());
            }
            done.send(()).ok();
        });
        Self {
            lines: Some(lines),
            written: Some(written),
            failed,
            backlog,
        }
    }

    pub fn send(&self, mut line: String) {
        if let Some(lines) = &self.lines {
            // Growing as usual would double the memory of a large message.
            line.reserve_exact(1);
            line.push('\n');
            self.backlog.state.lock().bytes += line.len();
            lines.send(line).ok();
        }
    }

    pub fn is_open(&self) -> bool {
        self.lines.is_some()
    }

    pub fn is_full(&self) -> bool {
        self.backlog.state.lock().bytes > MAX_BACKLOG
    }

    /// When the peer last took a line.
    pub fn last_write(&self) -> Instant {
        self.backlog.state.lock().last_write
    }

    /// When the peer last kept the other side from being read.
    pub fn last_full(&self) -> Instant {
        match self.is_full() {
            true => Instant::now(),
            false => self.backlog.state.lock().last_full,
        }
    }

    /// Waits for a write to fail, which means that the peer reads no more.
    pub async fn failed(&self) {
        self.failed.cancelled().await;
    }

    /// Closes the stream after the lines that were sent.
    pub fn close(&mut self) {
        self.lines = None;
    }

    /// Closes, and waits until those lines are written.
    pub async fn drain(&mut self) {
        self.close();
        if let Some(written) = self.written.take() {
            written.await.ok();
        }
    }
}

/// Waits until nobody reads standard output, without writing to it. For a file that is never.
pub async fn stdout_closed() {
    #[expect(
        deprecated,
        reason = "it is unsound only for a descriptor that gets closed"
    )]
    let stdout = AsyncFd::with_interest(io::stdout(), Interest::WRITABLE);
    if let Ok(stdout) = stdout {
        while let Ok(mut event) = stdout.writable().await {
            if event.ready().is_write_closed() {
                return;
            }
            event.clear_ready();
        }
    }
    std::future::pending().await
}

/// The lines of a peer's `stream`, read as fast as they can be passed `onward`. Refusals go `back`.
pub fn spawn_reader(
    stream: impl Read + Send + 'static,
    limit: usize,
    onward: &Writer,
    back: &Writer,
) -> Receiver<Line> {
    let (onward, back) = (Arc::clone(&onward.backlog), Arc::clone(&back.backlog));
    let (sender, lines) = tokio::sync::mpsc::channel(2);
    thread::spawn(move || {
        let mut stream = BufReader::with_capacity(CHUNK, stream);
        while let Ok(Some(line)) = read(&mut stream, limit) {
            if sender.blocking_send(line).is_err() {
                return;
            }
            onward.wait_until_within(MAX_BACKLOG);
            back.wait_until_within(MAX_OWN_BACKLOG);
        }
    });
    lines
}

/// The next line that is not blank. One that is over the limit is read to its end, to find its id.
fn read(stream: &mut impl BufRead, limit: usize) -> io::Result<Option<Line>> {
    let mut up_to = |most: usize| {
        let mut bytes = Vec::new();
        let mut bounded = stream.by_ref().take(most as u64);
        bounded.read_until(b'\n', &mut bytes).map(|_| bytes)
    };
    loop {
        let mut bytes = up_to(limit + 1)?;
        if bytes.is_empty() {
            return Ok(None);
        }
        let cut = bytes.pop_if(|last| *last == b'\n').is_none() && bytes.len() > limit;
        if bytes.starts_with(BYTE_ORDER_MARK) {
            bytes.drain(..BYTE_ORDER_MARK.len());
        }
        if cut {
            let mut outline = Outline::default();
            outline.feed(&bytes);
            while !bytes.is_empty() && !bytes.ends_with(b"\n") {
                bytes = up_to(CHUNK)?;
                outline.feed(&bytes);
            }
            return Ok(Some(Line::invalid(outline.finish(), Defect::TooLong)));
        }
        if !bytes.trim_ascii().is_empty() {
            return Ok(Some(Line::parse(bytes)));
        }
    }
}
