//! Reads and writes lines. Each stream has a thread, so a peer that stalls holds up only what is
//! addressed to it.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::sync::{Arc, mpsc};
use std::thread;

use parking_lot::{Condvar, Mutex};
use tokio::sync::{mpsc::Sender, oneshot};

use super::message::{Defect, Line};
use super::outline::Outline;
use crate::input::BYTE_ORDER_MARK;

/// With this much unwritten, nothing more is read for that peer.
const MAX_BACKLOG: usize = 16 << 20;
/// What a pipe holds on Linux.
const CHUNK: usize = 64 << 10;

#[derive(Clone, Copy)]
pub enum Side {
    Client,
    Server,
}

pub enum WireEvent {
    Line(Side, Line),
    /// That side writes no more.
    Eof(Side),
    /// That side reads no more.
    WriteFailed(Side),
}

/// The bytes that are queued for one peer and not yet written.
#[derive(Default)]
pub struct Backlog {
    bytes: Mutex<usize>,
    shrunk: Condvar,
}

/// Where lines for one peer go.
pub struct Writer {
    lines: Option<mpsc::Sender<String>>,
    written: Option<oneshot::Receiver<()>>,
    pub backlog: Arc<Backlog>,
}

impl Writer {
    pub fn spawn(
        side: Side,
        stream: impl Write + Send + 'static,
        events: Sender<WireEvent>,
    ) -> Self {
        let (lines, queue) = mpsc::channel::<String>();
        let (done, written) = oneshot::channel();
        let backlog = Arc::new(Backlog::default());
        let shared = Arc::clone(&backlog);
        thread::spawn(move || {
            let mut stream = Some(stream);
            for line in queue {
                let write = |stream: &mut _| {
                    Write::write_all(stream, line.as_bytes()).and_then(|()| Write::flush(stream))
                };
                if stream.take_if(|stream| write(stream).is_err()).is_some() {
                    events.blocking_send(WireEvent::WriteFailed(side)).ok();
                }
                *shared.bytes.lock() -= line.len();
                shared.shrunk.notify_all();
            }
            done.send(()).ok();
        });
        Self {
            lines: Some(lines),
            written: Some(written),
            backlog,
        }
    }

    pub fn send(&self, mut line: String) {
        if let Some(lines) = &self.lines {
            line.push('\n');
            *self.backlog.bytes.lock() += line.len();
            lines.send(line).ok();
        }
    }

    pub fn is_open(&self) -> bool {
        self.lines.is_some()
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

/// Reports each line of `stream`, as fast as the other side's `backlog` allows.
pub fn spawn_reader(
    side: Side,
    stream: impl Read + Send + 'static,
    limit: usize,
    backlog: Arc<Backlog>,
    events: Sender<WireEvent>,
) {
    thread::spawn(move || {
        let mut stream = BufReader::with_capacity(CHUNK, stream);
        while let Ok(Some(line)) = read(&mut stream, limit) {
            if events.blocking_send(WireEvent::Line(side, line)).is_err() {
                return;
            }
            let full = |bytes: &mut usize| *bytes > MAX_BACKLOG;
            backlog.shrunk.wait_while(&mut backlog.bytes.lock(), full);
        }
        events.blocking_send(WireEvent::Eof(side)).ok();
    });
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
