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
mod table;

use hookcell_guest::{Context, Description, Interceptor, Result, Verdict};
use masking::{Policy, Settings, ToolArguments, Wording};

use crate::detector::Kind;
pub use crate::detector::PersonalData;

const WORDING: Wording = Wording {
    name: "pii",
    masked_reason: "pii_masked",
    masked_advice: "Refer to a person by an id.",
    blocked_reason: "pii_in_arguments",
    blocked_advice: "Personal data in a call can end up in a file, a log or another service. \
        Leave it out, or refer to the person by an id.",
};

struct Pii {
    policy: Policy,
    detector: PersonalData,
}

impl Interceptor for Pii {
    type Settings = Settings<Kind>;

    fn new(settings: Self::Settings) -> Result<Self> {
        if !settings.patterns.is_empty() {
            return Err("`pattern` is a setting of `secrets`".into());
        }
        let policy = Policy::new(WORDING, &settings, ToolArguments::Allow)?;
        let policy = policy.with_placeholders(&settings, &Kind::ALL.map(Kind::name))?;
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
        self.policy.judge(context, &self.detector)
    }
}

hookcell_guest::export!(Pii);

#[cfg(test)]
#[path = "tests/policy.rs"]
mod policy_tests;
#[cfg(test)]
#[path = "tests/reversible.rs"]
mod reversible_tests;
#[cfg(test)]
mod tests;
