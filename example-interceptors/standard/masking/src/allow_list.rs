//! The `allow` and `exemption` settings: values that are known to be made up or public.

use std::borrow::Cow;
use std::collections::BTreeSet;

use hookcell_guest::{Context, Result};
use setting::Exemptions;
use sha2::{Digest, Sha256};
use tool_call::agent_place;

use crate::{Detection, Detector, escapes};

#[derive(Default)]
pub struct AllowList {
    whole: BTreeSet<String>,
    starts: Vec<String>,
    ends: Vec<String>,
    parts: Vec<String>,
}

impl AllowList {
    /// Each entry is a whole value, or has a `*` at its start, its end or both for any text.
    pub fn new(entries: &[String]) -> Result<Self> {
        let mut list = Self::default();
        for (number, entry) in (1..).zip(entries) {
            let entry = setting::text::cleaned(entry);
            if entry.trim_matches('*').is_empty() {
                return Err(format!(
                    "`allow`: entry {number} names no value. To leave a whole kind alone, use `disable`"
                )
                .into());
            }
            // Detectors see text with its escapes blanked, so the entry must look the same.
            let entry = escapes::blank(entry.into());
            list.starts.extend(entry.strip_suffix('*').map(Into::into));
            list.ends.extend(entry.strip_prefix('*').map(Into::into));
            let part = entry.strip_prefix('*').and_then(|it| it.strip_suffix('*'));
            list.parts.extend(part.map(Into::into));
            list.whole.insert(entry.into_owned());
        }
        Ok(list)
    }

    /// `detector`, blind to the values of this list, to those that are exempt in this context, and
    /// to placeholders.
    pub fn filter<'a>(
        &'a self,
        detector: &'a dyn Detector,
        exemptions: &'a Exemptions,
        context: &Context,
    ) -> Filtered<'a> {
        let (mut values, mut digests) = (BTreeSet::new(), BTreeSet::new());
        if !exemptions.is_empty() {
            let agent = agent_place(context, None, None);
            let blank = |it: &'a str| escapes::blank(it.into());
            values.extend(exemptions.values(&agent).into_iter().map(blank));
            digests.extend(exemptions.digests(&agent));
        }
        Filtered {
            list: self,
            values,
            digests,
            detector,
        }
    }

    fn holds(&self, value: &str) -> bool {
        self.whole.contains(value)
            || self.starts.iter().any(|start| value.starts_with(start))
            || self.ends.iter().any(|end| value.ends_with(end))
            || self.parts.iter().any(|part| value.contains(part))
    }
}

pub struct Filtered<'a> {
    list: &'a AllowList,
    values: BTreeSet<Cow<'a, str>>,
    digests: BTreeSet<&'a str>,
    detector: &'a dyn Detector,
}

impl Filtered<'_> {
    /// The exempt values and digests, which are all that differs from one context to another.
    pub fn exempt(&self) -> [Vec<String>; 2] {
        let values = self.values.iter().map(|it| it.to_string());
        let digests = self.digests.iter().map(|it| it.to_string());
        [values.collect(), digests.collect()]
    }

    fn passes(&self, value: &str) -> bool {
        let digest = || format!("{:x}", Sha256::digest(value));
        self.list.holds(value)
            || self.values.contains(value)
            || !self.digests.is_empty() && self.digests.contains(digest().as_str())
    }
}

impl Detector for Filtered<'_> {
    fn find(&self, key: &str, text: &str, found: &mut Vec<Detection>) {
        self.detector.find(key, text, found);
        found.retain(|detection| !self.passes(&text[detection.span.clone()]));
        if found.is_empty() {
            return;
        }
        // A placeholder's id looks like a credential, and may look like an account's number.
        let placeholders = Vec::from_iter(placeholder::find(text));
        found.retain(|Detection { span, .. }| {
            let next = placeholders.partition_point(|it| it.end < span.end);
            placeholders
                .get(next)
                .is_none_or(|it| it.start > span.start)
        });
    }
}
