//! `secrets` and `pii` on a large result, against the same source built natively.

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};
use std::time::Duration;

use hookcell::{Config, Context, Step};
use tokio::runtime::Runtime;

use crate::contexts::{self, TEXT};
use crate::race::{race, row, timed};

pub fn run(runtime: &Runtime) {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, &*TEXT).unwrap();
    let mut native = Command::new(hookcell_tests::root().join("target/peers/release/native-pack"));
    native
        .arg(file.path())
        .stdin(Stdio::piped())
        .stdout(Stdio::piped());
    let mut native = native.spawn().expect("run `just bench`");
    let mut answers = BufReader::new(native.stdout.take().unwrap()).lines();

    let result = |index| {
        let step = Step::post_tool_call("1", "Read", serde_json::json!({}), &*TEXT, false);
        Context::parse(&contexts::bytes(step, "s", index)).unwrap()
    };
    let results = Vec::from_iter((0..4).map(result));
    for name in ["secrets", "pii"] {
        let policy = format!("[[interceptor]]\nsource = 'builtin:{name}'");
        let host = crate::load(
            runtime,
            Config::from_toml(&policy, "hookcell.toml").unwrap(),
        );
        let masked = runtime
            .block_on(host.emit(results[0].clone()))
            .into_target()
            .unwrap();
        let (length, guest) = (
            masked.view().as_str().unwrap().len(),
            host.standalone().remove(0),
        );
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
        let (rate, found) = (1.0 / us.median().as_secs_f64(), length != TEXT.len());
        let effect = if found {
            "masking some"
        } else {
            "finding nothing"
        };
        row(
            &format!("`{name}` on 1 MB, {effect}: {rate:.0} MB/s"),
            &us,
            "Native",
            &them,
        );
    }
    native.wait().unwrap();
}
