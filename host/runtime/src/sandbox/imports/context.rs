//! Reads of the context and of the settings.

use std::time::Instant;

use hookcell_core::{Context, JsonRef};
use wasmtime::{Result, Trap};

use crate::sandbox::bindings::{context, settings, types};
use crate::sandbox::guest::Guest;
use crate::sandbox::violation::Violation;

/// What an item of a list costs the host beside its text.
const ITEM: usize = 48;

#[derive(Clone, Copy)]
enum Document {
    Context,
    Settings,
}

/// Adds up a list as it is built. A long key repeats in the pointer of all below it, so a list
/// can be far larger than its document.
struct Meter {
    bytes: usize,
    limit: usize,
    items: u32,
    deadline: Instant,
}

impl Meter {
    /// No epoch interrupts the host, so a long list looks at the deadline itself.
    fn add(&mut self, bytes: usize) -> Result<()> {
        self.bytes += bytes;
        self.items += 1;
        if self.bytes > self.limit {
            Err(Violation("asked for too much in one read").into())
        } else if self.items.is_multiple_of(4096) && Instant::now() >= self.deadline {
            Err(Trap::Interrupt.into())
        } else {
            Ok(())
        }
    }
}

impl Guest {
    pub(super) fn current(&self) -> Result<&Context, Violation> {
        self.context
            .as_ref()
            .ok_or(Violation("used the context or its state outside intercept"))
    }

    /// A pointer may hold payload, so only the debug log quotes it.
    fn malformed(&self, pointer: &str) -> Violation {
        let shown = &pointer[..pointer.floor_char_boundary(200)];
        if pointer.starts_with('/') {
            self.log.note(&format!("{shown:?} is no JSON pointer"));
            return Violation("gave a malformed JSON pointer, in which `~` must be written `~0`");
        }
        let steps = shown.trim_start_matches(['$', '.']).split(['.', '[', ']']);
        let meant = Vec::from_iter(steps.filter(|step| !step.is_empty())).join("/");
        self.log.note(&format!(
            "{shown:?} is no JSON pointer: write \"/{meant}\". A tool's arguments are below /target"
        ));
        Violation("gave a malformed JSON pointer, which must start with `/`")
    }

    /// Reads the value at `pointer`. An absent one gives the empty answer.
    fn read<T: Default>(
        &mut self,
        document: Document,
        mut pointer: String,
        take: impl FnOnce(JsonRef<'_>, &mut String, &mut Meter) -> Result<T>,
    ) -> Result<T> {
        let root = match document {
            Document::Context => self.current()?.json().view(),
            Document::Settings => self.setup.settings.view(),
        };
        let mut meter = Meter {
            bytes: pointer.len(),
            limit: self.setup.transfer_bytes,
            items: 0,
            deadline: self.deadline,
        };
        let found = root
            .pointer(&pointer)
            .map_err(|_| self.malformed(&pointer))?;
        let answer = found
            .map(|value| take(value, &mut pointer, &mut meter))
            .transpose()?;
        self.charge_read(meter.bytes)?;
        Ok(answer.unwrap_or_default())
    }

    fn read_json(&mut self, document: Document, pointer: String) -> Result<Option<String>> {
        self.read(document, pointer, |value, _, meter| {
            meter
                .add(value.text().len())
                .map(|()| Some(value.text().to_owned()))
        })
    }

    fn read_text(&mut self, document: Document, pointer: String) -> Result<Option<String>> {
        self.read(document, pointer, |value, _, meter| {
            let text = value.as_str().map(String::from);
            meter
                .add(text.as_ref().map_or(0, String::len))
                .map(|()| text)
        })
    }

    fn read_children(&mut self, document: Document, pointer: String) -> Result<Vec<String>> {
        self.read(document, pointer, |value, pointer, meter| {
            let mut children = Vec::new();
            value.visit_children(pointer, |child, _| {
                meter
                    .add(ITEM + child.len())
                    .map(|()| children.push(child.clone()))
            })?;
            Ok(children)
        })
    }
}

impl context::Host for Guest {
    fn get(&mut self, pointer: String) -> Result<Option<String>> {
        self.read_json(Document::Context, pointer)
    }

    fn get_text(&mut self, pointer: String) -> Result<Option<String>> {
        self.read_text(Document::Context, pointer)
    }

    fn children(&mut self, pointer: String) -> Result<Vec<String>> {
        self.read_children(Document::Context, pointer)
    }

    fn strings(&mut self, pointer: String) -> Result<Vec<(String, String)>> {
        self.read(Document::Context, pointer, |value, pointer, meter| {
            let mut strings = Vec::new();
            value.visit_strings(pointer, &mut |pointer, text| {
                meter
                    .add(ITEM + pointer.len() + text.len())
                    .map(|()| strings.push((pointer.to_owned(), text.into_owned())))
            })?;
            // The walk costs time even where it finds nothing.
            meter.bytes = meter.bytes.max(value.text().len());
            Ok(strings)
        })
    }

    fn replace_strings(&mut self, changes: Vec<(String, String)>) -> Result<types::Rewrite> {
        // Escaping can make text six times as long, so it is measured first.
        let texts: usize = changes.iter().map(|(_, text)| text.len()).sum();
        if texts > self.setup.rewrite_bytes(self.current()?) {
            return Err(Violation(
                "asked to put in more text than a context of this size may take",
            )
            .into());
        }
        let pointers: usize = changes.iter().map(|(at, _)| ITEM + at.len()).sum();
        self.charge_read(texts + pointers)?;
        let transform = self.current()?.replace_strings(&changes);
        let (path, value) = transform.ok_or(Violation(
            "asked to replace something other than strings in the target",
        ))?;
        self.charge_read(value.len())?;
        Ok(types::Rewrite { path, value })
    }
}

impl settings::Host for Guest {
    fn get(&mut self, pointer: String) -> Result<Option<String>> {
        self.read_json(Document::Settings, pointer)
    }

    fn get_text(&mut self, pointer: String) -> Result<Option<String>> {
        self.read_text(Document::Settings, pointer)
    }

    fn children(&mut self, pointer: String) -> Result<Vec<String>> {
        self.read_children(Document::Settings, pointer)
    }
}
