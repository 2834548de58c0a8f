//! Puts messages to the policy, and applies its verdicts to them.

mod declarations;
mod messages;
mod results;
mod tasks;

pub use self::messages::Judge;
