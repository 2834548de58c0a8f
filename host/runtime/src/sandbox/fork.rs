//! Runs a function in a copy of this process.
//!
//! Only a process can be stopped in the middle of its work. A library has no program of its own
//! to start, so the child is forked and executes none.
#![expect(unsafe_code, reason = "forking has no safe form")]

use std::fs::File;
use std::io::{self, PipeReader, PipeWriter};
use std::os::fd::{AsRawFd, RawFd};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

/// What a child writes. Dropping this waits for the child to end.
pub(super) struct Child {
    pub output: PipeReader,
    _exit: Exit,
}

struct Exit(libc::pid_t);

impl Drop for Exit {
    fn drop(&mut self) {
        // SAFETY: a null status is allowed. It fails harmlessly if the embedder has reaped the child.
        unsafe { libc::waitpid(self.0, std::ptr::null_mut(), 0) };
    }
}

/// Starts `work` in a child that outlives this process if need be. Of our open files it has `keep`.
///
/// The other threads are not copied, and a lock that one of them held stays locked in the child. So
/// `work` must use no lock that they may hold, or else notice that it is stuck.
pub(super) fn fork(keep: Option<RawFd>, work: impl FnOnce(PipeWriter)) -> io::Result<Child> {
    let (output, writer) = io::pipe()?;
    let null = File::options().read(true).write(true).open("/dev/null")?;
    let kept = Vec::from_iter(keep.into_iter().chain([writer.as_raw_fd()]));
    // SAFETY: the C library makes its allocator usable in the child. The child never returns to the
    // caller, and ends without running destructors or exit handlers, so nothing is done twice.
    match unsafe { libc::fork() } {
        -1 => Err(io::Error::last_os_error()),
        0 => {
            detach(&null, &kept);
            let done = catch_unwind(AssertUnwindSafe(|| work(writer)));
            // SAFETY: see above.
            unsafe { libc::_exit(done.is_err().into()) }
        }
        pid => Ok(Child {
            output,
            _exit: Exit(pid),
        }),
    }
}

/// Lets go of the parent's terminal, signal handlers, sockets, locks and standard streams. An agent
/// waits for a hook's output to close, and must not wait for this child.
fn detach(null: &File, kept: &[RawFd]) {
    // SAFETY: there is one thread, and it uses no descriptor of the parent's but `kept` from here on.
    unsafe {
        libc::setsid();
        for signal in [
            libc::SIGHUP,
            libc::SIGINT,
            libc::SIGTERM,
            libc::SIGQUIT,
            libc::SIGABRT,
        ] {
            libc::signal(signal, libc::SIG_DFL);
        }
        for stream in (0..3).filter(|stream| !kept.contains(stream)) {
            libc::dup2(null.as_raw_fd(), stream);
        }
        close_fds::close_open_fds(3, kept);
    }
}

/// What this process has used so far: processor time over all threads, and peak memory in bytes.
pub(super) fn usage() -> (Duration, usize) {
    // SAFETY: all zeros is a valid `rusage`, and the call writes only to it.
    let usage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_SELF, &mut usage);
        usage
    };
    let time = |of: libc::timeval| {
        Duration::from_secs(of.tv_sec as u64) + Duration::from_micros(of.tv_usec as u64)
    };
    let unit = if cfg!(target_os = "macos") { 1 } else { 1024 };
    (
        time(usage.ru_utime) + time(usage.ru_stime),
        usage.ru_maxrss as usize * unit,
    )
}
