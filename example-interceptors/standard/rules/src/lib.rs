//! Answers with the verdict of the first rule whose CEL expression holds, else allows.
//!
//! The `cel` crate parses an expression. It is evaluated here, because that crate's evaluator
//! needs every value decoded in memory, and differs from CEL in places.

mod arithmetic;
mod check;
mod command;
mod compare;
mod compile;
mod convert;
mod error;
mod evaluate;
mod expr;
mod function;
mod json;
mod pattern;
mod rule;
mod spelling;
mod text;
mod time;
mod undecided;
mod value;
mod variables;

use std::cell::RefCell;

use hookcell_guest::{
    Context, Decision, Description, Interceptor, Need, Point, Result, Value, Verdict,
};
use serde::Deserialize;

use crate::error::Error;
use crate::evaluate::Evaluator;
use crate::pattern::PatternCache;
use crate::rule::Rule;
use crate::variables::Variables;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Settings {
    // Parsed one by one, so that every error names its rule in the same way.
    #[serde(default)]
    rule: Vec<Value>,
}

struct Rules {
    rules: Vec<Rule>,
    patterns: RefCell<PatternCache>,
}

impl Rules {
    /// Only `pre_model_call` is ever left out. A guard with work there must be shown the whole chat.
    fn has_work_at(&self, point: Point) -> bool {
        point != Point::PreModelCall || self.rules.iter().any(|rule| rule.may_hold_at(point))
    }
}

impl Interceptor for Rules {
    type Settings = Settings;

    fn new(settings: Settings) -> Result<Self> {
        let rules = (1..).zip(settings.rule).map(|(number, rule)| {
            Rule::parse(rule).map_err(|error| format!("rule {number}: {error}"))
        });
        Ok(Self {
            rules: rules.collect::<Result<_, _>>()?,
            patterns: RefCell::default(),
        })
    }

    fn describe(&self) -> Description {
        let has_work = |point: &Point| self.has_work_at(*point);
        let description = Description::at(Point::ALL.into_iter().filter(has_work));
        let transforms = |rule: &Rule| rule.verdict.decision() == Decision::Transform;
        if self.rules.iter().any(transforms) {
            description.need(Need::Transform)
        } else {
            description
        }
    }

    fn intercept(&self, context: &Context) -> Result<Verdict> {
        let mut patterns = self.patterns.borrow_mut();
        let mut evaluator = Evaluator::new(Variables::new(context), &mut patterns);
        let (mut verdict, mut undecided) = (Verdict::allow(), Vec::new());
        for (number, rule) in (1..).zip(&self.rules) {
            match rule.holds(&mut evaluator) {
                Ok(true) => {
                    verdict = rule.verdict.clone();
                    break;
                }
                Ok(false) => {}
                Err(Error::Unreadable) => undecided.push((number, rule)),
                Err(error) => return Err(format!("rule {number}: {error}").into()),
            }
        }
        let undecided = undecided.into_iter().rev();
        Ok(undecided.fold(verdict, |later, (number, rule)| {
            undecided::verdict(number, rule, later)
        }))
    }
}

hookcell_guest::export!(Rules);

#[cfg(test)]
mod tests;
