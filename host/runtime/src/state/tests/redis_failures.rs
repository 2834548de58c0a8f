//! A server that is down, full, silent or demoted.

use std::net::TcpListener;
use std::os::unix::fs::symlink;

use crate::state::error::StateError;
use crate::state::redis::IDLE;
use crate::state::store::State;
use crate::state::tests::support::{DAY, OWNER, Storage, Valkey, open, put};

async fn count(state: &State) -> Result<i64, StateError> {
    state.increment(OWNER.global(), "n", 1, None).await
}

fn command(server: &Valkey, words: &[&str]) {
    let mut command = redis::cmd(words[0]);
    command
        .arg(&words[1..])
        .exec(&mut server.connect())
        .unwrap();
}

#[tokio::test]
async fn a_store_opens_while_its_server_is_down_and_works_once_it_is_up() {
    let directory = tempfile::tempdir().unwrap();
    let socket = directory.path().join("socket");
    let state = open(Valkey::url(&socket)).unwrap();
    for _ in 0..2 {
        assert!(matches!(
            count(&state).await,
            Err(StateError::Unavailable(_))
        ));
        assert!(matches!(
            state.resume("s", &[]).await,
            Err(StateError::Unavailable(_))
        ));
        let _server = Valkey::start(&socket);
        assert_eq!(count(&state).await.unwrap(), 1);
    }
}

#[tokio::test]
async fn a_restart_between_two_emissions_goes_unnoticed() {
    let directory = tempfile::tempdir().unwrap();
    let socket = directory.path().join("socket");
    let state = open(Valkey::url(&socket)).unwrap();
    for _ in 0..2 {
        let _server = Valkey::start(&socket);
        state.resume("s", &[]).await.unwrap();
        assert_eq!(count(&state).await.unwrap(), 1);
    }
}

#[tokio::test]
async fn a_server_that_was_demoted_is_left_behind() {
    let directory = tempfile::tempdir().unwrap();
    let [old, new] = ["old", "new"].map(|name| Valkey::start(&directory.path().join(name)));
    let primary = directory.path().join("primary");
    symlink(&old.socket, &primary).unwrap();
    let state = open(Valkey::url(&primary)).unwrap();
    count(&state).await.unwrap();

    let unanswering = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = unanswering.local_addr().unwrap().port().to_string();
    command(&old, &["REPLICAOF", "127.0.0.1", &port]);
    std::fs::remove_file(&primary).unwrap();
    symlink(&new.socket, &primary).unwrap();
    assert_eq!(count(&state).await.unwrap(), 1);
}

#[tokio::test]
async fn a_write_on_a_connection_that_closed_while_idle_is_applied_once() {
    let directory = tempfile::tempdir().unwrap();
    let server = Valkey::start(&directory.path().join("socket"));
    let state = open(Valkey::url(&server.socket)).unwrap();
    for expected in 1..=3 {
        assert_eq!(count(&state).await.unwrap(), expected);
        command(&server, &["CLIENT", "KILL", "TYPE", "normal"]);
        tokio::time::sleep(IDLE).await;
    }
}

#[tokio::test]
async fn a_full_server_renews_leases_and_removes_what_has_ended() {
    let storage = Storage::redis();
    let (state, Storage::Redis { server, .. }) = (storage.open(), &storage) else {
        unreachable!()
    };
    let limit = |bytes| command(server, &["CONFIG", "SET", "maxmemory", bytes]);
    for session in ["abandoned", "ended", "live"] {
        put(&state, OWNER.session(session), "k", "x").await.unwrap();
    }
    let expiring = state.increment(OWNER.global(), "n", 1, Some(DAY));
    expiring.await.unwrap();

    for _ in 0..2 {
        limit("0");
        storage.pass_time(4 * DAY);
        limit("1");
        let kept = state.resume("live", &[(OWNER, "k")]).await.unwrap();
        assert_eq!(kept, [Some("x".to_owned())]);
        state.end_session("ended").await.unwrap();
    }
    let error = state.check_writable().await.unwrap_err().to_string();
    assert!(error.contains("maxmemory: raise that"), "{error}");
    let removed = state.compare_and_swap(OWNER.session("live"), "k", Some("x"), None, None);
    assert!(removed.await.unwrap() && storage.is_empty());
}

#[tokio::test]
async fn a_write_that_got_no_answer_is_not_sent_again() {
    let directory = tempfile::tempdir().unwrap();
    let server = Valkey::start(&directory.path().join("socket"));
    let state = open(Valkey::url(&server.socket)).unwrap();
    count(&state).await.unwrap();

    // This relay passes every command on, and withholds the one answer that holds the sum 2.
    let relay = directory.path().join("relay");
    let listener = tokio::net::UnixListener::bind(&relay).unwrap();
    let socket = server.socket.clone();
    tokio::spawn(async move {
        loop {
            let (client, _) = listener.accept().await.unwrap();
            let upstream = tokio::net::UnixStream::connect(&socket).await.unwrap();
            tokio::spawn(relay_until(client, upstream, b"$1\r\n2\r\n"));
        }
    });
    let relayed = open(Valkey::url(&relay)).unwrap();
    assert!(matches!(
        count(&relayed).await,
        Err(StateError::Unavailable(_))
    ));
    assert_eq!(count(&state).await.unwrap(), 3);
}

/// Hangs up in place of passing `answer` on.
async fn relay_until(
    mut client: tokio::net::UnixStream,
    mut server: tokio::net::UnixStream,
    answer: &[u8],
) -> std::io::Result<()> {
    use tokio::io::{AsyncReadExt, AsyncWriteExt};
    let (mut up, mut down) = ([0; 1024], [0; 1024]);
    loop {
        tokio::select! {
            read = client.read(&mut up) => match &up[..read?] {
                [] => return Ok(()),
                bytes => server.write_all(bytes).await?,
            },
            read = server.read(&mut down) => match &down[..read?] {
                bytes if bytes.is_empty() || bytes == answer => return Ok(()),
                bytes => client.write_all(bytes).await?,
            },
        }
    }
}
