//! One rule: its checks at start-up, and its evaluation.

use hookcell_guest::{Point, Result, Value, Verdict};
use serde::Deserialize;

use crate::check::{Truth, check};
use crate::compile::compile;
use crate::error;
use crate::evaluate::Evaluator;
use crate::expr::Expr;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table with `when` and `verdict`")]
struct Written {
    when: Option<String>,
    verdict: Value,
    #[serde(default)]
    unreadable: Unreadable,
}

/// What a rule does if its answer depends on a part of a command that cannot be read.
#[derive(Clone, Copy, Default, Deserialize, PartialEq)]
#[serde(rename_all = "snake_case")]
pub enum Unreadable {
    #[default]
    Escalate,
    Deny,
    /// The rule counts as not holding.
    Skip,
}

pub struct Rule {
    when: Option<(Expr, Truth)>,
    pub verdict: Verdict,
    pub unreadable: Unreadable,
}

impl Rule {
    pub fn parse(rule: Value) -> Result<Self> {
        let written = Written::deserialize(rule)?;
        let when = written.when.as_deref().map(condition).transpose();
        Ok(Self {
            when: when.map_err(|error| format!("`when`: {error}"))?,
            verdict: verdict(written.verdict).map_err(|error| format!("`verdict`: {error}"))?,
            unreadable: written.unreadable,
        })
    }

    pub fn may_hold_at(&self, point: Point) -> bool {
        (self.when.as_ref()).is_none_or(|(_, truth)| truth.may_hold_at(point))
    }

    pub fn holds(&self, evaluator: &mut Evaluator) -> error::Result<bool> {
        match &self.when {
            Some((when, _)) => evaluator.condition(when),
            None => Ok(true),
        }
    }
}

fn condition(source: &str) -> Result<(Expr, Truth)> {
    let expr = compile(source)?;
    let truth = check(&expr)?;
    Ok((expr, truth))
}

fn verdict(written: Value) -> Result<Verdict> {
    let verdict = Verdict::deserialize(written)?;
    verdict.check()?;
    Ok(verdict)
}
