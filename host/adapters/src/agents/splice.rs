//! Changes parts of a text, and leaves every other byte.

use std::ops::Range;

/// A part of a text, and what takes its place.
pub type Splice = (Range<usize>, String);

/// The parts must not overlap. Insertions at one place keep their order.
pub fn spliced(text: &str, mut splices: Vec<Splice>) -> String {
    splices.sort_by_key(|(part, _)| (part.start, part.end));
    let (mut result, mut done) = (String::new(), 0);
    for (part, new) in splices {
        result.extend([&text[done..part.start], &new]);
        done = part.end;
    }
    result + &text[done..]
}
