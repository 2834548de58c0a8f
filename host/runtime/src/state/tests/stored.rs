//! State that an earlier build stored.

use std::io::{Read, Write};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};

use crate::state::error::StateError;
use crate::state::space::Owner;
use crate::state::store::State;
use crate::state::tests::support::{DAY, Storage, Valkey, put};

const SESSIONS: Owner<'static> = Owner {
    name: "host:sessions",
    quota: 1000,
};
const BUDGET: Owner<'static> = Owner {
    name: "interceptor:budget",
    quota: 1000,
};
const BUDGET_KEY: &str = "ae48272e5f0227aedc81db7dc5567850";
const LABELS: &str = r#"["untrusted"]"#;
/// What each fixture holds of the session `kept`, in the order of [`assert_holds`].
pub const KEPT: [Option<&str>; 4] = [Some(LABELS), Some("2"), None, Some("2")];

fn folder(fixture: &str) -> PathBuf {
    let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/fixtures");
    fixtures.join(fixture)
}

/// The commands that give a Redis server a fixture's state.
pub fn commands(fixture: &str) -> String {
    std::fs::read_to_string(folder(fixture).join("state.redis")).unwrap()
}

pub fn send(server: &Valkey, commands: &str) {
    let mut socket = UnixStream::connect(&server.socket).unwrap();
    write!(socket, "{commands}\nQUIT\n").unwrap();
    let mut replies = String::new();
    socket.read_to_string(&mut replies).unwrap();
    assert!(
        !replies.lines().any(|reply| reply.starts_with('-')),
        "{replies}"
    );
}

/// A SQLite file and a server, each with the session `kept` as a fixture has it.
fn load(fixture: &str) -> [Storage; 2] {
    [Storage::sqlite(), Storage::redis()].map(|storage| {
        match &storage {
            Storage::Sqlite(directory) => {
                let file = Storage::file(directory);
                std::fs::create_dir(file.parent().unwrap()).unwrap();
                std::fs::copy(folder(fixture).join("state.db"), file).unwrap();
            }
            Storage::Redis { server, .. } => send(server, &commands(fixture)),
            Storage::Memory(_) => unreachable!(),
        }
        storage
    })
}

/// Adds a start-up deny, and makes every value expire in a day, as release 0.1.0 would have.
fn deny_and_expire(storage: &Storage) {
    let expires = jiff::Timestamp::now().as_millisecond() + DAY.as_millis() as i64;
    match storage {
        Storage::Sqlite(directory) => rusqlite::Connection::open(Storage::file(directory))
            .unwrap()
            .execute_batch(&format!(
                "INSERT INTO entries VALUES ('kept', 'host:sessions', 'denied', NULL, 138, '');
                UPDATE entries SET expires_ms = {expires};"
            ))
            .unwrap(),
        Storage::Redis { server, .. } => send(
            server,
            &format!(
                r#"ZADD hookcell:1:addresses 0 "kept\xffhost:sessions\xffdenied"
                HSET hookcell:1:values "kept\xffhost:sessions\xffdenied" ""
                HINCRBY hookcell:1:usage host:sessions 138
                ZUNIONSTORE hookcell:1:expiries 1 hookcell:1:addresses
                EVAL "for _, at in ipairs(redis.call('ZRANGE', KEYS[1], 0, -1)) do redis.call('ZADD', KEYS[1], {expires}, at) end" 1 hookcell:1:expiries"#
            ),
        ),
        Storage::Memory(_) => unreachable!(),
    }
}

pub async fn assert_holds(state: &State, expected: [Option<&str>; 4]) {
    let wanted = [
        (Owner::LABELS, "labels"),
        (SESSIONS, "steps"),
        (SESSIONS, "denied"),
        (BUDGET, BUDGET_KEY),
    ];
    let values = state.resume("kept", &wanted).await.unwrap();
    assert_eq!(
        Vec::from_iter(values.iter().map(Option::as_deref)),
        expected
    );
}

#[tokio::test]
async fn the_labels_and_deny_of_0_1_0_stop_expiring_under_a_live_session() {
    for storage in load("0.1.0/project") {
        deny_and_expire(&storage);
        let state = storage.open();
        assert_holds(&state, [Some(LABELS), Some("2"), Some(""), Some("2")]).await;
        for _ in 0..3 {
            storage.pass_time(6 * DAY);
            assert_holds(&state, [Some(LABELS), Some("2"), Some(""), None]).await;
        }
        storage.pass_time(8 * DAY);
        state.resume("other", &[]).await.unwrap();
        assert_holds(&state, [None; 4]).await;
        assert!(storage.is_empty());
    }
}

#[tokio::test]
async fn stored_values_open_whole_and_count_toward_their_sessions_quota() {
    for storage in ["0.1.0/project", "0.2.0/leases"].into_iter().flat_map(load) {
        let (state, space) = (storage.open(), BUDGET.session("kept"));
        assert_holds(&state, KEPT).await;
        let room = BUDGET.quota - space.cost(BUDGET_KEY, "2") - space.cost("k", "");
        let over = put(&state, space, "k", &"x".repeat(room + 1)).await;
        assert!(matches!(over, Err(StateError::Full)));
        assert!(put(&state, space, "k", &"x".repeat(room)).await.unwrap());
        state.end_session("kept").await.unwrap();
        assert!(storage.is_empty());
    }
}
