//! What is special to a SQLite file.

use crate::policy::StateUrl;
use crate::state::space::Owner;
use crate::state::tests::support::{HOUR, MINUTE, OWNER, Storage, open, put};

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
async fn the_log_of_a_long_lived_user_stays_short() {
    let directory = tempfile::tempdir().unwrap();
    let state = open(StateUrl::Sqlite(directory.path().join("state.db"))).unwrap();
    for count in 1..=3000 {
        let sum = state.increment(OWNER.session("s"), "n", 1, None).await;
        assert_eq!(sum.unwrap(), count);
    }
    let log = std::fs::metadata(directory.path().join("state.db-wal")).unwrap();
    assert!(log.len() < 5 << 20, "{} bytes", log.len());
}

#[tokio::test]
async fn a_write_that_waits_for_the_lock_leaves_its_thread_free_and_counts_once() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("state.db");
    let state = open(StateUrl::Sqlite(path.clone())).unwrap();
    let writer = rusqlite::Connection::open(path).unwrap();
    for count in 1..=2 {
        writer.execute_batch("BEGIN IMMEDIATE").unwrap();
        let (sum, ()) = tokio::join!(
            biased;
            state.increment(OWNER.session("s"), "n", 1, None),
            async { writer.execute_batch("COMMIT").unwrap() },
        );
        assert_eq!(sum.unwrap(), count);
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

const PAYLOAD: &str = "card-4929-1881";

/// Another process reads the files, since closing one here would drop SQLite's locks on it.
fn holds_payload(storage: &Storage) -> bool {
    let Storage::Sqlite(directory) = storage else {
        unreachable!()
    };
    let mut search = std::process::Command::new("grep");
    let status = search
        .args(["-rqa", PAYLOAD])
        .arg(directory.path())
        .status();
    status.unwrap().success()
}

#[tokio::test]
async fn the_question_of_a_killed_asker_is_erased_by_the_next_use_after_it_expires() {
    let (storage, requests) = (Storage::sqlite(), Owner::REQUESTS.global());
    let state = storage.open();
    for next_use in ["emission", "list", "write"] {
        let asked = state.compare_and_swap(requests, "id", None, Some(PAYLOAD), Some(MINUTE));
        assert!(asked.await.unwrap() && holds_payload(&storage));
        storage.pass_time(HOUR);
        match next_use {
            "emission" => drop(state.resume("s", &[]).await.unwrap()),
            "list" => drop(state.keys(Owner::SLOTS.global()).await.unwrap()),
            _ => state.check_writable().await.unwrap(),
        }
        assert!(!holds_payload(&storage), "{next_use}");
    }
}

#[tokio::test]
async fn payload_that_a_long_read_held_in_place_is_erased_by_the_next_process() {
    let (storage, requests) = (Storage::sqlite(), Owner::REQUESTS.global());
    let state = storage.open();
    put(&state, requests, "id", PAYLOAD).await.unwrap();
    let StateUrl::Sqlite(path) = state.url() else {
        unreachable!()
    };
    let backup = rusqlite::Connection::open(path).unwrap();
    backup.execute_batch("BEGIN").unwrap();
    backup
        .query_row("SELECT count(*) FROM entries", [], |_| Ok(()))
        .unwrap();
    let removed = state.compare_and_swap(requests, "id", Some(PAYLOAD), None, None);
    assert!(removed.await.unwrap() && holds_payload(&storage));
    backup.execute_batch("COMMIT").unwrap();
    storage.open().resume("s", &[]).await.unwrap();
    assert!(!holds_payload(&storage));
}

#[tokio::test]
async fn many_questions_that_overlap_leave_nothing_in_the_pages_that_they_shared() {
    let (storage, requests) = (Storage::sqlite(), Owner::REQUESTS.global());
    let state = storage.open();
    let question = |number: usize| (number.to_string(), PAYLOAD.repeat(1 + number * 37 % 90));
    for (id, text) in (0..100).map(question) {
        put(&state, requests, &id, &text).await.unwrap();
        put(&state, OWNER.session(&id), "k", "stays").await.unwrap();
    }
    for (id, text) in (0..100).map(|number| question(number * 31 % 100)) {
        let removed = state.compare_and_swap(requests, &id, Some(&text), None, None);
        assert!(removed.await.unwrap());
    }
    assert!(!holds_payload(&storage));
}

#[tokio::test]
async fn an_interceptors_payload_is_erased_with_its_key_or_its_session() {
    let (storage, space) = (Storage::sqlite(), OWNER.session("s"));
    let state = storage.open();
    for end in ["removal", "shutdown", "expiry"] {
        put(&state, space, "payload:0", PAYLOAD).await.unwrap();
        assert!(holds_payload(&storage));
        match end {
            "removal" => {
                let removed = state.compare_and_swap(space, "payload:0", Some(PAYLOAD), None, None);
                assert!(removed.await.unwrap());
            }
            "shutdown" => state.end_session("s").await.unwrap(),
            _ => {
                storage.pass_time(200 * HOUR);
                state.check_writable().await.unwrap();
            }
        }
        assert!(!holds_payload(&storage), "{end}");
    }
}
