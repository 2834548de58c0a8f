use std::fs;
use std::path::{Path, PathBuf};

use hookcell::audit::{Reader, verify};
use hookcell::{AuditConfig, Config, Host, HostError};
use hookcell_tests::builder;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use tempfile::{TempDir, tempdir};

use super::fixtures::{call, rogue};

pub async fn host(log: &Path, adjust: impl Fn(&mut AuditConfig)) -> Host {
    let mut config = Config::from_toml(
        &rogue("rogue", "settings.needs = ['transform']"),
        "hookcell.toml",
    )
    .unwrap();
    adjust(config.audit.insert(AuditConfig::new(log)));
    builder(config).load().await.unwrap()
}

pub async fn emit(host: &Host, times: usize) {
    let session = host.session("s");
    for _ in 0..times {
        assert!(
            call(&session, "transform", json!({"n": 1, "note": "PAYLOAD"}))
                .await
                .proceeds()
        );
    }
}

async fn log_of(lines: usize) -> (Host, PathBuf, TempDir) {
    let dir = tempdir().unwrap();
    let path = dir.path().join("logs/audit.jsonl");
    let host = host(&path, |_| {}).await;
    emit(&host, lines).await;
    (host, path, dir)
}

#[tokio::test]
async fn a_line_holds_the_record_and_what_was_in_force_before_the_verdict_is_released() {
    let dir = tempdir().unwrap();
    let path = dir.path().join("audit.jsonl");
    let host = host(&path, |log| log.fsync = true).await;
    let outcome = call(
        &host.session("s"),
        "transform",
        json!({"n": 1, "note": "PAYLOAD"}),
    )
    .await;
    let text = fs::read_to_string(&path).unwrap();
    let line: Value = serde_json::from_str(&text).unwrap();
    assert_eq!(
        (&line["format"], &line["index"], &line["previous"]),
        (&json!(1), &json!(0), &Value::Null)
    );
    assert_eq!(
        line["record"],
        serde_json::to_value(outcome.record()).unwrap()
    );
    let digest = format!("sha256:{}", host.interceptors()[0].digest.as_ref().unwrap());
    assert_eq!(
        line["policy"],
        json!({"digest": host.digest(), "components": [{"name": "rogue", "digest": digest}]})
    );
    assert!(line["timings"]["total_us"].as_u64() >= line["timings"]["interceptors_us"][0].as_u64());
    let sealed = text.rsplit_once(r#","hash":"#).unwrap().0;
    assert_eq!(
        line["hash"],
        format!("sha256:{}", hex::encode(Sha256::digest(sealed)))
    );
    assert!(!text.contains("PAYLOAD"));
}

#[tokio::test]
async fn verify_names_the_first_line_that_was_changed_or_is_missing() {
    let (_host, path, _dir) = log_of(5).await;
    let sound: Vec<String> = fs::read_to_string(&path)
        .unwrap()
        .lines()
        .map(str::to_owned)
        .collect();
    fn edit(line: &mut String) {
        *line = line.replace("\"transform\"", "\"allow\"");
    }
    fn reseal(line: &mut String) {
        edit(line);
        let sealed = line.rsplit_once(r#","hash":"#).unwrap().0;
        *line = format!(
            r#"{sealed},"hash":"sha256:{}"}}"#,
            hex::encode(Sha256::digest(sealed))
        );
    }
    type Tamper = fn(&mut Vec<String>);
    let cases: [(Tamper, &str); 10] = [
        (|lines| edit(&mut lines[2]), "line 3 was changed"),
        (|lines| edit(&mut lines[4]), "line 5 was changed"),
        (|lines| lines[4] = "gone".into(), "line 5 was changed"),
        (|lines| lines[1].truncate(100), "line 2 was changed"),
        (|lines| reseal(&mut lines[2]), "line 4 does not follow"),
        (|lines| drop(lines.remove(0)), "line 1 is missing"),
        (
            |lines| drop(lines.drain(1..3)),
            "line 2 is missing: entries 1 to 2",
        ),
        (|lines| lines.swap(1, 2), "line 2 is missing"),
        (
            |lines| lines.insert(3, lines[2].clone()),
            "line 4 is out of place",
        ),
        (
            |lines| lines.insert(1, "{\"format\":1".into()),
            "line 2 was changed",
        ),
    ];
    for (tamper, finding) in cases {
        let mut lines = sound.clone();
        tamper(&mut lines);
        fs::write(&path, lines.join("\n") + "\n").unwrap();
        let damage = verify(&path, false)
            .unwrap()
            .damage
            .expect(finding)
            .to_string();
        assert!(damage.contains(finding), "{finding}: {damage}");
    }
    fs::write(&path, format!("\u{feff}{}\r\n", sound.join("\r\n\r\n"))).unwrap();
    let report = verify(&path, false).unwrap();
    assert!(report.damage.is_none() && report.lines == 5);
}

#[tokio::test]
async fn a_line_torn_at_any_byte_does_not_stop_later_writes() {
    let (host, path, _dir) = log_of(2).await;
    let whole = fs::read(&path).unwrap();
    let first = whole.iter().position(|byte| *byte == b'\n').unwrap() + 1;
    for end in 0..whole.len() {
        fs::write(&path, &whole[..end]).unwrap();
        // A crash within the first line comes before there is any head to go on from.
        fs::remove_file(path.with_file_name(".audit.jsonl.head")).unwrap();
        emit(&host, 1).await;
        let report = verify(&path, false).unwrap();
        assert!(report.damage.is_none(), "cut at {end}: {report:?}");
        let kept = u64::from(end >= first - 1) + u64::from(end == whole.len() - 1);
        assert_eq!(report.lines, kept + 1, "cut at {end}");
        assert_eq!(
            report.torn.is_empty(),
            [0, first - 1, first, whole.len() - 1].contains(&end),
            "cut at {end}"
        );
    }
}

#[tokio::test]
async fn rotation_keeps_one_chain_across_files_and_writers() {
    let dir = tempdir().unwrap();
    let path = dir.path().join("audit.jsonl");
    let (a, b) = (
        host(&path, |log| log.max_bytes = 3000).await,
        host(&path, |log| log.max_bytes = 3000).await,
    );
    for _ in 0..20 {
        tokio::join!(emit(&a, 2), emit(&b, 1));
    }
    let rotated = |number: u32| dir.path().join(format!("audit.jsonl.{number}"));
    assert!(rotated(11).exists() && fs::metadata(rotated(1)).unwrap().len() < 4500);
    let report = verify(&path, false).unwrap();
    assert!(report.damage.is_none() && report.lines == 60, "{report:?}");
    assert_eq!(Reader::open(&path).unwrap().count(), 60);

    fs::remove_file(rotated(1)).unwrap();
    assert_eq!(
        verify(&path, false).unwrap().damage.unwrap().file,
        rotated(2)
    );
    assert!(verify(&path, true).unwrap().damage.is_none());
    fs::remove_file(rotated(5)).unwrap();
    assert_eq!(
        verify(&path, true).unwrap().damage.unwrap().file,
        rotated(6)
    );
}

#[tokio::test]
async fn a_file_that_is_no_log_is_left_alone_and_the_action_is_denied() {
    let (host, path, _dir) = log_of(0).await;
    fs::write(&path, "my notes\n").unwrap();
    let outcome = call(&host.session("s"), "any", json!({})).await;
    assert_eq!(
        outcome.verdict().host_error(),
        Some(HostError::AdapterUnsupported)
    );
    let shown = outcome.into_target().unwrap_err().to_string();
    assert!(
        shown.starts_with("blocked: the audit log could not be written"),
        "{shown}"
    );
    assert_eq!(fs::read_to_string(&path).unwrap(), "my notes\n");
}
