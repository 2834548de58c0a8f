//! What `secrets` and `pii` share: everything but the finding of values in plain text.

mod base64;
mod edit;
mod embedded;
mod escapes;
mod literal;
mod masker;
mod policy;
pub mod scan;

use std::ops::Range;

pub use masker::Masker;
pub use policy::{Policy, ToolArguments};

/// One value to mask.
#[derive(Debug)]
pub struct Detection {
    /// Where it lies, on character boundaries.
    pub span: Range<usize>,
    /// A stable name for its type.
    pub kind: &'static str,
    /// False for a value that may well be made up, such as a fixture's password. It is masked like
    /// any other, but never stops a call, a prompt or a turn.
    pub likely_real: bool,
}

/// Finds values in plain text.
pub trait Detector {
    /// Adds detections in any order; they may overlap. `key` names the member that holds the text,
    /// and is empty if there is none. Must take linear time.
    fn find(&self, key: &str, text: &str, found: &mut Vec<Detection>);
}
