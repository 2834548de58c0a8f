//! Makes long logs, and times the console on one for `just console-figures`.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::{ALONE, Console, IN_SERVE, activity, directory};

/// Real lines, each without its place in the chain and its hash.
fn bodies() -> Vec<String> {
    let console = Console::start(&activity::policy(), IN_SERVE);
    for tool in ["read", "read", "read", "pay", "drop"] {
        console.emit("SESSION", tool, &json!({"amount": 2}));
    }
    let log = fs::read_to_string(console.dir.path().join("audit.jsonl")).unwrap();
    let body = |line: &str| {
        let mut members: serde_json::Map<String, Value> = serde_json::from_str(line).unwrap();
        members.retain(|key, _| !["format", "index", "time", "previous", "hash"].contains(&&**key));
        let text = Value::Object(members).to_string();
        text[1..text.len() - 1].to_owned()
    };
    log.lines().map(body).collect()
}

/// A sound log with one line each second, and a new session every hundred.
pub fn write(path: &Path, lines: usize) {
    let (mut out, mut previous) = (
        BufWriter::new(File::create(path).unwrap()),
        "null".to_owned(),
    );
    for (index, body) in bodies().iter().cycle().take(lines).enumerate() {
        let (day, hour) = (1 + index / 86_400, index / 3600 % 24);
        let (minute, second) = (index / 60 % 60, index % 60);
        let time = format!("2026-01-{day:02}T{hour:02}:{minute:02}:{second:02}Z");
        let body = body.replace("SESSION", &format!("s{}", index / 100));
        let line =
            format!(r#"{{"format":1,"index":{index},"time":"{time}","previous":{previous},{body}"#);
        previous = format!("\"sha256:{}\"", hex::encode(Sha256::digest(&line)));
        writeln!(out, "{line},\"hash\":{previous}}}").unwrap();
    }
    out.flush().unwrap();
}

#[test]
#[ignore = "it writes 1 GB: run `just console-figures`"]
fn a_log_of_a_million_lines() {
    let dir = directory(&activity::policy());
    let log = dir.path().join("audit.jsonl");
    write(&log, 1_000_000);
    println!(
        "the log has {} MB",
        log.metadata().unwrap().len() / 1_000_000
    );
    let console = Console::start_in(dir, ALONE);
    let time = |what: &str, path: &str, is_done: &dyn Fn(&Value) -> bool| {
        let start = Instant::now();
        loop {
            let answer = console.get(path);
            if is_done(&answer) {
                println!("{what}: {:.2?}", start.elapsed());
                return answer;
            }
            std::thread::sleep(Duration::from_secs(1));
        }
    };

    let first = time("the first answer", "/api/activity", &|_| true);
    assert_eq!(first["emissions"][49]["session"], "s9999");
    let all = time("all of it read", "/api/activity", &|it| {
        it["complete"] == true
    });
    assert_eq!(all["total"], 1_000_000);
    time("no filter, after that", "/api/activity", &|_| true);
    let session = time("the oldest session", "/api/activity?session=s0", &|_| true);
    assert_eq!(session["total"], 100);
    let chain = time("the chain", "/api/chain", &|it| it["status"] != "checking");
    assert_eq!(chain["lines"], 1_000_000);
    let status = fs::read_to_string(format!("/proc/{}/status", console.server.id()));
    for line in status
        .unwrap_or_default()
        .lines()
        .filter(|it| it.starts_with("VmHWM"))
    {
        println!("{line}");
    }
}
