//! TLS, Sentinel and cluster mode, with real servers on loopback.

use std::net::TcpListener;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use redis::{FromRedisValue, Value};
use tempfile::TempDir;

use crate::policy::Config;
use crate::state::error::StateError;
use crate::state::store::State;
use crate::state::tests::stored::{KEPT, assert_holds, commands, send};
use crate::state::tests::support::{OWNER, Valkey};

/// A server on a port of its own. Tests control it through its socket.
struct Server {
    valkey: Valkey,
    port: u16,
    _directory: TempDir,
}

fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0")
        .unwrap()
        .local_addr()
        .unwrap()
        .port()
}

impl Server {
    /// `PORT` in `settings` stands for its port.
    fn start(settings: &str) -> Self {
        let (directory, port) = (tempfile::tempdir().unwrap(), free_port());
        let settings = settings.replace("PORT", &port.to_string());
        let valkey = Valkey::start_with(&directory.path().join("socket"), &settings);
        // It answers, if only to ask for a password, once all its ports are open.
        redis::cmd("PING").exec(&mut valkey.connect()).ok();
        Self {
            valkey,
            port,
            _directory: directory,
        }
    }

    fn ask<T: FromRedisValue>(&self, command: &str) -> T {
        let words = Vec::from_iter(command.split(' '));
        let answer = redis::cmd(words[0])
            .arg(&words[1..])
            .query(&mut self.valkey.connect());
        answer.unwrap_or_else(|error| panic!("{command}: {error}"))
    }

    fn tell(&self, command: &str) {
        self.ask::<Value>(command);
    }

    fn await_answer(&self, command: &str, part: &str) {
        for _ in 0..3000 {
            if format!("{:?}", self.ask::<Value>(command)).contains(part) {
                return;
            }
            std::thread::sleep(Duration::from_millis(20));
        }
        panic!("{command} never gave {part}");
    }
}

fn open(url: &str, ca_file: Option<&Path>) -> Result<State, StateError> {
    let ca_file = ca_file.map(|file| format!("state.ca_file = {file:?}"));
    let text = format!("state.url = '{url}'\n{}", ca_file.unwrap_or_default());
    State::open(
        &Config::from_toml(&text, "hookcell.toml").unwrap().state,
        false,
    )
}

async fn count(state: &State) -> Result<i64, StateError> {
    state.increment(OWNER.global(), "n", 1, None).await
}

/// Makes `ca.pem`, and returns the settings of a server with its certificate for 127.0.0.1.
fn certify(directory: &Path) -> String {
    let key = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2";
    for rest in [
        "-subj /CN=ca -keyout ca.key -out ca.pem",
        "-subj /CN=server -keyout server.key -out server.pem -CA ca.pem -CAkey ca.key \
         -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE",
    ] {
        let mut openssl = Command::new("openssl");
        openssl.args(key.split(' ').chain(rest.split_whitespace()));
        let output = openssl
            .current_dir(directory)
            .output()
            .expect("install openssl");
        assert!(output.status.success(), "{output:?}");
    }
    let at = directory.display();
    format!(
        "tls-port PORT\ntls-auth-clients no\ntls-replication yes\ntls-ca-cert-file {at}/ca.pem
        tls-cert-file {at}/server.pem\ntls-key-file {at}/server.key"
    )
}

#[tokio::test]
async fn tls_needs_the_right_authority_name_and_password() {
    let directory = tempfile::tempdir().unwrap();
    let server = Server::start(&format!(
        "{}\nrequirepass s3cret",
        certify(directory.path())
    ));
    let ca = directory.path().join("ca.pem");
    let url = |login_and_host| format!("rediss://{login_and_host}:{}", server.port);
    let state = open(&url(":s3cret@127.0.0.1"), Some(&ca)).unwrap();
    assert_eq!(count(&state).await.unwrap(), 1);
    for (url, ca, cause) in [
        (url(":s3cret@127.0.0.1"), None, "UnknownIssuer"),
        (url(":s3cret@localhost"), Some(&*ca), "not valid for name"),
        (url(":s3cret-not@127.0.0.1"), Some(&*ca), "WRONGPASS"),
    ] {
        let error = count(&open(&url, ca).unwrap())
            .await
            .unwrap_err()
            .to_string();
        assert!(
            error.contains(cause) && !error.contains("s3cret"),
            "{error}"
        );
    }
    let key = directory.path().join("ca.key");
    let error = open(&url("127.0.0.1"), Some(&key))
        .err()
        .unwrap()
        .to_string();
    assert!(error.contains("no certificate"), "{error}");
}

#[test]
fn no_password_is_shown_and_a_ca_needs_tls() {
    for url in [
        "rediss://user:s3cret@host",
        "redis://:a?s3cret@host",
        "redis+cluster://:s3cret/s3cret@one,two",
        "redis+sentinel://:s3cret@one,two?sentinel_password=s3cret",
        "redis+sentinel://one/main?sentinel_password=a@s3cret",
        "redis+unix:///socket?pass=a@s3cret",
    ] {
        let config = Config::from_toml(&format!("state.url = '{url}'"), "a.toml").unwrap();
        let error = open(url, None).err();
        let shown = format!("{} {:?} {error:?}", config.state.url, config.state);
        assert!(!shown.contains("s3cret"), "{shown}");
    }
    let plain = Config::from_toml(
        "state = { url = 'redis://host', ca_file = 'ca.pem' }",
        "a.toml",
    );
    assert_eq!(plain.err().unwrap().key(), Some("state.ca_file"));
}

#[tokio::test]
async fn a_failover_by_sentinel_is_followed_over_tls() {
    let directory = tempfile::tempdir().unwrap();
    let tls = certify(directory.path());
    let data = format!("{tls}\nrepl-diskless-sync-delay 0\nuser app on >s3cret ~hookcell:* +@all");
    let primary = Server::start(&data);
    let replica = Server::start(&format!("{data}\nreplicaof 127.0.0.1 {}", primary.port));
    primary.await_answer("INFO replication", "state=online");
    let sentinel = Server::start(&format!(
        "{tls}\nsentinel monitor main 127.0.0.1 {} 1\nuser asker on >p@ss +@all",
        primary.port
    ));
    let url = format!(
        "rediss+sentinel://app:s3cret@127.0.0.1:{},127.0.0.1:{}/main/2\
         ?sentinel_username=asker&sentinel_password=p%40ss",
        free_port(),
        sentinel.port
    );
    let state = open(&url, Some(&directory.path().join("ca.pem"))).unwrap();
    assert_eq!(count(&state).await.unwrap(), 1);
    replica.await_answer("INFO keyspace", "db2");
    sentinel.await_answer("SENTINEL REPLICAS main", r#""ok""#);

    drop(primary);
    sentinel.tell("SENTINEL FAILOVER main");
    sentinel.await_answer(
        "SENTINEL GET-MASTER-ADDR-BY-NAME main",
        &replica.port.to_string(),
    );
    assert_eq!(count(&state).await.unwrap(), 2);
}

/// A node of a cluster, and the port of its bus.
fn node() -> (Server, u16) {
    let bus = free_port();
    let settings = format!("port PORT\ncluster-enabled yes\ncluster-port {bus}");
    (Server::start(&settings), bus)
}

#[tokio::test]
async fn a_cluster_takes_over_released_state_and_is_followed_when_our_slot_moves() {
    let ((first, _), (second, bus)) = (node(), node());
    first.tell("CLUSTER SET-CONFIG-EPOCH 1");
    second.tell("CLUSTER SET-CONFIG-EPOCH 2");
    first.tell("CLUSTER ADDSLOTSRANGE 0 16383");
    first.tell(&format!("CLUSTER MEET 127.0.0.1 {} {bus}", second.port));
    let [from, to]: [String; 2] = [&first, &second].map(|node| node.ask("CLUSTER MYID"));
    for (node, other) in [(&first, &to), (&second, &from)] {
        node.await_answer("CLUSTER INFO", "cluster_state:ok");
        node.await_answer("CLUSTER NODES", other);
    }
    send(&first.valkey, &commands("0.1.0/project"));

    // A plain URL, and of the node that has none of our keys.
    let state = open(&format!("redis://127.0.0.1:{}", second.port), None).unwrap();
    assert_holds(&state, KEPT).await;
    assert_eq!(count(&state).await.unwrap(), 1);
    let keys: Vec<String> = first.ask("KEYS *");
    assert!(
        keys.iter()
            .all(|key| key.starts_with("hookcell:1:{hookcell}:")),
        "{keys:?}"
    );

    let slot: u16 = first.ask("CLUSTER KEYSLOT hookcell");
    second.tell(&format!("CLUSTER SETSLOT {slot} IMPORTING {from}"));
    first.tell(&format!("CLUSTER SETSLOT {slot} MIGRATING {to}"));
    let migrate = format!("MIGRATE 127.0.0.1 {}  0 5000 KEYS", second.port);
    first.tell(&format!("{migrate} {}", keys.join(" ")));
    let finish = async {
        tokio::time::sleep(Duration::from_millis(100)).await;
        for node in [&second, &first] {
            node.tell(&format!("CLUSTER SETSLOT {slot} NODE {to}"));
        }
    };
    assert_eq!(tokio::join!(count(&state), finish).0.unwrap(), 2);

    let nodes = format!(
        "redis+cluster://127.0.0.1:{},127.0.0.1:{}",
        free_port(),
        first.port
    );
    assert_eq!(count(&open(&nodes, None).unwrap()).await.unwrap(), 3);
}

#[tokio::test]
async fn what_a_cluster_stored_opens_whole() {
    let (node, _) = node();
    node.tell("CLUSTER ADDSLOTSRANGE 0 16383");
    node.await_answer("CLUSTER INFO", "cluster_state:ok");
    let stored = commands("0.2.0/leases").replace("hookcell:1:", "hookcell:1:{hookcell}:");
    send(&node.valkey, &stored);
    let state = open(&format!("redis+cluster://127.0.0.1:{}", node.port), None).unwrap();
    assert_holds(&state, KEPT).await;
}
