//! Finds the id in a line that is too long or too broken to parse, so that its request can be failed.
//!
//! A message's id may come after its payload, so the whole line is followed, in bounded memory.

use serde_json::Value;

use crate::input::Nesting;

/// No key, id or method is longer.
const MAX_STRING: usize = 1 << 10;
const MAX_OUTLINE: usize = 1 << 20;

/// A line's text, with `null` in place of each long or nested value of a message.
#[derive(Default)]
pub struct Outline {
    nesting: Nesting,
    kept: Vec<u8>,
    string_start: usize,
}

impl Outline {
    pub fn feed(&mut self, bytes: &[u8]) {
        for &byte in bytes {
            if self.kept.len() < MAX_OUTLINE && !(self.kept.is_empty() && byte == b' ') {
                self.step(byte);
            }
        }
    }

    fn step(&mut self, byte: u8) {
        let members = if self.kept.starts_with(b"[") { 2 } else { 1 };
        let (was_nested, was_string) = (self.nesting.depth() > members, self.nesting.in_string());
        self.nesting.feed(byte);
        let too_long = self.kept.len() > self.string_start + MAX_STRING;
        match (was_string, self.nesting.in_string()) {
            _ if was_nested => {}
            _ if self.nesting.depth() > members => self.kept.extend(b"null"),
            (false, true) => {
                self.string_start = self.kept.len();
                self.kept.push(byte);
            }
            (true, true) if too_long => {}
            (true, false) if too_long => {
                self.kept.truncate(self.string_start);
                self.kept.extend(b"null");
            }
            _ => self.kept.push(byte),
        }
    }

    /// The one message, or those of a batch. A line that is no JSON even in outline gives `null`.
    pub fn finish(self) -> Value {
        serde_json::from_str(&String::from_utf8_lossy(&self.kept)).unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::Outline;

    #[test]
    fn the_id_is_found_past_any_payload() {
        let long = r#"\"}"#.repeat(2000);
        for (line, expected) in [
            (
                r#"{"result":{"id":1,"n":[NaN,"}"]},"id":2}"#.to_owned(),
                json!({"result": null, "id": 2}),
            ),
            (
                format!(r#" [{{"result":"{long}","id":"a"}},{{"id":3,"error":{{}}}}]"#),
                json!([{"result": null, "id": "a"}, {"id": 3, "error": null}]),
            ),
            (r#"sent {"id":1,"result":{}}"#.to_owned(), Value::Null),
        ] {
            let mut outline = Outline::default();
            line.as_bytes()
                .chunks(7)
                .for_each(|part| outline.feed(part));
            assert_eq!(outline.finish(), expected);
        }
    }
}
