//! A client that sends bytes as they are, and what the server's tests share.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::time::Duration;

use hookcell_tests::gateway::Rig;
use hookcell_tests::service::Replica;
use serde_json::{Value, json};

pub const CHAT: &str = "/v1/chat/completions";
pub const ALLOW: &str = "audit.path = 'audit.jsonl'\n[[interceptor]]\nsource = 'builtin:allow'\n";
pub const CHAT_END: &str = "data: {\"choices\":[{\"index\":0,\"delta\":{},\"finish_reason\":\"stop\"}]}\n\ndata: [DONE]\n\n";

/// A policy that gives `verdict` at `point`.
pub fn rule(point: &str, verdict: &str) -> String {
    format!(
        "[[interceptor]]\nsource = 'builtin:rules'\n\
         settings.rule = [{{ when = 'point == \"{point}\"', verdict = {verdict} }}]\n"
    )
}

/// A request that both Chat Completions and Messages take. The user and the model speak by turns.
pub fn talk(turns: &[&str]) -> Value {
    let roles = ["user", "assistant"].into_iter().cycle();
    let messages = roles
        .zip(turns)
        .map(|(role, text)| json!({"role": role, "content": text}));
    json!({"model": "m", "messages": Vec::from_iter(messages)})
}

pub fn streamed(mut request: Value) -> Value {
    request["stream"] = true.into();
    request
}

pub fn chat_delta(text: &str) -> Vec<u8> {
    let chunk = json!({"choices": [{"index": 0, "delta": {"content": text}}]});
    format!("data: {chunk}\n\n").into_bytes()
}

/// The session of the latest step in the log of [`ALLOW`].
pub fn last_session(rig: &Rig) -> String {
    let log = std::fs::read_to_string(rig.dir.path().join("audit.jsonl")).unwrap();
    let line: Value = serde_json::from_str(log.lines().last().unwrap()).unwrap();
    line["record"]["session_id"].as_str().unwrap().to_owned()
}

/// One request on a connection of its own.
pub struct Wire {
    socket: TcpStream,
    seen: Vec<u8>,
}

impl Wire {
    /// Each of `headers` ends in a line break.
    pub fn send(gateway: &Replica, request: &str, headers: &str, body: &[u8]) -> Self {
        let mut socket = TcpStream::connect(gateway.url.trim_start_matches("http://")).unwrap();
        socket
            .set_read_timeout(Some(Duration::from_secs(120)))
            .unwrap();
        let head = format!(
            "{request} HTTP/1.1\r\nhost: localhost\r\nconnection: close\r\n{headers}content-length: {}\r\n\r\n",
            body.len()
        );
        socket.write_all(&[head.as_bytes(), body].concat()).unwrap();
        let seen = Vec::new();
        Self { socket, seen }
    }

    pub fn post(gateway: &Replica, path: &str, body: &Value) -> Self {
        Self::send(
            gateway,
            &format!("POST {path}"),
            "",
            body.to_string().as_bytes(),
        )
    }

    /// Reads until `text` has come, and gives all that has.
    pub fn until(&mut self, text: &str) -> String {
        loop {
            let seen = String::from_utf8_lossy(&self.seen).into_owned();
            if seen.contains(text) {
                return seen;
            }
            let mut buffer = [0; 8192];
            let count = self.socket.read(&mut buffer).unwrap();
            assert!(count > 0, "it ended without {text}: {seen}");
            self.seen.extend(&buffer[..count]);
        }
    }

    /// The whole response, with its head.
    pub fn all(mut self) -> String {
        self.socket.read_to_end(&mut self.seen).unwrap();
        String::from_utf8_lossy(&self.seen).into_owned()
    }

    pub fn status(mut self) -> u16 {
        self.until("\r\n")[9..12].parse().unwrap()
    }
}
