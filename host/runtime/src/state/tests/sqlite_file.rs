//! What is special to a SQLite file.

use crate::policy::StateUrl;
use crate::state::tests::support::{OWNER, open, put};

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

#[tokio::test]
async fn resuming_a_session_with_a_fresh_lease_or_none_needs_no_write_lock() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("state.db");
    let state = open(StateUrl::Sqlite(path.clone())).unwrap();
    put(&state, OWNER.session("s"), "k", "x").await.unwrap();
    let writer = rusqlite::Connection::open(path).unwrap();
    writer.execute_batch("BEGIN IMMEDIATE").unwrap();
    for (session, value) in [("s", Some("x".to_owned())), ("other", None)] {
        assert_eq!(
            state.resume(session, &[(OWNER, "k")]).await.unwrap(),
            [value]
        );
    }
}
