//! The catalogue of tools: which tool runs a command or touches a file, and in which argument.
//!
//! The host writes what it finds to `extensions.hookcell.tool`, so no guard needs a list of tools.

mod annotation;
mod argument;
mod binding;
mod catalogue;
mod files;
mod name;
mod patch;
mod shell;
#[cfg(test)]
mod tests;
mod tool;

pub use binding::{ToolNames, ToolNamesError};
pub(crate) use catalogue::Catalogue;
pub use tool::Tool;
