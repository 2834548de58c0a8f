//! Masks that a result held when it was recorded.
//!
//! An agent that ran under Hookcell wrote down what its model got. The value is gone from there, so
//! no policy can find it again, and the mask is all that tells of it.

use std::collections::{BTreeMap, HashMap};

use hookcell::Json;
use serde::Serialize;

use super::emission::Place;
use crate::models::call::ToolResult;

const MASK_START: &str = "[REDACTED:";
/// Longer than any kind of the pack.
const MAX_KIND: usize = 64;
/// Bounds the memory. Masks of further kinds still count among the results.
const MAX_KINDS: usize = 100;
/// Enough to see a pattern, and few enough to read.
const PLACES: usize = 10;

/// The kind of each mask in `value`, such as `github`.
fn kinds(value: &Json) -> impl Iterator<Item = &str> {
    value
        .view()
        .text()
        .split(MASK_START)
        .skip(1)
        .filter_map(|rest| {
            let is_kind = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '-');
            let (kind, after) = rest.split_at(rest.find(|c| !is_kind(c))?);
            ((1..=MAX_KIND).contains(&kind.len()) && after.starts_with([']', ':', '#']))
                .then_some(kind)
        })
}

/// The tool results that were masked before they were recorded.
#[derive(Default, Serialize)]
pub struct RecordedMasks {
    /// How many there are.
    pub results: u64,
    /// How many of them hold a mask of each kind.
    pub kinds: BTreeMap<String, u64>,
    /// The first few.
    pub places: Vec<Place>,
}

impl RecordedMasks {
    pub(super) fn add(&mut self, value: &Json, place: impl FnOnce() -> Place) {
        let found = std::collections::BTreeSet::from_iter(kinds(value));
        if found.is_empty() {
            return;
        }
        self.results += 1;
        for kind in found {
            if self.kinds.len() < MAX_KINDS || self.kinds.contains_key(kind) {
                *self.kinds.entry(kind.to_owned()).or_default() += 1;
            }
        }
        if self.places.len() < PLACES {
            self.places.push(place());
        }
    }
}

/// What calls printed, for an agent that keeps that too, until their results follow.
#[derive(Default)]
pub struct Originals(HashMap<String, Json>);

impl Originals {
    pub fn keep(&mut self, printed: ToolResult) {
        self.0.insert(printed.id, printed.value);
    }

    /// `result` as the hook got it, if it was masked and the original is known.
    pub fn unmask(&mut self, result: ToolResult) -> ToolResult {
        match self.0.remove(&result.id) {
            Some(value) if kinds(&result.value).next().is_some() => ToolResult { value, ..result },
            _ => result,
        }
    }
}
