use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::time::Duration;

use hookcell::{Agent, ApprovalChoice, Config, Host, Step};
use hookcell_tests::{cache, guest};
use serde_json::json;
use tempfile::tempdir;

use super::approvals::{asks, rule};
use super::fixtures::{Heard, call, component, rogue, said};

const DENY: &str = "{ decision = 'deny', reason = 'new' }";

async fn watching(file: &Path, heard: &Heard) -> Host {
    let file = file.to_owned();
    let builder = Host::builder_with(move || Config::from_file(&file)).cache_dir(Some(cache()));
    heard
        .listen(builder)
        .watch(Duration::from_millis(20))
        .load()
        .await
        .unwrap()
}

/// Waits for an event that starts with `prefix`.
async fn hear(heard: &Heard, prefix: &str) -> String {
    for _ in 0..6000 {
        if let Some(line) = heard
            .take()
            .into_iter()
            .find(|line| line.starts_with(prefix))
        {
            return line;
        }
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
    panic!("no {prefix}");
}

fn names(host: &Host) -> Vec<String> {
    host.interceptors()
        .into_iter()
        .map(|one| one.config.name)
        .collect()
}

#[tokio::test]
async fn a_half_copied_plugin_is_reported_and_taken_up_once_it_is_whole() {
    let (dir, heard) = (tempdir().unwrap(), Heard::default());
    fs::write(dir.path().join("hookcell.toml"), "plugins = '.'").unwrap();
    fs::write(dir.path().join("a.wasm"), component("", "")).unwrap();
    let host = watching(&dir.path().join("hookcell.toml"), &heard).await;
    let (whole, digest) = (fs::read(guest("rogue")).unwrap(), host.digest());

    fs::write(dir.path().join("b.wasm"), &whole[..1000]).unwrap();
    assert!(hear(&heard, "ReloadFailed").await.contains("b.wasm"));
    assert!(call(&host.session("s"), "trap", json!({})).await.proceeds());
    assert_eq!(host.digest(), digest);

    fs::write(dir.path().join("b.wasm"), &whole).unwrap();
    hear(&heard, "Reloaded").await;
    assert!(!call(&host.session("s"), "trap", json!({})).await.proceeds());
    assert_ne!(host.digest(), digest);
}

#[tokio::test]
async fn a_broken_emptied_or_deleted_config_leaves_the_old_policy_in_force() {
    let (dir, heard) = (tempdir().unwrap(), Heard::default());
    let file = dir.path().join("hookcell.toml");
    fs::write(&file, rogue("old", "")).unwrap();
    let host = watching(&file, &heard).await;
    for text in [Some("[[interceptor"), Some(""), None] {
        text.map_or_else(|| fs::remove_file(&file), |text| fs::write(&file, text))
            .unwrap();
        hear(&heard, "ReloadFailed").await;
        assert_eq!(names(&host), ["old"]);
    }
    fs::write(&file, rogue("new", "")).unwrap();
    hear(&heard, "Reloaded").await;
    assert_eq!(names(&host), ["new"]);
}

#[tokio::test]
async fn a_config_map_mount_is_swapped_as_a_whole() {
    let (dir, heard) = (tempdir().unwrap(), Heard::default());
    let publish = |version: &str| {
        let data = dir.path().join(format!("..{version}"));
        fs::create_dir(&data).unwrap();
        fs::write(
            data.join("hookcell.toml"),
            format!("plugins = '.'\n{}", rogue(&format!("listed-{version}"), "")),
        )
        .unwrap();
        fs::write(data.join("a.wasm"), component("", "")).unwrap();
        fs::write(data.join("a.toml"), format!("name = 'dropped-{version}'")).unwrap();
        symlink(format!("..{version}"), dir.path().join("..data_tmp")).unwrap();
        fs::rename(dir.path().join("..data_tmp"), dir.path().join("..data")).unwrap();
    };
    publish("1");
    for name in ["hookcell.toml", "a.wasm", "a.toml"] {
        symlink(format!("..data/{name}"), dir.path().join(name)).unwrap();
    }
    let host = watching(&dir.path().join("hookcell.toml"), &heard).await;
    assert_eq!(names(&host), ["dropped-1", "listed-1"]);
    publish("2");
    hear(&heard, "Reloaded").await;
    assert_eq!(names(&host), ["dropped-2", "listed-2"]);
}

#[tokio::test]
async fn an_emission_under_way_finishes_on_the_old_policy_and_state_carries_over() {
    let dir = tempdir().unwrap();
    let file = dir.path().join("hookcell.toml");
    let counter = rogue("counter", "grant.state = true\nsettings.needs = ['state']");
    let head = "composition.on_approval = 'resume'\napproval.resolver = 'queue'\n";
    fs::write(&file, format!("{head}{}{counter}", asks("gate"))).unwrap();
    let source = file.clone();
    let host = Host::builder_with(move || Config::from_file(&source))
        .cache_dir(Some(cache()))
        .load()
        .await
        .unwrap();

    let session = host.session("s");
    let meanwhile = async {
        while host.approvals().list().await.unwrap().is_empty() {
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
        fs::write(&file, format!("{head}{counter}{}", rule("gate", DENY))).unwrap();
        host.reload().await.unwrap();
        let id = &host.approvals().list().await.unwrap()[0].id;
        host.approvals()
            .answer(id, ApprovalChoice::Approve)
            .await
            .unwrap();
    };
    let (old, ()) = tokio::join!(call(&session, "increment", json!({})), meanwhile);
    assert!(old.proceeds() && said(&old, 1) == "1");
    let new = call(&session, "increment", json!({})).await;
    assert_eq!([said(&new, 0), said(&new, 1)], ["2", "new"]);
}

#[tokio::test]
async fn a_reload_that_failed_for_a_passing_reason_is_tried_again() {
    let (dir, heard) = (tempdir().unwrap(), Heard::default());
    let (file, obstacle) = (dir.path().join("hookcell.toml"), dir.path().join("logs"));
    fs::write(&file, rogue("old", "")).unwrap();
    let host = watching(&file, &heard).await;

    fs::write(&obstacle, "").unwrap();
    fs::write(
        &file,
        format!("audit.path = 'logs/audit.jsonl'\n{}", rogue("new", "")),
    )
    .unwrap();
    assert!(hear(&heard, "ReloadFailed").await.contains("audit.path"));
    fs::remove_file(&obstacle).unwrap();
    hear(&heard, "Reloaded").await;
    assert_eq!(names(&host), ["new"]);
}

#[tokio::test]
async fn a_granted_directory_that_is_swapped_is_read_anew() {
    let granted = "settings.needs = ['files']\ngrant.files = 'lists'";
    for in_plugin_directory in [false, true] {
        let (dir, heard) = (tempdir().unwrap(), Heard::default());
        let at = |name: &str| dir.path().join(name);
        if in_plugin_directory {
            fs::write(at("hookcell.toml"), "plugins = '.'").unwrap();
            fs::copy(guest("rogue"), at("rogue.wasm")).unwrap();
            fs::write(at("rogue.toml"), granted).unwrap();
        } else {
            fs::write(at("hookcell.toml"), rogue("rogue", granted)).unwrap();
        }
        for version in ["one", "two"] {
            fs::create_dir(at(version)).unwrap();
            fs::write(at(version).join("key"), version).unwrap();
        }
        symlink("one", at("lists")).unwrap();
        let session = watching(&at("hookcell.toml"), &heard).await.session("s");
        assert_eq!(said(&call(&session, "file", json!({})).await, 0), "one");

        symlink("two", at("next")).unwrap();
        fs::rename(at("next"), at("lists")).unwrap();
        fs::remove_dir_all(at("one")).unwrap();
        hear(&heard, "Reloaded").await;
        assert_eq!(said(&call(&session, "file", json!({})).await, 0), "two");
    }
}

#[tokio::test]
async fn a_new_identity_key_is_taken_up() {
    let (dir, heard) = (tempdir().unwrap(), Heard::default());
    let (file, key) = (dir.path().join("hookcell.toml"), dir.path().join("key"));
    let keyed = "identity = 'hmac-sha256-k'\nidentity_key_file = 'key'\n";
    fs::write(&file, format!("{keyed}{}", rogue("rogue", ""))).unwrap();
    fs::write(&key, "a".repeat(32)).unwrap();
    let host = watching(&file, &heard).await;
    let context = Step::output("x")
        .into_context(&Agent::default(), "s", 0, usize::MAX)
        .unwrap();
    let before = host.emit(context.clone()).await;

    fs::write(&key, "b".repeat(32)).unwrap();
    hear(&heard, "Reloaded").await;
    let after = host.emit(context).await;
    assert_ne!(
        before.record().input_identity,
        after.record().input_identity
    );
}
