//! A client of `mcp`, over each of its transports, with a Python script as the server.

use std::fs::File;
use std::io::{BufRead, BufReader, Lines, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use hookcell_tests::listening::Listening;
use serde_json::Value;

use super::trial::Trial;

#[derive(Clone, Copy, PartialEq)]
pub enum Transport {
    Stdio,
    /// Stdio for the client, and HTTP for the server.
    Url,
    /// HTTP for both.
    Listen,
}

pub struct Client {
    proxy: Proxy,
    _server: Option<Listening>,
}

enum Proxy {
    Piped(Child, Lines<BufReader<ChildStdout>>),
    Listening(Listening),
}

impl Client {
    /// The proxy's stderr goes to `mcp.log` in the trial's home.
    pub fn start(trial: &Trial, transport: Transport, script: &str) -> Self {
        let words = ["python3", "-c", script];
        let server = (transport != Transport::Stdio).then(|| {
            let mut bridge = Command::new("python3");
            bridge.arg(hookcell_tests::root().join("tests/mcp/bridge.py"));
            Listening::start(
                bridge
                    .args(words)
                    .current_dir(&trial.project)
                    .env_remove("PORT"),
            )
        });
        let mut command = trial.command(&["mcp"]);
        match &server {
            Some(server) => command.args(["--url", &server.url]),
            None => command.arg("--").args(words),
        };
        command.stderr(File::create(trial.home.path().join("mcp.log")).unwrap());
        let proxy = if transport == Transport::Listen {
            Proxy::Listening(Listening::start(command.args([
                "--verbose",
                "--listen",
                "127.0.0.1:0",
            ])))
        } else {
            let mut process = command
                .stdin(Stdio::piped())
                .stdout(Stdio::piped())
                .spawn()
                .unwrap();
            let lines = BufReader::new(process.stdout.take().unwrap()).lines();
            Proxy::Piped(process, lines)
        };
        Self {
            proxy,
            _server: server,
        }
    }

    /// The response to `request`.
    pub fn ask(&mut self, request: &Value) -> Value {
        let response = |line: &str| {
            let message = serde_json::from_str::<Value>(line.trim_start_matches("data:")).ok();
            message.filter(|message| message["id"] == request["id"])
        };
        match &mut self.proxy {
            Proxy::Piped(process, lines) => {
                writeln!(process.stdin.as_ref().unwrap(), "{request}").unwrap();
                lines.find_map(|line| response(&line.unwrap())).unwrap()
            }
            Proxy::Listening(proxy) => {
                let post = ureq::post(&proxy.url).config().proxy(None).build();
                let post = post.header("accept", "application/json, text/event-stream");
                let reply = post
                    .content_type("application/json")
                    .send(request.to_string());
                let text = reply.unwrap().body_mut().read_to_string().unwrap();
                text.lines().find_map(response).expect(&text)
            }
        }
    }

    /// What the proxy has counted, if it serves metrics.
    pub fn metrics(&self) -> String {
        let Proxy::Listening(proxy) = &self.proxy else {
            return String::new();
        };
        let get = ureq::get(proxy.url.replace("/mcp", "/metrics"))
            .config()
            .proxy(None)
            .build();
        get.call().unwrap().body_mut().read_to_string().unwrap()
    }

    /// Ends the proxy, and says whether its start-up passed and it ended well.
    pub fn finish(mut self) -> bool {
        match &mut self.proxy {
            Proxy::Piped(process, _) => process.wait().unwrap().success(),
            Proxy::Listening(proxy) => {
                // A start-up is judged at a session's first request, and there may have been none.
                let reply = ureq::get(&proxy.url).config().proxy(None).build().call();
                proxy.terminate().success() && !matches!(reply, Err(ureq::Error::StatusCode(403)))
            }
        }
    }
}
