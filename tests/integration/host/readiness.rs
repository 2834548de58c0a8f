//! `Host::check_writable`.

use std::fs;
use std::path::Path;

use hookcell::{AuditConfig, Config, Host, StateUrl};

async fn host(directory: &Path) -> Host {
    let mut config = Config::from_toml(
        "[[interceptor]]\nsource = 'builtin:secrets'",
        "hookcell.toml",
    )
    .unwrap();
    config.state.url = StateUrl::Sqlite(directory.join("state.db"));
    config.audit = Some(AuditConfig::new(directory.join("audit.jsonl")));
    Host::builder(config).load().await.unwrap()
}

#[tokio::test]
async fn a_check_adds_no_record_and_fails_while_a_file_is_replaced_by_a_directory() {
    let directory = tempfile::tempdir().unwrap();
    let host = host(directory.path()).await;
    for name in ["state.db", "audit.jsonl"] {
        let (file, aside) = (directory.path().join(name), directory.path().join("aside"));
        fs::rename(&file, &aside).unwrap();
        fs::create_dir(&file).unwrap();
        let error = host.check_writable().await.unwrap_err().to_string();
        assert!(error.contains(name), "{error}");
        fs::remove_dir(&file).unwrap();
        fs::rename(&aside, &file).unwrap();
        host.check_writable().await.unwrap();
    }
    assert_eq!(fs::read(directory.path().join("audit.jsonl")).unwrap(), b"");
}
