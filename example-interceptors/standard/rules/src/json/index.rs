//! Indexes of large arrays and objects, which keep a look-up inside a loop from being quadratic.

use std::hash::{DefaultHasher, Hasher};

use crate::json::scan::{self, Cursor};

/// The bytes between an array's indexed items. The offset of every item could take twice the
/// memory of the text.
const STRIDE: usize = 64;

pub struct ArrayIndex {
    pub len: usize,
    /// The position and offset of some items, the first among them.
    items: Vec<(usize, usize)>,
}

impl ArrayIndex {
    pub fn new(json: &str, start: usize) -> Self {
        let (mut len, mut items) = (0, Vec::new());
        let mut cursor = Cursor::new(start + 1);
        while let Some(at) = cursor.next_value(json) {
            if items.last().is_none_or(|(_, last)| at - last >= STRIDE) {
                items.push((len, at));
            }
            len += 1;
        }
        Self { len, items }
    }

    pub fn find(&self, json: &str, position: usize) -> Option<usize> {
        if position >= self.len {
            return None;
        }
        let after = self.items.partition_point(|item| item.0 <= position);
        let (nearest, at) = self.items[after - 1];
        let mut cursor = Cursor::new(at);
        std::iter::from_fn(|| cursor.next_value(json)).nth(position - nearest)
    }
}

/// The hash and offset of each key, sorted.
pub struct ObjectIndex(Vec<(u32, usize)>);

impl ObjectIndex {
    pub fn new(json: &str, start: usize) -> Self {
        let members = || {
            let mut cursor = Cursor::new(start + 1);
            std::iter::from_fn(move || cursor.next_member(json))
        };
        // Counted first, since a vector that grows can take three times its final size.
        let mut keys = Vec::with_capacity(members().count());
        keys.extend(members().map(|(key, _)| (hash(&scan::string(json, key)), key)));
        keys.sort_unstable();
        Self(keys)
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn find(&self, json: &str, key: &str) -> Option<usize> {
        let hash = hash(key);
        let first = self.0.partition_point(|entry| entry.0 < hash);
        let mut candidates = self.0[first..].iter().take_while(|entry| entry.0 == hash);
        let &(_, at) = candidates.find(|entry| scan::string(json, entry.1) == key)?;
        Some(Cursor::new(at).next_member(json)?.1)
    }
}

fn hash(key: &str) -> u32 {
    let mut hasher = DefaultHasher::new();
    hasher.write(key.as_bytes());
    hasher.finish() as u32
}
