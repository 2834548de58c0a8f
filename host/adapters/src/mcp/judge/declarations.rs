//! Each tool, as the client was last told of it.

use std::num::NonZeroUsize;

use hookcell::{Json, JsonRef};
use lru::LruCache;
use parking_lot::Mutex;
use serde::Serialize;

/// Bounds the memory of a long session. The tool that was least recently listed or called is
/// forgotten.
const MAX_TOOLS: NonZeroUsize = NonZeroUsize::new(10_000).unwrap();

/// A tool's definition, in the contract's terms.
#[derive(Serialize)]
struct Declaration<'a> {
    name: JsonRef<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    description: Option<JsonRef<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    schema: Option<JsonRef<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    annotations: Option<JsonRef<'a>>,
}

pub struct Declarations(Mutex<LruCache<String, Json>>);

impl Declarations {
    pub fn new() -> Self {
        Self(Mutex::new(LruCache::sparse(MAX_TOOLS)))
    }

    pub fn get(&self, tool: &str) -> Option<Json> {
        self.0.lock().get(tool).cloned()
    }

    /// Remembers the tools in one result of `tools/list`.
    pub fn learn(&self, listing: &str) {
        let Ok(listing) = Json::parse_lossy(listing).map(|json| json.quote_wide_integers()) else {
            return;
        };
        for tool in listing.get("tools").into_iter().flat_map(JsonRef::items) {
            let Some(name) = tool.get("name") else {
                continue;
            };
            let member = |key| tool.get(key).filter(|value| !value.is_null());
            let declaration = Json::of(&Declaration {
                name,
                description: member("description"),
                schema: member("inputSchema"),
                annotations: member("annotations"),
            });
            if let (Some(name), Ok(declaration)) = (name.as_str(), declaration) {
                self.0.lock().put(name.into_owned(), declaration);
            }
        }
    }
}
