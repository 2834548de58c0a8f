//! The debug log: what a guest logs or prints, and how its call failed.

use std::sync::Arc;

use parking_lot::Mutex;

use super::violation::Violation;

/// What is kept of one call's output, and again of its error and trace.
const KEPT: usize = 64 * 1024;
/// A chatty guest only loses lines. Beyond this it is flooding.
const LIMIT: usize = 1024 * 1024;

/// Clones share the text, since each WASI stream holds one.
#[derive(Clone, Default)]
pub(super) struct DebugLog(Arc<Mutex<Buffer>>);

#[derive(Default)]
struct Buffer {
    kept: Vec<u8>,
    written: usize,
}

impl DebugLog {
    pub fn write(&self, bytes: &[u8]) -> Result<(), Violation> {
        let mut buffer = self.0.lock();
        buffer.written += bytes.len().max(1);
        let room = KEPT.saturating_sub(buffer.kept.len());
        buffer
            .kept
            .extend_from_slice(&bytes[..bytes.len().min(room)]);
        if buffer.written > LIMIT {
            Err(Violation("went over its limit on logging"))
        } else {
            Ok(())
        }
    }

    /// Adds a line on how the call ended, even to a log that is full.
    pub fn note(&self, text: &str) {
        let kept = &mut self.0.lock().kept;
        if kept.last().is_some_and(|last| *last != b'\n') {
            kept.push(b'\n');
        }
        kept.extend_from_slice(&text.as_bytes()[..text.floor_char_boundary(KEPT)]);
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.0.lock().kept).into_owned()
    }

    /// Ends a call.
    pub fn take(&self) -> String {
        String::from_utf8_lossy(&std::mem::take(&mut *self.0.lock()).kept).into_owned()
    }
}
