//! All that a replay found.

mod json;
mod text;

use std::time::Duration;

use hookcell::{Host, InterceptorInfo, Mode, Profile};

use super::changes::Changes;
use super::reasons::Reasons;
use super::tally::{Points, Tally};
use hookcell_adapters::replay::driver::Emission;

pub struct Report {
    origin: String,
    mode: Mode,
    pub conversations: u64,
    pub bad_lines: u64,
    pub orphan_results: u64,
    pub unparsed_arguments: u64,
    pub elapsed: Duration,
    points: Points,
    interceptors: Vec<Interceptor>,
    reasons: Reasons,
    /// Empty unless they are compared.
    pub profiles: Vec<(Profile, Points)>,
    pub changes: Option<Changes>,
}

struct Interceptor {
    info: InterceptorInfo,
    tally: Tally,
    /// Failures that counted as allows under `on_error = "continue"`.
    passed_over: u64,
}

impl Report {
    pub fn new(origin: String, host: &Host) -> Self {
        let blank = |info| Interceptor {
            info,
            tally: Tally::default(),
            passed_over: 0,
        };
        Self {
            origin,
            mode: host.config().mode,
            conversations: 0,
            bad_lines: 0,
            orphan_results: 0,
            unparsed_arguments: 0,
            elapsed: Duration::ZERO,
            points: Points::default(),
            interceptors: host.interceptors().into_iter().map(blank).collect(),
            reasons: Reasons::default(),
            profiles: Vec::new(),
            changes: None,
        }
    }

    pub fn add(&mut self, emission: &Emission<'_>) {
        self.points.add(emission);
        self.reasons.add(emission);
        let point = emission.outcome.record().interception_point;
        let all = self.interceptors.iter_mut();
        let bound = all.filter(|one| one.info.config.at.contains(point));
        for (one, answer) in bound.zip(emission.outcome.answers()) {
            // Elsewhere it was not called, and its allow would only water down the figures.
            if one.info.description.points.contains(point) {
                one.tally.add(&answer.verdict, answer.elapsed);
                one.passed_over += u64::from(answer.substituted_for.is_some());
            }
        }
    }
}
