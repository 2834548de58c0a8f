//! Plays the `interceptor_script` of an Agent Hooks conformance vector:
//!
//! ```json
//! {"log_context": true, "rules": [
//!   {"at": "pre_tool_call", "match": {"tool_call.name": "rm"}, "return": {"decision": "deny"}},
//!   {"at": "output", "fault": "raise"}
//! ]}
//! ```
//!
//! The first rule that matches answers; with none, it allows. Verdicts reach the host unchecked.
//! Beyond the vectors' format, `at` is optional, and there are `work` and more faults.

use std::collections::BTreeMap;
use std::hint::black_box;

use hookcell_guest::{Context, Description, Interceptor, Need, Point, Result, Value, Verdict, log};
use serde::Deserialize;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Script {
    rules: Vec<Rule>,
    /// Writes each context to the debug log, whole, as one message.
    log_context: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Rule {
    at: Option<Point>,
    /// Values by their path from the context's root, as in `messages[0].role`.
    #[serde(default, rename = "match")]
    expected: BTreeMap<String, Value>,
    /// Turns of an idle loop before the answer.
    #[serde(default)]
    work: u64,
    fault: Option<Fault>,
    #[serde(rename = "return")]
    verdict: Option<Verdict>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Fault {
    /// Returns an error, which quotes the target.
    Raise,
    /// Panics, quoting the target.
    Trap,
    /// Never returns.
    Spin,
    /// A transform with no body cannot be said in WIT, so this breaks another rule of §5.
    MalformedVerdict,
    /// Changes the only context that a guest can reach: its own copy.
    Mutate,
}

impl Rule {
    fn matches(&self, context: &Context) -> bool {
        let holds = |(path, expected): (&String, &Value)| {
            let pointer = format!("/{}", path.replace(['.', '['], "/").replace(']', ""));
            matches!(context.get::<Value>(&pointer), Ok(Some(found)) if found == *expected)
        };
        self.at.is_none_or(|point| point == context.point()) && self.expected.iter().all(holds)
    }

    fn play(&self, context: &Context) -> Result<Verdict> {
        for turn in 0..self.work {
            black_box(turn);
        }
        let target = || context.raw("/target").unwrap_or_default();
        match self.fault {
            None => Ok(self.verdict.clone().unwrap_or_else(Verdict::allow)),
            Some(Fault::Raise) => Err(format!("scripted error on {}", target()).into()),
            Some(Fault::Trap) => panic!("scripted panic on {}", target()),
            Some(Fault::Spin) => loop {
                std::hint::spin_loop();
            },
            Some(Fault::MalformedVerdict) => Ok(Verdict::allow().with_evidence("no object".into())),
            Some(Fault::Mutate) => {
                black_box(target().into_bytes().as_mut_slice()).fill(b'x');
                Ok(Verdict::allow().with_reason("ctk:mutated"))
            }
        }
    }
}

impl Interceptor for Script {
    type Settings = Self;

    fn new(script: Self) -> Result<Self> {
        Ok(script)
    }

    fn describe(&self) -> Description {
        Description::everywhere().need(Need::Transform)
    }

    fn intercept(&self, context: &Context) -> Result<Verdict> {
        if self.log_context {
            log(context.raw("").ok_or("the context has no root")?);
        }
        match self.rules.iter().find(|rule| rule.matches(context)) {
            Some(rule) => rule.play(context),
            None => Ok(Verdict::allow()),
        }
    }
}

hookcell_guest::export!(Script);
