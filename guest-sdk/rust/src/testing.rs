//! Runs an interceptor natively, against an in-memory stand-in for the host.
//!
//! The stand-in holds an interceptor to its description, checks its verdicts, applies its
//! transforms, and keeps state and labels between runs. Where the host would trap, it panics.
//! It has no deadline, memory limit or quota.

mod contexts;
mod document;
pub(crate) mod imports;

use std::collections::HashMap;
use std::time::Duration;

pub use contexts::{context, tool_call, tool_result};

use crate::interceptor::configured;
use crate::wit::types;
use crate::{
    Context, Decision, Description, Interceptor, Need, Point, Result, Value, Verdict, json,
};

/// Configures an interceptor with these settings.
///
/// # Errors
///
/// What would stop start-up.
pub fn load<T: Interceptor>(settings: Value) -> Result<Harness<T>> {
    load_with_files(settings, &[])
}

/// As [`load`], with a granted directory that holds these (path, content) pairs.
///
/// # Errors
///
/// What would stop start-up.
pub fn load_with_files<T: Interceptor>(
    settings: Value,
    files: &[(&str, &[u8])],
) -> Result<Harness<T>> {
    let mut host = imports::Host::default();
    host.files.extend(
        files
            .iter()
            .map(|&(path, bytes)| (path.into(), bytes.into())),
    );
    let interceptor: T = host.serve(|| configured(&settings.to_string()))?;
    let description = interceptor.describe();
    host.check_uses(&description)?;
    Ok(Harness {
        interceptor,
        description,
        host,
        labels: HashMap::new(),
    })
}

/// A configured interceptor and its stand-in host.
pub struct Harness<T> {
    interceptor: T,
    description: Description,
    host: imports::Host,
    labels: HashMap<String, Vec<String>>,
}

/// What came of one run.
#[derive(Debug)]
#[non_exhaustive]
pub struct Outcome {
    /// The interceptor's answer.
    pub verdict: Verdict,
    /// The target, after any transform.
    pub target: Value,
    /// What the interceptor logged since the last outcome.
    pub log: Vec<String>,
}

impl<T: Interceptor> Harness<T> {
    /// Puts a context to the interceptor: one from [`tool_call`], [`tool_result`] or [`context`],
    /// or any in the contract's JSON form.
    ///
    /// # Errors
    ///
    /// What the host would turn into a deny: the interceptor's own error, an undeclared need,
    /// an invalid verdict, or a transform that cannot be applied.
    pub fn run(&mut self, mut context: Value) -> Result<Outcome> {
        let call = contexts::header(&context)?;
        let point = Point::from_wit(call.point);
        let labels = self.labels.entry(call.session_id.clone()).or_default();
        if !labels.is_empty()
            && context
                .pointer("/extensions/hookcell/source_labels")
                .is_none()
        {
            context["extensions"]["hookcell"]["source_labels"] = json!(labels);
        }

        let mut target = context["target"].clone();
        self.host.context = context;
        let verdict = if self.description.points.contains(&point) {
            self.host
                .serve(|| self.interceptor.intercept(&Context::new(call)))?
        } else {
            Verdict::allow()
        };

        verdict.check()?;
        if let types::Decision::Transform(rewrite) = &verdict.0.decision {
            if !point.allows_transform() {
                return Err(format!("no transform is allowed at {}", point.as_str()).into());
            }
            self.host.used.push(Need::Transform);
            document::apply(&mut target, rewrite)?;
        }
        self.host.check_uses(&self.description)?;

        if matches!(verdict.decision(), Decision::Allow | Decision::Transform) {
            for label in verdict.labels() {
                if !labels.contains(label) {
                    labels.push(label.clone());
                }
            }
        }
        Ok(Outcome {
            verdict,
            target,
            log: std::mem::take(&mut self.host.log),
        })
    }

    /// Lets time pass, so that state can expire.
    pub fn advance(&mut self, time: Duration) {
        self.host.now += time;
    }

    /// Whether the interceptor declares this need.
    pub fn needs(&self, need: Need) -> bool {
        self.description.needs.contains(&need)
    }
}
