//! Answers with the verdict of the first rule whose CEL expression holds, else allows.

mod rule;
mod variables;

use std::sync::Arc;

use hookcell_guest::{Context, Decision, Description, Interceptor, Need, Result, Value, Verdict};
use serde::Deserialize;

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
    /// CEL's standard library, which is costly to set up.
    env: Arc<cel::Env>,
}

impl Interceptor for Rules {
    type Settings = Settings;

    fn new(settings: Settings) -> Result<Self> {
        let env = Arc::new(cel::Env::stdlib());
        let rules = (1..).zip(settings.rule).map(|(number, rule)| {
            Rule::parse(rule, &env).map_err(|error| format!("rule {number}: {error}"))
        });
        Ok(Self {
            rules: rules.collect::<Result<_, _>>()?,
            env,
        })
    }

    fn describe(&self) -> Description {
        let transforms = |rule: &Rule| rule.verdict.decision() == Decision::Transform;
        if self.rules.iter().any(transforms) {
            Description::everywhere().need(Need::Transform)
        } else {
            Description::everywhere()
        }
    }

    fn intercept(&self, context: &Context) -> Result<Verdict> {
        let variables = Variables::new(context);
        let mut scope = cel::Context::with_env(Arc::clone(&self.env));
        scope.set_variable_resolver(&variables);
        for (number, rule) in (1..).zip(&self.rules) {
            let holds = rule.holds(&scope);
            if variables
                .check()
                .and(holds)
                .map_err(|error| format!("rule {number}: {error}"))?
            {
                return Ok(rule.verdict.clone());
            }
        }
        Ok(Verdict::allow())
    }
}

hookcell_guest::export!(Rules);

#[cfg(test)]
mod tests;
