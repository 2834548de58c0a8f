//! What `secrets` and `pii` miss, and what they change without cause.

use std::path::Path;

use hookcell_tests::accuracy;
use walkdir::WalkDir;

use crate::report::{PARTS, list, share};

const SOURCE_ENDINGS: [&str; 8] = ["py", "js", "ts", "tsx", "json", "html", "toml", "yml"];

pub async fn print() {
    let halves = accuracy::labelled_pii().await.into_iter().flatten();
    for (name, half) in PARTS.iter().zip(halves) {
        println!(
            "pii, labelled texts, {name}: {} of {} values masked, {} of {} other texts changed",
            half.masked, half.values, half.changed, half.clean
        );
    }
    if let Some((changed, all)) = accuracy::changed_by_secrets().await {
        println!("secrets, airline conversations and Cargo.lock: {changed} of {all} changed");
    }
    let leaks = accuracy::generated_passwords(500).await;
    let leaked = share(leaks.leaked.len(), leaks.all);
    println!(
        "secrets, generated passwords: {leaked} of {} leak",
        leaks.all
    );
    list("leaked", &leaks.leaked);

    let corpora = hookcell_tests::root().join("target/corpora");
    for (name, texts) in [
        ("source files, tuned on", source(&corpora.join("source"))),
        ("source files, kept aside", source(&corpora.join("unseen"))),
        (
            "failed tests, kept aside",
            failures(&corpora.join("test-output.jsonl")),
        ),
    ] {
        for guard in ["secrets", "pii"] {
            let alarms = accuracy::alarms(guard, &texts).await;
            println!(
                "{guard}, {name}: of {}, {} changed, {} as likely real",
                alarms.all,
                share(alarms.changed.len(), alarms.all),
                share(alarms.stopped.len(), alarms.all),
            );
            list("changed", &alarms.changed);
            list("likely real", &alarms.stopped);
        }
    }
}

/// Tests and docs are left out: their sample passwords and addresses are rightly masked.
fn source(dir: &Path) -> Vec<(String, String)> {
    let is_sample =
        |name: &str| name.starts_with("test") || ["doc", "docs", "examples"].contains(&name);
    let entries = WalkDir::new(dir).sort_by_file_name().into_iter();
    let mut texts = Vec::new();
    for entry in entries.filter_entry(|entry| !is_sample(&entry.file_name().to_string_lossy())) {
        let entry = entry.expect("the files that `just pack-figures` fetches");
        let ending = entry.path().extension().unwrap_or_default();
        if entry.file_type().is_file() && SOURCE_ENDINGS.iter().any(|known| ending == *known) {
            let name = entry.path().strip_prefix(dir).unwrap().display();
            let text = std::fs::read_to_string(entry.path()).unwrap();
            texts.push((name.to_string(), text));
        }
    }
    texts
}

fn failures(file: &Path) -> Vec<(String, String)> {
    let lines = std::fs::read_to_string(file).expect("the file that `just pack-figures` makes");
    (lines.lines().zip(1..))
        .map(|(line, number)| (format!("{number}"), serde_json::from_str(line).unwrap()))
        .collect()
}
