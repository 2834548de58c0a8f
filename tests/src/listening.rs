//! A server process that listens on loopback, and prints its URL as its first line.

use std::io::{BufRead, BufReader, Read};
use std::process::{Child, ChildStdout, Command, ExitStatus, Stdio};

/// It is killed when this is dropped.
pub struct Listening {
    /// What it printed.
    pub url: String,
    process: Child,
    _stdout: BufReader<ChildStdout>,
}

impl Listening {
    /// Waits until it listens.
    pub fn start(command: &mut Command) -> Self {
        let mut process = command
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let mut stdout = BufReader::new(process.stdout.take().unwrap());
        let mut lines = stdout.by_ref().lines().map(Result::unwrap);
        let url = lines.find(|line| line.starts_with("http://"));
        Self {
            url: url.expect("the server ended before it listened"),
            process,
            _stdout: stdout,
        }
    }

    /// Asks it to end, and waits for that.
    pub fn terminate(&mut self) -> ExitStatus {
        let id = self.process.id().to_string();
        assert!(Command::new("kill").arg(id).status().unwrap().success());
        self.process.wait().unwrap()
    }
}

impl Drop for Listening {
    fn drop(&mut self) {
        self.process.kill().ok();
        self.process.wait().ok();
    }
}
