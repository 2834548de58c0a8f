//! A proxy whose client and server are both played by the test.

use std::fmt::Display;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::Shutdown;
use std::os::unix::net::{UnixListener, UnixStream};
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tempfile::TempDir;

use super::{notification, without_announcements};

/// Only a failing test waits this long.
const PATIENCE: Duration = Duration::from_secs(300);

pub fn wait_for<T>(mut found: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(value) = found() {
            return value;
        }
        assert!(start.elapsed() < PATIENCE, "it did not happen");
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// A home, with `policy` as the user's own configuration.
pub fn home(policy: &str) -> TempDir {
    let home = tempfile::tempdir().unwrap();
    std::fs::create_dir_all(home.path().join(".config/hookcell")).unwrap();
    set_policy(&home, policy);
    home
}

pub fn set_policy(home: &TempDir, policy: &str) {
    let (new, file) = (home.path().join("new"), ".config/hookcell/hookcell.toml");
    std::fs::write(&new, policy).unwrap();
    std::fs::rename(new, home.path().join(file)).unwrap();
}

/// A proxy in front of a shell script. The server's stderr is a pipe of the proxy's, so the proxy's
/// own is also left open as descriptor 3, which each process inherits and [`Proxy::ends`] waits for.
pub fn shell(home: &TempDir, flags: &[&str], script: &str) -> Proxy {
    let mut command = hookcell_tests::hookcell(home.path());
    command
        .arg("mcp")
        .args(flags)
        .args(["--", "sh", "-c", script]);
    Proxy::start(&mut hookcell_tests::under_shell("exec 3>&2", &command))
}

fn lines(stream: impl Read + Send + 'static) -> Receiver<String> {
    let (sender, lines) = mpsc::channel();
    let mut read = BufReader::new(stream).split(b'\n').map_while(Result::ok);
    std::thread::spawn(move || {
        read.try_for_each(|line| sender.send(String::from_utf8(line).unwrap()))
            .ok()
    });
    lines
}

fn next(lines: &Receiver<String>) -> Option<String> {
    let line = lines.recv_timeout(PATIENCE);
    assert_ne!(line, Err(RecvTimeoutError::Timeout));
    line.ok()
}

/// One end of the conversation.
pub struct Peer {
    out: Option<Box<dyn Write>>,
    lines: Receiver<String>,
}

impl Peer {
    pub fn send(&mut self, line: impl Display) {
        self.send_bytes(line.to_string().as_bytes());
    }

    pub fn send_bytes(&mut self, line: &[u8]) {
        let out = self.out.as_mut().unwrap();
        out.write_all(&[line, b"\n"].concat()).unwrap();
    }

    pub fn close(&mut self) {
        self.out = None;
    }

    /// `None` at the end of the stream.
    pub fn line(&self) -> Option<String> {
        next(&self.lines)
    }

    /// The next message, less what the proxy says in it of a rewrite.
    pub fn get(&self) -> Value {
        without_announcements(self.get_whole())
    }

    pub fn get_whole(&self) -> Value {
        serde_json::from_str(&self.line().expect("a message")).unwrap()
    }
}

pub struct Proxy {
    pub process: Child,
    pub client: Peer,
    stderr: Receiver<String>,
}

impl Proxy {
    pub fn start(command: &mut Command) -> Self {
        let piped = command.stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut process = piped.stderr(Stdio::piped()).spawn().unwrap();
        let client = Peer {
            out: Some(Box::new(process.stdin.take().unwrap())),
            lines: lines(process.stdout.take().unwrap()),
        };
        let stderr = lines(process.stderr.take().unwrap());
        Self {
            process,
            client,
            stderr,
        }
    }

    pub fn says(&self, words: &str) {
        while !next(&self.stderr).expect(words).contains(words) {}
    }

    /// The exit code, once no process is left that inherited its stderr.
    pub fn ends(&mut self) -> Option<i32> {
        while next(&self.stderr).is_some() {}
        self.process.wait().unwrap().code()
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        self.process.kill().ok();
        self.process.wait().ok();
    }
}

pub struct Rig {
    pub proxy: Proxy,
    pub server: Peer,
    socket: UnixStream,
    pub home: Arc<TempDir>,
}

impl Rig {
    pub fn new(policy: &str) -> Self {
        Self::at(home(policy), &[])
    }

    /// Several can share a home, if they start one after another.
    pub fn at(home: impl Into<Arc<TempDir>>, flags: &[&str]) -> Self {
        Self::with_env(home, flags, &[])
    }

    pub fn with_env(home: impl Into<Arc<TempDir>>, flags: &[&str], env: &[(&str, &str)]) -> Self {
        let home = home.into();
        let address = home.path().join("puppet");
        let listener = UnixListener::bind(&address).unwrap();
        listener.set_nonblocking(true).unwrap();
        let mut command = hookcell_tests::hookcell(home.path());
        command.envs(env.iter().copied());
        command.arg("mcp").args(flags).args(["--", "python3"]);
        let mut proxy =
            Proxy::start(command.arg(hookcell_tests::root().join("tests/mcp/puppet.py")));
        let (socket, _) = wait_for(|| {
            let ended = proxy.process.try_wait().unwrap().is_some();
            assert!(!ended, "{:?}", Vec::from_iter(&proxy.stderr));
            listener.accept().ok()
        });
        std::fs::remove_file(address).unwrap();
        socket.set_nonblocking(false).unwrap();
        let server = Peer {
            out: Some(Box::new(socket.try_clone().unwrap())),
            lines: lines(socket.try_clone().unwrap()),
        };
        Self {
            proxy,
            server,
            socket,
            home,
        }
    }

    pub fn client(&mut self) -> &mut Peer {
        &mut self.proxy.client
    }

    /// Sends a message from the client, and returns what the server gets next.
    pub fn ask(&mut self, message: impl Display) -> Value {
        self.client().send(message);
        self.server.get()
    }

    /// Sends a message from the server, and returns what the client gets next.
    pub fn answer(&mut self, message: impl Display) -> Value {
        self.server.send(message);
        self.client().get()
    }

    /// What the client gets when the server answers `request` with `result`.
    pub fn exchange(&mut self, request: Value, result: &Value) -> Value {
        let id = self.ask(request)["id"].clone();
        let response = self.answer(super::response(id.clone(), result.clone()));
        assert_eq!(response["id"], id);
        response
    }

    /// The response to a message that must not reach the server.
    pub fn refused(&mut self, message: impl Display) -> Value {
        self.client().send(message);
        let response = self.client().get();
        self.assert_quiet();
        response
    }

    /// Neither end has an unread message.
    pub fn assert_quiet(&mut self) {
        let mark = notification("notifications/mark", json!({}));
        assert_eq!(self.ask(&mark), mark);
        assert_eq!(self.answer(&mark), mark);
    }

    /// Ends the server: with code 0 if its input has ended, and otherwise with 3.
    pub fn hang_up(&self) {
        self.socket.shutdown(Shutdown::Write).unwrap();
    }
}
