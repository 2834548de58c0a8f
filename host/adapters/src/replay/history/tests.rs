use std::sync::Arc;

use hookcell::{Config, Host, Point};
use parking_lot::Mutex;
use serde_json::json;

use crate::replay::Replay;

/// How many messages each request holds, in a chat with these prompts.
async fn request_sizes(policy: &str, prompts: &[&str], saves_records: bool) -> Vec<usize> {
    let directory = tempfile::tempdir().unwrap();
    let file = directory.path().join("hookcell.toml");
    std::fs::write(&file, policy).unwrap();
    let sizes = Arc::new(Mutex::new(Vec::new()));
    let seen = Arc::clone(&sizes);
    let cache = concat!(env!("CARGO_MANIFEST_DIR"), "/../../target/test-cache");
    let builder = Host::builder(Config::from_file(&file).unwrap().rehearsal());
    let builder = builder
        .cache_dir(Some(cache.into()))
        .on_outcome(move |emitted| {
            if emitted.outcome.record().interception_point == Point::PreModelCall {
                let messages = emitted.outcome.target().unwrap().view().items();
                seen.lock().push(messages.len());
            }
        });
    let mut replay = Replay::new(builder.load().await.unwrap());
    if saves_records {
        replay.save_records(std::io::sink());
    }
    let turn = |prompt| {
        [("user", prompt), ("assistant", "Yes.")]
            .map(|(role, content)| json!({"role": role, "content": content}))
    };
    let chat = json!(Vec::from_iter(prompts.iter().copied().flat_map(turn))).to_string();
    let played = replay.play_recording("chat", chat.as_bytes(), &|_| {});
    played.await.unwrap();
    sizes.lock().clone()
}

#[tokio::test]
async fn a_reversible_masker_gets_the_whole_chat_only_after_a_new_value() {
    let policy =
        "[[interceptor]]\nsource = 'builtin:pii'\ngrant.state = true\nsettings.reversible = true";
    let (ann, bob) = ("Mail ann.lee@fastmail.com", "Mail bob.ray@fastmail.com");
    let prompts = ["Hello.", ann, "Go on.", ann, bob, ann];
    assert_eq!(
        request_sizes(policy, &prompts, false).await,
        [1, 3, 3, 3, 9, 3]
    );
}

#[tokio::test]
async fn records_need_whole_requests_only_for_their_identities() {
    for (setting, expected) in [("", [1, 3, 5, 7]), ("identity = 'none'", [1, 3, 3, 3])] {
        let policy = format!("{setting}\n[[interceptor]]\nsource = 'builtin:allow'");
        assert_eq!(request_sizes(&policy, &["Go on."; 4], true).await, expected);
    }
}
