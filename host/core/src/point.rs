//! The eight interception points (§3).

use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A place in an agent's loop where interceptors are asked.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Point {
    /// Once, before the first input.
    AgentStartup,
    /// A request enters the session.
    Input,
    /// Before each model request.
    PreModelCall,
    /// After each model response.
    PostModelCall,
    /// Before each tool runs.
    PreToolCall,
    /// After each tool has run.
    PostToolCall,
    /// Before the final response goes to the caller.
    Output,
    /// Once, at the end.
    AgentShutdown,
}

impl Point {
    /// Every point, in the order of an agent's loop.
    pub const ALL: [Self; 8] = [
        Self::AgentStartup,
        Self::Input,
        Self::PreModelCall,
        Self::PostModelCall,
        Self::PreToolCall,
        Self::PostToolCall,
        Self::Output,
        Self::AgentShutdown,
    ];

    /// The name on the wire.
    pub const fn as_str(self) -> &'static str {
        match self {
            Self::AgentStartup => "agent_startup",
            Self::Input => "input",
            Self::PreModelCall => "pre_model_call",
            Self::PostModelCall => "post_model_call",
            Self::PreToolCall => "pre_tool_call",
            Self::PostToolCall => "post_tool_call",
            Self::Output => "output",
            Self::AgentShutdown => "agent_shutdown",
        }
    }

    /// Whether a verdict may rewrite the target here.
    pub const fn permits_transform(self) -> bool {
        !matches!(self, Self::AgentStartup | Self::AgentShutdown)
    }

    /// The member of the context that `target` mirrors, as a JSON pointer.
    pub(crate) const fn mirror(self) -> &'static str {
        match self {
            Self::AgentStartup => "/agent_init",
            Self::Input => "/input",
            Self::PreModelCall => "/messages",
            Self::PostModelCall => "/response",
            Self::PreToolCall => "/tool_call/args",
            Self::PostToolCall => "/tool_result/value",
            Self::Output => "/output",
            Self::AgentShutdown => "/summary",
        }
    }
}

impl fmt::Display for Point {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

/// A name that is none of the eight points.
#[derive(Debug, thiserror::Error)]
#[error("the points are {}", Point::ALL.map(Point::as_str).join(", "))]
#[non_exhaustive]
pub struct UnknownPoint;

impl FromStr for Point {
    type Err = UnknownPoint;

    fn from_str(name: &str) -> Result<Self, UnknownPoint> {
        let found = Self::ALL.into_iter().find(|point| point.as_str() == name);
        found.ok_or(UnknownPoint)
    }
}

/// A set of points.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PointSet(u8);

impl PointSet {
    /// All eight.
    pub const ALL: Self = Self(u8::MAX);

    /// Whether `point` is in the set.
    pub const fn contains(self, point: Point) -> bool {
        self.0 & (1 << point as u8) != 0
    }

    /// The points, in the order of an agent's loop.
    pub fn iter(self) -> impl Iterator<Item = Point> {
        Point::ALL.into_iter().filter(move |p| self.contains(*p))
    }
}

impl FromIterator<Point> for PointSet {
    fn from_iter<I: IntoIterator<Item = Point>>(points: I) -> Self {
        Self(points.into_iter().fold(0, |bits, p| bits | 1 << p as u8))
    }
}

impl Serialize for PointSet {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.iter())
    }
}
