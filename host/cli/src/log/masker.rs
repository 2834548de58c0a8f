//! Masks the secrets in text from a transcript, before it is shown.

use std::cell::OnceCell;

use hookcell::{Config, Host, InterceptorConfig, Source, Step};
use serde_json::json;
use tokio::runtime::Runtime;

use crate::terminal;

/// The guards of the pack that mask.
const MASKERS: [&str; 2] = ["secrets", "pii"];
const NOT_SHOWN: &str = "(not shown, since its secrets could not be masked)";

/// The policy's own maskers, with their patterns, and then `builtin:secrets` as it comes. So a
/// secret stays hidden also where the policy exempts it, or does not look for it.
pub struct Masker {
    config: Config,
    /// Loaded on first use. `None` if that failed.
    host: OnceCell<Option<(Runtime, Host)>>,
}

impl Masker {
    pub fn new(policy: &Config) -> Self {
        let masks = |one: &&InterceptorConfig| matches!(&one.source, Source::Builtin(name) if MASKERS.contains(&name.as_str()));
        let own = policy
            .interceptors
            .iter()
            .filter(masks)
            .enumerate()
            .map(|(index, one)| {
                // Two layers may use one name.
                let mut fresh = InterceptorConfig::new(index.to_string(), one.source.clone());
                fresh.settings = one.settings.clone();
                fresh
            });
        let plain = InterceptorConfig::new("hookcell-log", Source::Builtin("secrets".into()));
        let mut config = Config::default();
        config.interceptors = Vec::from_iter(own.chain([plain]));
        Self {
            config,
            host: OnceCell::new(),
        }
    }

    /// `text` with a mask for each secret. It is not yet escaped for a terminal.
    pub fn show(&self, text: &str) -> String {
        self.masked(text).unwrap_or_else(|| NOT_SHOWN.to_owned())
    }

    fn masked(&self, text: &str) -> Option<String> {
        let loaded = self.host.get_or_init(|| {
            let failed =
                |error: &anyhow::Error| terminal::warn(&format!("nothing can be masked: {error}"));
            self.load().inspect_err(failed).ok()
        });
        let (runtime, host) = loaded.as_ref()?;
        let step = Step::post_tool_call("log", "log", json!({}), text, false);
        let outcome = runtime.block_on(host.session("log").emit(step));
        Some(outcome.target()?.view().as_str()?.into_owned())
    }

    fn load(&self) -> anyhow::Result<(Runtime, Host)> {
        let runtime = hookcell::executor::single_threaded()?;
        let host = runtime.block_on(Host::builder(self.config.clone()).one_shot().load())?;
        Ok((runtime, host))
    }
}
