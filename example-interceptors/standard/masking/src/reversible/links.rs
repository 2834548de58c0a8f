//! Links in an answer. A chat window fetches an image unasked, so a value that is restored in its
//! address would go to whoever had the model write it.

use std::ops::Range;

use super::mention;
use crate::scan::{before, ends_with};

/// How an address starts, in HTML, in Markdown and where a client makes a link of bare text.
const STARTS: [&str; 6] = ["//", "http:", "https:", "www.", "](", "mailto:"];

/// A placeholder that follows one of these is itself where the link leads.
const SCHEMES: [&str; 3] = ["mailto:", "tel:", "sms:"];

/// Reads a text from its start. It decides by what comes before a placeholder and by the rest of
/// its word, so each part of a stream gets the answer that the whole does.
pub struct Links<'a> {
    text: &'a str,
    read: usize,
    open: Option<Link>,
}

struct Link {
    /// Where its first characters were recognised.
    start: usize,
    /// The quote or bracket that ends it. Without one it ends at a space.
    closing: Option<u8>,
}

impl<'a> Links<'a> {
    pub fn new(text: &'a str) -> Self {
        Self {
            text,
            read: 0,
            open: None,
        }
    }

    /// Whether a value at `span` would be sent along with a link. Spans must come in order.
    pub fn would_send(&mut self, span: &Range<usize>) -> bool {
        while self.read < span.start {
            self.step();
        }
        let Some(link) = &self.open else {
            return false;
        };
        let lead = &self.text.as_bytes()[link.start..span.start];
        let lead = lead.strip_prefix(b"](").unwrap_or(lead);
        let is_any = |leads: &[&str]| {
            leads
                .iter()
                .any(|it| lead.eq_ignore_ascii_case(it.as_bytes()))
        };
        let is_ip = matches!(
            placeholder::parts(&self.text[span.clone()]),
            Some(("ip", _))
        );
        let is_destination = is_any(&SCHEMES) || is_ip && is_any(&["http://", "https://"]);
        !is_destination || mention::is_joined(self.text, span)
    }

    fn step(&mut self) {
        let bytes = self.text.as_bytes();
        let last = bytes[self.read];
        self.read += 1;
        match &mut self.open {
            // As in `![](<address with spaces>)`.
            Some(link) if last == b'<' && ends_with(&bytes[..self.read], "](<") => {
                link.closing = Some(b'>');
            }
            Some(Link {
                closing: Some(closing),
                ..
            }) if last == *closing => self.open = None,
            Some(Link { closing: None, .. }) if last.is_ascii_whitespace() => self.open = None,
            None if b"/:.(".contains(&last) => {
                let start = STARTS.iter().find(|it| ends_with(&bytes[..self.read], it));
                self.open = start.map(|it| {
                    let start = self.read - it.len();
                    let closing = match before(bytes, start) {
                        b'<' => Some(b'>'),
                        quote @ (b'"' | b'\'') if *it != "](" => Some(quote),
                        _ => None,
                    };
                    Link { start, closing }
                });
            }
            _ => {}
        }
    }
}
