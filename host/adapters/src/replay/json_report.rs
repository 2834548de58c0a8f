//! The report for programs.

use std::collections::BTreeMap;
use std::io::{self, Write};

use hookcell::{Mode, Point};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::changes::ChangeKind;
use super::masks::RecordedMasks;
use super::reasons::Reason;
use super::report::Report;
use super::spool::Spool;
use super::tally::{Counts, Denies, Latency, PointTallies, Tally};

#[derive(Serialize)]
struct Summary<'a> {
    files: u64,
    skipped_files: u64,
    conversations: u64,
    emissions: u64,
    denied_at_startup: u64,
    bad_lines: u64,
    unread_messages: u64,
    unread_calls: u64,
    mended_lines: u64,
    orphan_results: u64,
    unparsed_arguments: u64,
    recorded_masks: &'a RecordedMasks,
    mode: Mode,
    #[serde(flatten)]
    verdicts: Verdicts,
    interceptors: BTreeMap<&'a str, InterceptorSummary<'a>>,
    reasons: Vec<&'a Reason>,
    latency_us: BTreeMap<&'static str, &'a Latency>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    profiles: BTreeMap<&'static str, Verdicts>,
}

#[derive(Serialize)]
struct Verdicts {
    points: BTreeMap<Point, Counts>,
    denies: Denies,
}

impl Verdicts {
    fn of(points: &PointTallies) -> Self {
        Self {
            points: Point::ALL
                .map(|point| (point, points.at(point).counts))
                .into(),
            denies: points.all.counts.kinds,
        }
    }
}

#[derive(Serialize)]
struct InterceptorSummary<'a> {
    #[serde(flatten)]
    counts: Counts,
    liftable: u64,
    fault: u64,
    passed_over: u64,
    latency_us: &'a Latency,
}

impl Report {
    /// Writes the report as one line of JSON.
    ///
    /// # Errors
    /// If `out` or a temporary file fails.
    pub fn write_json(self, out: &mut impl Write) -> io::Result<()> {
        // The long lists are copied in item by item, so that they are never all in memory.
        let summary = crate::json::to_string(&self.summary())?;
        write!(out, r#"{},"unread":"#, &summary[..summary.len() - 1])?;
        write_list(out, self.unread)?;
        write!(out, r#","skipped":"#)?;
        write_list(out, self.skipped_files)?;
        if let Some(changes) = self.changes {
            write!(out, r#","baseline":{{"altered":{}"#, changes.list.count())?;
            for kind in ChangeKind::ALL {
                let key = crate::json::to_string(&kind)?;
                write!(out, ",{key}:{}", changes.count(kind))?;
            }
            write!(out, r#","changes":"#)?;
            write_list(out, changes.list)?;
            write!(out, "}}")?;
        }
        writeln!(out, "}}")
    }

    fn summary(&self) -> Summary<'_> {
        let interceptors = self.interceptors.iter().map(|one| {
            let Tally { counts, latency } = &one.tally;
            let figures = InterceptorSummary {
                counts: *counts,
                liftable: counts.kinds.liftable,
                fault: counts.kinds.fault,
                passed_over: one.passed_over,
                latency_us: latency,
            };
            (one.info.config.name.as_str(), figures)
        });
        let latency = Point::ALL.map(|point| (point.as_str(), &self.points.at(point).latency));
        let overall = ("all", &self.points.all.latency);
        let profiles = self.profiles.iter();
        Summary {
            files: self.files,
            skipped_files: self.skipped_files.count(),
            conversations: self.conversations,
            emissions: self.points.all.counts.total(),
            denied_at_startup: self.denied_at_startup,
            bad_lines: self.bad_lines,
            unread_messages: self.unread_messages,
            unread_calls: self.unread_calls,
            mended_lines: self.mended_lines,

            orphan_results: self.orphan_results,
            unparsed_arguments: self.unparsed_arguments,
            recorded_masks: &self.recorded_masks,
            mode: self.mode,
            verdicts: Verdicts::of(&self.points),
            interceptors: interceptors.collect(),
            reasons: self.reasons(),
            latency_us: latency.into_iter().chain([overall]).collect(),
            profiles: profiles
                .map(|(profile, points)| (profile.name(), Verdicts::of(points)))
                .collect(),
        }
    }
}

fn write_list<T: Serialize + DeserializeOwned>(
    out: &mut impl Write,
    mut list: Spool<T>,
) -> io::Result<()> {
    write!(out, "[")?;
    for (index, item) in list.items()?.enumerate() {
        let separator = if index == 0 { "" } else { "," };
        write!(out, "{separator}{}", crate::json::to_string(&item?)?)?;
    }
    write!(out, "]")
}
