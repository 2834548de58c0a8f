//! The server's processes. They form a group, so that those which it starts end with it.

use std::ffi::{OsStr, OsString};
use std::io::{self, PipeReader, PipeWriter};
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use futures_util::future::BoxFuture;
use rustix::process::{Pid, Signal, kill_process_group};
use tokio::process::{Child, ChildStderr, Command};

use super::error::Error;

const SHELL: &str = "/bin/sh";
/// A script that kills its process group when its input closes. Only the proxy holds that pipe, so
/// it closes even if the proxy gets SIGKILL.
const WATCHDOG: &str = "trap '' HUP INT TERM TTIN TTOU; read line; kill -s KILL 0";

/// A server that the proxy has started, and must see to the end of.
pub trait Running {
    /// Once its input is closed: waits until a remote server has been sent every notification in
    /// it. False if the server takes none for `stall_limit`.
    fn wait_for_delivery(&self, _stall_limit: Duration) -> BoxFuture<'static, bool> {
        Box::pin(std::future::ready(true))
    }
    async fn exited(&mut self);
    /// `None` while it runs.
    fn status(&mut self) -> Option<ExitStatus>;
    /// Asks it to end.
    fn terminate(&self);
    /// Ends it.
    async fn kill(&mut self);
}

pub struct Server {
    process: Child,
    /// It leads the group, so the group's id cannot be reused until it has been waited for.
    watchdog: Child,
}

pub struct Pipes {
    pub input: PipeWriter,
    pub output: PipeReader,
}

impl Server {
    pub fn start(
        program: &OsStr,
        arguments: &[OsString],
    ) -> Result<(Self, Pipes, ChildStderr), Error> {
        let watchdog = Command::new(SHELL)
            .args(["-c", WATCHDOG])
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()
            .map_err(cannot_run(SHELL.as_ref()))?;
        let group = watchdog.id().expect("not yet waited for").cast_signed();
        let (stdin, input) = io::pipe().map_err(cannot_run(program))?;
        let (output, stdout) = io::pipe().map_err(cannot_run(program))?;
        let mut process = Command::new(program)
            .args(arguments)
            .stdin(stdin)
            .stdout(stdout)
            .stderr(Stdio::piped())
            .process_group(group)
            .spawn()
            .map_err(cannot_run(program))?;
        let stderr = process.stderr.take().expect("it is piped");
        Ok((Self { process, watchdog }, Pipes { input, output }, stderr))
    }

    fn signal(&self, signal: Signal) {
        let leader = self.watchdog.id().map(u32::cast_signed);
        if let Some(group) = leader.and_then(Pid::from_raw) {
            kill_process_group(group, signal).ok();
        }
    }
}

impl Running for Server {
    async fn exited(&mut self) {
        self.process.wait().await.ok();
    }

    fn status(&mut self) -> Option<ExitStatus> {
        self.process.try_wait().ok().flatten()
    }

    fn terminate(&self) {
        self.signal(Signal::TERM);
    }

    async fn kill(&mut self) {
        self.signal(Signal::KILL);
        // It may have left the group.
        self.process.kill().await.ok();
        self.watchdog.wait().await.ok();
    }
}

fn cannot_run(program: &OsStr) -> impl FnOnce(io::Error) -> Error {
    |source| Error::Spawn {
        program: program.to_owned(),
        source,
    }
}
