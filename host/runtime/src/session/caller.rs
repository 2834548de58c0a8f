//! Who is asking, and where: what a session adds to each of its steps.

use std::collections::BTreeMap;
use std::path::Path;

use hookcell_core::{Json, Step};
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// The namespace of labels, the project root and the tool annotation.
const HOST_NAMESPACE: &str = "hookcell";

/// On whose behalf the agent acts. Interceptors see it as the context's `actor`.
///
/// It deserializes from `{"id", "kind", "roles"}`. Only `id` is required, and other members are
/// passed on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct User {
    id: String,
    #[serde(default)]
    kind: ActorKind,
    /// Written even when empty, so that a rule can always look in it.
    #[serde(default)]
    roles: Vec<String>,
    #[serde(flatten)]
    more: BTreeMap<String, Value>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum ActorKind {
    #[default]
    Human,
    Service,
    Agent,
}

impl User {
    /// A person with no roles.
    pub fn new(id: impl Into<String>) -> Self {
        Self {
            id: id.into(),
            kind: ActorKind::Human,
            roles: Vec::new(),
            more: BTreeMap::new(),
        }
    }

    /// Adds roles.
    #[must_use]
    pub fn with_roles(mut self, roles: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.roles.extend(roles.into_iter().map(Into::into));
        self
    }
}

/// A working directory or an extension that a session cannot take.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct SessionOptionError(String);

#[derive(Clone, Default)]
pub(super) struct Caller {
    user: Option<User>,
    extensions: BTreeMap<String, Json>,
}

impl Caller {
    pub fn set_user(&mut self, user: User) {
        self.user = Some(user);
    }

    pub fn set_cwd(&mut self, directory: &Path) -> Result<(), SessionOptionError> {
        let cwd = std::path::absolute(directory);
        let cwd = cwd.map_err(|error| SessionOptionError(format!("cwd: {error}")))?;
        let mut location = BTreeMap::from([("cwd", cwd)]);
        let home = std::env::home_dir().filter(|home| home.to_str().is_some());
        location.extend(home.map(|home| ("home", home)));
        let location = Json::of(&location)
            .map_err(|_| SessionOptionError("cwd: the path is not UTF-8".into()))?;
        self.extensions.insert(HOST_NAMESPACE.to_owned(), location);
        Ok(())
    }

    pub fn set_extension(
        &mut self,
        namespace: &str,
        value: &impl Serialize,
    ) -> Result<(), SessionOptionError> {
        let refused = |why: &str| SessionOptionError(format!("the extension {namespace:?}: {why}"));
        if namespace == HOST_NAMESPACE {
            return Err(refused("this namespace is the host's own: choose another"));
        }
        if !is_namespace(namespace) {
            return Err(refused(
                "a namespace starts with a-z, and goes on with a-z, 0-9 and _",
            ));
        }
        let value = Json::of(value).map_err(|error| refused(&error.to_string()))?;
        self.extensions.insert(namespace.to_owned(), value);
        Ok(())
    }

    /// `step` with the caller's members. Those that it has of its own stay.
    pub fn describe(&self, mut step: Step) -> Step {
        if let Some(user) = &self.user {
            step = step.with_default("actor", user);
        }
        if !self.extensions.is_empty() {
            step = step.with_default("extensions", &self.extensions);
        }
        step
    }
}

/// The pattern in the contract's schema.
fn is_namespace(name: &str) -> bool {
    name.starts_with(|first: char| first.is_ascii_lowercase())
        && (name.bytes()).all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_'))
}
