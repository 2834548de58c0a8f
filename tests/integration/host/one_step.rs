//! A process that judges one step loads only what acts there, and gives the same verdict.

use std::fs;
use std::path::Path;
use std::time::Duration;

use hookcell::{Host, LoadError, Metadata, Step};
use serde_json::json;
use sha2::{Digest, Sha256};
use tempfile::tempdir;

use super::fixtures::{Heard, component, configure};

fn call() -> Step {
    Step::pre_tool_call("1", "Bash", json!({"command": "ls"}))
}

fn result() -> Step {
    Step::post_tool_call("1", "Bash", json!({"command": "ls"}), "a.txt", false)
}

async fn load_for(step: &Step, policy: &str, cache: &Path) -> Result<Host, LoadError> {
    let builder = configure(policy).one_shot().only_for(step);
    builder.cache_dir(Some(cache.to_owned())).load().await
}

async fn was_started(host: &Host, step: Step) -> bool {
    let outcome = host.session("s").emit(step).await;
    let message = outcome.verdict().message.as_deref();
    !message.is_some_and(|message| message.contains("was not started"))
}

fn plugin_in(dir: &Path, keys: &str) -> String {
    let file = dir.join("plugin.wasm");
    format!("[[interceptor]]\nsource = 'builtin:allow'\n[[interceptor]]\nsource = {file:?}\n{keys}")
}

#[tokio::test]
async fn a_plugin_that_acts_elsewhere_is_left_out_once_it_has_started() {
    let (dir, cache) = (tempdir().unwrap(), tempdir().unwrap());
    fs::write(dir.path().join("plugin.wasm"), component("", "")).unwrap();
    let policy = plugin_in(dir.path(), "at = ['pre_tool_call']");

    let first = load_for(&result(), &policy, cache.path()).await.unwrap();
    let second = load_for(&result(), &policy, cache.path()).await.unwrap();
    assert!(was_started(&first, call()).await);
    assert!(!was_started(&second, call()).await);
    assert_eq!(first.digest(), second.digest());
    assert!(second.session("s").emit(result()).await.proceeds());

    let own = load_for(&call(), &policy, cache.path()).await.unwrap();
    assert!(was_started(&own, call()).await);
    let changed = format!("{policy}\nsettings.any = 1");
    let changed = load_for(&result(), &changed, cache.path()).await.unwrap();
    assert!(was_started(&changed, call()).await);
}

#[tokio::test]
async fn a_plugin_that_acts_at_start_up_is_never_left_out() {
    let cache = tempdir().unwrap();
    let policy = "[[interceptor]]\nsource = 'builtin:allow'\nat = ['agent_startup']";
    for _ in 0..2 {
        let host = load_for(&call(), policy, cache.path()).await.unwrap();
        assert!(was_started(&host, Step::agent_startup([""; 0])).await);
    }
}

#[tokio::test]
async fn a_plugin_that_breaks_stops_steps_at_other_points_too() {
    let (dir, cache) = (tempdir().unwrap(), tempdir().unwrap());
    let file = dir.path().join("plugin.wasm");
    let policy = plugin_in(dir.path(), "at = ['post_tool_call']");
    fs::write(&file, component("", "")).unwrap();
    load_for(&call(), &policy, cache.path()).await.unwrap();
    fs::write(&file, "junk").unwrap();
    for _ in 0..2 {
        let error = load_for(&call(), &policy, cache.path()).await.unwrap_err();
        assert!(error.to_string().contains("not WebAssembly"), "{error}");
    }
}

/// A component of over a megabyte, whose size does not depend on `version`.
fn large(version: &str) -> Vec<u8> {
    let mut metadata = Metadata::default();
    metadata.description = Some("x".repeat(4096));
    let mut section = metadata.added_to(component("", "")).unwrap();
    let mut bytes = component("", "");
    bytes.extend(section.split_off(bytes.len()).repeat(300));
    metadata.version = Some(version.to_owned());
    metadata.added_to(bytes).unwrap()
}

#[tokio::test]
async fn a_large_plugin_is_known_by_its_file_only_until_that_changes() {
    let (dir, cache) = (tempdir().unwrap(), tempdir().unwrap());
    let (file, policy) = (dir.path().join("plugin.wasm"), plugin_in(dir.path(), ""));
    let check = async |version: &str| {
        let heard = Heard::default();
        let builder = heard.listen(configure(&policy).one_shot().only_for(&call()));
        let builder = builder.cache_dir(Some(cache.path().to_owned()));
        let host = builder.load().await.unwrap();
        let plugin = host.interceptors().remove(1);
        assert_eq!(
            plugin.digest,
            Some(hex::encode(Sha256::digest(large(version))))
        );
        assert_eq!(plugin.description.version, version);
        assert!(host.session("s").emit(call()).await.proceeds());
        heard.take().join("\n").contains("Compiling")
    };
    fs::write(&file, large("1")).unwrap();
    // A file that has only just changed is always read.
    tokio::time::sleep(Duration::from_millis(3100)).await;
    assert!(check("1").await);
    assert!(!check("1").await);

    for entry in fs::read_dir(cache.path()).unwrap() {
        let path = entry.unwrap().path();
        if path.extension().is_some_and(|end| end == "cwasm") {
            fs::remove_file(path).unwrap();
        }
    }
    assert!(check("1").await);

    let modified = file.metadata().unwrap().modified().unwrap();
    fs::write(&file, large("2")).unwrap();
    let same_file = fs::File::options().write(true).open(&file).unwrap();
    same_file.set_modified(modified).unwrap();
    assert!(check("2").await);
}
