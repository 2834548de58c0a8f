//! Stacks several policies, so that a lower one adds guards and cannot loosen a higher one.
//!
//! `chain` follows `extends`, and `merge` has the rule for each key. `exemptions` and `names` work
//! on the interceptors, once those of the plugin directories are known.

mod chain;
mod exemptions;
mod merge;
mod names;
mod shared;

pub(super) use self::chain::follow;
pub(super) use self::exemptions::apply as apply_exemptions;
pub(super) use self::names::assign as assign_names;
