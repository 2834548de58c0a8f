//! What the cases are run against.

use std::path::{Path, PathBuf};

use hookcell::{Config, LoadError};
use toml::Table;

use super::case::Case;

/// What the cases are run against.
pub enum Subject {
    /// One plugin, whose settings a case may replace.
    Plugin {
        /// The file of cases, from which relative paths count.
        file: PathBuf,
        /// The plugin, as an `[[interceptor]]` table.
        table: Table,
    },
    /// A whole policy.
    Policy(Box<Config>),
}

impl Subject {
    pub(super) fn config_for(&self, case: &Case) -> Result<Config, LoadError> {
        match self {
            Self::Policy(config) => Ok(Config::clone(config)),
            Self::Plugin { file, table } => {
                let mut table = table.clone();
                if let Some(settings) = &case.settings {
                    table.insert("settings".to_owned(), settings.clone().into());
                }
                config_of_one(table, file)
            }
        }
    }
}

/// A configuration of the one interceptor that `table` describes, as if it stood in `file`.
///
/// # Errors
/// If `table` is no valid `[[interceptor]]`.
pub fn config_of_one(table: Table, file: &Path) -> Result<Config, LoadError> {
    let whole = Table::from_iter([("interceptor".to_owned(), vec![table].into())]);
    Config::from_toml(&whole.to_string(), file)
}
