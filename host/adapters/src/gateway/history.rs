//! What the gateway remembers of a session's earlier turns, in the state store.
//!
//! An entry is found by a digest of the text that it is about, and is encrypted with another part of
//! that digest. So only a request that brings the text can read it.

mod batch;
mod delta;
mod memory;
mod replies;
mod responses;
mod seal;

pub use self::batch::Batch;
pub use self::delta::Delta;
pub use self::memory::Memory;
pub use self::replies::{
    CHANGED_THINKING, answer_dropped_calls, remember_dropped_calls, remember_thinking,
    restore_thinking, spell_out_notices,
};
pub use self::responses::{recall_calls, remember_response};
pub use self::seal::{Key, KeyBuilder};
