//! What the guards' settings share: exemptions, lists of tools, and globs as people write them.

mod exemption;
pub mod text;
mod tools;

pub use exemption::Exemptions;
pub use tools::Tools;
