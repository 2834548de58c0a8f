//! A service on loopback, which keeps what it is sent.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::path::Path;
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use rustls::pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject};
use rustls::{ServerConfig, ServerConnection, StreamOwned};

/// It answers by the path:
///
/// | `/echo` | The request's body |
/// | `/mirror` | The value of `authorization`, in a header and as the body |
/// | `/bytes/N` | So many bytes |
/// | `/endless` | A body without end |
/// | `/status/N` | That status |
/// | `/redirect/URL` | A redirect there |
/// | `/cut` | Half of a reply |
/// | `/silent` | Nothing |
pub struct Server {
    pub port: u16,
    seen: Arc<Seen>,
}

#[derive(Default)]
struct Seen {
    connections: AtomicUsize,
    requests: Mutex<Vec<String>>,
}

impl Server {
    pub fn start() -> Self {
        Self::listen(None)
    }

    /// With a certificate for `service.test` and 127.0.0.1, which it writes to `cert.pem` in `dir`.
    pub fn with_tls(dir: &Path) -> Self {
        let arguments = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2 \
            -keyout key.pem -out cert.pem -subj /CN=service.test \
            -addext subjectAltName=DNS:service.test,IP:127.0.0.1 -addext basicConstraints=critical,CA:FALSE";
        let mut openssl = Command::new("openssl");
        openssl.args(arguments.split_whitespace()).current_dir(dir);
        hookcell_tests::plugins::succeed(&mut openssl);
        let certificate = CertificateDer::from_pem_file(dir.join("cert.pem")).unwrap();
        let key = PrivateKeyDer::from_pem_file(dir.join("key.pem")).unwrap();
        #[expect(
            deprecated,
            reason = "ring has no post-quantum key exchange, but builds anywhere"
        )]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let config = ServerConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()
            .unwrap()
            .with_no_client_auth()
            .with_single_cert(vec![certificate], key);
        Self::listen(Some(Arc::new(config.unwrap())))
    }

    fn listen(tls: Option<Arc<ServerConfig>>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let (port, seen) = (
            listener.local_addr().unwrap().port(),
            Arc::<Seen>::default(),
        );
        let shared = Arc::clone(&seen);
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                shared.connections.fetch_add(1, Ordering::SeqCst);
                let (seen, tls) = (Arc::clone(&shared), tls.clone());
                std::thread::spawn(move || match tls {
                    Some(config) => {
                        let connection = ServerConnection::new(config).unwrap();
                        serve(StreamOwned::new(connection, stream), &seen)
                    }
                    None => serve(stream, &seen),
                });
            }
        });
        Self { port, seen }
    }

    pub fn url(&self, path: &str) -> String {
        format!("http://127.0.0.1:{}{path}", self.port)
    }

    /// The key that grants it.
    pub fn grant(&self) -> String {
        format!("grant.http = ['{}']", self.url(""))
    }

    pub fn connections(&self) -> usize {
        self.seen.connections.load(Ordering::SeqCst)
    }

    /// The head of each.
    pub fn requests(&self) -> Vec<String> {
        self.seen.requests.lock().unwrap().clone()
    }
}

fn serve(stream: impl Read + Write, seen: &Seen) -> io::Result<()> {
    let mut stream = BufReader::new(stream);
    loop {
        let mut head = String::new();
        while !head.ends_with("\r\n\r\n") {
            if stream.read_line(&mut head)? == 0 {
                return Ok(());
            }
        }
        let header = |name| head.lines().find_map(|line| line.strip_prefix(name));
        let mut body = vec![0; header("content-length: ").map_or(0, |n| n.parse().unwrap())];
        stream.read_exact(&mut body)?;
        seen.requests.lock().unwrap().push(head.clone());

        let path = &head.split(' ').nth(1).unwrap()[1..];
        let (route, argument) = path.split_once(['/', '?']).unwrap_or((path, ""));
        let key = header("authorization: ").unwrap_or_default();
        let out = stream.get_mut();
        let (status, extra, body) = match route {
            "echo" => ("200", String::new(), body),
            "mirror" => ("401", format!("x-seen: {key}\r\n"), key.into()),
            "bytes" => ("200", String::new(), vec![b'y'; argument.parse().unwrap()]),
            "status" => (argument, String::new(), b"{}".into()),
            "redirect" => ("307", format!("location: {argument}\r\n"), Vec::new()),
            "cut" => return out.write_all(b"HTTP/1.1 200 OK\r\ncontent-length: 9\r\n\r\n{"),
            "silent" => continue,
            "endless" => {
                out.write_all(b"HTTP/1.1 200 OK\r\n\r\n")?;
                return io::copy(&mut io::repeat(b'y'), out).map(drop);
            }
            _ => ("200", String::new(), b"{}".into()),
        };
        let length = body.len();
        let head = format!("HTTP/1.1 {status} X\r\n{extra}content-length: {length}\r\n\r\n");
        out.write_all(&[head.into_bytes(), body].concat())?;
        out.flush()?;
    }
}
