//! What `replay` is given: one recording, or a directory of them.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use hookcell_adapters::input::Source;
use hookcell_adapters::replay::{Progress, Replay, Report};
use indicatif::ProgressBar;
use walkdir::WalkDir;

use crate::terminal;

pub enum Input {
    Recording(Source),
    /// All that is below a directory and is no directory itself, sorted by name at each level.
    Directory(Vec<PathBuf>),
}

impl Input {
    pub fn open(path: &Path) -> Result<Self> {
        if path == Path::new("-") || !path.is_dir() {
            return Ok(Self::Recording(Source::open(path)?));
        }
        let mut files = Vec::new();
        // Links to directories are not followed, so that none is read twice.
        for entry in WalkDir::new(path).min_depth(1).sort_by_file_name() {
            let entry = entry.with_context(|| format!("cannot read {}", path.display()))?;
            if !entry.file_type().is_dir() {
                files.push(entry.into_path());
            }
        }
        Ok(Self::Directory(files))
    }

    /// The files of a directory.
    pub fn files(&self) -> &[PathBuf] {
        match self {
            Self::Recording(_) => &[],
            Self::Directory(files) => files,
        }
    }

    /// `path` is what was opened.
    pub async fn play(self, mut replay: Replay, path: &Path) -> Result<Report> {
        match self {
            Self::Recording(source) => {
                let (bar, name) = (progress_bar(source.length), source.name);
                let (reader, prefix) = (bar.wrap_read(source.reader), format!("{name}, "));
                let show = |progress: Progress<'_>| show(&bar, &prefix, progress);
                replay.play_recording(&name, reader, &show).await?;
                Ok(replay.finish(&name)?)
            }
            Self::Directory(files) => {
                let lengths = files.iter().filter_map(|file| file.metadata().ok());
                let bar = progress_bar(Some(lengths.map(|file| file.len()).sum()));
                let show = |progress: Progress<'_>| show(&bar, "", progress);
                for file in files {
                    // Opening a pipe would wait for a writer.
                    if !file.is_file() {
                        replay.skip_file(&file.to_string_lossy())?;
                        continue;
                    }
                    let Source { reader, name, .. } = Source::open(&file)?;
                    replay
                        .play_file(&name, bar.wrap_read(reader), &show)
                        .await?;
                }
                Ok(replay.finish(&path.to_string_lossy())?)
            }
        }
    }
}

fn progress_bar(length: Option<u64>) -> ProgressBar {
    match length {
        Some(_) => terminal::progress(length, "{bar:40} {percent}%  {msg}, {eta} left"),
        None => terminal::progress(None, "{spinner} {msg}"),
    }
}

/// `prefix` goes before a warning of an unread part.
fn show(bar: &ProgressBar, prefix: &str, progress: Progress<'_>) {
    match progress {
        Progress::Played(count) => bar.set_message(terminal::count(count, "conversation")),
        Progress::Unread(unread) => terminal::warn(&format!("{prefix}{unread}")),
        Progress::Notice(text) => terminal::warn(text),
    }
}
