//! Keeps the masked keys of an object apart. Of two equal keys, a JSON parser keeps only one.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::edit::{self, Edit, Replacement};
use crate::literal;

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
                if let Replacement::Mask(mask) = &mut edit.with {
                    mask.number = *number;
                }
            }
            candidate = text(key, edits);
        }
        taken.insert(candidate, 1);
    }
}
