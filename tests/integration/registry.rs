//! `push`, `pull` and `add`, against a real registry, `oras` and `cosign` on loopback.

mod adding;
mod layout;
mod limits;
mod locking;
mod logins;
mod servers;
mod signatures;

use std::fs;
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::process::Command;

use hookcell_tests::root;
use serde_json::{Value, json};

use self::servers::{Front, Registry, Reply};
use crate::scratch::{Run, ScratchDir, assert_has};

/// One of the programs that `scripts/toolchains/registry` installs.
fn tool(name: &str) -> Command {
    let path = root().join(".tools/bin").join(name);
    assert!(path.exists(), "run scripts/toolchains/registry for {name}");
    let mut command = Command::new(path);
    command.env_clear();
    command
}

/// A component of the standard pack.
fn packed(name: &str) -> PathBuf {
    root().join(format!("host/runtime/pack/{name}.wasm"))
}

/// It needs every grant but `http`, and the setting `word`.
fn needy() -> PathBuf {
    hookcell_tests::fixture("0.1.0/plugin/plugin.wasm")
}

fn listing(source: &str) -> String {
    format!("[[interceptor]]\nsource = '{source}'\n")
}

/// Someone's home, which is also where they work.
struct User(ScratchDir);

impl Deref for User {
    type Target = ScratchDir;

    fn deref(&self) -> &ScratchDir {
        &self.0
    }
}

impl User {
    fn new() -> Self {
        Self(ScratchDir::new())
    }

    fn with_policy(policy: &str) -> Self {
        let user = Self::new();
        user.write("hookcell.toml", policy);
        user
    }

    fn path(&self, name: &str) -> PathBuf {
        self.join(name)
    }

    /// The words of `line` are the arguments.
    fn command(&self, line: &str) -> Command {
        let mut command = hookcell_tests::hookcell(self.0.path());
        for name in [
            "HTTPS_PROXY",
            "HTTP_PROXY",
            "ALL_PROXY",
            "NO_PROXY",
            "DOCKER_CONFIG",
        ] {
            command.env_remove(name).env_remove(name.to_lowercase());
        }
        command.args(line.split_whitespace());
        command
    }

    fn run(&self, line: &str) -> Run {
        Run::of(&mut self.command(line))
    }

    #[track_caller]
    fn tool(&self, name: &str, line: &str) -> String {
        let mut command = tool(name);
        command
            .current_dir(self.0.path())
            .env("HOME", self.0.path());
        Run::of(
            command
                .env("COSIGN_PASSWORD", "")
                .args(line.split_whitespace()),
        )
        .passes()
    }

    /// Returns `HOST/NAME@DIGEST`.
    #[track_caller]
    fn push(&self, file: &Path, source: &str) -> String {
        let pushed = Run::of(self.command("push").arg(file).arg(source));
        pushed.passes().trim().to_owned()
    }

    /// Writes `NAME.key` and `NAME.pub`.
    fn make_key(&self, name: &str) {
        self.tool(
            "cosign3",
            &format!("generate-key-pair --output-key-prefix {name}"),
        );
    }

    /// Runs `cosign sign` or `cosign attest`, with none of Sigstore's servers.
    fn cosign(&self, version: u8, action: &str, key: &str, pinned: &str) {
        let offline = match version {
            2 => "--tlog-upload=false",
            _ => {
                self.tool("cosign3", "signing-config create --out offline.json");
                self.tool("cosign3", "trusted-root create --out root.json");
                "--signing-config offline.json --trusted-root root.json"
            }
        };
        let line =
            format!("{action} --yes --key {key}.key {offline} --allow-http-registry {pinned}");
        self.tool(&format!("cosign{version}"), &line);
    }

    /// The answer to a call of `tool`, whose argument is an address.
    fn judge(&self, tool: &str) -> Value {
        let args = json!({"text": "Write to anna.keller@gmail.com"});
        let context = json!({
            "spec": "agent-hooks/0.1", "interception_point": "pre_tool_call", "sequence": 0,
            "timestamp": "2026-01-01T00:00:00Z", "agent": {"id": "a", "framework": "test"},
            "session": {"id": "s"}, "tool_call": {"id": "1", "name": tool, "args": args}, "target": args,
        });
        self.write("context.json", context.to_string());
        let run = self.run("eval context.json");
        serde_json::from_str(&run.out).unwrap_or_else(|_| panic!("{run:#?}"))
    }

    /// The one fetched file whose name has this end.
    fn fetched(&self, end: &str) -> PathBuf {
        let files = fs::read_dir(self.path(".hookcell/plugins")).unwrap();
        let files = files.map(|entry| entry.unwrap().path());
        let mut found = Vec::from_iter(files.filter(|it| it.to_str().unwrap().ends_with(end)));
        assert_eq!(found.len(), 1, "{found:?}");
        found.remove(0)
    }

    #[track_caller]
    fn assert_nothing_is_stored(&self) {
        assert!(!self.path("hookcell.lock").exists() && !self.path(".hookcell").exists());
    }
}

fn digest_in(pinned: &str) -> &str {
    pinned.split_once('@').unwrap().1
}
