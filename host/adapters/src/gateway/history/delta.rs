//! A rewrite, kept as what to copy from the old text and what to put in between.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

/// The old text is indexed in blocks of this many bytes. A shorter run is not worth a copy.
const BLOCK: usize = 16;

/// Its size grows with the changes and not with the text, and making it takes linear time.
#[derive(Clone, Serialize, Deserialize)]
pub struct Delta(Vec<Piece>);

#[derive(Clone, Serialize, Deserialize)]
#[serde(untagged)]
enum Piece {
    /// A start and a length in the old text.
    Copy(usize, usize),
    Insert(String),
}

impl Delta {
    pub fn between(old: &str, new: &str) -> Self {
        let (old_bytes, new_bytes) = (old.as_bytes(), new.as_bytes());
        // Of equal blocks the first is kept, since the longest run may follow it.
        let blocks = old_bytes.chunks_exact(BLOCK).enumerate().rev();
        let index: HashMap<&[u8], usize> = blocks.map(|(n, block)| (block, n * BLOCK)).collect();
        let (mut pieces, mut covered, mut at) = (Vec::new(), 0, 0);
        while let Some(window) = new_bytes.get(at..at + BLOCK) {
            let Some(&source) = index.get(window) else {
                at += 1;
                continue;
            };
            let earlier = new_bytes[covered..at].iter().rev();
            let before = common(old_bytes[..source].iter().rev(), earlier);
            let after = common(old_bytes[source..].iter(), new_bytes[at..].iter());
            let start = new.ceil_char_boundary(at - before);
            let end = new.floor_char_boundary(at + after);
            if covered < start {
                pieces.push(Piece::Insert(new[covered..start].to_owned()));
            }
            pieces.push(Piece::Copy(source + start - at, end - start));
            (covered, at) = (end, end);
        }
        if covered < new.len() {
            pieces.push(Piece::Insert(new[covered..].to_owned()));
        }
        Self(pieces)
    }

    /// The new text. `None` if `old` is plainly not the text that this was made from.
    pub fn apply(&self, old: &str) -> Option<String> {
        let texts = self.0.iter().map(|piece| match piece {
            Piece::Copy(start, length) => old.get(*start..)?.get(..*length),
            Piece::Insert(text) => Some(text.as_str()),
        });
        texts.collect()
    }
}

fn common<'a>(a: impl Iterator<Item = &'a u8>, b: impl Iterator<Item = &'a u8>) -> usize {
    a.zip(b).take_while(|(a, b)| a == b).count()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_delta_gives_the_new_text_wherever_the_change_falls() {
        let old = String::from_iter((0..40).map(|n| format!("é{n}è😀😁 ")));
        for (start, _) in old.char_indices() {
            for (length, insert) in [(0, "è"), (7, "😂"), (90, ""), (30, "[mask]")] {
                let end = old.floor_char_boundary(start + length);
                let new = format!("{}{insert}{}", &old[..start], &old[end..]);
                assert_eq!(Delta::between(&old, &new).apply(&old), Some(new));
            }
        }
    }

    #[test]
    fn a_delta_holds_only_what_is_new() {
        let lines = String::from_iter((0..10_000).map(|n| format!("line {n}\n")));
        let text = |value| format!("{lines}{value}{lines}{value}{lines}");
        let delta = Delta::between(&text("secret"), &text("[mask]"));
        let stored = serde_json::to_string(&delta).unwrap();
        assert!(stored.len() < 100 && !stored.contains("line"), "{stored}");
    }
}
