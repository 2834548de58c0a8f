//! The trait that authors implement.

use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::{Context, Description, Result, Verdict};

/// A guardrail. The host makes one value of it for each store.
pub trait Interceptor: Sized + 'static {
    /// The operator's `settings` table. With `#[serde(deny_unknown_fields)]`, a misspelt key
    /// stops start-up instead of being ignored.
    type Settings: DeserializeOwned;

    /// Runs at load, and again on each new store, so keep it quick.
    ///
    /// # Errors
    ///
    /// An error stops start-up, and the operator reads its text.
    fn new(settings: Self::Settings) -> Result<Self>;

    /// Where to be called, and what to be granted. By default: everywhere, and nothing.
    fn describe(&self) -> Description {
        Description::everywhere()
    }

    /// Judges one context. The store may be discarded after any call, so what must last belongs
    /// in [`Context::session_state`] or [`Context::global_state`].
    ///
    /// # Errors
    ///
    /// An error denies the action. Its text goes to the debug log only.
    fn intercept(&self, context: &Context) -> Result<Verdict>;
}

/// The settings of an interceptor that has none. Any key is an error.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct NoSettings {}

/// Parses the settings and makes the interceptor.
pub(crate) fn configured<T: Interceptor>(settings: &str) -> Result<T> {
    let mut reader = serde_json::Deserializer::from_str(settings);
    let settings = serde_path_to_error::deserialize(&mut reader).map_err(|error| {
        // The position is one in JSON that the operator never saw.
        let inner = error.inner();
        let position = format!(" at line {} column {}", inner.line(), inner.column());
        let problem = inner.to_string();
        let problem = problem.trim_end_matches(&position);
        match error.path().iter().next() {
            Some(_) => format!("`{}`: {problem}", error.path()),
            None => problem.to_owned(),
        }
    })?;
    T::new(settings)
}
