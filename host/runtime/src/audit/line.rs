//! The format of one line.

use std::collections::BTreeMap;
use std::io::Write;
use std::time::Duration;

use hookcell_core::{ApprovalNote, Json, Outcome, Record};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::subject::{Action, Subject};

pub(super) const FORMAT: u32 = 1;
/// No record comes near this, so a longer line is not ours.
pub(super) const MAX_LINE: usize = 64 << 20;

/// Most lines fit in this.
const USUAL_LINE: usize = 2048;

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
    #[serde(flatten)]
    subject: &'a Subject<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    action: Option<Action>,
    #[serde(skip_serializing_if = "Option::is_none")]
    approval: Option<&'a ApprovalNote>,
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
pub(crate) fn body(
    outcome: &Outcome,
    subject: &Subject<'_>,
    action: Option<Action>,
    policy: &PolicySummary,
    elapsed: Duration,
) -> Vec<u8> {
    let interceptors_us = outcome
        .answers()
        .iter()
        .map(|answer| answer.elapsed.as_micros())
        .collect();
    let timings = Timings {
        total_us: elapsed.as_micros(),
        interceptors_us,
    };
    let body = Body {
        subject,
        action,
        approval: outcome.approval(),
        record: outcome.record(),
        policy: &policy.0,
        timings,
    };
    let mut bytes = Vec::with_capacity(USUAL_LINE);
    serde_json::to_writer(&mut bytes, &body).expect("a record is JSON");
    bytes
}

/// A line's place in the chain. Every format will have these members.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Link {
    pub format: u32,
    pub index: u64,
    pub previous: Option<String>,
    /// How many unfinished lines lie between the line before and this one.
    #[serde(default)]
    pub after_torn: u64,
    /// The highest number that a rotated file has had.
    #[serde(default)]
    pub rotations: u64,
    /// The lines before this index were deleted by Hookcell, to bound the log.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub kept_from: Option<u64>,
    /// In a stream, each writer has a chain of its own, and this is its id.
    pub chain: Option<String>,
    pub hash: String,
}

/// Where the next line goes.
#[derive(Default)]
pub(super) struct Position {
    pub last: Option<Link>,
    /// These become the members of [`Link`].
    pub kept_from: Option<u64>,
    pub after_torn: u64,
    pub rotations: u64,
    pub chain: Option<String>,
}

impl Position {
    pub fn after(link: Link) -> Self {
        Self {
            kept_from: None,
            after_torn: 0,
            rotations: link.rotations,
            chain: link.chain.clone(),
            last: Some(link),
        }
    }

    /// The next line's index, which is also the number of lines so far.
    pub fn index(&self) -> u64 {
        (self.last.as_ref()).map_or(0, |last| last.index.saturating_add(1))
    }
}

impl Link {
    pub fn read(line: &[u8]) -> Option<Self> {
        serde_json::from_slice(line).ok()
    }

    /// Appends the line for `position` to `out`, and returns its link.
    pub fn write(position: &Position, body: &[u8], out: &mut Vec<u8>) -> std::io::Result<Self> {
        let (index, after_torn, rotations) =
            (position.index(), position.after_torn, position.rotations);
        let previous = position.last.as_ref().map(|last| last.hash.clone());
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
        if rotations > 0 {
            write!(out, r#","rotations":{rotations}"#)?;
        }
        if let Some(kept_from) = position.kept_from {
            write!(out, r#","kept_from":{kept_from}"#)?;
        }
        if let Some(chain) = &position.chain {
            write!(out, r#","chain":"{chain}""#)?;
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
            rotations,
            kept_from: position.kept_from,
            chain: position.chain.clone(),
            hash,
        })
    }

    /// The last bytes of this link's line.
    pub fn line_end(&self) -> String {
        format!("{}\"}}\n", self.hash)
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

/// Whether a reader could take this line for a record, whatever else is wrong with it.
pub(super) fn has_record(line: &[u8]) -> bool {
    let members = serde_json::from_slice::<BTreeMap<String, serde::de::IgnoredAny>>(line);
    members.is_ok_and(|members| members.contains_key("record"))
}
