//! One emission from Python and from Node, against the reference SDK's Python package.

use std::env::consts::DLL_EXTENSION;
use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use hookcell_tests::root;
use serde_json::{Value, json};
use tokio::runtime::Runtime;

use crate::contexts::{self, KB};
use crate::race::{race, row};

const INTERCEPTORS: usize = 5;

/// A script of `tests/benchmarks/bindings`. It times emissions itself, a batch for each line.
struct Script {
    process: Child,
    nanoseconds: Vec<u64>,
}

impl Script {
    fn start(mut command: Command, scratch: &Path) -> Self {
        let process = command
            .args(["hookcell.toml", "calls.json"])
            .current_dir(scratch)
            .env("HOOKCELL_CACHE_DIR", hookcell_tests::cache())
            .env("PYTHONPATH", scratch)
            .env("NODE_PATH", scratch.join("node"))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped());
        Self {
            process: process.spawn().unwrap(),
            nanoseconds: Vec::new(),
        }
    }

    fn next_time(&mut self) -> Duration {
        if self.nanoseconds.is_empty() {
            writeln!(self.process.stdin.as_mut().unwrap()).unwrap();
            let output = BufReader::new(self.process.stdout.as_mut().unwrap());
            let line = output.lines().next().expect("the script failed").unwrap();
            self.nanoseconds = serde_json::from_str(&line).unwrap();
        }
        Duration::from_nanos(self.nanoseconds.pop().unwrap())
    }
}

impl Drop for Script {
    fn drop(&mut self) {
        // This closes its input, which ends it.
        self.process.wait().ok();
    }
}

fn python(way: &str) -> Command {
    let mut command = Command::new(root().join(".tools/python-host/bin/python"));
    command.arg(root().join("tests/benchmarks/bindings/emit.py"));
    command.arg(way);
    command
}

fn node() -> Command {
    let mut command = Command::new("node");
    command.arg(root().join("tests/benchmarks/bindings/emit.cjs"));
    command
}

/// Puts both packages in `scratch`, with the libraries of this build as their native parts.
fn install_packages(scratch: &Path) {
    let succeed = |command: &mut Command| assert!(command.status().unwrap().success());
    let products = hookcell_tests::binary().with_file_name("");
    let package = scratch.join("hookcell");
    let sources = root().join("host/python/hookcell");
    succeed(Command::new("cp").arg("-R").arg(sources).arg(&package));
    let library = products.join(format!("lib_native.{DLL_EXTENSION}"));
    fs::copy(library, package.join("_native.abi3.so")).unwrap();

    let package = root().join("host/node");
    let build = package.join("build.mjs");
    succeed(
        Command::new("node")
            .arg(build)
            .env("HOOKCELL_PREBUILT", products),
    );
    fs::create_dir(scratch.join("node")).unwrap();
    symlink(package, scratch.join("node/hookcell")).unwrap();
}

pub fn run(_: &Runtime) {
    let scratch = tempfile::tempdir().unwrap();
    let scratch = scratch.path();
    install_packages(scratch);
    let source = json!(hookcell_tests::guest("reader"));
    let table = |index| format!("[[interceptor]]\nname = 'reader-{index}'\nsource = {source}\n");
    let policy = String::from_iter((0..INTERCEPTORS).map(table));
    fs::write(scratch.join("hookcell.toml"), policy).unwrap();

    for size in [1, 100] {
        let arguments =
            |context: Vec<u8>| serde_json::from_slice::<Value>(&context).unwrap()["target"].take();
        let calls = Value::from_iter(contexts::calls("s", size * KB).into_iter().map(arguments));
        fs::write(scratch.join("calls.json"), calls.to_string()).unwrap();
        let [mut plain, mut awaited, mut node, mut reference] =
            [python("sync"), python("async"), node(), python("reference")]
                .map(|command| Script::start(command, scratch));
        let [plain, awaited, node, reference] = race([
            &mut |_| plain.next_time(),
            &mut |_| awaited.next_time(),
            &mut |_| node.next_time(),
            &mut |_| reference.next_time(),
        ]);
        for (name, times) in [
            ("Python", plain),
            ("Python, async", awaited),
            ("Node", node),
        ] {
            let work = format!("An emission from {name}, {size} KB × {INTERCEPTORS}");
            row(&work, &times, "Reference SDK, from Python", &reference);
        }
    }
}
