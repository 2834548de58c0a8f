//! `hookcell mcp --url`, in front of a server whose replies each test scripts.

mod access;
mod callers;
mod headers;
mod keep_alive;
mod renewal;
mod replies;
mod stdio;
mod streams;

use std::fmt::Display;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;
use std::sync::mpsc::SyncSender;

use hookcell_tests::gateway::{Answer, Received, Upstream};
use hookcell_tests::service::{Replica, Reply, eventually};
use tempfile::TempDir;

use super::rig::home;
use super::*;

type Headers<'a> = &'a [(&'a str, &'a str)];

/// Masks arguments too.
const PII: &str = "[[interceptor]]\nsource = 'builtin:pii'\nsettings.tool_arguments = 'mask'\n";
const AUDIT: &str = "audit.path = '~/audit.jsonl'\n";
const SESSION: (&str, &str) = ("mcp-session-id", "s-1");
const MODERN: (&str, &str) = ("mcp-protocol-version", "2026-07-28");

/// A proxy that listens, and its server.
struct Listening {
    proxy: Replica,
    server: Upstream,
    home: TempDir,
}

impl Listening {
    fn new(policy: &str) -> Self {
        Self::start(policy, &[], &[])
    }

    fn start(policy: &str, flags: &[&str], env: Headers<'_>) -> Self {
        let server = Upstream::start();
        let url = format!("{}/mcp", server.url);
        Self::in_front_of(server, &url, policy, flags, env)
    }

    fn in_front_of(
        server: Upstream,
        url: &str,
        policy: &str,
        flags: &[&str],
        env: Headers<'_>,
    ) -> Self {
        let home = home(&format!("{AUDIT}{policy}"));
        let mut command = hookcell_tests::hookcell(home.path());
        command.args(["mcp", "--listen", "127.0.0.1:0", "--url", url]);
        command.args(flags).envs(env.iter().copied());
        let mut proxy = Replica::spawn(command);
        proxy.url = proxy.url.strip_suffix("/mcp").unwrap().to_owned();
        Self {
            proxy,
            server,
            home,
        }
    }

    fn post(&self, headers: Headers<'_>, body: impl Display) -> Reply {
        let headers = [&[("content-type", "application/json")], headers].concat();
        self.proxy.send("POST", "/mcp", &headers, &body.to_string())
    }

    /// What the client gets when the server gives `answer` to this POST.
    fn exchange(&self, headers: Headers<'_>, body: impl Display, answer: Answer) -> Reply {
        self.server.answer(answer);
        self.post(headers, body)
    }

    /// What the client gets when the server has these events for a GET.
    fn get(&self, headers: Headers<'_>, events: &[String]) -> Reply {
        self.server.answer(Answer::events(events));
        self.proxy.send("GET", "/mcp", headers, "")
    }

    /// Sends a request whose reply is read line by line. Dropping the reader hangs up.
    fn open(&self, method: &str, headers: Headers<'_>, body: impl Display) -> BufReader<TcpStream> {
        let (address, body) = (&self.proxy.url["http://".len()..], body.to_string());
        let mut stream = TcpStream::connect(address).unwrap();
        let mut head =
            format!("{method} /mcp HTTP/1.1\r\nhost: {address}\r\nconnection: close\r\n");
        for (name, value) in headers {
            head += &format!("{name}: {value}\r\n");
        }
        write!(stream, "{head}content-length: {}\r\n\r\n{body}", body.len()).unwrap();
        BufReader::new(stream)
    }
}

/// The next line that holds `words`.
fn read_until(reply: &mut impl BufRead, words: &str) -> String {
    let mut lines = reply.lines().map(Result::unwrap);
    lines.find(|line| line.contains(words)).expect(words)
}

/// Waits until the proxy has hung up on a live stream.
fn wait_for_hang_up(stream: &SyncSender<Vec<u8>>) {
    eventually("a hang-up", || stream.send(b":\n\n".to_vec()).err());
}

/// The server's request with this number, counted from 0, once it has come.
fn received(server: &Upstream, number: usize) -> Received {
    eventually("a request", || server.requests().get(number).cloned())
}

fn event(id: &str, message: impl Display) -> String {
    match id {
        "" => format!("event: message\ndata: {message}\n\n"),
        _ => format!("event: message\nid: {id}\ndata: {message}\n\n"),
    }
}

fn empty(status: u16) -> Answer {
    Answer::new("text/plain", std::iter::empty()).status(status)
}

fn ok(id: u32) -> Answer {
    Answer::json(response(id, text("ok")))
}

/// The messages in an event stream, less what the proxy says in them of a rewrite.
fn messages(reply: &Reply) -> Vec<Value> {
    let data = reply
        .text
        .lines()
        .filter_map(|line| line.strip_prefix("data: "));
    let parse = |data| without_announcements(serde_json::from_str(data).unwrap());
    data.filter(|data| !data.is_empty()).map(parse).collect()
}

/// `message` as 2026-07-28 has it.
fn modern(mut message: Value) -> Value {
    message["params"]["_meta"] = json!({"io.modelcontextprotocol/protocolVersion": MODERN.1});
    message
}

/// A listing of the tool `send`, which has two of its arguments mirrored.
fn listing() -> Value {
    let marked = |name| json!({"type": "string", "x-mcp-header": name});
    let properties = json!({"to": marked("To"), "via": {"properties": {"city": marked("City")}}});
    json!({"tools": [{"name": "send", "inputSchema": {"type": "object", "properties": properties}}]})
}

/// How many emissions the log has at `point`.
fn emissions(home: &TempDir, point: &str) -> usize {
    let log = std::fs::read_to_string(home.path().join("audit.jsonl")).unwrap();
    let records = log
        .lines()
        .map(|line| serde_json::from_str::<Value>(line).unwrap());
    (records.filter(|line| line["record"]["interception_point"] == point)).count()
}

/// A URL on loopback at which nothing listens, for as long as the socket is kept.
fn dead_url() -> (tokio::net::TcpSocket, String) {
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let url = format!("http://{}/mcp?key=hunter2", socket.local_addr().unwrap());
    (socket, url)
}
