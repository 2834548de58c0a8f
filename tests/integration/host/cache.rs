use std::fs;
use std::os::unix::fs::{FileExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, SystemTime};

use hookcell::{Config, Host};
use serde_json::json;
use tempfile::{TempDir, tempdir};

use super::fixtures::{Heard, call, component};
use crate::scratch::assert_has;

fn plugins() -> TempDir {
    let dir = tempdir().unwrap();
    fs::write(dir.path().join("a.wasm"), component("", "")).unwrap();
    dir
}

/// Loads, checks that the plugin works, and returns what the host said meanwhile.
async fn load(plugins: &Path, cache: &Path) -> String {
    let heard = Heard::default();
    let builder = Host::builder(Config::from_dir(plugins)).cache_dir(Some(cache.to_owned()));
    let host = heard.listen(builder).load().await.unwrap();
    assert!(call(&host.session("s"), "any", json!({})).await.proceeds());
    heard.take().join("\n")
}

fn each_entry(cache: &Path, change: impl Fn(&Path)) {
    fs::read_dir(cache)
        .unwrap()
        .for_each(|entry| change(&entry.unwrap().path()));
}

#[tokio::test]
async fn a_component_is_compiled_once_until_its_bytes_change() {
    let (plugins, cache) = (plugins(), tempdir().unwrap());
    assert_has(load(plugins.path(), cache.path()).await, "Compiling");
    assert_eq!(load(plugins.path(), cache.path()).await, "");
    fs::write(plugins.path().join("a.wasm"), component("", "nop")).unwrap();
    assert_has(load(plugins.path(), cache.path()).await, "Compiling");
}

#[tokio::test]
async fn an_entry_that_is_damaged_or_open_to_others_is_compiled_again() {
    let (plugins, cache) = (plugins(), tempdir().unwrap());
    load(plugins.path(), cache.path()).await;
    each_entry(cache.path(), |entry| fs::write(entry, "junk").unwrap());
    assert_has(load(plugins.path(), cache.path()).await, "Compiling");
    each_entry(cache.path(), |entry| {
        fs::set_permissions(entry, PermissionsExt::from_mode(0o666)).unwrap()
    });
    assert_has(load(plugins.path(), cache.path()).await, "Compiling");
    assert_eq!(load(plugins.path(), cache.path()).await, "");
}

#[tokio::test]
async fn a_cache_that_others_could_fill_is_not_used() {
    let (plugins, open) = (plugins(), tempdir().unwrap());
    fs::set_permissions(open.path(), PermissionsExt::from_mode(0o777)).unwrap();
    for cache in [
        open.path().to_owned(),
        open.path().join("below"),
        plugins.path().join("cache"),
    ] {
        assert_has(
            load(plugins.path(), &cache).await,
            "compiled code is not cached",
        );
        assert_eq!(fs::read_dir(&cache).unwrap().count(), 0);
    }
}

fn code_in(cache: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(cache)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    paths
        .filter(|path| path.extension().unwrap() == "cwasm")
        .collect()
}

fn writable(path: &Path) -> fs::File {
    fs::File::options()
        .write(true)
        .create(true)
        .truncate(false)
        .open(path)
        .unwrap()
}

fn hours_ago(hours: u64) -> SystemTime {
    SystemTime::now() - Duration::from_hours(hours)
}

#[tokio::test]
async fn code_that_is_damaged_anywhere_is_compiled_again_even_with_its_size_and_time_kept() {
    let (plugins, cache) = (plugins(), tempdir().unwrap());
    load(plugins.path(), cache.path()).await;
    let code = code_in(cache.path()).remove(0);
    for eighth in 0..8 {
        let before = fs::metadata(&code).unwrap();
        let file = writable(&code);
        file.write_all_at(&[0xcc; 64], before.len() * eighth / 8)
            .unwrap();
        file.set_modified(before.modified().unwrap()).unwrap();
        assert_has(load(plugins.path(), cache.path()).await, "Compiling");
        assert_eq!(load(plugins.path(), cache.path()).await, "");
    }
}

#[tokio::test]
async fn damage_that_left_no_trace_in_the_metadata_is_found_within_an_hour() {
    let (plugins, cache) = (plugins(), tempdir().unwrap());
    load(plugins.path(), cache.path()).await;
    // To the host, a hash that no longer fits is the same as code that has changed under it.
    let receipt = writable(&code_in(cache.path())[0].with_extension("receipt"));
    receipt.write_all_at(&[b'0'; 64], 0).unwrap();
    assert_eq!(
        load(plugins.path(), cache.path()).await,
        "",
        "a recent receipt spares the hash"
    );
    receipt.set_modified(hours_ago(1)).unwrap();
    assert_has(load(plugins.path(), cache.path()).await, "Compiling");
}

#[tokio::test]
async fn a_cache_that_was_copied_is_used() {
    let (plugins, cache, copy) = (plugins(), tempdir().unwrap(), tempdir().unwrap());
    load(plugins.path(), cache.path()).await;
    each_entry(cache.path(), |entry| {
        fs::copy(entry, copy.path().join(entry.file_name().unwrap())).unwrap();
    });
    assert_eq!(load(plugins.path(), copy.path()).await, "");
}

#[tokio::test]
async fn past_its_size_the_cache_drops_the_code_that_was_used_longest_ago() {
    let (plugins, cache) = (plugins(), tempdir().unwrap());
    for (name, mebibytes, age) in [
        ("new.cwasm", 255, 1),
        ("used.cwasm", 256, 9),
        ("used.receipt", 0, 2),
        ("old.cwasm", 1, 3),
        ("notes.txt", 900, 99),
    ] {
        let file = writable(&cache.path().join(name));
        file.set_len(mebibytes << 20).unwrap();
        file.set_modified(hours_ago(age)).unwrap();
    }
    load(plugins.path(), cache.path()).await;
    let left = ["new.cwasm", "used.cwasm", "old.cwasm", "notes.txt"]
        .map(|name| cache.path().join(name).exists());
    assert_eq!(left, [true, true, false, true]);
    assert_eq!(load(plugins.path(), cache.path()).await, "");
}

#[test]
fn a_cache_on_a_noexec_mount_is_used() {
    let (plugins, cache) = (plugins(), tempdir().unwrap());
    if fs::metadata(cache.path()).unwrap().uid() != 0 {
        // In a user namespace, the directories above the cache would belong to a stranger.
        return eprintln!("skipped: mounting a cache needs root");
    }
    let script = r#"mount -t tmpfs -o noexec,mode=700 none "$HOOKCELL_CACHE_DIR" || exit
        for run in 1 2; do "$0" check --plugins . >/dev/null && stat -c %i "$HOOKCELL_CACHE_DIR"/*.cwasm; done"#;
    let mut command = Command::new("unshare");
    command
        .args(["--map-root-user", "--mount", "sh", "-c", script])
        .arg(hookcell_tests::binary());
    let output = command
        .current_dir(&plugins)
        .env("HOOKCELL_CACHE_DIR", cache.path())
        .output()
        .unwrap();
    let inodes = String::from_utf8_lossy(&output.stdout);
    let inodes = Vec::from_iter(inodes.lines());
    assert!(inodes.len() == 2 && inodes[0] == inodes[1], "{output:?}");
}
