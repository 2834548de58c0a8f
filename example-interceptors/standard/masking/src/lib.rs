//! What `secrets` and `pii` share: everything but the finding of values in plain text.

mod allow_list;
mod arguments;
mod base64;
mod change;
mod clean;
mod edit;
mod embedded;
mod escapes;
mod file_kind;
mod keys;
mod literal;
mod mask;
mod masker;
pub mod places;
mod policy;
mod prompt;
mod reversible;
pub mod scan;
mod settings;
pub mod table;
mod write_back;

use std::ops::Range;

pub use mask::find_any as find_masks;
pub use masker::Masker;
pub use policy::{Policy, Wording};
pub use settings::{PatternSetting, Settings, ToolArguments};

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
