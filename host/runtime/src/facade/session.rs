//! One run of an agent.

use std::collections::BTreeMap;

use hookcell_core::{Agent, Point};
use serde::Deserialize;
use serde_json::Value;

use super::gate::Gate;
use super::options::{self, Error};
use super::report::Report;
use super::step;
use crate::host::Host;
use crate::session::{self, User};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct SessionOptions {
    id: String,
    stored: Option<bool>,
    agent: Option<String>,
    framework: Option<String>,
    /// An id, or a [`User`].
    user: Option<Value>,
    cwd: Option<String>,
    extensions: Option<BTreeMap<String, Value>>,
}

/// Builds and numbers the contexts of one run. Clones share it.
#[derive(Clone)]
pub struct Session(session::Session);

impl Session {
    pub(super) fn open(host: &Host, options: &str) -> Result<Self, Error> {
        let options: SessionOptions = options::decode(options)?;
        let usual = Agent::default();
        let agent = Agent::new(
            options.agent.as_deref().unwrap_or(usual.id()),
            options.framework.as_deref().unwrap_or(usual.framework()),
        );
        let mut session = match options.stored {
            Some(true) => host.stored_session(agent, &options.id),
            _ => host.session_for(agent, &options.id),
        };
        if let Some(given) = options.user {
            session = session.with_user(user(given)?);
        }
        if let Some(directory) = options.cwd {
            session = session.with_cwd(directory).map_err(Error::invalid)?;
        }
        for (namespace, value) in options.extensions.unwrap_or_default() {
            session = (session.with_extension(&namespace, value)).map_err(Error::invalid)?;
        }
        Ok(Self(session))
    }

    /// Judges the step at `point`. `members` has the arguments of that point's constructor in
    /// [`Step`](crate::Step), by name, and may have further members of the context in `optional`.
    /// It is `None` if they had no JSON form, and the step is then denied.
    ///
    /// # Errors
    /// If there is no such point.
    pub fn emit(
        &self,
        point: &str,
        members: Option<String>,
    ) -> Result<impl Future<Output = Report> + Send + use<>, Error> {
        let point: Point = point.parse().map_err(Error::invalid)?;
        let session = self.0.clone();
        Ok(async move {
            let step = step::read(point, members.as_deref());
            drop(members);
            session.emit(step).await.into()
        })
    }

    /// Opens a gate for one streamed response of `model`.
    pub fn stream(&self, model: &str, hold_back: Option<usize>, step: Option<usize>) -> Gate {
        let mut gate = self.0.stream(model);
        if let Some(bytes) = hold_back {
            gate = gate.hold_back(bytes);
        }
        if let Some(bytes) = step {
            gate = gate.step(bytes);
        }
        Gate::new(gate)
    }
}

fn user(given: Value) -> Result<User, Error> {
    match given {
        Value::String(id) => Ok(User::new(id)),
        Value::Object(_) => serde_path_to_error::deserialize(given)
            .map_err(|error| Error::Invalid(format!("user: {error}"))),
        _ => Err(Error::invalid(
            "user: give an id as a string, or an object with `id` and `roles`",
        )),
    }
}
