//! The gateway beside NeMo Relay and LiteLLM. `tests/benchmarks/gateway` measures, and prints its own tables.

use std::process::Command;

use hookcell_tests::root;
use tokio::runtime::Runtime;

pub fn run(_: &Runtime) {
    let home = tempfile::tempdir().unwrap();
    let mut command = Command::new("unshare");
    command.args(["--map-root-user", "--net", "env", "-i"]);
    for (variable, value) in [
        ("HOME", home.path().to_owned()),
        ("HOOKCELL_CACHE_DIR", hookcell_tests::cache()),
        ("PATH", "/usr/local/bin:/usr/bin:/bin".into()),
        ("PYTHONPATH", root().join("tests/agents")),
    ] {
        command.arg(format!("{variable}={}", value.display()));
    }
    command.args(["python3", "-B"]);
    command.arg(root().join("tests/benchmarks/gateway/measure.py"));
    command.arg(hookcell_tests::binary());
    command.arg(root().join(".tools/gateway-peers/bin"));
    assert!(command.current_dir(home.path()).status().unwrap().success());
}
