//! Timestamps, durations and time zones.

mod digits;
mod duration;
mod field;
mod timestamp;
mod zone;

pub use duration::Duration;
pub use field::Field;
pub use timestamp::Timestamp;
pub use zone::Zone;
