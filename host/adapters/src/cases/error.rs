//! Why a file of cases cannot be used.

use std::io;
use std::path::PathBuf;

use hookcell::JsonError;

/// What is wrong with a file of cases.
#[derive(Debug, thiserror::Error)]
pub enum CaseFileError {
    /// It cannot be read.
    #[error("cannot read {0}")]
    Read(PathBuf, #[source] io::Error),
    /// It is no TOML, or has a key or a value that the format does not take.
    #[error("{0}")]
    Toml(PathBuf, #[source] Box<toml::de::Error>),
    /// The case on this line contradicts itself.
    #[error("{0}:{1}")]
    Case(PathBuf, usize, #[source] CaseError),
}

/// What is wrong with one case.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum CaseError {
    /// It gives no step, or several.
    #[error(
        "give exactly one of `tool`, `input`, `output`, `messages`, `startup`, `shutdown` and `context`"
    )]
    NotOneStep,
    /// It describes a call and names no tool.
    #[error("`args`, `result` and `is_error` need a `tool`")]
    NoTool,
    /// It gives a whole context, and extensions beside it.
    #[error("put the extensions in the `context`")]
    ExtensionsBesideContext,
    /// It gives the target in both forms.
    #[error("give `target` or `target_json`, not both")]
    TwoTargets,
    /// It holds a number that JSON cannot.
    #[error("JSON has no nan or inf")]
    NotFinite,
    /// Its `target_json` is no JSON.
    #[error("target_json")]
    TargetJson(#[source] JsonError),
    /// One of its values has no JSON form.
    #[error(transparent)]
    Json(#[from] JsonError),
}
