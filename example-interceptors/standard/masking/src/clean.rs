//! Long strings in which nothing was found, so that they are not searched again. Each request to a
//! model repeats the prompt and all earlier messages. Forgetting one costs only another search.

use std::collections::BTreeMap;

use crate::places::{BLOCK, LANES, Vector};

/// A shorter string is searched about as quickly as it is looked up.
const MIN_LENGTH: usize = 256;

/// For all strings of one store: about half a million tokens.
const MAX_BYTES: usize = 2 << 20;

/// What an entry takes beside its texts, with a key of the usual length.
const ENTRY_BYTES: usize = 128;

/// The strings that one store remembers, as they are written in JSON.
#[derive(Default)]
pub struct CleanStrings {
    /// By [`fingerprint`]. Strings that share one push each other out.
    entries: BTreeMap<u64, Entry>,
    bytes: usize,
    is_full: bool,
    /// The values and the digests that were exempt when the entries were searched.
    exempt: [Vec<String>; 2],
}

struct Entry {
    key: Box<str>,
    written: Box<str>,
    /// Whether it was seen since the last request ended.
    is_in_use: bool,
}

impl CleanStrings {
    /// Forgets everything if other values are exempt now, as in another project.
    pub fn set_exempt(&mut self, exempt: [Vec<String>; 2]) {
        if self.exempt != exempt {
            *self = Self {
                exempt,
                ..Self::default()
            };
        }
    }

    /// Whether exactly this string was clean under exactly this key.
    pub fn contains(&mut self, key: &str, written: &str) -> bool {
        let entry = fingerprint(written).and_then(|it| self.entries.get_mut(&it));
        entry.is_some_and(|entry| {
            let is_same = *entry.key == *key && are_equal(&entry.written, written);
            entry.is_in_use |= is_same;
            is_same
        })
    }

    pub fn insert(&mut self, key: &str, written: &str) {
        let Some(fingerprint) = fingerprint(written) else {
            return;
        };
        if self.bytes + size(key, written) > MAX_BYTES {
            self.is_full = true;
            return;
        }
        let entry = Entry {
            key: key.into(),
            written: written.into(),
            is_in_use: true,
        };
        self.bytes += size(key, written);
        if let Some(old) = self.entries.insert(fingerprint, entry) {
            self.bytes -= size(&old.key, &old.written);
        }
    }

    /// Call it after each request to a model. If there was no room, it forgets the strings that have
    /// left the conversation. It keeps the others, so that a longer conversation still gains.
    pub fn end_request(&mut self) {
        let is_full = std::mem::take(&mut self.is_full);
        self.entries.retain(|_, entry| {
            let is_kept = std::mem::take(&mut entry.is_in_use) || !is_full;
            if !is_kept {
                self.bytes -= size(&entry.key, &entry.written);
            }
            is_kept
        });
    }
}

fn size(key: &str, written: &str) -> usize {
    ENTRY_BYTES + key.len() + written.len()
}

/// Mixes the length with some bytes from all over the string. `None` if it is too short to keep.
fn fingerprint(written: &str) -> Option<u64> {
    const SAMPLES: usize = 16;
    if written.len() < MIN_LENGTH {
        return None;
    }
    let (words, _) = written.as_bytes().as_chunks::<8>();
    let samples = (0..=SAMPLES).map(|index| words[index * (words.len() - 1) / SAMPLES]);
    Some(samples.fold(written.len() as u64, |sum, word| {
        (sum.rotate_left(23) ^ u64::from_le_bytes(word)).wrapping_mul(0x9e37_79b9_7f4a_7c15)
    }))
}

/// In WebAssembly `==` compares one byte at a time, which is slower than the search.
fn are_equal(first: &str, second: &str) -> bool {
    let [first, second] = [first, second].map(|it| it.as_bytes().as_chunks::<BLOCK>());
    let is_same_block = |(first, second): (&[u8; BLOCK], &[u8; BLOCK])| {
        let pairs = first
            .as_chunks::<LANES>()
            .0
            .iter()
            .zip(second.as_chunks().0);
        let differences = pairs.map(|(a, b)| Vector::from_array(*a) ^ Vector::from_array(*b));
        differences.fold(Vector::splat(0), |all, it| all | it) == Vector::splat(0)
    };
    first.0.len() == second.0.len()
        && first.0.iter().zip(second.0).all(is_same_block)
        && first.1 == second.1
}

#[cfg(test)]
mod tests;
