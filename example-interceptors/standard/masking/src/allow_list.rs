//! The `allow` setting: values that are known to be made up or public.

use std::collections::BTreeSet;

use hookcell_guest::Result;

use crate::{Detection, Detector, escapes};

#[derive(Default)]
pub struct AllowList {
    whole: BTreeSet<String>,
    starts: Vec<String>,
    ends: Vec<String>,
}

impl AllowList {
    /// Each entry is a whole value, or has a `*` at its start or end for any text.
    pub fn new(entries: &[String]) -> Result<Self> {
        let mut list = Self::default();
        for (number, entry) in (1..).zip(entries) {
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
            list.whole.insert(entry.into_owned());
        }
        Ok(list)
    }

    /// `detector`, blind to the values of this list.
    pub fn filter<'a>(&'a self, detector: &'a dyn Detector) -> impl Detector + 'a {
        Filtered(self, detector)
    }

    fn holds(&self, value: &str) -> bool {
        self.whole.contains(value)
            || self.starts.iter().any(|start| value.starts_with(start))
            || self.ends.iter().any(|end| value.ends_with(end))
    }
}

struct Filtered<'a>(&'a AllowList, &'a dyn Detector);

impl Detector for Filtered<'_> {
    fn find(&self, key: &str, text: &str, found: &mut Vec<Detection>) {
        let Self(list, detector) = self;
        detector.find(key, text, found);
        found.retain(|detection| !list.holds(&text[detection.span.clone()]));
    }
}
