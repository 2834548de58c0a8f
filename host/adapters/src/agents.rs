//! Guards coding agents through their hooks.
//!
//! Whatever differs between agents is behind [`CodingAgent`]. To add an agent, implement that
//! trait in a folder of its own, and add it to [`ALL`].

mod agent;
mod check;
mod claude_code;
mod claude_style;
mod codex;
mod command;
mod copilot_cli;
mod directive;
pub mod doctor;
mod event;
mod gemini_cli;
pub mod hook;
mod hook_line;
mod installed;
mod json_layout;
mod list;
mod opencode;
pub mod ownership;
mod payload;
mod policy_paths;
mod program;
mod reply;
pub mod route;
mod scope;
pub mod servers;
mod settings;
mod shell_line;
mod splice;
pub mod timeouts;
mod toml_text;

pub use agent::CodingAgent;
pub use check::{Check, Invocation, Reaction, Sample, SampleKind};
pub use command::{CommandError, HookCommand, Keep};
pub use directive::{Directive, Effect};
pub use event::{CallWithoutId, Exposure, HookEvent};
pub use installed::Installed;
pub use list::{ALL, moved_settings, named};
pub use payload::{EventError, Payload};
pub use policy_paths::PolicyPaths;
pub use program::own_path;
pub use reply::Reply;
pub use scope::settings_of;
pub use settings::{Scope, SettingsEdit, SettingsError, SettingsFile};
