//! A session's values and their placeholders, in the state store.
//!
//! They are lines of `kind id value`, in numbered pages that only ever grow. An id follows from the
//! session's key and the value, so calls that overlap agree on it, and a repeated line does no harm.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use hookcell_guest::{Context, Result, Verdict};
use placeholder::Key;

/// About 11,000 addresses. Each step reads them all, and the smallest `state_mb` has room for twice
/// as much, which calls that overlap may take.
const MAX_BYTES: usize = 512 << 10;

/// An addition writes its whole page, and a step has 1,000 state calls.
const PAGE_BYTES: usize = 32 << 10;

/// The longest e-mail address.
const MAX_VALUE: usize = 320;

/// The host erases a key that starts with `payload:` from its files, and not only from its tables.
fn page_key(number: usize) -> String {
    format!("payload:{number}")
}

pub struct Entry {
    pub kind: &'static str,
    pub value: Rc<str>,
}

/// What was stored when the step began.
pub struct Vault<'a> {
    context: &'a Context,
    by_id: BTreeMap<Rc<str>, Entry>,
    ids: BTreeMap<Rc<str>, Rc<str>>,
    pages: usize,
    bytes: usize,
}

impl<'a> Vault<'a> {
    pub fn read(context: &'a Context, kinds: &[&'static str]) -> Result<Self> {
        let mut vault = Self {
            context,
            by_id: BTreeMap::new(),
            ids: BTreeMap::new(),
            pages: 0,
            bytes: 0,
        };
        while let Some(page) = context.session_state().get(&page_key(vault.pages)) {
            for line in page.lines() {
                vault
                    .take_in(line, kinds)
                    .ok_or("a stored placeholder is damaged")?;
            }
            vault.pages += 1;
            vault.bytes += page.len();
        }
        Ok(vault)
    }

    fn take_in(&mut self, line: &str, kinds: &[&'static str]) -> Option<()> {
        let (kind, rest) = line.split_once(' ')?;
        let (id, value) = rest.split_once(' ')?;
        let kind = *kinds.iter().find(|it| **it == kind)?;
        if !self.by_id.contains_key(id) {
            let (id, value) = (Rc::<str>::from(id), Rc::<str>::from(value));
            self.ids.insert(value.clone(), id.clone());
            self.by_id.insert(id, Entry { kind, value });
        }
        Some(())
    }

    pub fn is_empty(&self) -> bool {
        self.by_id.is_empty()
    }

    pub fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.by_id.values()
    }

    /// Whether this value, in this spelling, has a placeholder.
    pub fn holds(&self, value: &str) -> bool {
        self.ids.contains_key(value)
    }

    pub fn get(&self, id: &str) -> Option<&Entry> {
        self.by_id.get(id)
    }

    /// The entry of a text that is exactly one of the session's placeholders.
    pub fn behind(&self, text: &str) -> Option<&Entry> {
        let (kind, id) = placeholder::parts(text)?;
        self.get(id).filter(|entry| entry.kind == kind)
    }

    /// Untrusted text may fill only half of the room that is left, so that one export of a table
    /// leaves some for the user's values.
    pub fn additions(&self, is_untrusted: bool) -> Additions<'_> {
        let left = MAX_BYTES.saturating_sub(self.bytes);
        Additions {
            vault: self,
            key: None,
            placeholders: BTreeMap::new(),
            new_ids: BTreeSet::new(),
            lines: String::new(),
            room: if is_untrusted { left / 2 } else { left },
            is_full: false,
        }
    }
}

/// The placeholders that one step hands out.
pub struct Additions<'a> {
    vault: &'a Vault<'a>,
    /// Read, or made, when the first placeholder is handed out.
    key: Option<Key>,
    /// By value.
    placeholders: BTreeMap<Rc<str>, Rc<str>>,
    new_ids: BTreeSet<String>,
    lines: String,
    room: usize,
    is_full: bool,
}

impl Additions<'_> {
    /// `None` if the value cannot be kept, and must be masked for good.
    pub fn placeholder(&mut self, kind: &'static str, value: &str) -> Option<Rc<str>> {
        if let Some(placeholder) = self.placeholders.get(value) {
            return Some(placeholder.clone());
        }
        let placeholder = Rc::<str>::from(match self.vault.ids.get(value) {
            Some(id) => placeholder::text(self.vault.by_id[id].kind, id),
            None => placeholder::text(kind, &self.add(kind, value)?),
        });
        self.placeholders.insert(value.into(), placeholder.clone());
        Some(placeholder)
    }

    fn add(&mut self, kind: &str, value: &str) -> Option<String> {
        let needs_escape = |c: char| c.is_control() || c == '"' || c == '\\';
        if value.len() > MAX_VALUE || value.contains(needs_escape) {
            return None;
        }
        let length = kind.len() + placeholder::ID_LENGTH + value.len() + "  \n".len();
        if self.lines.len() + length > self.room {
            self.is_full = true;
            return None;
        }
        let session = self.vault.context.session_id();
        let id = self.key().id(session, value);
        // Two spellings of one value have the same id once in 65,536 times.
        if self.vault.get(&id).is_some() || !self.new_ids.insert(id.clone()) {
            return None;
        }
        self.lines += &format!("{kind} {id} {value}\n");
        Some(id)
    }

    fn key(&mut self) -> &Key {
        let state = self.vault.context.session_state();
        self.key.get_or_insert_with(|| {
            loop {
                let stored = state.get("key");
                if let Some(key) = stored.as_deref().and_then(Key::from_label) {
                    return key;
                }
                let key = Key::random();
                if state.compare_and_swap("key", stored.as_deref(), Some(&key.label())) {
                    return key;
                }
            }
        })
    }

    /// Stores the new values. The verdict gets the key's label, and a warning if some did not fit.
    pub fn save(mut self, mut verdict: Verdict) -> Verdict {
        let state = self.vault.context.session_state();
        let (mut rest, mut number) = (&*self.lines, self.vault.pages.saturating_sub(1));
        while !rest.is_empty() {
            let old = state.get(&page_key(number));
            let page = old.as_deref().unwrap_or_default();
            let room = PAGE_BYTES.saturating_sub(page.len()).min(rest.len());
            let Some(last) = memchr::memrchr(b'\n', &rest.as_bytes()[..room]) else {
                number += 1;
                continue;
            };
            let new = [page, &rest[..=last]].concat();
            if state.compare_and_swap(&page_key(number), old.as_deref(), Some(&new)) {
                rest = &rest[last + 1..];
            }
        }
        if !self.placeholders.is_empty() {
            verdict = verdict.with_label(self.key().label());
        }
        match self.is_full {
            true => verdict.with_warning(
                "placeholders_full",
                "The session has no room for more values, so some were masked for good.",
            ),
            false => verdict,
        }
    }
}
