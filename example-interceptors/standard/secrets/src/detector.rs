//! Runs every kind of search over one text.

use std::collections::BTreeSet;

use hookcell_guest::Result;
use masking::{Detection, Detector, PatternSetting};

use crate::formats::FORMATS;
use crate::pattern::Pattern;
use crate::{assignment, private_key, token, url, words};

pub struct Credentials {
    disabled: Vec<String>,
    patterns: Vec<Pattern>,
}

impl Credentials {
    pub fn without(disabled: Vec<String>) -> Result<Self> {
        let general = [assignment::KIND, private_key::KIND, token::JWT, url::KIND];
        let infixes = || token::infix::INFIXES.iter().map(|infix| infix.kind);
        let kinds = || {
            FORMATS
                .iter()
                .map(|format| format.kind)
                .chain(infixes())
                .chain(general)
        };
        match disabled
            .iter()
            .find(|name| !kinds().any(|kind| kind == *name))
        {
            Some(name) => {
                let kinds = Vec::from_iter(BTreeSet::from_iter(kinds())).join(", ");
                Err(format!("`disable`: unknown kind `{name}`, expected one of {kinds}").into())
            }
            None => Ok(Self {
                disabled,
                patterns: Vec::new(),
            }),
        }
    }

    /// The same, which also finds the user's own kinds.
    pub(crate) fn with(mut self, patterns: &[PatternSetting]) -> Result<Self> {
        for (index, setting) in patterns.iter().enumerate() {
            let pattern = Pattern::new(setting);
            self.patterns
                .push(pattern.map_err(|problem| format!("`pattern[{index}]`: {problem}"))?);
        }
        Ok(self)
    }
}

impl Detector for Credentials {
    fn find(&self, key: &str, text: &str, found: &mut Vec<Detection>) {
        // Among detections of one span the first names the mask, so the most telling go first.
        token::find(text.as_bytes(), found);
        words::find(key.as_bytes(), text.as_bytes(), found);
        found.retain(|detection| !self.disabled.iter().any(|kind| kind == detection.kind));
        for pattern in &self.patterns {
            pattern.find(text, found);
        }
    }
}
