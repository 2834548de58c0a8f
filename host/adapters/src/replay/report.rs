//! All that a replay found.

use std::time::Duration;

use hookcell::{Host, InterceptorInfo, Mode, Point, Profile};

use super::changes::Changes;
use super::conversation::Turn;
use super::emission::Emission;
use super::error::ReplayError;
use super::masks::RecordedMasks;
use super::reasons::{Reason, Reasons};
use super::spool::Spool;
use super::tally::{PointTallies, Tally};
use super::unread::{Unread, UnreadKind};

/// All that a replay found.
#[derive(Default)]
pub struct Report {
    /// The policy's.
    pub mode: Mode,
    /// How many files held a conversation.
    pub files: u64,
    /// The files of a directory that held none.
    pub skipped_files: Spool<String>,
    /// How many were replayed.
    pub conversations: u64,
    /// Conversations whose start was denied, and with it every later step.
    pub denied_at_startup: u64,
    /// Lines of which nothing could be read.
    pub bad_lines: u64,
    /// Messages that were left out of their conversation.
    pub unread_messages: u64,
    /// Calls that were seen and not judged.
    pub unread_calls: u64,
    /// Each of those lines, messages and calls.
    pub unread: Spool<Unread>,
    /// Lines in which half of a surrogate pair was read as U+FFFD.
    pub mended_lines: u64,
    /// Results that answer no call.
    pub orphan_results: u64,
    /// Calls whose arguments are no JSON object.
    pub unparsed_arguments: u64,
    /// Results that held a mask already, which no policy can find again.
    pub recorded_masks: RecordedMasks,
    /// How long it took.
    pub elapsed: Duration,
    /// The combined verdicts.
    pub points: PointTallies,
    /// Each interceptor's own verdicts, in running order.
    pub interceptors: Vec<InterceptorTally>,
    reasons: Reasons,
    /// Empty unless they are compared.
    pub profiles: Vec<(Profile, PointTallies)>,
    /// `None` unless there is a baseline.
    pub changes: Option<Changes>,
}

/// One interceptor's verdicts.
pub struct InterceptorTally {
    /// Which one it is.
    pub info: InterceptorInfo,
    /// Over the calls that it got.
    pub tally: Tally,
    /// Failures that counted as allows under `on_error = "continue"`.
    pub passed_over: u64,
}

impl Report {
    pub(super) fn new(host: &Host) -> Self {
        let blank = |info| InterceptorTally {
            info,
            tally: Tally::default(),
            passed_over: 0,
        };
        Self {
            mode: host.config().mode,
            interceptors: host.interceptors().into_iter().map(blank).collect(),
            ..Self::default()
        }
    }

    /// The commonest reasons, most frequent first.
    pub fn reasons(&self) -> Vec<&Reason> {
        self.reasons.commonest()
    }

    pub(super) fn add(&mut self, emission: &Emission<'_>) {
        self.points.add(emission);
        self.reasons.add(emission);
        let point = emission.point();
        if let Some(index) = emission.position.turn
            && let (_, Turn::Result(result)) = &emission.conversation.turns[index]
        {
            self.recorded_masks.add(&result.value, || emission.place());
        }
        self.denied_at_startup +=
            u64::from(point == Point::AgentStartup && !emission.outcome.proceeds());
        for answer in emission.outcome.answers() {
            // By name, since under layers an interceptor may be left out or asked twice.
            let mut all = self.interceptors.iter_mut();
            let Some(one) = all.find(|one| one.info.config.name == *answer.name) else {
                continue;
            };
            // Elsewhere it was not called, and its allow would only water down the figures.
            if one.info.acts_at(point) {
                one.tally.add(&answer.verdict, answer.elapsed);
                one.passed_over += u64::from(answer.substituted_for.is_some());
            }
        }
    }

    pub(super) fn add_unread(&mut self, unread: &Unread) -> Result<(), ReplayError> {
        match unread.kind {
            UnreadKind::Line => self.bad_lines += 1,
            UnreadKind::Message => self.unread_messages += 1,
            UnreadKind::Call => self.unread_calls += 1,
        }
        self.unread.push(unread).map_err(ReplayError::TemporaryFile)
    }
}
