//! The settings that `secrets` and `pii` both take.

use serde::Deserialize;
use setting::Exemptions;

/// A masking interceptor's settings. `Kind` names a type of value that it finds.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings<Kind> {
    /// The kinds to leave alone.
    #[serde(default = "Vec::new")]
    pub disable: Vec<Kind>,
    /// More kinds to find.
    #[serde(default, rename = "pattern")]
    pub patterns: Vec<PatternSetting>,
    /// The model gets placeholders, which can be turned back into their values.
    #[serde(default)]
    pub reversible: bool,
    /// The tools that get the values back.
    pub restore: Option<Vec<String>>,
    #[serde(default)]
    pub(crate) allow: Vec<String>,
    #[serde(default)]
    pub(crate) exemption: Exemptions,
    pub(crate) tool_arguments: Option<ToolArguments>,
    #[serde(default)]
    pub(crate) write_masks: WriteMasks,
    pub(crate) prompt_marker: Option<String>,
}

/// A kind of value of the user's own.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table with `kind` and `regex`")]
pub struct PatternSetting {
    /// Its name in masks and messages.
    pub kind: String,
    /// What is masked.
    pub regex: String,
    /// A match stops no call, prompt or turn.
    #[serde(default)]
    pub mask_only: bool,
}

/// What a detection in a tool's arguments leads to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ToolArguments {
    /// The call is not searched for values.
    Allow,
    /// A person decides.
    Escalate,
    /// The call is blocked.
    Deny,
    /// The tool gets the mask in place of the value.
    Mask,
}

/// The most that writing a mask leads to.
#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum WriteMasks {
    Allow,
    Escalate,
    #[default]
    Deny,
}
