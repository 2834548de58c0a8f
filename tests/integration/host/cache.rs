use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use hookcell::{Config, Host};
use serde_json::json;
use tempfile::{TempDir, tempdir};

use super::fixtures::{Heard, call, component};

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
    assert!(
        load(plugins.path(), cache.path())
            .await
            .contains("Compiling")
    );
    assert_eq!(load(plugins.path(), cache.path()).await, "");
    fs::write(plugins.path().join("a.wasm"), component("", "nop")).unwrap();
    assert!(
        load(plugins.path(), cache.path())
            .await
            .contains("Compiling")
    );
}

#[tokio::test]
async fn an_entry_that_is_damaged_or_open_to_others_is_compiled_again() {
    let (plugins, cache) = (plugins(), tempdir().unwrap());
    load(plugins.path(), cache.path()).await;
    each_entry(cache.path(), |entry| fs::write(entry, "junk").unwrap());
    assert!(
        load(plugins.path(), cache.path())
            .await
            .contains("Compiling")
    );
    each_entry(cache.path(), |entry| {
        fs::set_permissions(entry, PermissionsExt::from_mode(0o666)).unwrap()
    });
    assert!(
        load(plugins.path(), cache.path())
            .await
            .contains("Compiling")
    );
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
        assert!(
            load(plugins.path(), &cache)
                .await
                .contains("compiled code is not cached")
        );
        assert_eq!(fs::read_dir(&cache).unwrap().count(), 0);
    }
}
