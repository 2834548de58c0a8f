use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::time::Duration;

use hookcell::{ApprovalChoice, Config, Host};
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
