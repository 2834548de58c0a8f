use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

use hookcell::{Config, Host, LoadError};
use hookcell_tests::{builder, guest};
use serde_json::json;
use sha2::{Digest, Sha256};
use tempfile::tempdir;

use super::fixtures::{call, component, load, load_error, module, rogue};

async fn load_dir(dir: &Path) -> Result<Host, LoadError> {
    builder(Config::from_dir(dir)).load().await
}

#[tokio::test]
async fn the_directory_runs_by_name_before_the_listed_interceptors() {
    let dir = tempdir().unwrap();
    let plugins = dir.path().join("my plugins");
    fs::create_dir(&plugins).unwrap();
    for name in ["20-b.wasm", "10-a.WASM", "._10-a.wasm", "notes.txt"] {
        fs::write(plugins.join(name), component("", "")).unwrap();
    }
    fs::write(
        plugins.join("20-b.toml"),
        "name = 'renamed'\nat = ['input']",
    )
    .unwrap();
    fs::write(plugins.join("30-gone.toml"), "").unwrap();
    let toml = "plugins = 'my plugins'\n[[interceptor]]\nsource = 'builtin:allow'";
    let host = builder(Config::from_toml(toml, dir.path().join("hookcell.toml")).unwrap())
        .load()
        .await
        .unwrap();

    let names: Vec<_> = host
        .interceptors()
        .into_iter()
        .map(|one| one.config.name)
        .collect();
    assert_eq!(names, ["10-a", "renamed", "allow"]);
    assert!(host.config().warnings[0].contains("30-gone.toml is ignored"));
    let outcome = call(&host.session("s"), "any", json!({})).await;
    assert!(outcome.proceeds());
    assert_eq!(outcome.record().interceptors_registered, 2);
}

#[tokio::test]
async fn a_file_that_is_no_interceptor_stops_the_load_with_its_name_and_the_cure() {
    let whole = fs::read(guest("rogue")).unwrap();
    let foreign_import =
        wat::parse_str(r#"(component (import "acme:db/query" (instance (export "run" (func)))))"#);
    for (bytes, cure) in [
        (
            module("", ""),
            "core module, not a component: build it with `hookcell build`",
        ),
        (
            wat::parse_str("(component)").unwrap(),
            "not a hookcell:interceptor@0.1 component",
        ),
        (foreign_import.unwrap(), "acme:db/query"),
        (whole[..whole.len() / 2].to_vec(), "cut short or damaged"),
        (Vec::new(), "empty or cut short"),
        (b"version https://git-lfs".to_vec(), "not WebAssembly"),
    ] {
        let dir = tempdir().unwrap();
        fs::write(dir.path().join("10-good.wasm"), component("", "")).unwrap();
        fs::write(dir.path().join("20-bad.wasm"), bytes).unwrap();
        let error = load_dir(dir.path()).await.unwrap_err().to_string();
        assert!(
            error.contains("20-bad.wasm") && error.contains(cure),
            "{error}"
        );
    }
}

#[tokio::test]
async fn an_oversized_file_or_a_fifo_is_refused_unread() {
    let dir = tempdir().unwrap();
    let path = dir.path().join("x.wasm");
    fs::File::create(&path).unwrap().set_len(1 << 40).unwrap();
    assert!(
        load_dir(dir.path())
            .await
            .unwrap_err()
            .to_string()
            .contains("over the limit of 64 MiB")
    );
    fs::remove_file(&path).unwrap();
    assert!(
        std::process::Command::new("mkfifo")
            .arg(&path)
            .status()
            .unwrap()
            .success()
    );
    assert!(
        load_dir(dir.path())
            .await
            .unwrap_err()
            .to_string()
            .contains("not a regular file")
    );
}

#[tokio::test]
async fn nothing_in_the_directory_leads_out_of_it() {
    type Trap = fn(&Path);
    let traps: [Trap; 5] = [
        |dir| symlink("../outside.wasm", dir.join("b.wasm")).unwrap(),
        |dir| symlink(dir.with_file_name("outside.wasm"), dir.join("b.wasm")).unwrap(),
        |dir| symlink("../outside.toml", dir.join("a.toml")).unwrap(),
        |dir| fs::write(dir.join("a.toml"), "grant.files = '..'").unwrap(),
        |dir| {
            fs::write(
                dir.join("a.toml"),
                format!("grant.files = '{}'", dir.parent().unwrap().display()),
            )
            .unwrap()
        },
    ];
    for set_trap in traps {
        let outer = tempdir().unwrap();
        let dir = outer.path().join("plugins");
        fs::create_dir(&dir).unwrap();
        fs::write(dir.join("a.wasm"), component("", "")).unwrap();
        fs::write(outer.path().join("outside.wasm"), component("", "")).unwrap();
        fs::write(outer.path().join("outside.toml"), "").unwrap();
        set_trap(&dir);
        let error = load_dir(&dir).await.unwrap_err().to_string();
        assert!(
            error.contains("leads out of the plugin directory"),
            "{error}"
        );
    }
}

#[tokio::test]
async fn a_sidecar_cannot_name_other_code() {
    let dir = tempdir().unwrap();
    fs::write(dir.path().join("a.wasm"), component("", "")).unwrap();
    fs::write(dir.path().join("a.toml"), "\nsource = '../other.wasm'").unwrap();
    let error = load_dir(dir.path()).await.unwrap_err();
    assert_eq!((error.line(), error.key()), (Some(2), Some("source")));
}

#[tokio::test]
async fn bad_settings_stop_the_load_with_the_guests_own_words() {
    let error = load_error(&format!("\n{}", rogue("picky", "settings.start = 'error'"))).await;
    assert!(
        error.starts_with("hookcell.toml:2: interceptor[0]: picky ("),
        "{error}"
    );
    assert!(
        error.contains("rogue.wasm): fix its `settings`: cannot use"),
        "{error}"
    );
}

#[tokio::test]
async fn two_interceptors_cannot_share_a_name() {
    assert!(
        load_error(&rogue("twin", "").repeat(2))
            .await
            .contains("also called twin")
    );
}

#[tokio::test]
async fn a_pin_admits_only_the_same_bytes() {
    let digest = hex::encode(Sha256::digest(fs::read(guest("rogue")).unwrap()));
    let host = load(&rogue(
        "pinned",
        &format!("sha256 = '{}'", digest.to_uppercase()),
    ))
    .await;
    assert_eq!(host.interceptors()[0].digest.as_ref(), Some(&digest));
    let error = load_error(&rogue("pinned", &format!("sha256 = '{}'", "0".repeat(64)))).await;
    assert!(
        error.contains(&digest) && error.contains("pinned `sha256`"),
        "{error}"
    );
}

#[tokio::test]
async fn a_description_cannot_steer_the_terminal() {
    let host = load(&rogue("rogue", "")).await;
    assert_eq!(host.interceptors()[0].description.version, r"1\u{1b}[2J");
}
