//! The report for programs.

use std::collections::BTreeMap;
use std::io::{self, Write};

use hookcell::{Mode, Point};
use serde::Serialize;

use super::Report;
use crate::replay::reasons::Reason;
use crate::replay::tally::{Counts, Denies, Latency, Points, Tally};

#[derive(Serialize)]
struct Summary<'a> {
    conversations: u64,
    emissions: u64,
    bad_lines: u64,
    orphan_results: u64,
    unparsed_arguments: u64,
    mode: Mode,
    #[serde(flatten)]
    verdicts: Verdicts,
    interceptors: BTreeMap<&'a str, Interceptor<'a>>,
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
    fn of(points: &Points) -> Self {
        Self {
            points: Point::ALL
                .map(|point| (point, points.at(point).counts))
                .into(),
            denies: points.all.counts.kinds,
        }
    }
}

#[derive(Serialize)]
struct Interceptor<'a> {
    #[serde(flatten)]
    counts: Counts,
    liftable: u64,
    fault: u64,
    passed_over: u64,
    latency_us: &'a Latency,
}

impl Report {
    pub fn write_json(mut self, out: &mut impl Write) -> io::Result<()> {
        let summary = hookcell_adapters::json::to_string(&self.summary())?;
        let Some(changes) = self.changes.take() else {
            return writeln!(out, "{summary}");
        };
        // The changes are copied in one by one, so that they are never all in memory.
        let (unclosed, count) = (&summary[..summary.len() - 1], changes.count);
        write!(
            out,
            r#"{unclosed},"baseline":{{"altered":{count},"changes":["#
        )?;
        for (index, change) in changes.into_lines()?.enumerate() {
            write!(out, "{}{}", if index == 0 { "" } else { "," }, change?)?;
        }
        writeln!(out, "]}}}}")
    }

    fn summary(&self) -> Summary<'_> {
        let interceptors = self.interceptors.iter().map(|one| {
            let Tally { counts, latency } = &one.tally;
            let figures = Interceptor {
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
            conversations: self.conversations,
            emissions: self.points.all.counts.total(),
            bad_lines: self.bad_lines,
            orphan_results: self.orphan_results,
            unparsed_arguments: self.unparsed_arguments,
            mode: self.mode,
            verdicts: Verdicts::of(&self.points),
            interceptors: interceptors.collect(),
            reasons: self.reasons.commonest(),
            latency_us: latency.into_iter().chain([overall]).collect(),
            profiles: profiles
                .map(|(profile, points)| (profile.name(), Verdicts::of(points)))
                .collect(),
        }
    }
}
