//! Files in base64. Megabytes of it hold look-alikes of tokens and numbers by chance, and one mask
//! would ruin the file.

use std::ops::Range;

use crate::scan::{run, run_back};

/// The letters and digits that make a run a file. No credential with a known prefix is as long.
const MIN_LENGTH: usize = 4096;

/// Both the standard alphabet and the one for URLs.
fn is_base64(b: u8) -> bool {
    b.is_ascii_alphanumeric() || matches!(b, b'+' | b'/' | b'-' | b'_')
}

/// Says of spans, given by rising start, whether each lies within a file. One that starts where
/// the run does is not within it: that is a long value under a name such as `password`.
pub fn within_file(text: &[u8]) -> impl FnMut(&Range<usize>) -> bool {
    let (mut around, mut is_file) = (0..0, false);
    move |span| {
        if span.start >= around.end {
            let start = run_back(text, span.start, usize::MAX, is_base64);
            around = start..run(text, span.start, is_base64);
            let bytes = text[around.clone()].iter();
            is_file = bytes.filter(|b| b.is_ascii_alphanumeric()).count() >= MIN_LENGTH;
        }
        is_file && around.start < span.start && span.end <= around.end
    }
}
