//! What the integration tests and benchmarks share: where things are.

pub mod accuracy;
pub mod components;
pub mod gateway;
pub mod listening;
pub mod plugins;
pub mod samples;
pub mod service;

use std::path::{Path, PathBuf};
use std::process::Command;

#[cfg(doctest)]
#[doc = include_str!("../../docs/embedding.md")]
struct Manual;

/// The checkout.
pub fn root() -> &'static Path {
    let tests = Path::new(env!("CARGO_MANIFEST_DIR"));
    tests.parent().expect("tests/ is in the checkout")
}

/// Something that a release stored, by its path in `tests/fixtures`.
pub fn fixture(name: &str) -> PathBuf {
    root().join("tests/fixtures").join(name)
}

/// A file or directory of the public data beside the checkout. `None` means: skip the test.
pub fn data(name: &str) -> Option<PathBuf> {
    let path = root().join("../shared/data").join(name);
    if path.exists() {
        return Some(path);
    }
    let missing = format!("../shared/data/{name} is missing");
    assert!(std::env::var_os("CI").is_none(), "{missing}");
    // Past the harness's capture, so that a passing run says it too.
    let mut stderr = std::io::stderr();
    std::io::Write::write_all(&mut stderr, format!("skipped: {missing}\n").as_bytes()).ok();
    None
}

/// A component of `tests/guests`, which `just guests` builds.
pub fn guest(name: &str) -> PathBuf {
    let release = root().join("target/guests/wasm32-unknown-unknown/release");
    let path = release.join(format!("{name}.wasm"));
    assert!(path.exists(), "{name}.wasm is not built: run `just guests`");
    path
}

/// Where compiled code is kept between tests, away from the user's own cache.
pub fn cache() -> PathBuf {
    root().join("target/test-cache")
}

/// The `hookcell` binary that was built with this test.
pub fn binary() -> PathBuf {
    let test = std::env::current_exe().expect("the test's own path");
    let profile = test.ancestors().nth(2).expect("target/<profile>/deps");
    let path = profile.join("hookcell");
    assert!(path.exists(), "the binary is not built: pass --workspace");
    path
}

/// A command for that binary, to run in `dir`, which is also its home.
pub fn hookcell(dir: &Path) -> Command {
    let mut command = Command::new(binary());
    command.current_dir(dir).env("HOME", dir);
    command.env("HOOKCELL_CACHE_DIR", cache());
    for inherited in [
        "HOOKCELL_SESSION",
        "XDG_CONFIG_HOME",
        "XDG_STATE_HOME",
        "RUST_BACKTRACE",
    ] {
        command.env_remove(inherited);
    }
    // A developer's own collector must not get the tests' spans.
    for (name, _) in std::env::vars_os() {
        if name.as_encoded_bytes().starts_with(b"OTEL_") {
            command.env_remove(name);
        }
    }
    command
}

/// `command`, run by a shell after `setup`, which may set limits, signals or descriptors.
pub fn under_shell(setup: &str, command: &Command) -> Command {
    let script = format!("{setup}; exec \"$0\" \"$@\"");
    wrapped(&["sh", "-c", &script], command)
}

/// `command`, run by the program and arguments in `wrapper`.
pub fn wrapped(wrapper: &[&str], command: &Command) -> Command {
    let mut outer = Command::new(wrapper[0]);
    outer.args(&wrapper[1..]);
    outer.arg(command.get_program()).args(command.get_args());
    if let Some(dir) = command.get_current_dir() {
        outer.current_dir(dir);
    }
    for (variable, value) in command.get_envs() {
        match value {
            Some(value) => outer.env(variable, value),
            None => outer.env_remove(variable),
        };
    }
    outer
}

/// A builder that uses the tests' cache.
pub fn builder(config: hookcell::Config) -> hookcell::Builder {
    hookcell::Host::builder(config).cache_dir(Some(cache()))
}
