//! The keys of JSON objects: keeps masked ones apart, and spares repeated ones a search.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::edit::{self, Edit, Replacement};
use crate::literal;
use crate::mask::Mask;
use crate::scan::byte;

/// A key that holds a mask, old or new.
pub struct MaskedKey {
    /// How many objects and arrays lie around it.
    pub depth: usize,
    /// Where it lies in the JSON text, without its quotes.
    pub span: Range<usize>,
    /// Which of the edits are its own. None are, if its mask was there before.
    pub edits: Range<usize>,
}

/// Numbers the masks in the keys of one object, as far as it takes to make each key unique.
/// Of two equal keys, a JSON parser keeps only one.
pub fn number(json: &str, keys: &[MaskedKey], edits: &mut [Edit]) {
    let text = |key: &MaskedKey, edits: &[Edit]| {
        let mut written = String::new();
        edit::write(json, key.span.clone(), edits, |it| written.push_str(it));
        literal::decode(&written).into_owned()
    };
    // Each key in use, and the last number that was tried for another like it.
    let unchanged = keys.iter().filter(|key| key.edits.is_empty());
    let mut taken = BTreeMap::from_iter(unchanged.map(|key| (text(key, &[]), 1)));
    for key in keys.iter().filter(|key| !key.edits.is_empty()) {
        let edits = &mut edits[key.edits.clone()];
        let plain = text(key, edits);
        let mut candidate = plain.clone();
        while taken.contains_key(&candidate) {
            let number = taken.entry(plain.clone()).or_default();
            *number += 1;
            for edit in edits.iter_mut() {
                if let Replacement::Mask(Mask { kind, .. }) | Replacement::Text(kind, _) = edit.with
                {
                    let number = *number;
                    edit.with = Replacement::Mask(Mask { kind, number });
                }
            }
            candidate = text(key, edits);
        }
        taken.insert(candidate, 1);
    }
}

/// Some recent keys in which nothing was found. The records of a list repeat theirs.
pub struct CleanKeys<'a>([&'a str; 64]);

impl<'a> CleanKeys<'a> {
    pub fn new() -> Self {
        Self([""; 64])
    }

    pub fn contains(&self, key: &str) -> bool {
        self.0[self.slot(key)] == key
    }

    pub fn insert(&mut self, key: &'a str) {
        self.0[self.slot(key)] = key;
    }

    /// Keys that share a slot push each other out, which costs only another search.
    fn slot(&self, key: &str) -> usize {
        let sample = |at| usize::from(byte(key.as_bytes(), at));
        let length = key.len();
        (length + 3 * sample(0) + 5 * sample(length / 2) + 7 * sample(length.wrapping_sub(1)))
            % self.0.len()
    }
}
