//! Hands each word that announces a secret to the search that knows its syntax.

use masking::Detection;
use masking::scan::byte;

use crate::name::Written;
use crate::text::ends_with_any;
use crate::{assignment, call, command, cookie, kubernetes, table};

/// How far each search has read in one text. None reads a part twice, which keeps the time linear.
#[derive(Default)]
pub struct Search {
    names: usize,
    calls: usize,
    commands: usize,
    cookies: usize,
    tables: usize,
    objects: usize,
}

impl Search {
    /// Starts with what the key of the text's member announces.
    pub fn new(key: &[u8], text: &[u8], found: &mut Vec<Detection>) -> Self {
        let mut search = Self::default();
        if ends_with_any(key, &[cookie::WORD]) {
            cookie::find_in_list(text, 0, found);
        } else if let Some(detection) = assignment::find_member(key, text) {
            found.push(detection);
            search.names = text.len();
        }
        search
    }

    /// Reads what the word at `at` announces, if it is such a word. Places must rise.
    pub fn find(&mut self, text: &[u8], at: usize, found: &mut Vec<Detection>) {
        // Nobody writes `kEY`, but base64 does.
        let is_noise = text[at].is_ascii_lowercase() && byte(text, at + 1).is_ascii_uppercase();
        if at < self.names || is_noise {
            return;
        }
        if let Some(name) = Written::at(text, at) {
            return self.find_for_name(&name, found);
        }
        if at >= self.calls {
            self.calls = call::find(text, at, found);
        }
        if at >= self.commands {
            self.commands = command::find(text, at, found);
        }
        if at >= self.cookies {
            self.cookies = cookie::find(text, at, found);
        }
    }

    fn find_for_name(&mut self, name: &Written, found: &mut Vec<Detection>) {
        let (text, at) = (name.text, name.keyword_span.start);
        // The kind in a mask is no name.
        if text[..name.start].ends_with(b"[REDACTED:") {
            return;
        }
        if at >= self.tables && table::may_be_heading(name) {
            self.tables = table::find(text, at, found);
        }
        if at >= self.objects && kubernetes::is_kind(name) {
            let floor = self.objects + usize::from(self.objects > 0);
            self.objects = kubernetes::find(text, at, floor, found);
        }
        self.names = assignment::find(name, found);
    }
}
