//! `secrets` and `pii` on a large result, against the same source built natively.

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};
use std::time::Duration;

use hookcell::{Config, Context, Host, Step};
use serde_json::json;
use tokio::runtime::Runtime;

use crate::contexts::{self, TEXT};
use crate::race::{race, row, timed};

pub fn run(runtime: &Runtime) {
    for name in ["secrets", "pii"] {
        let policy = format!("[[interceptor]]\nsource = 'builtin:{name}'");
        let host = crate::load(
            runtime,
            Config::from_toml(&policy, "hookcell.toml").unwrap(),
        );
        // Twice, since a mask can make a number beside it look like a match too.
        let clean = masked(runtime, &host, &masked(runtime, &host, &TEXT));
        compare(runtime, &host, name, &clean, "with nothing to mask");
        compare_with_checks(runtime, &host, name, &clean);
        let found = format!("{clean} postgres://app:correct-horse-7@db/app pat@example.com");
        compare(runtime, &host, name, &found, "that it rewrites");
    }
}

fn result(text: &str, sequence: usize) -> Context {
    let step = Step::post_tool_call("1", "Read", json!({}), text, false);
    Context::parse(&contexts::bytes(step, "s", sequence)).unwrap()
}

fn masked(runtime: &Runtime, host: &Host, text: &str) -> String {
    let outcome = runtime.block_on(host.emit(result(text, 0)));
    outcome.into_target().unwrap().decode().unwrap()
}

fn compare(runtime: &Runtime, host: &Host, name: &str, text: &str, effect: &str) {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, json!(text).to_string()).unwrap();
    let mut native = Command::new(hookcell_tests::root().join("target/peers/release/native-pack"));
    native
        .arg(file.path())
        .stdin(Stdio::piped())
        .stdout(Stdio::piped());
    let mut native = native.spawn().expect("run `just bench`");
    let mut answers = BufReader::new(native.stdout.take().unwrap()).lines();

    let (expected, guest) = (masked(runtime, host, text), host.standalone().remove(0));
    assert_eq!(expected == text, effect.contains("nothing"));
    let length = json!(expected).to_string().len();
    let results = Vec::from_iter((0..4).map(|sequence| result(text, sequence)));
    let [us, them] = race([
        &mut |index| {
            let call = guest.intercept(results[index % results.len()].clone());
            timed(|| assert!(runtime.block_on(call).permits()))
        },
        &mut |_| {
            writeln!(native.stdin.as_ref().unwrap(), "{name}").unwrap();
            let answer = answers.next().unwrap().unwrap();
            let (nanoseconds, masked) = answer.split_once(' ').unwrap();
            assert_eq!(masked.parse(), Ok(length));
            Duration::from_nanos(nanoseconds.parse().unwrap())
        },
    ]);
    let rate = 1.0 / us.median().as_secs_f64();
    row(
        &format!("`{name}` on 1 MB {effect}: {rate:.0} MB/s"),
        &us,
        "Native",
        &them,
    );
    native.wait().unwrap();
}

/// What the bindings pay for catching traps without signal handlers.
fn compare_with_checks(runtime: &Runtime, host: &Host, name: &str, text: &str) {
    let builder = hookcell_tests::builder(Config::clone(&host.config()));
    let checked = runtime.block_on(builder.without_signal_handlers().load());
    let context = result(text, 0);
    let time = |host: &Host| {
        let guest = host.standalone().remove(0);
        let call = guest.intercept(context.clone());
        timed(|| assert!(runtime.block_on(call).permits()))
    };
    let checked = checked.unwrap();
    let [us, them] = race([&mut |_| time(&checked), &mut |_| time(host)]);
    let work = format!("`{name}` on 1 MB, with checks as in the bindings");
    row(&work, &us, "With signal handlers", &them);
}
