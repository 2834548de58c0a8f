//! Real `hookcell serve` and Valkey processes, on loopback.

pub mod load;

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use hookcell::{Agent, Step};
use serde_json::Value;

/// Waits until `found` gives something.
pub fn eventually<T>(what: &str, mut found: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(value) = found() {
            return value;
        }
        assert!(start.elapsed().as_secs() < 120, "waited in vain for {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// A context at `pre_tool_call`.
pub fn call(session: &str, sequence: u64, tool: &str, args: &Value) -> String {
    let step = Step::pre_tool_call("1", tool, args);
    let context = step.into_context(&Agent::default(), session, sequence, usize::MAX);
    context.unwrap().json().to_string()
}

/// A child that ends when this is dropped.
struct Process(Child);

impl Drop for Process {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).ok();
    }
}

/// One `hookcell serve` or `hookcell gateway`.
pub struct Replica {
    process: Process,
    stdout: BufReader<ChildStdout>,
    log: tempfile::NamedTempFile,
    client: ureq::Agent,
    /// As in `http://127.0.0.1:8484`.
    pub url: String,
}

/// An HTTP response.
#[derive(Debug)]
#[expect(missing_docs, reason = "HTTP's own names")]
pub struct Reply {
    pub status: u16,
    pub headers: ureq::http::HeaderMap,
    pub text: String,
}

impl Reply {
    /// The body, parsed.
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.text).unwrap_or_else(|_| panic!("{self:?}"))
    }
}

impl Replica {
    /// Starts it in `dir`, on a free port.
    pub fn start(dir: &Path, flags: &[&str]) -> Self {
        Self::start_with(crate::hookcell(dir), flags)
    }

    /// As [`Self::start`], with a `command` that runs the binary.
    pub fn start_with(mut command: Command, flags: &[&str]) -> Self {
        command
            .args(["serve", "--listen", "127.0.0.1:0"])
            .args(flags);
        Self::spawn(command)
    }

    /// Starts any server that prints its address first.
    pub fn spawn(mut command: Command) -> Self {
        let log = tempfile::NamedTempFile::new().unwrap();
        command
            .stdout(Stdio::piped())
            .stderr(File::create(&log).unwrap());
        let mut process = Process(command.spawn().unwrap());
        let mut stdout = BufReader::new(process.0.stdout.take().unwrap());
        let mut url = String::new();
        stdout.read_line(&mut url).unwrap();
        let client = ureq::Agent::config_builder()
            .proxy(None)
            .http_status_as_error(false)
            .max_idle_connections(256)
            .max_idle_connections_per_host(256);
        let replica = Self {
            process,
            stdout,
            log,
            client: client.build().into(),
            url: url.trim().to_owned(),
        };
        assert!(replica.url.starts_with("http://"), "{}", replica.log());
        replica
    }

    /// The next address that it prints: that of its console.
    pub fn next_url(&mut self) -> String {
        let mut url = String::new();
        self.stdout.read_line(&mut url).unwrap();
        url.trim().to_owned()
    }

    /// Sends any request.
    pub fn send(&self, method: &str, path: &str, headers: &[(&str, &str)], body: &str) -> Reply {
        self.send_to(method, &format!("{}{path}", self.url), headers, body)
    }

    /// As [`Self::send`], to a whole URL.
    pub fn send_to(&self, method: &str, url: &str, headers: &[(&str, &str)], body: &str) -> Reply {
        let mut request = ureq::http::Request::builder().method(method).uri(url);
        for (name, value) in headers {
            request = request.header(*name, *value);
        }
        let response = match body {
            "" if method != "POST" => self.client.run(request.body(()).unwrap()),
            _ => self.client.run(request.body(body).unwrap()),
        };
        let (head, mut body) = response.unwrap().into_parts();
        Reply {
            status: head.status.as_u16(),
            headers: head.headers,
            text: body.with_config().read_to_string().unwrap(),
        }
    }

    /// With no token.
    pub fn get(&self, path: &str) -> Reply {
        self.send("GET", path, &[], "")
    }

    /// With no token.
    pub fn emit(&self, context: &str) -> Reply {
        self.send(
            "POST",
            "/v1/emit",
            &[("content-type", "application/json")],
            context,
        )
    }

    /// The value of one series of `/metrics`, or 0.
    pub fn metric(&self, series: &str) -> f64 {
        let text = self.get("/metrics").text;
        let value = text
            .lines()
            .find_map(|line| line.strip_prefix(series)?.strip_prefix(' '));
        value.map_or(0.0, |value| value.parse().unwrap())
    }

    /// What it has written to stderr.
    pub fn log(&self) -> String {
        std::fs::read_to_string(&self.log).unwrap()
    }

    /// Its process id.
    pub fn id(&self) -> u32 {
        self.process.0.id()
    }

    /// Sends it SIGTERM.
    pub fn terminate(&self) {
        self.signal("TERM");
    }

    /// Sends it the signal with this name.
    pub fn signal(&self, name: &str) {
        let id = self.process.0.id().to_string();
        let sent = Command::new("sh")
            .args(["-c", "kill -s $0 $1", name, &id])
            .status();
        assert!(sent.unwrap().success());
    }

    /// Waits for its end.
    pub fn wait(&mut self) -> ExitStatus {
        self.process.0.wait().unwrap()
    }
}

/// The server that `scripts/setup` installs. It keeps nothing on disk.
pub struct Valkey {
    process: Option<Process>,
    port: u16,
}

impl Valkey {
    /// Its password.
    pub const PASSWORD: &str = "correct-horse";

    /// Starts it on a free port.
    pub fn start() -> Self {
        let port = TcpListener::bind("127.0.0.1:0")
            .unwrap()
            .local_addr()
            .unwrap()
            .port();
        let mut server = Self {
            process: None,
            port,
        };
        server.resume();
        server
    }

    /// For `state.url`.
    pub fn url(&self) -> String {
        format!("redis://:{}@127.0.0.1:{}", Self::PASSWORD, self.port)
    }

    /// Kills it.
    pub fn stop(&mut self) {
        self.process = None;
    }

    /// Starts it again, on the same port.
    pub fn resume(&mut self) {
        let mut command = Command::new(crate::root().join(".tools/bin/valkey-server"));
        command.args([
            "--bind",
            "127.0.0.1",
            "--save",
            "",
            "--requirepass",
            Self::PASSWORD,
        ]);
        command
            .args(["--port", &self.port.to_string()])
            .stdout(Stdio::null());
        self.process = Some(Process(command.spawn().expect("run scripts/setup")));
        eventually("Valkey", || {
            TcpStream::connect(("127.0.0.1", self.port)).ok()
        });
    }
}
