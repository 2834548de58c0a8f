//! Plays whole recordings under one or more policies.

use std::io::{Read, Write};
use std::time::Instant;

use hookcell::{Host, Profile};

use super::changes::{BaselineVerdicts, Changes};
use super::error::ReplayError;
use super::history::History;
use super::player::{Recorded, play};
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
    started: Option<Instant>,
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
            started: None,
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
        self.report.changes = Some(Changes::default());
    }

    /// Writes each emission's record to `out`, as JSON Lines.
    pub fn save_records(&mut self, out: impl Write + 'static) {
        self.records = Some(Box::new(out));
    }

    /// Plays the recording in `reader`, which errors call `name`.
    ///
    /// # Errors
    /// If reading or writing fails.
    pub async fn play_recording(
        &mut self,
        name: &str,
        reader: impl Read,
        progress: &dyn Fn(Progress<'_>),
    ) -> Result<(), ReplayError> {
        self.read(name, None, reader, progress).await
    }

    /// The same for one file of a directory. The report names it in each place. If it holds no
    /// conversation, it only counts as skipped.
    ///
    /// # Errors
    /// If reading or writing fails.
    pub async fn play_file(
        &mut self,
        name: &str,
        reader: impl Read,
        progress: &dyn Fn(Progress<'_>),
    ) -> Result<(), ReplayError> {
        self.read(name, Some(name), reader, progress).await
    }

    /// Counts a file of a directory as no recording.
    ///
    /// # Errors
    /// If a temporary file fails.
    pub fn skip_file(&mut self, name: &str) -> Result<(), ReplayError> {
        let pushed = self.report.skipped_files.push(&name.to_owned());
        pushed.map_err(ReplayError::TemporaryFile)
    }

    /// The report on all that was played, which errors call `name`.
    ///
    /// # Errors
    /// If no conversation could be read, or the records cannot be written.
    pub fn finish(mut self, name: &str) -> Result<Report, ReplayError> {
        if self.report.conversations == 0 {
            return Err(ReplayError::NothingRead(name.to_owned()));
        }
        if let Some(records) = &mut self.records {
            records.flush().map_err(ReplayError::Records)?;
        }
        self.report.elapsed = self.started.map(|at| at.elapsed()).unwrap_or_default();
        Ok(self.report)
    }

    async fn read(
        &mut self,
        name: &str,
        file: Option<&str>,
        reader: impl Read,
        progress: &dyn Fn(Progress<'_>),
    ) -> Result<(), ReplayError> {
        self.started.get_or_insert_with(Instant::now);
        let unreadable = |error| ReplayError::Read(name.to_owned(), error);
        let mut recording = Recording::new(reader).map_err(unreadable)?;
        // A directory's file may be no recording at all, so its unread parts wait for a conversation.
        let mut held = file.map(|_| Spool::default());
        while let Some(read) = recording.next_conversation().map_err(unreadable)? {
            match read {
                Ok(conversation) if held.is_some() && conversation.turns.is_empty() => {}
                Ok(conversation) => {
                    if let Some(mut held) = held.take() {
                        for unread in held.items().map_err(ReplayError::TemporaryFile)? {
                            self.tell(&unread.map_err(ReplayError::TemporaryFile)?, progress)?;
                        }
                    }
                    let recorded = Recorded {
                        conversation: &conversation,
                        number: self.report.conversations + 1,
                        file,
                    };
                    self.play(recorded, progress).await?;
                    progress(Progress::Played(self.report.conversations));
                }
                Err(mut unread) => {
                    unread.file = file.map(str::to_owned);
                    match &mut held {
                        Some(held) => held.push(&unread).map_err(ReplayError::TemporaryFile)?,
                        None => self.tell(&unread, progress)?,
                    }
                }
            }
        }
        if held.is_some() {
            return self.skip_file(name);
        }
        self.report.files += 1;
        self.report.mended_lines += recording.mended_lines;
        Ok(())
    }

    fn tell(
        &mut self,
        unread: &Unread,
        progress: &dyn Fn(Progress<'_>),
    ) -> Result<(), ReplayError> {
        progress(Progress::Unread(unread));
        self.report.add_unread(unread)
    }

    async fn play(
        &mut self,
        recorded: Recorded<'_>,
        progress: &dyn Fn(Progress<'_>),
    ) -> Result<(), ReplayError> {
        let report = &mut self.report;
        report.conversations += 1;
        let calls = recorded.conversation.calls();
        report.unparsed_arguments += calls.filter(|call| call.is_unparsed).count() as u64;
        let notify = |text: &str| progress(Progress::Notice(text));

        let mut before = BaselineVerdicts::default();
        if let Some(host) = &self.baseline {
            play(host, recorded, History::needed_by(host), |emission| {
                emission.outcome.notices().for_each(notify);
                before.keep(emission);
                Ok(())
            })
            .await?;
        }
        // An identity in a record must be that of the real request.
        let history = match self.records.is_some() && self.host.config().identity.name().is_some() {
            true => History::whole(),
            false => History::needed_by(&self.host),
        };
        let orphans = play(&self.host, recorded, history, |emission| {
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
            play(host, recorded, History::needed_by(host), |emission| {
                emission.outcome.notices().for_each(notify);
                points.add(emission);
                Ok(())
            })
            .await?;
        }
        Ok(())
    }
}
