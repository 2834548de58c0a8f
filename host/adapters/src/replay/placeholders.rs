//! Tells when a reversible masker has learnt a value.
//!
//! It looks for a value that it knows in every text, also where its detector would miss it. So a
//! message that it has passed may not pass once it knows more. It stores a value only as it hands out
//! the placeholder for it, so a placeholder that is new is the sign.

use std::collections::HashSet;

use hookcell::{Answer, Decision, InterceptorInfo, Source, Verdict};

const OPENING: &str = "[PII:";

/// Whether the values that it has stored are all that makes `interceptor` need the whole history.
pub fn is_reversible_masker(interceptor: &InterceptorInfo) -> bool {
    matches!(&interceptor.config.source, Source::Builtin(name) if name == "pii")
        && interceptor.description.needs.state
}

/// The placeholders that one conversation's maskers have handed out.
#[derive(Default)]
pub struct Placeholders {
    /// The names of the reversible maskers.
    maskers: Vec<String>,
    seen: HashSet<String>,
}

impl Placeholders {
    pub fn of(maskers: Vec<String>) -> Self {
        let seen = HashSet::new();
        Self { maskers, seen }
    }

    /// Whether the interceptor that gave `answer`, and `said` this, may have stored a new value.
    pub fn has_learnt(&mut self, answer: &Answer, said: &Verdict) -> bool {
        if !self.maskers.iter().any(|name| **name == *answer.name) {
            return false;
        }
        match &said.decision {
            Decision::Allow if answer.substituted_for.is_none() => false,
            Decision::Transform(rewrite) => {
                let (before, rest) = (self.seen.len(), rewrite.value().text().split(OPENING));
                let found = rest.skip(1).filter_map(|rest| rest.split_once(']'));
                self.seen.extend(found.map(|(it, _)| it.to_owned()));
                self.seen.len() > before
            }
            // It may have failed after it had stored one.
            _ => true,
        }
    }
}
