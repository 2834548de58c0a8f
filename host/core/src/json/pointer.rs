//! JSON pointers (RFC 6901).

use std::borrow::Cow;
use std::fmt::Write;

use super::{JsonKind, JsonRef};

/// Text that is no JSON pointer.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("a JSON pointer is empty or starts with `/`, and writes `~` as `~0` and `/` as `~1`")]
#[non_exhaustive]
pub struct PointerError;

/// The decoded steps of a pointer.
pub(crate) fn tokens(pointer: &str) -> Result<impl Iterator<Item = Cow<'_, str>>, PointerError> {
    // Pointers are short, and for those a plain loop beats `split` and `contains`.
    let has_tilde = pointer.bytes().any(|byte| byte == b'~');
    let is_escape = |after: &str| after.starts_with(['0', '1']);
    let rooted = pointer.is_empty() || pointer.starts_with('/');
    if !rooted || has_tilde && !pointer.split('~').skip(1).all(is_escape) {
        return Err(PointerError);
    }
    let mut rest = pointer;
    Ok(std::iter::from_fn(move || {
        let after = rest.strip_prefix('/')?;
        let end = after.bytes().position(|byte| byte == b'/');
        let token;
        (token, rest) = after.split_at(end.unwrap_or(after.len()));
        Some(match has_tilde && token.contains('~') {
            true => token.replace("~1", "/").replace("~0", "~").into(),
            false => token.into(),
        })
    }))
}

impl<'a> JsonRef<'a> {
    /// The value at an RFC 6901 pointer, if there is one.
    ///
    /// # Errors
    /// If the pointer is malformed.
    pub fn pointer(self, pointer: &str) -> Result<Option<Self>, PointerError> {
        Ok(tokens(pointer)?.try_fold(self, |value, token| value.step(&token)))
    }

    pub(crate) fn step(self, token: &str) -> Option<Self> {
        if self.kind() == JsonKind::Object {
            return self.get(token);
        }
        let plain = token == "0" || token.starts_with(|digit| matches!(digit, '1'..='9'));
        self.item(token.parse().ok().filter(|_| plain)?)
    }

    /// Calls `visit` with each member or item, while `pointer` is extended to name it.
    ///
    /// # Errors
    /// The first error of `visit`.
    #[doc(hidden)]
    pub fn visit_children<E>(
        self,
        pointer: &mut String,
        mut visit: impl FnMut(&mut String, Self) -> Result<(), E>,
    ) -> Result<(), E> {
        let parent = pointer.len();
        for (key, value) in self.members() {
            pointer.push('/');
            if key.contains(['~', '/']) {
                pointer.push_str(&key.replace('~', "~0").replace('/', "~1"));
            } else {
                pointer.push_str(key);
            }
            visit(pointer, value)?;
            pointer.truncate(parent);
        }
        for (index, item) in self.items().enumerate() {
            write!(pointer, "/{index}").expect("a string takes any text");
            visit(pointer, item)?;
            pointer.truncate(parent);
        }
        Ok(())
    }

    /// Calls `visit` with the pointer and decoded text of every string value at or below this one.
    /// `pointer` names this value.
    ///
    /// # Errors
    /// The first error of `visit`.
    #[doc(hidden)]
    pub fn visit_strings<E>(
        self,
        pointer: &mut String,
        visit: &mut impl FnMut(&str, Cow<'a, str>) -> Result<(), E>,
    ) -> Result<(), E> {
        match self.as_str() {
            Some(text) => visit(pointer, text),
            None => self.visit_children(pointer, |pointer, child| {
                child.visit_strings(pointer, visit)
            }),
        }
    }
}
