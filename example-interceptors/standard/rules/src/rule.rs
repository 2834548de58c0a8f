//! One rule: its checks at start-up, and its evaluation.

use hookcell_guest::{Result, Value, Verdict};
use serde::Deserialize;

use crate::compile::compile;
use crate::evaluate::Evaluator;
use crate::expr::Expr;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table with `when` and `verdict`")]
struct Written {
    when: Option<String>,
    verdict: Value,
}

pub struct Rule {
    when: Option<Expr>,
    pub verdict: Verdict,
}

impl Rule {
    pub fn parse(rule: Value) -> Result<Self> {
        let written = Written::deserialize(rule)?;
        let when = written.when.as_deref().map(compile).transpose();
        Ok(Self {
            when: when.map_err(|error| format!("`when`: {error}"))?,
            verdict: verdict(written.verdict).map_err(|error| format!("`verdict`: {error}"))?,
        })
    }

    pub fn holds(&self, evaluator: &mut Evaluator) -> Result<bool> {
        match &self.when {
            Some(when) => Ok(evaluator.condition(when)?),
            None => Ok(true),
        }
    }
}

fn verdict(written: Value) -> Result<Verdict> {
    let verdict = Verdict::deserialize(written)?;
    verdict.check()?;
    Ok(verdict)
}
