//! Names under which a guard finds a value again, whether it meets the value or its placeholder.

use hookcell_guest::{Context, Result};

use crate::{Key, fingerprint, form};

/// Translates between the values and the placeholders of one session.
///
/// The key's label comes only after the first masked step. So a guard remembers a value under the
/// name of the form that it saw, and looks up the names of both forms. A name lets a guess be
/// confirmed: store only a keyed digest of it.
pub struct Names {
    session: String,
    /// One for each guard that makes placeholders.
    keys: Vec<Key>,
}

impl Names {
    /// For the session of this context.
    ///
    /// # Errors
    ///
    /// If the context's labels are malformed.
    pub fn of(context: &Context) -> Result<Self> {
        Ok(Self::new(context.session_id(), &context.labels()?))
    }

    /// For the session with this id and these labels.
    pub fn new(session: &str, labels: &[String]) -> Self {
        Self {
            session: session.to_owned(),
            keys: labels.iter().filter_map(|it| Key::from_label(it)).collect(),
        }
    }

    /// The name to remember a value or a placeholder under. `None` if it can be no personal data.
    pub fn own(&self, value: &str) -> Option<String> {
        Some(self.form(value)?.name())
    }

    /// The names to look up: its own, and that of its other form.
    pub fn all(&self, value: &str) -> Vec<String> {
        let Some(own) = self.form(value) else {
            return Vec::new();
        };
        let others = self.keys.iter().map(|key| match own {
            Form::Value(fingerprint) => Form::Placeholder(key.encrypt(fingerprint)),
            Form::Placeholder(link) => Form::Value(key.decrypt(link)),
        });
        [own].into_iter().chain(others).map(Form::name).collect()
    }

    fn form(&self, value: &str) -> Option<Form> {
        let value = value.trim();
        match form::link(value) {
            Some(link) => Some(Form::Placeholder(link)),
            None => fingerprint::may_be_personal(value)
                .then(|| Form::Value(fingerprint::of(&self.session, value))),
        }
    }
}

#[derive(Clone, Copy)]
enum Form {
    Value(u64),
    Placeholder(u64),
}

impl Form {
    fn name(self) -> String {
        match self {
            Self::Value(fingerprint) => format!("value:{fingerprint:016x}"),
            Self::Placeholder(link) => format!("placeholder:{link:016x}"),
        }
    }
}
