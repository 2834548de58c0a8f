//! One suite, run on every back end.

use std::time::Duration;

use crate::state::error::StateError;
use crate::state::store::State;
use crate::state::tests::support::{DAY, HOUR, MINUTE, OTHER, OWNER, Storage, put};

macro_rules! on_every_backend {
    ($($test:ident),* $(,)?) => {$(
        mod $test {
            on_every_backend!(@each $test: memory, sqlite, redis);
        }
    )*};
    (@each $test:ident: $($backend:ident),*) => {$(
        #[tokio::test(flavor = "multi_thread")]
        async fn $backend() {
            let storage = super::Storage::$backend();
            super::$test(storage.open(), &storage).await;
        }
    )*};
}

on_every_backend!(
    a_swap_happens_only_on_the_expected_value,
    several_values_are_set_in_order_within_the_quota,
    counters_are_exact_under_overlap,
    an_entry_expires_and_a_counter_keeps_its_first_expiry,
    a_full_quota_fails_the_write_and_evicts_nothing,
    owners_and_sessions_are_apart,
    a_session_in_use_keeps_all_its_values_past_its_ttl,
    a_session_ends_whole_and_never_early,
    a_raised_ttl_applies_from_the_next_use,
    an_abandoned_session_is_swept_without_being_asked_about,
    a_session_with_no_values_takes_no_room,
    past_the_total_the_sessions_idle_longest_make_room,
    a_flood_of_sessions_never_evicts_a_live_one,
);

async fn a_swap_happens_only_on_the_expected_value(state: State, _: &Storage) {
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

async fn several_values_are_set_in_order_within_the_quota(state: State, storage: &Storage) {
    let (one, other) = (OWNER.session("a"), OTHER.session("b"));
    put(&state, one, "old", "0").await.unwrap();
    let values = [(one, "old", "1"), (other, "k", "2"), (other, "k", "33")];
    state.set_all(&values).await.unwrap();
    let read = async || (state.get(one, "old").await, state.get(other, "k").await);
    assert!(matches!(read().await, (Ok(Some(a)), Ok(Some(b))) if a == "1" && b == "33"));

    let full = state
        .set_all(&[(one, "old", &"x".repeat(OWNER.quota))])
        .await;
    assert!(matches!(full, Err(StateError::Full)));
    assert!(matches!(read().await, (Ok(Some(a)), _) if a == "1"));

    storage.pass_time(8 * DAY);
    assert!(matches!(read().await, (Ok(None), Ok(None))));
}

async fn counters_are_exact_under_overlap(state: State, _: &Storage) {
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

async fn an_entry_expires_and_a_counter_keeps_its_first_expiry(state: State, storage: &Storage) {
    let space = OWNER.session("s");
    state
        .compare_and_swap(space, "brief", None, Some("x"), Some(MINUTE))
        .await
        .unwrap();
    state
        .increment(space, "window", 1, Some(MINUTE))
        .await
        .unwrap();
    state.increment(space, "long", 1, Some(HOUR)).await.unwrap();
    state
        .increment(space, "long", 1, Some(MINUTE))
        .await
        .unwrap();
    state
        .increment(OWNER.global(), "ever", 1, Some(Duration::MAX))
        .await
        .unwrap();
    storage.pass_time(2 * MINUTE);
    assert_eq!(state.get(space, "brief").await.unwrap(), None);
    assert_eq!(state.keys(space).await.unwrap(), ["long"]);
    assert_eq!(
        state
            .increment(space, "window", 1, Some(HOUR))
            .await
            .unwrap(),
        1
    );
    assert_eq!(
        state.increment(space, "long", 1, Some(HOUR)).await.unwrap(),
        3
    );
    assert_eq!(state.keys(OWNER.global()).await.unwrap(), ["ever"]);
}

async fn a_full_quota_fails_the_write_and_evicts_nothing(state: State, storage: &Storage) {
    let large = "x".repeat(1200);
    assert!(put(&state, OWNER.session("a"), "k", &large).await.unwrap());
    assert!(matches!(
        put(&state, OWNER.session("a"), "second", &large).await,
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

    // Each other space has a quota of its own.
    for space in [OTHER.session("a"), OWNER.session("b"), OWNER.global()] {
        assert!(put(&state, space, "k", &large).await.unwrap());
        assert!(matches!(
            put(&state, space, "second", &large).await,
            Err(StateError::Full)
        ));
    }

    // Ending a session makes room, and so does expiry.
    state.end_session("a").await.unwrap();
    let brief = state.compare_and_swap(
        OWNER.session("a"),
        "second",
        None,
        Some(&large),
        Some(MINUTE),
    );
    assert!(brief.await.unwrap());
    storage.pass_time(2 * MINUTE);
    assert!(put(&state, OWNER.session("a"), "k", &large).await.unwrap());
}

async fn owners_and_sessions_are_apart(state: State, _: &Storage) {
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

async fn a_session_in_use_keeps_all_its_values_past_its_ttl(state: State, storage: &Storage) {
    for session in ["resumed", "written", "abandoned"] {
        put(&state, OWNER.session(session), "label", "x")
            .await
            .unwrap();
        let window = state.increment(OTHER.session(session), "window", 1, Some(10 * DAY));
        window.await.unwrap();
    }
    let wanted = [(OTHER, "none"), (OWNER, "label"), (OTHER, "window")];
    for (round, window) in (1..).zip([Some("1"), None, None, None]) {
        storage.pass_time(6 * DAY);
        let values = state.resume("resumed", &wanted).await.unwrap();
        assert_eq!(
            Vec::from_iter(values.iter().map(Option::as_deref)),
            [None, Some("x"), window]
        );
        let sum = state.increment(OTHER.session("written"), "n", 1, None);
        assert_eq!(sum.await.unwrap(), round);
    }
    let label = async |session| state.get(OWNER.session(session), "label").await.unwrap();
    assert_eq!(label("written").await.as_deref(), Some("x"));
    assert_eq!(label("abandoned").await, None);
}

async fn a_session_ends_whole_and_never_early(state: State, storage: &Storage) {
    put(&state, OWNER.global(), "k", "x").await.unwrap();
    put(&state, OWNER.session("s"), "k", "x").await.unwrap();
    let long = state.increment(OTHER.session("s"), "n", 1, Some(365 * DAY));
    long.await.unwrap();
    // This use comes too soon after the last to be written down, and still counts.
    storage.pass_time(Duration::from_secs(50));
    state.resume("s", &[]).await.unwrap();
    storage.pass_time(7 * DAY - Duration::from_secs(30));
    assert_eq!(state.keys(OWNER.session("s")).await.unwrap(), ["k"]);

    storage.pass_time(2 * MINUTE);
    assert_eq!(state.get(OTHER.session("s"), "n").await.unwrap(), None);
    assert!(state.keys(OWNER.session("s")).await.unwrap().is_empty());
    let wanted = [(OWNER, "k"), (OTHER, "n")];
    assert_eq!(state.resume("s", &wanted).await.unwrap(), [None, None]);
    // A new value does not bring the old ones back.
    assert_eq!(
        state
            .increment(OTHER.session("s"), "n", 1, None)
            .await
            .unwrap(),
        1
    );
    assert_eq!(state.get(OWNER.session("s"), "k").await.unwrap(), None);
    assert_eq!(state.keys(OWNER.global()).await.unwrap(), ["k"]);
}

async fn a_raised_ttl_applies_from_the_next_use(state: State, storage: &Storage) {
    put(&state, OWNER.session("s"), "k", "x").await.unwrap();
    let mut config = storage.config();
    config.session_ttl = Duration::MAX;
    let state = state.carried_into(&config).unwrap();
    state.resume("s", &[]).await.unwrap();
    storage.pass_time(30 * DAY);
    assert_eq!(state.keys(OWNER.session("s")).await.unwrap(), ["k"]);
}

async fn an_abandoned_session_is_swept_without_being_asked_about(state: State, storage: &Storage) {
    for session in ["a", "b", "c"] {
        put(&state, OWNER.session(session), "k", "x").await.unwrap();
        let long = state.increment(OTHER.session(session), "n", 1, Some(365 * DAY));
        long.await.unwrap();
    }
    assert!(!storage.is_empty());
    storage.pass_time(8 * DAY);
    let nothing = state.compare_and_swap(OWNER.session("new"), "k", None, None, None);
    assert!(nothing.await.unwrap());
    assert!(storage.is_empty());
}

async fn a_session_with_no_values_takes_no_room(state: State, storage: &Storage) {
    assert_eq!(state.resume("s", &[(OWNER, "k")]).await.unwrap(), [None]);
    assert!(storage.is_empty());

    let (space, huge) = (OWNER.session("s"), "x".repeat(OWNER.quota));
    assert!(matches!(
        put(&state, space, "k", &huge).await,
        Err(StateError::Full)
    ));
    assert!(storage.is_empty());

    put(&state, space, "k", "x").await.unwrap();
    storage.pass_time(HOUR);
    let swap = async |expected, value| {
        state
            .compare_and_swap(space, "k", expected, value, None)
            .await
    };
    assert!(swap(Some("x"), Some("longer")).await.unwrap());
    assert!(swap(Some("longer"), None).await.unwrap());
    assert!(storage.is_empty());

    put(&state, space, "k", "x").await.unwrap();
    state.end_session("s").await.unwrap();
    assert!(storage.is_empty());
}

/// Uses the whole of the owner's quota in one session. Sixty-four of these reach its total.
async fn fill(state: &State, session: &str) -> Result<bool, StateError> {
    let space = OWNER.session(session);
    put(
        state,
        space,
        "k",
        &"x".repeat(OWNER.quota - space.cost("k", "")),
    )
    .await
}

async fn past_the_total_the_sessions_idle_longest_make_room(state: State, storage: &Storage) {
    // The oldest session holds nothing of this owner, and so makes no room.
    put(&state, OTHER.session("oldest"), "k", "x")
        .await
        .unwrap();
    put(&state, OTHER.session("1"), "k", "x").await.unwrap();
    for session in 0..64 {
        storage.pass_time(2 * MINUTE);
        fill(&state, &session.to_string()).await.unwrap();
    }
    state.resume("0", &[]).await.unwrap();
    storage.pass_time(2 * HOUR);
    for session in ["new", "newer"] {
        assert!(fill(&state, session).await.unwrap());
    }
    for session in 0..64 {
        let kept = state
            .keys(OWNER.session(&session.to_string()))
            .await
            .unwrap();
        assert_eq!(
            kept.is_empty(),
            matches!(session, 1 | 2),
            "session {session}"
        );
    }
    // No owner can remove another's values.
    for session in ["oldest", "1"] {
        assert_eq!(state.keys(OTHER.session(session)).await.unwrap(), ["k"]);
    }
}

async fn a_flood_of_sessions_never_evicts_a_live_one(state: State, storage: &Storage) {
    for session in 0..64 {
        fill(&state, &session.to_string()).await.unwrap();
    }
    storage.pass_time(50 * MINUTE);
    assert!(matches!(fill(&state, "new").await, Err(StateError::Full)));
    for session in 0..64 {
        let kept = state.keys(OWNER.session(&session.to_string())).await;
        assert_eq!(kept.unwrap(), ["k"]);
    }
    assert!(put(&state, OTHER.session("new"), "k", "x").await.unwrap());
    storage.pass_time(11 * MINUTE);
    assert!(fill(&state, "new").await.unwrap());
}
