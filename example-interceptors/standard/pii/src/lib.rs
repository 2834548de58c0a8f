//! Masks e-mail addresses, phone numbers, payment cards, IBANs, US SSNs and IP addresses.

mod card;
mod cue;
mod detector;
mod email;
mod iban;
mod ip;
mod number;
mod phone;
mod ssn;

use hookcell_guest::{Context, Description, Interceptor, Result, Verdict};
use masking::{Policy, ToolArguments};
use serde::Deserialize;

use crate::detector::Kind;
pub use crate::detector::PersonalData;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Settings {
    tool_arguments: Option<ToolArguments>,
    #[serde(default)]
    disable: Vec<Kind>,
}

struct Pii {
    policy: Policy,
    detector: PersonalData,
}

impl Interceptor for Pii {
    type Settings = Settings;

    fn new(settings: Settings) -> Result<Self> {
        let policy = Policy {
            tool_arguments: settings.tool_arguments.unwrap_or(ToolArguments::Allow),
            masked_reason: "pii_masked",
            masked_advice: "Refer to the person by an id, and do not write the mask back.",
            blocked_reason: "pii_in_arguments",
            blocked_advice: "Leave the personal data out, or refer to the person by an id.",
        };
        Ok(Self {
            policy,
            detector: PersonalData {
                disabled: settings.disable,
            },
        })
    }

    fn describe(&self) -> Description {
        self.policy.describe()
    }

    fn intercept(&self, context: &Context) -> Result<Verdict> {
        Ok(self.policy.judge(context, &self.detector))
    }
}

hookcell_guest::export!(Pii);

#[cfg(test)]
mod tests;
