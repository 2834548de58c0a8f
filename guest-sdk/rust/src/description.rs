//! What an interceptor tells the host about itself.

use crate::Point;
use crate::wit::types;

/// Something that the operator must grant. A need that is not granted stops the load, and a use
/// that is not declared fails the call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Need {
    /// To use [`State`](crate::State).
    State,
    /// To use [`files`](crate::files).
    Files,
    /// To answer with a transform.
    Transform,
}

/// An interceptor's points and needs, as in
/// `Description::at([Point::Output]).need(Need::Transform)`.
#[derive(Clone, Debug)]
#[must_use]
pub struct Description {
    name: Option<String>,
    version: Option<String>,
    pub(crate) points: Vec<Point>,
    pub(crate) needs: Vec<Need>,
}

impl Description {
    /// Called at these points. At any other, it counts as having allowed.
    pub fn at(points: impl IntoIterator<Item = Point>) -> Self {
        Self {
            name: None,
            version: None,
            points: points.into_iter().collect(),
            needs: Vec::new(),
        }
    }

    /// Called at every point.
    pub fn everywhere() -> Self {
        Self::at(Point::ALL)
    }

    /// Adds a need.
    pub fn need(mut self, need: Need) -> Self {
        self.needs.push(need);
        self
    }

    /// Uses this name in place of the Cargo package's.
    pub fn name(mut self, name: impl Into<String>) -> Self {
        self.name = Some(name.into());
        self
    }

    /// Uses this version in place of the Cargo package's.
    pub fn version(mut self, version: impl Into<String>) -> Self {
        self.version = Some(version.into());
        self
    }

    pub(crate) fn into_wit(self, name: &str, version: &str) -> types::Description {
        let needs = self.needs.iter().map(|need| match need {
            Need::State => types::Needs::STATE,
            Need::Files => types::Needs::FILES,
            Need::Transform => types::Needs::TRANSFORM,
        });
        types::Description {
            name: self.name.unwrap_or_else(|| name.to_owned()),
            version: self.version.unwrap_or_else(|| version.to_owned()),
            points: self.points.into_iter().map(Point::into_wit).collect(),
            needs: needs.collect(),
        }
    }
}
