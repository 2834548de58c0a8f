//! Changes to a text, kept as places until the end, so that a large text is copied only once.

use std::ops::Range;
use std::rc::Rc;

use crate::mask::Mask;

/// What takes the place of a span.
pub enum Replacement {
    Mask(Mask),
    /// A kind, and a placeholder or the value that one stands for. Neither holds what JSON escapes.
    Text(&'static str, Rc<str>),
    /// A quotation mark after so many backslashes.
    Quote(u16),
}

pub struct Edit {
    pub span: Range<usize>,
    pub with: Replacement,
}

impl Edit {
    /// Adds a quotation mark.
    pub fn quote(at: usize) -> Self {
        Self {
            span: at..at,
            with: Replacement::Quote(0),
        }
    }

    /// Escapes the replacement for one more JSON string around it.
    pub fn escape(&mut self) {
        if let Replacement::Quote(backslashes) = &mut self.with {
            *backslashes = 2 * *backslashes + 1;
        }
    }
}

/// `text` after `edits`, which are in order and do not overlap. `None` if there are none.
pub fn apply(text: &str, edits: &[Edit]) -> Option<String> {
    edits.first()?;
    // Measured first, since a string that grows can take twice the memory that it needs.
    let mut length = 0;
    write(text, 0..text.len(), edits, |piece| length += piece.len());
    let mut result = String::with_capacity(length);
    write(text, 0..text.len(), edits, |piece| result.push_str(piece));
    Some(result)
}

/// Gives `out` a part of `text` after the edits in that part, piece by piece.
pub fn write(text: &str, part: Range<usize>, edits: &[Edit], mut out: impl FnMut(&str)) {
    let mut copied = part.start;
    for edit in edits {
        out(&text[copied..edit.span.start]);
        match &edit.with {
            Replacement::Mask(mask) => mask.write(&mut out),
            Replacement::Text(_, text) => out(text),
            Replacement::Quote(backslashes) => {
                (0..*backslashes).for_each(|_| out("\\"));
                out("\"");
            }
        }
        copied = edit.span.end;
    }
    out(&text[copied..part.end]);
}
