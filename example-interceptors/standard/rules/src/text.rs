//! A shared string.

use std::ops::{Deref, Range};
use std::rc::Rc;

/// A string that may be a part of a larger one, so that reading it from JSON copies nothing.
#[derive(Clone, Debug)]
pub struct Text {
    whole: Rc<String>,
    range: Range<usize>,
}

impl Text {
    pub fn part(whole: &Rc<String>, range: Range<usize>) -> Self {
        let whole = Rc::clone(whole);
        Self { whole, range }
    }
}

impl From<String> for Text {
    fn from(text: String) -> Self {
        let range = 0..text.len();
        let whole = Rc::new(text);
        Self { whole, range }
    }
}

impl Deref for Text {
    type Target = str;

    fn deref(&self) -> &str {
        &self.whole[self.range.clone()]
    }
}
