//! One suite, run on every back end.

use std::time::Duration;

use super::*;

const OWNER: Owner<'static> = Owner {
    name: "one",
    quota: 2000,
};
const OTHER: Owner<'static> = Owner {
    name: "other",
    ..OWNER
};
const BRIEF: Duration = Duration::from_millis(30);
const LONG: Option<Duration> = Some(Duration::from_hours(1));

/// A store, and whatever must live as long as it does.
type Fixture = (State, Box<dyn Send>);

fn open(url: StateUrl) -> Result<State, StateError> {
    State::open(
        &StateConfig {
            url,
            ..StateConfig::default()
        },
        false,
    )
}

fn memory() -> Fixture {
    (open(StateUrl::Memory).unwrap(), Box::new(()))
}

fn sqlite() -> Fixture {
    let directory = tempfile::tempdir().unwrap();
    (
        open(StateUrl::Sqlite(directory.path().join("new/state.db"))).unwrap(),
        Box::new(directory),
    )
}

/// The server that `scripts/setup` installs. It ends when this is dropped.
struct Server(std::process::Child);

impl Drop for Server {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).ok();
    }
}

fn redis() -> Fixture {
    let directory = tempfile::tempdir().unwrap();
    let socket = directory.path().join("socket");
    let server = std::process::Command::new(concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/../../.tools/bin/valkey-server"
    ))
    .args(["--port", "0", "--save", "", "--unixsocket"])
    .arg(&socket)
    .stdout(std::process::Stdio::null())
    .spawn();
    let mut server = Server(server.expect("run scripts/setup"));
    while std::os::unix::net::UnixStream::connect(&socket).is_err() {
        assert!(server.0.try_wait().unwrap().is_none(), "the server ended");
        std::thread::sleep(Duration::from_millis(5));
    }
    let url = StateUrl::Redis(format!("redis+unix://{}", socket.display()));
    (open(url).unwrap(), Box::new((server, directory)))
}

macro_rules! on_every_backend {
    ($($test:ident),* $(,)?) => {$(
        mod $test {
            on_every_backend!(@each $test: memory, sqlite, redis);
        }
    )*};
    (@each $test:ident: $($backend:ident),*) => {$(
        #[tokio::test(flavor = "multi_thread")]
        async fn $backend() {
            let (state, _keep) = super::$backend();
            super::$test(state).await;
        }
    )*};
}

on_every_backend!(
    a_swap_happens_only_on_the_expected_value,
    counters_are_exact_under_overlap,
    an_entry_expires_and_a_counter_keeps_its_first_expiry,
    a_full_quota_fails_the_write_and_evicts_nothing,
    owners_and_sessions_are_apart,
);

async fn put(state: &State, space: Space<'_>, key: &str, value: &str) -> Result<bool, StateError> {
    state
        .compare_and_swap(space, key, None, Some(value), None)
        .await
}

async fn a_swap_happens_only_on_the_expected_value(state: State) {
    let (space, key) = (OWNER.global(), "k\0'é");
    let swap = async |expected, value| {
        state
            .compare_and_swap(space, key, expected, value, None)
            .await
            .unwrap()
    };
    assert!(!swap(Some(""), Some("a")).await);
    assert!(swap(None, Some("")).await);
    assert!(!swap(None, Some("b")).await);
    assert!(swap(Some(""), Some("b\0😀")).await);
    assert_eq!(
        state.get(space, key).await.unwrap().as_deref(),
        Some("b\0😀")
    );
    assert_eq!(state.keys(space).await.unwrap(), [key]);
    assert!(matches!(
        state.increment(space, key, 1, None).await,
        Err(StateError::NotACounter)
    ));
    assert!(swap(Some("b\0😀"), None).await);
    assert_eq!(state.get(space, key).await.unwrap(), None);
}

async fn counters_are_exact_under_overlap(state: State) {
    let mut tasks = tokio::task::JoinSet::new();
    for _ in 0..200 {
        let state = state.clone();
        tasks.spawn(async move { state.increment(OWNER.global(), "n", 1, None).await.unwrap() });
    }
    let mut sums = tasks.join_all().await;
    sums.sort_unstable();
    assert_eq!(sums, (1..=200).collect::<Vec<_>>());
    let add = async |by| state.increment(OWNER.global(), "n", by, None).await;
    assert_eq!(add(i64::MAX - 200).await.unwrap(), i64::MAX);
    assert!(matches!(add(1).await, Err(StateError::NotACounter)));
    assert_eq!(add(-1).await.unwrap(), i64::MAX - 1);
    for text in ["+1", "01", " 1", "1.0", ""] {
        put(&state, OTHER.global(), text, text).await.unwrap();
        let sum = state.increment(OTHER.global(), text, 1, None).await;
        assert!(matches!(sum, Err(StateError::NotACounter)), "{text:?}");
    }
}

async fn an_entry_expires_and_a_counter_keeps_its_first_expiry(state: State) {
    let space = OWNER.session("s");
    state
        .compare_and_swap(space, "brief", None, Some("x"), Some(BRIEF))
        .await
        .unwrap();
    state
        .increment(space, "window", 1, Some(BRIEF))
        .await
        .unwrap();
    state.increment(space, "long", 1, LONG).await.unwrap();
    state
        .increment(space, "long", 1, Some(BRIEF))
        .await
        .unwrap();
    state
        .increment(OWNER.global(), "ever", 1, Some(Duration::MAX))
        .await
        .unwrap();
    tokio::time::sleep(2 * BRIEF).await;
    assert_eq!(state.get(space, "brief").await.unwrap(), None);
    assert_eq!(state.keys(space).await.unwrap(), ["long"]);
    assert_eq!(state.increment(space, "window", 1, LONG).await.unwrap(), 1);
    assert_eq!(state.increment(space, "long", 1, LONG).await.unwrap(), 3);
    assert_eq!(state.keys(OWNER.global()).await.unwrap(), ["ever"]);
}

async fn a_full_quota_fails_the_write_and_evicts_nothing(state: State) {
    let large = "x".repeat(1200);
    assert!(put(&state, OWNER.session("a"), "k", &large).await.unwrap());
    assert!(matches!(
        put(&state, OWNER.session("b"), "k", &large).await,
        Err(StateError::Full)
    ));
    let grown = state
        .compare_and_swap(
            OWNER.session("a"),
            "k",
            Some(&large),
            Some(&large.repeat(2)),
            None,
        )
        .await;
    assert!(matches!(grown, Err(StateError::Full)));
    assert_eq!(
        state.get(OWNER.session("a"), "k").await.unwrap().as_ref(),
        Some(&large)
    );
    assert!(put(&state, OTHER.global(), "k", &large).await.unwrap());

    // Ending a session makes room, and so does expiry.
    state.end_session("a").await.unwrap();
    assert!(
        state
            .compare_and_swap(OWNER.session("b"), "k", None, Some(&large), Some(BRIEF))
            .await
            .unwrap()
    );
    tokio::time::sleep(2 * BRIEF).await;
    assert!(put(&state, OWNER.global(), "k", &large).await.unwrap());
}

async fn owners_and_sessions_are_apart(state: State) {
    let spaces = [
        OWNER.session("a"),
        OTHER.session("a"),
        OWNER.session("ab"),
        OWNER.global(),
    ];
    for space in spaces {
        assert!(put(&state, space, "k", "x").await.unwrap());
    }
    state.end_session("a").await.unwrap();
    for (space, kept) in spaces.into_iter().zip([0, 0, 1, 1]) {
        assert_eq!(state.keys(space).await.unwrap().len(), kept, "{space:?}");
    }
}

#[test]
fn a_file_that_is_not_this_format_is_refused_and_left_alone() {
    for (setup, cure) in [
        ("CREATE TABLE orders (id)", "another program's database"),
        (
            "PRAGMA application_id = 1215262571; PRAGMA user_version = 2",
            "upgrade Hookcell",
        ),
    ] {
        let file = tempfile::NamedTempFile::new().unwrap();
        rusqlite::Connection::open(file.path())
            .unwrap()
            .execute_batch(setup)
            .unwrap();
        let before = std::fs::read(file.path()).unwrap();
        assert!(
            open(StateUrl::Sqlite(file.path().into()))
                .err()
                .unwrap()
                .to_string()
                .contains(cure)
        );
        assert_eq!(std::fs::read(file.path()).unwrap(), before);
    }
}

#[tokio::test]
async fn the_log_of_short_lived_users_stays_short() {
    let directory = tempfile::tempdir().unwrap();
    for count in 1..=300 {
        let state = open(StateUrl::Sqlite(directory.path().join("state.db"))).unwrap();
        assert_eq!(
            state
                .increment(OWNER.session("s"), "n", 1, None)
                .await
                .unwrap(),
            count
        );
        let log = std::fs::metadata(directory.path().join("state.db-wal")).unwrap();
        assert!(log.len() < 300 << 10, "{} bytes after {count}", log.len());
    }
}
