//! Loads a replica while its policy keeps changing, and checks every answer against the audit log.

use std::collections::HashSet;
use std::fs;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::{Replica, call, eventually};

/// What a run measured.
pub struct Figures {
    /// The time of each request, quickest first.
    pub times: Vec<Duration>,
    /// The length of the run.
    pub elapsed: Duration,
    /// Changes of the policy that were tried. Every third was broken on purpose.
    pub reloads: u32,
}

/// Under each version, `git reset --hard` is denied and `git status` is allowed.
fn write_policy(dir: &Path, state_url: &str, version: u32) {
    let policy = format!(
        "audit = {{ path = 'audit.jsonl', max_mb = 4096 }}\nstate.url = '{state_url}'\n{}\n\
         [[interceptor]]\nname = 'version-{version}'\nsource = '{}'\n",
        hookcell::Config::DEFAULT_POLICY,
        if version % 3 == 2 {
            "missing.wasm"
        } else {
            "builtin:allow"
        },
    );
    fs::write(dir.join("next"), policy).unwrap();
    fs::rename(dir.join("next"), dir.join("hookcell.toml")).unwrap();
}

fn client(replica: &Replica, session: &str, stop: &AtomicBool) -> Vec<Duration> {
    let mut times = Vec::new();
    while !stop.load(Ordering::Relaxed) {
        let sequence = times.len() as u64;
        let is_harmless = sequence % 4 != 3;
        let command = if is_harmless {
            "git status"
        } else {
            "git reset --hard"
        };
        let description = "Look at the tree, café ☕. ".repeat(10);
        let context = call(
            session,
            sequence,
            "Bash",
            &json!({"command": command, "description": description}),
        );
        let start = Instant::now();
        let reply = replica.emit(&context);
        times.push(start.elapsed());
        let begins = format!("{{\"proceed\":{is_harmless},");
        let is_right = reply.status == 200 && reply.text.starts_with(&begins);
        assert!(is_right && !reply.text.contains("host_error"), "{reply:?}");
    }
    times
}

/// Runs for `duration` and at least three reloads. Panics if a request is lost or wrongly answered.
pub fn run(state_url: &str, clients: usize, duration: Duration) -> Figures {
    let scratch = tempfile::tempdir().unwrap();
    let dir = scratch.path();
    write_policy(dir, state_url, 0);
    let replica = Replica::start(dir, &[]);
    let tried = || {
        let count =
            |result| replica.metric(&format!("hookcell_reloads_total{{result=\"{result}\"}}"));
        (count("ok") as u32, count("failed") as u32)
    };

    let (stop, start, mut reloads) = (AtomicBool::new(false), Instant::now(), 0);
    let mut times: Vec<Duration> = std::thread::scope(|scope| {
        let (replica, stop) = (&replica, &stop);
        let spawn = |index| scope.spawn(move || client(replica, &format!("session-{index}"), stop));
        let clients: Vec<_> = (0..clients).map(spawn).collect();
        let reloader = scope.spawn(|| {
            while start.elapsed() < duration || reloads < 3 {
                reloads += 1;
                write_policy(dir, state_url, reloads);
                let broken = (reloads + 1) / 3;
                eventually("a reload", || {
                    std::thread::sleep(Duration::from_millis(100));
                    (tried() == (reloads - broken, broken)).then_some(())
                });
            }
        });
        let reloaded = reloader.join();
        stop.store(true, Ordering::Relaxed);
        reloaded.unwrap();
        clients
            .into_iter()
            .flat_map(|client| client.join().unwrap())
            .collect()
    });
    let elapsed = start.elapsed();

    let log = fs::read_to_string(dir.join("audit.jsonl")).unwrap();
    let emission = |line| {
        let record = &serde_json::from_str::<Value>(line).unwrap()["record"];
        format!("{} {}", record["session_id"], record["sequence"])
    };
    let emissions: HashSet<String> = log.lines().map(emission).collect();
    assert_eq!(
        (log.lines().count(), emissions.len()),
        (times.len(), times.len())
    );
    let verified = crate::hookcell(dir)
        .args(["audit", "verify", "audit.jsonl"])
        .output()
        .unwrap();
    assert!(verified.status.success(), "{verified:?}");
    times.sort_unstable();
    Figures {
        times,
        elapsed,
        reloads,
    }
}
