//! A mock model that gives the answers that a test has queued, and keeps what it was sent.

use std::collections::VecDeque;
use std::ffi::OsStr;
use std::io::{self, BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::process::Command;
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use crate::service::Replica;

/// A request as the upstream got it.
#[derive(Clone, Debug)]
#[expect(missing_docs, reason = "HTTP's own names")]
pub struct Received {
    pub method: String,
    pub target: String,
    pub headers: Vec<(String, String)>,
    pub body: String,
    /// The body, if it is not UTF-8.
    binary: Option<Vec<u8>>,
}

impl Received {
    /// The body, parsed.
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap_or_else(|_| panic!("{self:?}"))
    }

    /// The body, as it was sent.
    pub fn bytes(&self) -> &[u8] {
        self.binary.as_deref().unwrap_or(self.body.as_bytes())
    }

    /// The first header with this lower-case name.
    pub fn header(&self, name: &str) -> Option<&str> {
        let found = self.headers.iter().find(|(other, _)| other == name);
        found.map(|(_, value)| value.as_str())
    }

    fn read(reader: &mut impl BufRead) -> Option<Self> {
        let mut lines = reader.by_ref().lines().map_while(Result::ok);
        let first = lines.next()?;
        let mut words = first.split(' ').map(str::to_owned);
        let headers = lines.map_while(|line| {
            let (name, value) = line.split_once(':')?;
            Some((name.to_lowercase(), value.trim().to_owned()))
        });
        let mut request = Self {
            method: words.next()?,
            target: words.next()?,
            headers: headers.collect(),
            body: String::new(),
            binary: None,
        };
        let length = request.header("content-length").unwrap_or("0").parse();
        let mut body = vec![0; length.ok()?];
        reader.read_exact(&mut body).ok()?;
        request.body = String::from_utf8_lossy(&body).into_owned();
        request.binary = (request.body.as_bytes() != body).then_some(body);
        Some(request)
    }
}

/// What the upstream says to one request.
pub struct Answer {
    status: u16,
    headers: Vec<(String, String)>,
    chunks: Box<dyn Iterator<Item = Vec<u8>> + Send>,
    release: Option<Receiver<()>>,
}

impl Answer {
    /// A body of any type, with one HTTP chunk for each item.
    pub fn new(format: &str, chunks: impl Iterator<Item = Vec<u8>> + Send + 'static) -> Self {
        Self {
            status: 200,
            headers: vec![("content-type".into(), format.into())],
            chunks: Box::new(chunks),
            release: None,
        }
    }

    /// A whole reply.
    pub fn json(body: impl ToString) -> Self {
        let body = body.to_string().into_bytes();
        Self::new("application/json", std::iter::once(body))
    }

    /// An event stream, with one HTTP chunk for each item.
    pub fn events(chunks: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Self {
        let chunks: Vec<_> = chunks.into_iter().map(|c| c.as_ref().to_vec()).collect();
        Self::new("text/event-stream", chunks.into_iter())
    }

    /// An event stream that ends when the sender is dropped. Sending fails once the gateway has hung up.
    pub fn live() -> (Self, SyncSender<Vec<u8>>) {
        let (sender, chunks): (_, Receiver<_>) = mpsc::sync_channel(16);
        (Self::new("text/event-stream", chunks.into_iter()), sender)
    }

    /// With another status than 200.
    pub fn status(self, status: u16) -> Self {
        Self { status, ..self }
    }

    /// Nothing of it is written until the sender of `release` is dropped.
    pub fn after(mut self, release: Receiver<()>) -> Self {
        self.release = Some(release);
        self
    }

    /// With one more header.
    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers.push((name.into(), value.into()));
        self
    }

    /// The word `ok`, in the API of `target`.
    fn plain(target: &str) -> Self {
        Self::json(match target.split('?').next().unwrap_or_default() {
            "/v1/chat/completions" => json!({"id": "chatcmpl-1", "object": "chat.completion",
                "model": "m", "choices": [{"index": 0, "finish_reason": "stop",
                    "message": {"role": "assistant", "content": "ok"}}]}),
            "/v1/responses" => json!({"id": "resp_1", "object": "response", "model": "m",
                "status": "completed", "output": [{"type": "message", "id": "msg_1",
                    "role": "assistant", "status": "completed",
                    "content": [{"type": "output_text", "text": "ok", "annotations": []}]}]}),
            "/v1/responses/compact" => json!({"object": "response.compaction", "output": []}),
            "/v1/messages" => json!({"id": "msg_1", "type": "message", "role": "assistant",
                "model": "m", "content": [{"type": "text", "text": "ok"}],
                "stop_reason": "end_turn"}),
            _ => json!({"input_tokens": 1}),
        })
    }

    fn write(self, out: &mut TcpStream) -> io::Result<()> {
        if let Some(release) = &self.release {
            release.recv().ok();
        }
        let mut head = format!("HTTP/1.1 {} Mock\r\n", self.status);
        for (name, value) in &self.headers {
            head += &format!("{name}: {value}\r\n");
        }
        out.write_all((head + "transfer-encoding: chunked\r\n\r\n").as_bytes())?;
        for chunk in self.chunks.filter(|chunk| !chunk.is_empty()) {
            let size = format!("{:x}\r\n", chunk.len());
            out.write_all(&[size.as_bytes(), &chunk, b"\r\n"].concat())?;
        }
        out.write_all(b"0\r\n\r\n")
    }
}

#[derive(Default)]
struct Script {
    answers: VecDeque<Answer>,
    requests: Vec<Received>,
    connections: usize,
}

/// The mock model's server.
pub struct Upstream {
    script: Arc<Mutex<Script>>,
    /// As in `http://127.0.0.1:4000`.
    pub url: String,
}

impl Upstream {
    /// Starts it on a free port.
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let script = Arc::<Mutex<Script>>::default();
        let shared = Arc::clone(&script);
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let script = Arc::clone(&shared);
                std::thread::spawn(move || serve(stream, &script));
            }
        });
        Self { script, url }
    }

    /// Starts a gateway in front of it. `command` runs the binary.
    pub fn gateway(&self, mut command: Command, flags: &[impl AsRef<OsStr>]) -> Replica {
        command.args(["gateway", "--listen", "127.0.0.1:0"]);
        command.args(["--openai", &format!("{}/v1", self.url)]);
        command.args(["--anthropic", &self.url]).args(flags);
        Replica::spawn(command)
    }

    /// Queues the answer to one request. With none queued, the model says `ok`.
    pub fn answer(&self, answer: Answer) {
        self.script.lock().unwrap().answers.push_back(answer);
    }

    /// Every request so far.
    pub fn requests(&self) -> Vec<Received> {
        self.script.lock().unwrap().requests.clone()
    }

    /// The latest request.
    pub fn last(&self) -> Received {
        let last = self.script.lock().unwrap().requests.last().cloned();
        last.expect("no request has reached the upstream")
    }

    /// How many connections it has accepted.
    pub fn connections(&self) -> usize {
        self.script.lock().unwrap().connections
    }
}

fn serve(mut stream: TcpStream, script: &Mutex<Script>) -> io::Result<()> {
    script.lock().unwrap().connections += 1;
    stream.set_nodelay(true)?;
    let mut reader = BufReader::new(stream.try_clone()?);
    while let Some(request) = Received::read(&mut reader) {
        let mut script = script.lock().unwrap();
        let answer = script.answers.pop_front();
        let answer = answer.unwrap_or_else(|| Answer::plain(&request.target));
        script.requests.push(request);
        drop(script);
        answer.write(&mut stream)?;
    }
    Ok(())
}
