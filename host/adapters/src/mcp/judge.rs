//! Puts messages to the policy, and applies its verdicts to them.

mod announcements;
mod content;
mod declarations;
mod inputs;
mod messages;
mod results;
mod tasks;
mod tokens;
mod urls;

pub use self::messages::Judge;
