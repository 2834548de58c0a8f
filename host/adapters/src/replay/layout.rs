//! Tells a file that is one array of conversations from one that starts with an array of messages.

use hookcell::Json;

use super::formats::{is_conversation, is_message};
use crate::input::Nesting;

/// Whether `head`, the start of a file, opens an array whose first item is no message.
pub fn lists_conversations(head: &[u8]) -> bool {
    let Some(items) = head.trim_ascii_start().strip_prefix(b"[") else {
        return false;
    };
    let first = items.trim_ascii_start();
    if !first.starts_with(b"{") {
        return matches!(first.first(), Some(b'[' | b']'));
    }
    let mut nesting = Nesting::default();
    for (at, byte) in first.iter().enumerate() {
        // The first item may be longer than `head`, so a telling key decides at once.
        if nesting.depth() == 1 && nesting.follows(b"{,") {
            let is_key = |name: &str| first[at..].starts_with(name.as_bytes());
            if [r#""role""#, r#""content""#, r#""parts""#, r#""lc""#]
                .into_iter()
                .any(is_key)
            {
                return false;
            } else if is_key(r#""messages""#) {
                return true;
            }
        }
        nesting.feed(*byte);
        if nesting.depth() == 0 {
            let item = Json::parse(String::from_utf8_lossy(&first[..=at]));
            return !item
                .is_ok_and(|item| is_message(item.view()) && !is_conversation(item.view()));
        }
    }
    true
}
