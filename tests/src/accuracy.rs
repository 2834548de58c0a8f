//! How right the standard pack is on public data, in the real host. The tests hold these figures
//! to their bars, and `just pack-figures` prints them. `None` means that the data is missing.

mod masking;
mod shell;

use hookcell::{Config, Host};
use serde_json::Value;

pub use masking::{Masked, changed_by_secrets, labelled_pii};
pub use shell::{Commands, shell_cases, shell_commands};

/// A host that runs `builtin:<name>` alone, with these further keys.
pub async fn builtin(name: &str, keys: &str) -> Host {
    let toml = format!("[[interceptor]]\nname = '{name}'\nsource = 'builtin:{name}'\n{keys}");
    // As for a coding agent, the policy does not lie in the working directory.
    let config = Config::from_toml(&toml, "/policy/hookcell.toml").expect("a valid policy");
    crate::builder(config).load().await.expect("it loads")
}

fn read(name: &str) -> Option<String> {
    Some(std::fs::read_to_string(crate::data(name)?).expect("readable data"))
}

fn parse(line: &str) -> Value {
    serde_json::from_str(line).expect("JSON")
}
