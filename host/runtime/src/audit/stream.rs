//! A log in a stream, such as standard output. Nothing can be read back from it, so each writer
//! keeps a chain of its own in memory.

use std::fs::File;
use std::io::{self, Write};
use std::os::fd::AsFd;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{Mode, OFlags};
use rustix::io::Errno;

use super::destination::Destination;
use super::line::{Link, Position};

/// `PIPE_BUF`: a pipe that is ready takes this much at once, without waiting.
const CHUNK: usize = if cfg!(target_os = "linux") { 4096 } else { 512 };

pub(super) struct StreamLog {
    destination: Destination,
    /// Opened on first use, since a named pipe cannot be before its reader has started.
    out: Option<File>,
    position: Position,
}

impl StreamLog {
    pub fn new(destination: Destination) -> Self {
        let position = Position {
            chain: Some(uuid::Uuid::new_v4().simple().to_string()),
            ..Position::default()
        };
        Self {
            destination,
            out: None,
            position,
        }
    }

    /// Blocks for up to `patience` while the reader is behind.
    pub fn append(&mut self, body: &[u8], patience: Duration) -> io::Result<()> {
        let mut bytes = Vec::with_capacity(body.len() + 256);
        bytes.extend((self.position.after_torn > 0).then_some(b'\n'));
        let link = Link::write(&self.position, body, &mut bytes)?;
        // These keep the rest of the process from printing into the middle of the line.
        let _stdout = (self.destination == Destination::Stdout).then(|| io::stdout().lock());
        let _stderr = (self.destination == Destination::Stderr).then(|| io::stderr().lock());
        let deadline = Instant::now() + patience;
        // Cut from the end, so that a failure never leaves a line that lacks only its line break.
        for (sent, chunk) in bytes.rchunks(CHUNK).rev().enumerate() {
            let written = self
                .ready(deadline)
                .and_then(|mut out| out.write_all(chunk));
            written.inspect_err(|_| self.position.after_torn += u64::from(sent > 0))?;
        }
        self.position = Position::after(link);
        Ok(())
    }

    pub fn check_writable(&mut self, patience: Duration) -> io::Result<()> {
        self.ready(Instant::now() + patience).map(drop)
    }

    /// The stream, once it has room.
    fn ready(&mut self, deadline: Instant) -> io::Result<&File> {
        let out = match self.out.take() {
            Some(out) => out,
            None => open(&self.destination)?,
        };
        let out = &*self.out.insert(out);
        loop {
            let left = deadline.saturating_duration_since(Instant::now());
            let left = Timespec::try_from(left).map_err(io::Error::other)?;
            let mut watched = [PollFd::new(out, PollFlags::OUT)];
            match poll(&mut watched, Some(&left)) {
                Err(Errno::INTR) => {}
                Err(error) => return Err(error.into()),
                Ok(0) => return Err(io::Error::other("its reader has stopped reading")),
                Ok(_)
                    if watched[0]
                        .revents()
                        .intersects(PollFlags::ERR | PollFlags::HUP) =>
                {
                    return Err(no_reader());
                }
                Ok(_) => return Ok(out),
            }
        }
    }
}

fn open(destination: &Destination) -> io::Result<File> {
    let descriptor = match destination {
        Destination::Stdout => io::stdout().as_fd().try_clone_to_owned()?,
        Destination::Stderr => io::stderr().as_fd().try_clone_to_owned()?,
        Destination::Pipe(path) | Destination::Device(path) | Destination::File(path) => {
            // Opened for reading too, a pipe would accept lines that nobody receives.
            let flags = OFlags::WRONLY | OFlags::NONBLOCK | OFlags::NOCTTY | OFlags::CLOEXEC;
            match rustix::fs::open(path.as_path(), flags, Mode::empty()) {
                Err(Errno::NXIO) => return Err(no_reader()),
                opened => opened?,
            }
        }
    };
    Ok(descriptor.into())
}

fn no_reader() -> io::Error {
    io::Error::new(
        io::ErrorKind::BrokenPipe,
        "nothing reads from it: start its reader",
    )
}
