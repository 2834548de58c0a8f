//! Masks credentials on their way to the model or the user, and stops them on their way to a tool.

mod assignment;
mod detector;
mod formats;
mod private_key;
mod token;
mod url;

use hookcell_guest::{Context, Description, Interceptor, Result, Verdict};
use masking::{Policy, ToolArguments};
use serde::Deserialize;

pub use crate::detector::Credentials;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Settings {
    tool_arguments: Option<ToolArguments>,
    #[serde(default)]
    disable: Vec<String>,
}

struct Secrets {
    policy: Policy,
    detector: Credentials,
}

impl Interceptor for Secrets {
    type Settings = Settings;

    fn new(settings: Settings) -> Result<Self> {
        let policy = Policy {
            tool_arguments: settings.tool_arguments.unwrap_or(ToolArguments::Escalate),
            masked_reason: "secret_masked",
            masked_advice: "Refer to a secret by its variable or file, and do not write the mask back.",
            blocked_reason: "secret_in_arguments",
            blocked_advice: "Have the tool read the secret from an environment variable or a file.",
        };
        Ok(Self {
            policy,
            detector: Credentials::without(settings.disable)?,
        })
    }

    fn describe(&self) -> Description {
        self.policy.describe()
    }

    fn intercept(&self, context: &Context) -> Result<Verdict> {
        Ok(self.policy.judge(context, &self.detector))
    }
}

hookcell_guest::export!(Secrets);

#[cfg(test)]
mod tests;
