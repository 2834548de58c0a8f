//! Makes the next snapshot from a context (§4.3, §5.2).

use std::borrow::Cow;
use std::sync::Arc;

use super::Snapshot;
use crate::json::{Writer, tokens};
use crate::{
    Context, HostError, InvalidContext, Json, JsonKind, JsonRef, TargetPath, Transform, path,
};

impl Context {
    /// The context after `transform`, with the new value in `target` and in its mirror.
    ///
    /// # Errors
    /// If the point allows no transform, the path leads nowhere, or the result is no valid context.
    pub fn transformed(&self, transform: &Transform) -> Result<Self, HostError> {
        if !self.point().permits_transform() {
            return Err(HostError::TransformTargetForbidden);
        }
        let path: TargetPath = transform.path().parse()?;
        let old = path
            .resolve(self.target())
            .ok_or(HostError::TransformInvalid)?;
        let target = self.target().splice([(old, transform.value().text())]);
        self.with_target(&target)
            .map_err(|_| HostError::TransformInvalid)
    }

    pub(crate) fn with_target(&self, target: &str) -> Result<Self, InvalidContext> {
        Self::from_text(
            self.json()
                .view()
                .splice([(self.target(), target), (self.mirror(), target)]),
        )
    }

    /// The context with `value` at an RFC 6901 pointer. In the target or its mirror, both change.
    /// `None` if the pointer leads nowhere, or the result is no valid context.
    pub fn with_value(&self, pointer: &str, value: &Json) -> Option<Self> {
        let inside = |root: &str| {
            pointer
                .strip_prefix(root)
                .filter(|rest| rest.is_empty() || rest.starts_with('/'))
        };
        if let Some(rest) = inside("/target").or_else(|| inside(self.point().mirror())) {
            let old = self.target().pointer(rest).ok()??;
            return self
                .with_target(&self.target().splice([(old, value.text())]))
                .ok();
        }
        // One level at a time, since the way may pass through a repeated member.
        let mut way = vec![self.json().view()];
        for token in tokens(pointer).ok()? {
            way.push(way.last()?.step(&token)?);
        }
        let replace = |text: String, pair: &[JsonRef<'_>]| pair[0].splice([(pair[1], text)]);
        Self::from_text(way.windows(2).rev().fold(value.text().to_owned(), replace)).ok()
    }

    /// The context with `extensions.<namespace>.<key>` set. Only `extensions` is parsed again.
    ///
    /// # Errors
    /// If `extensions` or that namespace is there and is no object, or `value` nests too deeply.
    pub fn with_extension(
        &self,
        namespace: &str,
        key: &str,
        value: &Json,
    ) -> Result<Self, InvalidContext> {
        let refused = |message: String| InvalidContext::new(message).about(self);
        let (old, keys) = (self.json().get("extensions"), [namespace, key]);
        let new = match old {
            Some(old) => old
                .with_member(&keys, value.text())
                .ok_or_else(|| refused(format!("extensions.{namespace} must be an object")))?,
            None => {
                let mut out = Writer::with_capacity(value.text().len() + 64);
                out.nested(&keys, value.text());
                out.finish()
            }
        };
        if old.is_some_and(|old| new == old.text()) {
            return Ok(self.clone());
        }
        let json = self
            .json()
            .with_top_member("extensions", &new)
            .map_err(|error| refused(error.to_string()))?;
        // No required member has changed, so nothing is checked again.
        let mut snapshot = Snapshot {
            json,
            ..Snapshot::clone(&self.0)
        };
        // New extensions go last. Those that were there have moved the nodes that follow them.
        if old.is_some() {
            let id = |pointer| {
                let member = snapshot.json.view().pointer(pointer).ok().flatten();
                member.expect("a required member").id()
            };
            (snapshot.target, snapshot.mirror) = (id("/target"), id(self.point().mirror()));
        }
        Ok(Self(Arc::new(snapshot)))
    }

    /// The path and the JSON text of the one transform that puts each text at its pointer, and
    /// leaves the rest as written.
    ///
    /// It replaces the deepest value that holds every change and whose path has no key that can be
    /// payload, since another host may record the path whole. `None` if there is no change, or a
    /// pointer names no string below `/target`.
    #[doc(hidden)]
    pub fn replace_strings(&self, changes: &[(String, String)]) -> Option<(String, String)> {
        let mut shared: Option<Vec<Cow<'_, str>>> = None;
        let mut parts = Vec::with_capacity(changes.len());
        for (pointer, text) in changes {
            let steps = || tokens(pointer.strip_prefix("/target")?).ok();
            let old = steps()?.try_fold(self.target(), |value, token| value.step(&token))?;
            (old.kind() == JsonKind::String).then_some(())?;
            parts.push((old, serde_json::to_string(text).ok()?));
            match &mut shared {
                None => shared = Some(steps()?.collect()),
                Some(shared) => {
                    shared.truncate(steps()?.zip(&*shared).take_while(|(a, b)| a == *b).count())
                }
            }
        }

        let (mut path, mut holder) = (path::ROOT.to_owned(), self.target());
        for token in shared? {
            let step = match holder.kind() {
                JsonKind::Array => format!("[{token}]"),
                _ if path::is_public_name(&token) => format!(".{token}"),
                _ => break,
            };
            if path.len() + step.len() > Transform::MAX_PATH {
                break;
            }
            path.push_str(&step);
            holder = holder.step(&token)?;
        }
        Some((path, holder.splice(parts)))
    }
}
