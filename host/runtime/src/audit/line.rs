//! The format of one line.

use std::io::Write;
use std::time::Duration;

use hookcell_core::{Json, Outcome, Record};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

pub(super) const FORMAT: u32 = 1;
/// No record comes near this, so a longer line is not ours.
pub(super) const MAX_LINE: usize = 64 << 20;

/// A line ends with `,"hash":"sha256:<64 hex digits>"}`: the hash of the bytes before that.
const SEAL_START: &str = ",\"hash\":\"";
const SEAL_LEN: usize = SEAL_START.len() + "sha256:".len() + 64 + "\"}".len();

fn hash(bytes: &[u8]) -> String {
    format!("sha256:{}", hex::encode(Sha256::digest(bytes)))
}

/// What was in force: the `policy` member of every line.
pub(crate) struct PolicySummary(Json);

impl PolicySummary {
    /// `components` has each interceptor's name, and the SHA-256 of its code in hex.
    pub fn new<'a>(
        digest: &str,
        components: impl Iterator<Item = (&'a str, Option<&'a str>)>,
    ) -> Self {
        let components = components.map(|(name, code)| {
            serde_json::json!({"name": name, "digest": code.map(|digits| format!("sha256:{digits}"))})
        });
        let json = serde_json::json!({"digest": digest, "components": Vec::from_iter(components)});
        Self(Json::of(&json).expect("names and digests"))
    }
}

#[derive(Serialize)]
struct Body<'a> {
    record: &'a Record,
    policy: &'a Json,
    timings: Timings,
}

#[derive(Serialize)]
struct Timings {
    total_us: u128,
    interceptors_us: Vec<u128>,
}

/// The part of a line that does not depend on its place, so that it is written outside the lock.
pub(super) fn body(outcome: &Outcome, policy: &PolicySummary, elapsed: Duration) -> Vec<u8> {
    let interceptors_us = outcome
        .answers()
        .iter()
        .map(|answer| answer.elapsed.as_micros())
        .collect();
    let timings = Timings {
        total_us: elapsed.as_micros(),
        interceptors_us,
    };
    serde_json::to_vec(&Body {
        record: outcome.record(),
        policy: &policy.0,
        timings,
    })
    .expect("a record is JSON")
}

/// A line's place in the chain. Every format will have these members.
#[derive(Clone, Debug, Deserialize)]
pub(super) struct Link {
    pub format: u32,
    pub index: u64,
    pub previous: Option<String>,
    /// How many unfinished lines lie between the line before and this one.
    #[serde(default)]
    pub after_torn: u64,
    pub hash: String,
}

impl Link {
    pub fn read(line: &[u8]) -> Option<Self> {
        serde_json::from_slice(line).ok()
    }

    /// Appends the line that follows `before` to `out`, and returns its link.
    pub fn write(
        before: Option<&Self>,
        after_torn: u64,
        body: &[u8],
        out: &mut Vec<u8>,
    ) -> std::io::Result<Self> {
        let (index, previous) = before.map_or((0, None), |link| {
            (link.index.saturating_add(1), Some(link.hash.clone()))
        });
        let start = out.len();
        write!(
            out,
            r#"{{"format":{FORMAT},"index":{index},"time":"{:.3}","previous":"#,
            jiff::Timestamp::now()
        )?;
        serde_json::to_writer(&mut *out, &previous)?;
        if after_torn > 0 {
            write!(out, r#","after_torn":{after_torn}"#)?;
        }
        out.push(b',');
        out.extend_from_slice(&body[1..body.len() - 1]);
        let hash = hash(&out[start..]);
        writeln!(out, "{SEAL_START}{hash}\"}}")?;
        Ok(Self {
            format: FORMAT,
            index,
            previous,
            after_torn,
            hash,
        })
    }

    /// Whether `line`, which this was read from, is as it was written.
    pub fn seals(&self, line: &[u8]) -> bool {
        let (sealed, seal) = line.split_at(line.len().saturating_sub(SEAL_LEN));
        seal == format!("{SEAL_START}{}\"}}", hash(sealed)).as_bytes()
    }
}

/// A line without what an editor or a transfer may have put around it.
pub(super) fn trimmed(line: &[u8]) -> &[u8] {
    line.strip_prefix("\u{feff}".as_bytes())
        .unwrap_or(line)
        .trim_ascii()
}

/// Whether a crash could have left this: the start of a line, or the zeros of unwritten blocks.
pub(super) fn is_torn(line: &[u8]) -> bool {
    let written = &line[..line
        .iter()
        .rposition(|byte| *byte != 0)
        .map_or(0, |last| last + 1)];
    let mut start = br#"{"format":"#.iter().zip(written);
    let begun = start.all(|(ours, byte)| ours == byte);
    let cut_short =
        || serde_json::from_slice::<serde::de::IgnoredAny>(line).is_err_and(|error| error.is_eof());
    begun && (written.len() < line.len() || cut_short())
}
