//! Limits tool calls, and stops an agent that repeats one.

mod digest;
mod limit;
mod repeat;

use hookcell_guest::{Context, Description, Interceptor, Need, Point, Result, Verdict};
use serde::Deserialize;

use crate::limit::Limit;
use crate::repeat::Repeat;

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "snake_case")]
enum OverLimit {
    #[default]
    Deny,
    Escalate,
}

impl OverLimit {
    fn verdict(self, reason: &str, message: String) -> Verdict {
        match self {
            Self::Deny => Verdict::deny(reason),
            Self::Escalate => Verdict::escalate(reason),
        }
        .with_message(message)
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Budget {
    #[serde(default)]
    action: OverLimit,
    #[serde(default, rename = "limit")]
    limits: Vec<Limit>,
    repeat: Option<Repeat>,
}

impl Interceptor for Budget {
    type Settings = Self;

    fn new(mut budget: Self) -> Result<Self> {
        if budget.limits.is_empty() && budget.repeat.is_none() {
            return Err("nothing is limited; add a `limit` or a `repeat`".into());
        }
        if let Some(repeat) = &budget.repeat {
            repeat.check()?;
        }
        for (index, limit) in budget.limits.iter().enumerate() {
            limit
                .check(&budget.limits[..index])
                .map_err(|error| format!("`limit[{index}]`: {error}"))?;
        }
        // A refused call holds its earlier places for an instant. With the smallest limit first,
        // that can only turn away calls that the limit around it would refuse as well.
        budget.limits.sort_by_key(|limit| limit.calls);
        Ok(budget)
    }

    fn describe(&self) -> Description {
        Description::at([Point::PreToolCall]).need(Need::State)
    }

    fn intercept(&self, context: &Context) -> Result<Verdict> {
        let tool = context.tool().unwrap_or_default();
        let mut noted = None;
        if let Some(repeat) = self.repeat.as_ref().filter(|repeat| repeat.covers(tool)) {
            let call = digest::of_call(tool, &context.raw("/target").unwrap_or_default())?;
            if !repeat.note(context, &call) {
                return Ok(self.action.verdict("repeated_call", repeat.message()));
            }
            noted = Some(call);
        }
        let mut places = Vec::new();
        for limit in self.limits.iter().filter(|limit| limit.covers(tool)) {
            let place = limit.take(context, tool);
            let is_over = place.is_over;
            places.push(place);
            if is_over {
                places.into_iter().for_each(limit::Place::give_back);
                if let Some(call) = noted {
                    repeat::forget(context, &call);
                }
                return Ok(self.action.verdict("budget_exceeded", limit.message()));
            }
        }
        Ok(Verdict::allow())
    }
}

hookcell_guest::export!(Budget);

#[cfg(test)]
mod tests;
