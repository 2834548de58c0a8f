//! A request to a model, read as a list of parts whose texts can be rewritten in place.
//!
//! Each API's reader says which part is what. Within a part one rule holds (`members`): every text
//! is a slot, unless it is named as opaque. Writing copies the request and replaces only the slots
//! that changed.

mod file;
mod members;
mod part;
mod reader;
mod slot;

use hookcell::Json;

pub use self::members::is_name;
pub use self::part::{Kind, Part};
pub use self::reader::{Reader, Role, each, kept_cache_control, plain, text_block};
pub use self::slot::Slot;
use super::call::{Call, ToolResult};

/// A request's body, and all the texts in it.
pub struct Request {
    json: Json,
    pub model: String,
    /// The names of the tools that it declares.
    pub tools: Vec<String>,
    /// The conversation in order, and then the settings.
    pub parts: Vec<Part>,
    /// The results of the provider's own tools, which earlier replies held.
    pub hosted: Vec<ToolResult>,
    /// What it takes from the provider's own store.
    pub references: Vec<Reference>,
    /// Why none of it can be judged, if it asks for something that would bypass the policy.
    pub unsupported: Option<&'static str>,
}

/// The id of a response or an item that the provider has kept.
pub struct Reference {
    /// The member or item that names it.
    pub by: &'static str,
    pub id: String,
}

impl Request {
    /// The calls that the model made earlier.
    pub fn calls(&self) -> impl Iterator<Item = &Call> {
        self.parts.iter().filter_map(|part| match &part.kind {
            Kind::Call(call) => Some(call),
            _ => None,
        })
    }

    /// The body with every rewrite in it. `None` if there is none.
    pub fn rewritten(&self) -> Option<String> {
        let source = self.json.text();
        let slots = self.parts.iter().flat_map(|part| &part.slots);
        let edits = Vec::from_iter(slots.filter_map(|slot| slot.edit(source)));
        (!edits.is_empty()).then(|| slot::splice(source, edits))
    }
}
