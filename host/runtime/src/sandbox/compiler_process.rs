//! Compiles in a child process, within limits on time and memory.
//!
//! Compiling can cost time and memory that grow with the square of a component's size. The child
//! watches its own use and fills the cache itself, so both hold even if its parent has given up.

use std::fs::File;
use std::io::{self, BufRead, BufReader, PipeWriter, Read, Write};
use std::os::fd::AsRawFd;
use std::os::unix::process::parent_id;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use wasmtime::Engine;

use super::cache::Cache;
use super::cache_file::CacheFile;
use super::{fork, interruptible};
use crate::files::MIB;
use crate::policy::CompileLimits;

/// How often the child looks at what it has used.
const TICK: Duration = Duration::from_millis(10);
/// Its threads start within milliseconds, unless one waits for a lock that was held at the fork.
const START_TICKS: u32 = 500;
/// A child that uses under a twentieth of a core for that long is stuck.
const PATIENCE: u32 = 20;
const ATTEMPTS: usize = 3;
/// Each thread holds a function's worth of memory, so more would need a higher limit.
const MAX_THREADS: usize = 8;

/// One component to compile.
pub(super) struct Job<'a> {
    pub engine: &'static Engine,
    pub component: &'a [u8],
    pub limits: CompileLimits,
    /// Where the result goes.
    pub place: Option<(&'a Cache, &'a CacheFile)>,
    /// The lock on that place. The child shares it, so it is held until the result is there.
    pub lock: Option<&'a File>,
}

pub(super) struct Output {
    pub code: Vec<u8>,
    /// Why the code is not in the cache, if that was tried.
    pub cache_error: Option<String>,
}

/// The first line of what the child writes. The code follows it.
#[derive(Serialize, Deserialize)]
enum Report {
    Compiled {
        bytes: usize,
        cache_error: Option<String>,
    },
    Refused(String),
    Stuck,
}

enum Progress {
    Started,
    Done(Result<Vec<u8>, String>),
}

impl Job<'_> {
    /// The error is for the operator, and follows the component's name.
    pub fn run(&self) -> Result<Output, String> {
        let parent = std::process::id();
        for _ in 0..ATTEMPTS {
            let child = fork::fork(self.lock.map(File::as_raw_fd), |output| {
                self.in_child(parent, output)
            });
            let child = child
                .map_err(|error| format!("no process could be started to compile it: {error}"))?;
            match read(&child.output) {
                Ok((Report::Compiled { cache_error, .. }, code)) => {
                    return Ok(Output { code, cache_error });
                }
                Ok((Report::Refused(why), _)) => return Err(why),
                Ok((Report::Stuck, _)) => {}
                Err(_) => {
                    return Err("its compiler was killed or ran out of memory: give the host more memory, or use a smaller component".to_owned());
                }
            }
        }
        Err("its compiler got stuck: try again".to_owned())
    }

    fn in_child(&self, parent: u32, mut output: PipeWriter) {
        let (report, code) = match self.compile_within_limits(parent) {
            Ok(code) => {
                let stored = self.place.map(|(cache, file)| cache.store(file, &code));
                let cache_error = stored.and_then(Result::err).map(|error| error.to_string());
                (
                    Report::Compiled {
                        bytes: code.len(),
                        cache_error,
                    },
                    code,
                )
            }
            Err(report) => (report, Vec::new()),
        };
        // The parent may have ended, and then the cache has the result.
        let line = serde_json::to_string(&report).expect("numbers and text") + "\n";
        output
            .write_all(line.as_bytes())
            .and_then(|()| output.write_all(&code))
            .ok();
    }

    /// Returns while the compiler's threads may still be running. They end with the process.
    fn compile_within_limits(&self, parent: u32) -> Result<Vec<u8>, Report> {
        let (_, inherited) = fork::usage();
        let progress = start(self.engine, self.component.to_vec())
            .map_err(|error| Report::Refused(format!("its compiler could not start: {error}")))?;
        let CompileLimits { time, memory_bytes } = self.limits;
        let (mut has_started, mut ticks) = (false, 0);
        loop {
            match progress.recv_timeout(TICK) {
                Ok(Progress::Started) => has_started = true,
                Ok(Progress::Done(result)) => return result.map_err(Report::Refused),
                Err(RecvTimeoutError::Disconnected) => {
                    return Err(Report::Refused("the compiler failed on it".to_owned()));
                }
                Err(RecvTimeoutError::Timeout) => ticks += 1,
            }
            let (used_time, peak) = fork::usage();
            if peak.saturating_sub(inherited) > memory_bytes {
                return Err(self.over_limit(
                    format!("{} MiB of memory", memory_bytes / MIB),
                    "compile.max_mb",
                ));
            }
            if used_time > time {
                return Err(self.over_limit(
                    format!("{} s of processor time", time.as_secs()),
                    "compile.max_seconds",
                ));
            }
            let is_stuck = (!has_started && ticks > START_TICKS) || TICK * ticks / PATIENCE > time;
            let is_unwanted = self.place.is_none() && parent_id() != parent;
            if is_stuck || is_unwanted {
                return Err(Report::Stuck);
            }
        }
    }

    fn over_limit(&self, amount: String, key: &str) -> Report {
        let why = format!(
            "compiling it takes over {amount}: split its largest functions, or raise `{key}`"
        );
        if let Some((_, file)) = self.place {
            file.remember_refusal(self.limits, &why);
        }
        Report::Refused(why)
    }
}

/// Compiles on threads of this process's own: a pool that the parent had has no threads here.
fn start(
    engine: &'static Engine,
    component: Vec<u8>,
) -> Result<mpsc::Receiver<Progress>, rayon::ThreadPoolBuildError> {
    let threads = std::thread::available_parallelism()
        .map_or(1, usize::from)
        .min(MAX_THREADS);
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(threads)
        .stack_size(8 * MIB)
        .panic_handler(drop)
        .build()?;
    let (sender, receiver) = mpsc::channel();
    pool.spawn(move || {
        rayon::broadcast(|_| ());
        sender.send(Progress::Started).ok();
        sender
            .send(Progress::Done(compile(engine, &component)))
            .ok();
    });
    Ok(receiver)
}

fn compile(engine: &Engine, component: &[u8]) -> Result<Vec<u8>, String> {
    let damaged = |cause: &dyn std::fmt::Display| {
        format!("it is cut short or damaged ({cause}): copy or build it again")
    };
    let component = interruptible::rewrite(component).map_err(|error| damaged(&error))?;
    engine
        .precompile_component(&component)
        .map_err(|error| damaged(&error.root_cause()))
}

fn read(output: impl Read) -> io::Result<(Report, Vec<u8>)> {
    let (mut output, mut line) = (BufReader::new(output), String::new());
    output.read_line(&mut line)?;
    let report = serde_json::from_str(&line)?;
    let mut code = match report {
        Report::Compiled { bytes, .. } => vec![0; bytes],
        Report::Refused(_) | Report::Stuck => Vec::new(),
    };
    output.read_exact(&mut code)?;
    Ok((report, code))
}
