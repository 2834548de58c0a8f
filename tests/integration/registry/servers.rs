//! A real registry, and a scripted server to put in front of it.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::{Child, Stdio};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use super::*;

pub struct Registry {
    pub host: String,
    server: Child,
    _storage: tempfile::TempDir,
}

impl Registry {
    pub fn start() -> Self {
        Self::with_tls(Value::Null)
    }

    pub fn with_tls(tls: Value) -> Self {
        let storage = tempfile::tempdir().unwrap();
        let (config, log) = (
            storage.path().join("config.yml"),
            storage.path().join("log"),
        );
        let settings = json!({
            "version": "0.1",
            "storage": {"filesystem": {"rootdirectory": storage.path()}},
            "http": {"addr": "127.0.0.1:0", "tls": tls},
        });
        fs::write(&config, settings.to_string()).unwrap();
        let mut command = tool("docker-registry");
        command.arg("serve").arg(config).stdout(Stdio::null());
        let server = command
            .stderr(fs::File::create(&log).unwrap())
            .spawn()
            .unwrap();
        let mut registry = Self {
            host: String::new(),
            server,
            _storage: storage,
        };
        loop {
            let said = fs::read_to_string(&log).unwrap();
            let rest = said.split_once("listening on ").map(|(_, rest)| rest);
            if let Some((host, _)) = rest.and_then(|rest| rest.split_once(['"', ','])) {
                registry.host = host.to_owned();
                return registry;
            }
            assert!(registry.server.try_wait().unwrap().is_none(), "{said}");
            thread::sleep(Duration::from_millis(20));
        }
    }

    pub fn source(&self, name: &str) -> String {
        format!("oci://{}/{name}", self.host)
    }
}

impl Drop for Registry {
    fn drop(&mut self) {
        self.server.kill().ok();
        self.server.wait().ok();
    }
}

#[derive(Clone, Debug)]
pub struct Request {
    pub method: String,
    pub path: String,
    headers: Vec<String>,
    pub body: Vec<u8>,
}

impl Request {
    fn read(client: &TcpStream) -> Option<Self> {
        let mut reader = BufReader::new(client);
        let lines = (&mut reader).lines().map_while(Result::ok);
        let mut headers = Vec::from_iter(lines.take_while(|line| !line.is_empty()));
        let first = (!headers.is_empty()).then(|| headers.remove(0))?;
        let mut words = first.split(' ').map(str::to_owned);
        let (method, path) = (words.next()?, words.next()?);
        let mut request = Self {
            method,
            path,
            headers,
            body: Vec::new(),
        };
        let length = request
            .header("content-length")
            .map_or(0, |it| it.parse().unwrap());
        reader.take(length).read_to_end(&mut request.body).ok()?;
        Some(request)
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        let mut pairs = self.headers.iter().filter_map(|line| line.split_once(": "));
        Some(pairs.find(|(key, _)| key.eq_ignore_ascii_case(name))?.1)
    }
}

pub enum Reply {
    /// What the real registry answers.
    Forward,
    /// That, with its last byte changed.
    Changed,
    /// That, without its last byte.
    Cut,
    /// A status, header lines and a body.
    Own(u16, String, String),
    /// A status, and a body that never ends.
    Endless(u16),
    Silence,
    /// Joins the client to the real registry, as a proxy does.
    Tunnel,
}

impl Reply {
    pub fn redirect(to: &str) -> Self {
        Self::Own(307, format!("Location: {to}\r\n"), String::new())
    }

    pub fn challenge(challenge: &str) -> Self {
        Self::Own(
            401,
            format!("WWW-Authenticate: {challenge}\r\n"),
            String::new(),
        )
    }

    pub fn json(body: &Value) -> Self {
        Self::Own(
            200,
            "Content-Type: application/json\r\n".to_owned(),
            body.to_string(),
        )
    }

    fn send(self, request: &Request, mut client: TcpStream, upstream: &str) -> io::Result<()> {
        let real = || {
            let mut server = TcpStream::connect(upstream)?;
            let (method, path, headers) =
                (&request.method, &request.path, request.headers.join("\r\n"));
            write!(
                server,
                "{method} {path} HTTP/1.1\r\nConnection: close\r\n{headers}\r\n\r\n"
            )?;
            server.write_all(&request.body)?;
            let mut answer = Vec::new();
            server.read_to_end(&mut answer).map(|_| answer)
        };
        match self {
            Self::Forward => client.write_all(&real()?),
            Self::Changed => {
                let mut answer = real()?;
                *answer.last_mut().unwrap() ^= 1;
                client.write_all(&answer)
            }
            Self::Cut => client.write_all(real()?.split_last().unwrap().1),
            Self::Own(status, headers, body) => write!(
                client,
                "HTTP/1.1 {status} X\r\nConnection: close\r\nContent-Length: {}\r\n{headers}\r\n{body}",
                body.len()
            ),
            Self::Endless(status) => {
                write!(client, "HTTP/1.1 {status} X\r\nConnection: close\r\n\r\n")?;
                let spaces = vec![b' '; 1 << 20];
                // Past every limit, and yet an end if the client has none.
                (0..1024).try_for_each(|_| client.write_all(&spaces))
            }
            Self::Silence => client.read_to_end(&mut Vec::new()).map(drop),
            Self::Tunnel => {
                let mut server = TcpStream::connect(upstream)?;
                client.write_all(b"HTTP/1.1 200 OK\r\n\r\n")?;
                let (mut from, mut to) = (client.try_clone()?, server.try_clone()?);
                thread::spawn(move || io::copy(&mut from, &mut to));
                io::copy(&mut server, &mut client).map(drop)
            }
        }
    }
}

pub struct Front {
    pub host: String,
    seen: Arc<Mutex<Vec<Request>>>,
}

impl Front {
    pub fn start(registry: &Registry, script: impl Fn(&Request) -> Reply + Send + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let host = listener.local_addr().unwrap().to_string();
        let (seen, upstream) = (Arc::new(Mutex::new(Vec::new())), registry.host.clone());
        let log = Arc::clone(&seen);
        thread::spawn(move || {
            for client in listener.incoming().flatten() {
                if let Some(request) = Request::read(&client) {
                    log.lock().unwrap().push(request.clone());
                    let (reply, upstream) = (script(&request), upstream.clone());
                    thread::spawn(move || reply.send(&request, client, &upstream));
                }
            }
        });
        Self { host, seen }
    }

    pub fn source(&self, name: &str) -> String {
        format!("oci://{}/{name}", self.host)
    }

    pub fn seen(&self) -> Vec<Request> {
        self.seen.lock().unwrap().clone()
    }
}
