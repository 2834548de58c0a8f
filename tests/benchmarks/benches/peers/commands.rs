//! `hookcell eval` and `hookcell replay` as whole processes, from a file to their output.

use std::fs;
use std::hint::black_box;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use serde_json::json;
use sha2::{Digest, Sha256};
use tokio::runtime::Runtime;

use crate::contexts::{self, KB, TEXT};
use crate::race::{race, row, timed};

pub fn eval(_: &Runtime) {
    let home = tempfile::tempdir().unwrap();
    let reader = hookcell_tests::guest("reader");
    let entry = |index| format!("[[interceptor]]\nname = 'reader-{index}'\nsource = {reader:?}\n");
    let policy = String::from_iter((0..5).map(entry));
    fs::write(home.path().join("readers.toml"), policy).unwrap();
    let contexts = contexts::calls("s", 100 * KB);
    let lines = contexts.join(&b'\n');
    fs::write(home.path().join("contexts.jsonl"), &lines).unwrap();

    let arguments = ["eval", "--config", "readers.toml", "contexts.jsonl"];
    let [us, hash] = race([&mut |_| run(home.path(), &arguments), &mut |_| {
        timed(|| _ = black_box(Sha256::digest(&lines)))
    }]);
    let work = format!("`eval` of {} contexts of 100 KB × 5", contexts.len());
    row(&work, &us, "SHA-256 of the bytes", &hash);
}

pub fn replay(_: &Runtime) {
    let home = tempfile::tempdir().unwrap();
    for turns in [100, 1000] {
        let message = |index: usize| {
            let text = &TEXT[TEXT.floor_char_boundary(index * 400)..];
            let role = ["user", "assistant"][index % 2];
            json!({"role": role, "content": text[..text.floor_char_boundary(400)]})
        };
        let chat = json!({"messages": Vec::from_iter((0..2 * turns).map(message))});
        fs::write(home.path().join(format!("{turns}.jsonl")), chat.to_string()).unwrap();
    }
    let [long, short] = race([
        &mut |_| run(home.path(), &["replay", "1000.jsonl"]),
        &mut |_| run(home.path(), &["replay", "100.jsonl"]),
    ]);
    row(
        "`replay` of a chat of 1,000 turns",
        &long,
        "Of 100 turns",
        &short,
    );
}

fn run(home: &Path, arguments: &[&str]) -> Duration {
    let mut command = hookcell_tests::hookcell(home);
    command.args(arguments).stdout(Stdio::null());
    timed(|| {
        let output = command.output().unwrap();
        assert!(output.status.success(), "{output:?}");
    })
}
