//! What operators and their tools do to an audit log while it is in use.

use std::fs::{self, File};
use std::io::Read;
use std::os::unix::fs::symlink;
use std::path::PathBuf;
use std::process::Command;

use hookcell::Host;
use hookcell::audit::{Reader, verify};
use serde_json::json;
use tempfile::{TempDir, tempdir};

use super::audit::{emit, host};
use super::fixtures::call;

const LOG: &str = "audit.jsonl";
/// Every line fills a file.
const TINY: u64 = 1;
const LARGE: u64 = 1 << 30;

struct Logs(TempDir);

impl Logs {
    fn new() -> Self {
        Self(tempdir().unwrap())
    }

    fn at(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    async fn host(&self, max_bytes: u64) -> Host {
        host(&self.at(LOG), |log| log.max_bytes = max_bytes).await
    }

    fn rename(&self, from: &str, to: &str) {
        fs::rename(self.at(from), self.at(to)).unwrap();
    }

    fn copy(&self, from: &str, to: &str) {
        fs::copy(self.at(from), self.at(to)).unwrap();
    }

    /// Moves the files whose names start with `prefix`, and fails if that would overwrite history.
    fn archive(&self, prefix: &str) {
        fs::create_dir_all(self.at("archive")).unwrap();
        for entry in fs::read_dir(self.0.path()).unwrap() {
            let name = entry.unwrap().file_name().into_string().unwrap();
            if name.starts_with(prefix) {
                let archived = format!("archive/{name}");
                assert!(
                    name.ends_with("lock") || !self.at(&archived).exists(),
                    "{name} again"
                );
                self.rename(&name, &archived);
            }
        }
    }

    #[track_caller]
    fn assert_sound(&self, name: &str, lines: u64) {
        let report = verify(&self.at(name), false).unwrap();
        assert!(
            report.damage.is_none() && report.lines == lines,
            "{report:?}"
        );
        assert_eq!(Reader::open(&self.at(name)).unwrap().count() as u64, lines);
    }
}

#[tokio::test]
async fn a_number_is_not_used_again_once_its_file_is_archived() {
    let logs = Logs::new();
    for round in 0..3 {
        emit(&logs.host(TINY).await, 3).await;
        logs.archive("audit.jsonl.");
        // The log itself has the count too.
        if round == 1 {
            fs::remove_file(logs.at(".audit.jsonl.head")).unwrap();
        }
    }
    logs.archive(LOG);
    emit(&logs.host(TINY).await, 2).await;
    assert!(logs.at("audit.jsonl.9").exists());
    logs.assert_sound("archive/audit.jsonl", 9);
}

#[tokio::test]
async fn a_released_log_goes_on_after_its_compressed_files() {
    let logs = Logs::new();
    let released = hookcell_tests::fixture("0.1.0/project/audit.jsonl");
    let text = fs::read_to_string(released).unwrap();
    let (first, rest) = text.split_at(text.find('\n').unwrap() + 1);
    let lines = text.lines().count() as u64;
    fs::write(logs.at("audit.jsonl.1"), first).unwrap();
    fs::write(logs.at(LOG), rest).unwrap();
    logs.assert_sound(LOG, lines);

    logs.rename("audit.jsonl.1", "audit.jsonl.1.gz");
    emit(&logs.host(LARGE).await, 1).await;
    logs.rename("audit.jsonl.1.gz", "elsewhere");
    emit(&logs.host(TINY).await, 1).await;
    assert!(!logs.at("audit.jsonl.1").exists());
    logs.rename("elsewhere", "audit.jsonl.1");
    logs.assert_sound(LOG, lines + 2);
}

#[tokio::test]
async fn a_copy_is_not_taken_for_a_rotated_file() {
    let logs = Logs::new();
    let (rotating, growing) = (logs.host(TINY).await, logs.host(LARGE).await);
    emit(&rotating, 2).await;
    for copy in [
        "audit.jsonl.20261229",
        "audit.jsonl-2026-12-29",
        "audit.jsonl.2026",
    ] {
        logs.copy(LOG, copy);
    }
    logs.assert_sound(LOG, 2);
    emit(&growing, 1).await;
    emit(&rotating, 2).await;
    assert!(logs.at("audit.jsonl.3").exists());
    logs.assert_sound(LOG, 5);

    // Nor does a dated copy come back once the file that it was made from is pruned.
    for old in [".1", ".2", ".3", ".2026", "-2026-12-29"] {
        fs::remove_file(logs.at(&format!("{LOG}{old}"))).unwrap();
    }
    let report = verify(&logs.at(LOG), true).unwrap();
    assert!(report.damage.is_none() && report.lines == 1, "{report:?}");
}

#[tokio::test]
async fn rotation_renames_a_links_target_and_both_names_share_one_chain() {
    let logs = Logs::new();
    fs::create_dir(logs.at("disk")).unwrap();
    symlink("disk/real.jsonl", logs.at(LOG)).unwrap();
    let linked = logs.host(TINY).await;
    let direct = host(&logs.at("disk/real.jsonl"), |log| log.max_bytes = TINY).await;
    tokio::join!(emit(&linked, 3), emit(&direct, 3));
    assert!(logs.at(LOG).is_symlink() && logs.at("disk/real.jsonl.5").is_file());
    logs.assert_sound(LOG, 6);
    logs.assert_sound("disk/real.jsonl", 6);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn removing_the_lock_file_does_not_fork_the_chain() {
    let logs = Logs::new();
    let before = logs.host(20_000).await;
    fs::remove_file(logs.at("audit.jsonl.lock")).unwrap();
    let writers = [before, logs.host(20_000).await]
        .map(|host| tokio::spawn(async move { emit(&host, 500).await }));
    while !writers.iter().all(|writer| writer.is_finished()) {
        fs::remove_file(logs.at("audit.jsonl.lock")).ok();
        tokio::time::sleep(std::time::Duration::from_millis(1)).await;
    }
    for writer in writers {
        writer.await.unwrap();
    }
    logs.assert_sound(LOG, 1000);
}

#[tokio::test]
async fn the_chain_goes_on_after_each_kind_of_outside_rotation() {
    type Rotate = fn(&Logs, &str);
    let create: Rotate = |logs, to| {
        logs.rename(LOG, to);
        File::create(logs.at(LOG)).unwrap();
    };
    let copytruncate: Rotate = |logs, to| {
        logs.copy(LOG, to);
        File::create(logs.at(LOG)).unwrap();
    };
    // logrotate gives its oldest file the highest number.
    let names = [
        [".2", ".1"],
        ["-20261229", "-20261230"],
        [".20261229", ".20261230"],
    ];
    for rotate in [create, copytruncate] {
        for suffixes in names {
            let logs = Logs::new();
            let (running, other) = (logs.host(LARGE).await, logs.host(LARGE).await);
            for suffix in suffixes {
                emit(&other, 1).await;
                emit(&running, 1).await;
                rotate(&logs, &format!("{LOG}{suffix}.gz"));
            }
            emit(&logs.host(LARGE).await, 1).await;
            for suffix in suffixes {
                logs.rename(&format!("{LOG}{suffix}.gz"), &format!("{LOG}{suffix}"));
            }
            logs.assert_sound(LOG, 5);
        }
    }
}

#[tokio::test]
async fn a_pipe_gets_a_chain_and_denies_while_nothing_reads_it() {
    let logs = Logs::new();
    assert!(
        Command::new("mkfifo")
            .arg(logs.at(LOG))
            .status()
            .unwrap()
            .success()
    );
    let host = logs.host(TINY).await;
    let assert_denies = async || {
        assert!(!call(&host.session("s"), "any", json!({})).await.proceeds());
        let error = host.check_writable().await.unwrap_err().to_string();
        assert!(error.contains("start its reader"), "{error}");
    };
    assert_denies().await;

    // Opened for writing too, so that opening does not wait for the host.
    let mut reader = File::options()
        .read(true)
        .write(true)
        .open(logs.at(LOG))
        .unwrap();
    emit(&host, 3).await;
    let mut received = vec![0; 1 << 16];
    let length = reader.read(&mut received).unwrap();
    fs::write(logs.at("received"), &received[..length]).unwrap();
    logs.assert_sound("received", 3);
    drop(reader);
    assert_denies().await;
}
