//! Reading the context.

use serde::de::DeserializeOwned;

use crate::wit::state::Scope;
use crate::wit::types;
use crate::{Point, Result, State, Verdict, host};

/// The context being judged. It stays in the host, and a read copies only the part asked for.
///
/// Pointers are RFC 6901, from the root of the context, as in `/target/command`. A malformed
/// pointer fails the call.
#[derive(Debug)]
pub struct Context(types::Call);

impl Context {
    pub(crate) fn new(call: types::Call) -> Self {
        Self(call)
    }

    /// Where in the agent's loop the host is asking.
    pub fn point(&self) -> Point {
        Point::from_wit(self.0.point)
    }

    /// The session's id.
    pub fn session_id(&self) -> &str {
        &self.0.session_id
    }

    /// The context's number within its session.
    pub fn sequence(&self) -> u64 {
        self.0.sequence
    }

    /// The tool's name, at [`Point::PreToolCall`] and [`Point::PostToolCall`].
    pub fn tool(&self) -> Option<&str> {
        self.0.tool_name.as_deref()
    }

    /// The value at `pointer`, or `None` if it is absent.
    ///
    /// # Errors
    ///
    /// If the value is no `T`.
    pub fn get<T: DeserializeOwned>(&self, pointer: &str) -> Result<Option<T>> {
        let value = self.raw(pointer).map(|json| serde_json::from_str(&json));
        value
            .transpose()
            .map_err(|error| format!("`{pointer}`: {error}").into())
    }

    /// The whole target.
    ///
    /// # Errors
    ///
    /// If the target is no `T`.
    pub fn target<T: DeserializeOwned>(&self) -> Result<T> {
        Ok(self.get("/target")?.ok_or("the context has no target")?)
    }

    /// The string at `pointer`, or `None` if the value is absent or no string.
    pub fn text(&self, pointer: &str) -> Option<String> {
        host::context::get_text(pointer)
    }

    /// The value at `pointer` as JSON text, or `None` if it is absent.
    pub fn raw(&self, pointer: &str) -> Option<String> {
        host::context::get(pointer)
    }

    /// The pointers of an object's members or an array's items, in document order.
    pub fn children(&self, pointer: &str) -> Vec<String> {
        host::context::children(pointer)
    }

    /// Every string value at or below `pointer`, as (pointer, text), in document order.
    pub fn strings(&self, pointer: &str) -> Vec<(String, String)> {
        host::context::strings(pointer)
    }

    /// The labels of this session's earlier actions that proceeded.
    ///
    /// # Errors
    ///
    /// If `/extensions/hookcell/source_labels` is there but is no list of strings.
    pub fn labels(&self) -> Result<Vec<String>> {
        Ok(self
            .get("/extensions/hookcell/source_labels")?
            .unwrap_or_default())
    }

    /// Shows `rewrite` the pointer and text of each string in the target, at any depth and under
    /// any key. Returns the transform that puts its answers in place, or `None` if it gave none.
    /// Returning that verdict needs [`Need::Transform`](crate::Need::Transform).
    ///
    /// ```
    /// # use hookcell_guest::{Context, Verdict};
    /// # fn intercept(context: &Context) -> Verdict {
    /// context
    ///     .rewrite_strings(|_, text| text.contains("Orion").then(|| text.replace("Orion", "…")))
    ///     .unwrap_or_else(Verdict::allow)
    /// # }
    /// ```
    pub fn rewrite_strings(
        &self,
        mut rewrite: impl FnMut(&str, &str) -> Option<String>,
    ) -> Option<Verdict> {
        let changes: Vec<_> = self
            .strings("/target")
            .into_iter()
            .filter_map(|(pointer, text)| {
                let changed = rewrite(&pointer, &text).filter(|new| *new != text)?;
                Some((pointer, changed))
            })
            .collect();
        if changes.is_empty() {
            return None;
        }
        let rewrite = host::context::replace_strings(&changes);
        Some(Verdict::new(types::Decision::Transform(rewrite)))
    }

    /// This interceptor's values for this session. Needs [`Need::State`](crate::Need::State).
    pub fn session_state(&self) -> State<'_> {
        State::new(Scope::Session)
    }

    /// This interceptor's values across sessions. Needs [`Need::State`](crate::Need::State).
    pub fn global_state(&self) -> State<'_> {
        State::new(Scope::Global)
    }
}
