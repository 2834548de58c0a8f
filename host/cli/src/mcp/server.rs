//! The server's processes. They form a group, so that those which it starts end with it.

use std::ffi::{OsStr, OsString};
use std::io::{self, PipeReader, PipeWriter};
use std::os::unix::process::ExitStatusExt;
use std::process::{ExitStatus, Stdio};

use anyhow::{Context, Result};
use rustix::process::{Pid, Signal, kill_process_group};
use tokio::process::{Child, Command};

/// Kills its group when its input closes, which happens however we end, by SIGKILL too.
const KEEPER: &str = "trap '' HUP INT TERM TTIN TTOU; read line; kill -s KILL 0";

pub struct Server {
    process: Child,
    /// It leads the group, whose id therefore stays ours until we have waited for it.
    keeper: Child,
}

pub struct Pipes {
    pub input: PipeWriter,
    pub output: PipeReader,
}

impl Server {
    pub fn start(program: &OsStr, arguments: &[OsString]) -> Result<(Self, Pipes)> {
        let keeper = Command::new("/bin/sh")
            .args(["-c", KEEPER])
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()
            .context("cannot run /bin/sh")?;
        let group = keeper.id().expect("not yet waited for").cast_signed();
        let ((stdin, input), (output, stdout)) = (io::pipe()?, io::pipe()?);
        let process = Command::new(program)
            .args(arguments)
            .stdin(stdin)
            .stdout(stdout)
            .process_group(group)
            .spawn()
            .with_context(|| format!("cannot run {}", program.display()))?;
        Ok((Self { process, keeper }, Pipes { input, output }))
    }

    pub async fn exited(&mut self) {
        self.process.wait().await.ok();
    }

    pub fn status(&mut self) -> Option<ExitStatus> {
        self.process.try_wait().ok().flatten()
    }

    pub fn terminate(&self) {
        self.signal(Signal::TERM);
    }

    pub async fn kill(&mut self) {
        self.signal(Signal::KILL);
        // It may have left the group.
        self.process.kill().await.ok();
        self.keeper.wait().await.ok();
    }

    fn signal(&self, signal: Signal) {
        let leader = self.keeper.id().map(u32::cast_signed);
        if let Some(group) = leader.and_then(Pid::from_raw) {
            kill_process_group(group, signal).ok();
        }
    }
}

/// The exit code that a shell would give.
pub fn code_for(status: ExitStatus) -> u8 {
    match status.signal() {
        Some(signal) => code_for_signal(signal),
        None => status.code().unwrap_or(1) as u8,
    }
}

pub fn code_for_signal(signal: i32) -> u8 {
    (128 + signal) as u8
}
