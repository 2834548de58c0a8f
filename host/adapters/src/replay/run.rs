//! Plays a whole recording under one or more policies.

use std::io::{Read, Write};
use std::time::Instant;

use hookcell::{Host, Profile};

use super::changes::BaselineVerdicts;
use super::conversation::Conversation;
use super::error::ReplayError;
use super::player::play;
use super::recording::Recording;
use super::report::Report;
use super::spool::Spool;
use super::tally::PointTallies;
use super::unread::Unread;

/// What a replay has to tell while it runs.
pub enum Progress<'a> {
    /// This many conversations are done.
    Played(u64),
    /// A part of the recording is left out. The report lists it too.
    Unread(&'a Unread),
    /// An interceptor failed, and was passed over.
    Notice(&'a str),
}

/// A replay that is being set up. Give it hosts of rehearsal configurations, which touch nothing.
pub struct Replay {
    host: Host,
    /// One for each of `report.profiles`.
    profiles: Vec<Host>,
    baseline: Option<Host>,
    records: Option<Box<dyn Write>>,
    report: Report,
}

impl Replay {
    /// A replay under `host`'s policy.
    pub fn new(host: Host) -> Self {
        Self {
            report: Report::new(&host),
            host,
            profiles: Vec::new(),
            baseline: None,
            records: None,
        }
    }

    /// Also counts the verdicts of `host`, which has the same interceptors under `profile`.
    pub fn compare_profile(&mut self, profile: Profile, host: Host) {
        self.profiles.push(host);
        self.report
            .profiles
            .push((profile, PointTallies::default()));
    }

    /// Also lists the steps that `host` decides differently.
    pub fn compare_baseline(&mut self, host: Host) {
        self.baseline = Some(host);
        self.report.changes = Some(Spool::default());
    }

    /// Writes each emission's record to `out`, as JSON Lines.
    pub fn save_records(&mut self, out: impl Write + 'static) {
        self.records = Some(Box::new(out));
    }

    /// Plays the recording in `reader`, which errors call `name`.
    ///
    /// # Errors
    /// If no conversation could be read, or reading or writing fails.
    pub async fn run(
        mut self,
        name: &str,
        reader: impl Read,
        progress: impl Fn(Progress<'_>),
    ) -> Result<Report, ReplayError> {
        let started = Instant::now();
        let unreadable = |error| ReplayError::Read(name.to_owned(), error);
        let mut recording = Recording::new(reader).map_err(unreadable)?;
        while let Some(read) = recording.next_conversation().map_err(unreadable)? {
            match read {
                Ok(conversation) => {
                    self.play(&conversation, &progress).await?;
                    progress(Progress::Played(self.report.conversations));
                }
                Err(unread) => {
                    self.report.add_unread(&unread)?;
                    progress(Progress::Unread(&unread));
                }
            }
        }
        if self.report.conversations == 0 {
            return Err(ReplayError::NothingRead(name.to_owned()));
        }
        if let Some(records) = &mut self.records {
            records.flush().map_err(ReplayError::Records)?;
        }
        self.report.mended_lines = recording.mended_lines;
        self.report.elapsed = started.elapsed();
        Ok(self.report)
    }

    async fn play(
        &mut self,
        conversation: &Conversation,
        progress: &dyn Fn(Progress<'_>),
    ) -> Result<(), ReplayError> {
        let report = &mut self.report;
        report.conversations += 1;
        report.unparsed_arguments +=
            conversation.calls().filter(|call| call.is_unparsed).count() as u64;
        let number = report.conversations;
        let notify = |text: &str| progress(Progress::Notice(text));

        let mut before = BaselineVerdicts::default();
        if let Some(host) = &self.baseline {
            play(host, conversation, number, |emission| {
                emission.outcome.notices().for_each(notify);
                before.keep(emission);
                Ok(())
            })
            .await?;
        }
        let orphans = play(&self.host, conversation, number, |emission| {
            emission.outcome.notices().for_each(notify);
            report.add(emission);
            if let (Some(changes), Some(change)) = (&mut report.changes, before.compare(emission)) {
                changes.push(&change).map_err(ReplayError::TemporaryFile)?;
            }
            if let Some(records) = &mut self.records {
                crate::json::write_line(records, emission.outcome.record())
                    .map_err(ReplayError::Records)?;
            }
            Ok(())
        })
        .await?;
        report.orphan_results += orphans;
        for (host, (_, points)) in self.profiles.iter().zip(&mut report.profiles) {
            play(host, conversation, number, |emission| {
                emission.outcome.notices().for_each(notify);
                points.add(emission);
                Ok(())
            })
            .await?;
        }
        Ok(())
    }
}
