//! Masks credentials on their way to the model or the user, and stops them on their way to a tool.

mod assignment;
mod call;
mod command;
mod cookie;
mod detector;
mod extent;
mod formats;
mod keywords;
mod kubernetes;
mod name;
mod openings;
mod pattern;
mod private_key;
mod randomness;
mod table;
mod text;
mod token;
mod url;
mod value;
mod words;

use hookcell_guest::{Context, Description, Interceptor, Result, Verdict};
use masking::{Policy, Settings, ToolArguments, Wording};

pub use crate::detector::Credentials;

const WORDING: Wording = Wording {
    name: "secrets",
    masked_reason: "secret_masked",
    masked_advice: "Refer to a secret by its variable or file.",
    blocked_reason: "secret_in_arguments",
    blocked_advice: "A secret in a call can end up in a file, a log or another service. \
        Have the tool read it from an environment variable or a file.",
};

struct Secrets {
    policy: Policy,
    detector: Credentials,
}

impl Interceptor for Secrets {
    type Settings = Settings<String>;

    fn new(settings: Self::Settings) -> Result<Self> {
        if settings.reversible || settings.restore.is_some() {
            return Err("`reversible` and `restore` are settings of `pii`".into());
        }
        let policy = Policy::new(WORDING, &settings, ToolArguments::Escalate)?;
        Ok(Self {
            policy,
            detector: Credentials::without(settings.disable)?.with(&settings.patterns)?,
        })
    }

    fn describe(&self) -> Description {
        self.policy.describe()
    }

    fn intercept(&self, context: &Context) -> Result<Verdict> {
        self.policy.judge(context, &self.detector)
    }
}

hookcell_guest::export!(Secrets);

#[cfg(test)]
#[path = "tests/patterns.rs"]
mod pattern_tests;
#[cfg(test)]
#[path = "tests/policy.rs"]
mod policy_tests;
#[cfg(test)]
mod tests;
