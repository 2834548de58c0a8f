//! The decisions that differ between the baseline and the policy.

use std::collections::HashMap;
use std::fs::File;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, BufRead, BufReader, BufWriter, Seek};

use hookcell::Point;
use serde::{Deserialize, Serialize};

use crate::ruling::Ruling;
use hookcell_adapters::replay::driver::{Emission, Place};

#[derive(Clone, Serialize, Deserialize)]
pub struct Decision {
    pub ruling: Ruling,
    pub reason: Option<String>,
    /// A hash of the rewritten target, since two transforms can differ.
    #[serde(skip)]
    rewrite: Option<u64>,
}

impl Decision {
    fn of(emission: &Emission<'_>) -> Self {
        let outcome = emission.outcome;
        let rewritten = outcome.target().filter(|_| outcome.is_rewritten());
        Self {
            ruling: Ruling::of(outcome.verdict()),
            reason: outcome.verdict().reason.clone(),
            rewrite: rewritten.map(|target| {
                let mut hasher = DefaultHasher::new();
                target.view().canonical().hash(&mut hasher);
                hasher.finish()
            }),
        }
    }
}

/// The baseline's decisions in one conversation.
#[derive(Default)]
pub struct Decisions(HashMap<(Point, (usize, usize)), Decision>);

impl Decisions {
    pub fn keep(&mut self, emission: &Emission<'_>) {
        let point = emission.outcome.record().interception_point;
        self.0
            .insert((point, emission.position), Decision::of(emission));
    }
}

#[derive(Serialize, Deserialize)]
pub struct Change {
    pub place: Place,
    pub point: Point,
    pub before: Decision,
    pub after: Decision,
}

/// Every change. They wait in a temporary file, since there can be one for each emission.
pub struct Changes {
    pub baseline: String,
    pub count: u64,
    file: BufWriter<File>,
}

impl Changes {
    pub fn new(baseline: String) -> io::Result<Self> {
        let file = BufWriter::new(tempfile::tempfile()?);
        Ok(Self {
            baseline,
            count: 0,
            file,
        })
    }

    /// A step that only one policy reaches is no change of its own: it follows from an earlier one.
    pub fn compare(&mut self, baseline: &Decisions, emission: &Emission<'_>) -> io::Result<()> {
        let point = emission.outcome.record().interception_point;
        let Some(before) = baseline.0.get(&(point, emission.position)) else {
            return Ok(());
        };
        let after = Decision::of(emission);
        let other_rewrite = before
            .rewrite
            .zip(after.rewrite)
            .is_some_and(|(a, b)| a != b);
        if before.ruling == after.ruling && !other_rewrite {
            return Ok(());
        }
        self.count += 1;
        let change = Change {
            place: emission.place(),
            point,
            before: before.clone(),
            after,
        };
        hookcell_adapters::json::write_line(&mut self.file, &change)
    }

    /// Each [`Change`], as JSON.
    pub fn into_lines(self) -> io::Result<impl Iterator<Item = io::Result<String>>> {
        let mut file = self.file.into_inner()?;
        file.rewind()?;
        Ok(BufReader::new(file).lines())
    }
}
