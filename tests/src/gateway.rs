//! A real `hookcell gateway` in front of a mock model, on loopback.

mod upstream;

use tempfile::TempDir;

pub use self::upstream::{Answer, Received, Upstream};
use crate::service::{Replica, Reply};

/// A gateway, its upstream for both vendors, and its home directory.
pub struct Rig {
    /// The gateway's process.
    pub gateway: Replica,
    /// The mock model.
    pub upstream: Upstream,
    /// The gateway's home and working directory.
    pub dir: TempDir,
    flags: Vec<String>,
}

impl Rig {
    /// Starts it with this `hookcell.toml`. An empty one stands for the default policy.
    pub fn start(policy: &str) -> Self {
        Self::with_flags(policy, &[])
    }

    /// As [`Self::start`], with more flags.
    pub fn with_flags(policy: &str, flags: &[&str]) -> Self {
        let dir = tempfile::tempdir().unwrap();
        if !policy.is_empty() {
            std::fs::write(dir.path().join("hookcell.toml"), policy).unwrap();
        }
        let upstream = Upstream::start();
        let config = ["--config", "hookcell.toml"];
        let config = if policy.is_empty() { &[][..] } else { &config };
        let flags: Vec<String> = flags
            .iter()
            .chain(config)
            .map(|&flag| flag.into())
            .collect();
        Self {
            gateway: upstream.gateway(crate::hookcell(dir.path()), &flags),
            upstream,
            dir,
            flags,
        }
    }

    /// Another gateway with the same home, flags and upstream.
    pub fn replica(&self) -> Replica {
        let command = crate::hookcell(self.dir.path());
        self.upstream.gateway(command, &self.flags)
    }

    /// Kills the gateway, and puts a new one in its place.
    pub fn restart(&mut self) {
        self.gateway = self.replica();
    }

    /// Posts JSON with a made-up key, in the session `test`.
    pub fn post(&self, path: &str, body: impl ToString) -> Reply {
        let headers = [
            ("authorization", "Bearer made-up"),
            ("x-hookcell-session", "test"),
        ];
        self.post_with(path, &headers, body)
    }

    /// Posts JSON with only these headers.
    pub fn post_with(&self, path: &str, headers: &[(&str, &str)], body: impl ToString) -> Reply {
        let headers = [&[("content-type", "application/json")], headers].concat();
        self.gateway.send("POST", path, &headers, &body.to_string())
    }
}
