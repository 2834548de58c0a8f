//! How the grant is written, and who may write it. These send nothing.

use std::collections::BTreeSet;
use std::fs;

use hookcell::Config;
use hookcell_tests::guest;

use super::{builder, caller};

#[test]
fn a_grant_that_is_no_origin_is_refused_with_the_cause() {
    let header = |header: &str| format!("[{{ origin = 'https://a.test', headers.{header} }}]");
    for (grant, cause) in [
        ("['a.test']".to_owned(), "give a scheme"),
        ("['a.test:80']".to_owned(), "give a scheme"),
        ("['*']".to_owned(), "give a scheme"),
        ("['ftp://a.test']".to_owned(), "give a scheme"),
        ("['https://*.a.test']".to_owned(), "no wildcards"),
        ("['https://a.test/v1']".to_owned(), "leave out the path"),
        ("['https://me:hunter2@a.test']".to_owned(), "credentials"),
        ("true".to_owned(), "expected a sequence"),
        ("[{ url = 'https://a.test' }]".to_owned(), "unknown field"),
        (header("X-Key = 'hunter2'"), "write { env"),
        (header("X-Key = { env = 'A', file = 'b' }"), "write { env"),
        (header("Host = { env = 'A' }"), "no header that can"),
    ] {
        let policy = caller(&format!("grant.http = {grant}"));
        let error = Config::from_toml(&policy, "hookcell.toml").unwrap_err();
        let error = error.to_string();
        assert!(error.contains(cause), "{grant}: {error}");
        assert!(
            error.contains("grant.http") && !error.contains("hunter2"),
            "{error}"
        );
    }
}

#[tokio::test]
async fn an_origin_is_listed_once() {
    let twice = builder("grant.http = ['https://a.test', 'https://A.test:443/']");
    let error = twice.load().await.unwrap_err().to_string();
    assert!(error.contains("lists https://a.test twice"), "{error}");
}

#[tokio::test]
async fn the_file_beside_a_component_cannot_grant_the_network() {
    let dir = tempfile::tempdir().unwrap();
    fs::copy(guest("caller"), dir.path().join("caller.wasm")).unwrap();
    fs::write(
        dir.path().join("caller.toml"),
        "grant.http = ['https://a.test']",
    )
    .unwrap();
    let loading = hookcell_tests::builder(Config::from_dir(dir.path())).load();
    let error = loading.await.unwrap_err().to_string();
    assert!(error.contains("only hookcell.toml can grant"), "{error}");
}

#[tokio::test]
async fn the_digest_counts_the_grant_and_not_its_spelling() {
    let digest = async |keys: &str| builder(keys).load().await.unwrap().digest();
    let one = "grant.http = ['https://a.test']";
    let mut digests = BTreeSet::new();
    for keys in [
        "",
        one,
        "grant.http = ['https://a.test:8443']",
        "grant.http = [{ origin = 'https://a.test', private = true }]",
        "grant.http = [{ origin = 'https://a.test', headers.x.env = 'CARGO_PKG_NAME' }]",
        &format!("{one}\nhttp_requests = 1"),
        &format!("{one}\nhttp_mb = 1"),
    ] {
        assert!(digests.insert(digest(keys).await), "{keys}");
    }
    let respelled = "grant.http = [{ origin = 'HTTPS://A.test:443/' }]";
    assert_eq!(digest(respelled).await, digest(one).await);
}

#[test]
fn only_a_guest_that_uses_it_imports_wasi_http() {
    let imports = |name| hookcell::imports_http(&fs::read(guest(name)).unwrap());
    assert!(imports("caller") && !imports("reader"));
    assert!(!hookcell::imports_http(b"no component"));
}
