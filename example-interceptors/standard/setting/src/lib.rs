//! What the guards' settings share: exemptions, and globs as people write them.

mod exemption;
pub mod text;

pub use exemption::Exemptions;
