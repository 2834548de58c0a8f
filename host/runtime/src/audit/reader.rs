//! Reads a log and the files that it was rotated to, as one stream.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;
use std::sync::Arc;

use super::line::{MAX_LINE, trimmed};
use super::rotation::earlier_files;

/// One line that is not blank, as it stands in its file.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Line {
    /// Its file.
    pub file: Arc<Path>,
    /// Its number in that file, from 1.
    pub number: u64,
    /// Its bytes. A crash or a change can leave them anything but JSON.
    pub bytes: Vec<u8>,
}

/// The lines of a log, oldest first.
#[derive(Debug)]
pub struct Reader {
    /// The live file is open from the start, so that a rotation meanwhile loses nothing.
    files: VecDeque<(Arc<Path>, Option<File>)>,
    current: Option<(Arc<Path>, BufReader<File>)>,
    number: u64,
}

impl Reader {
    /// Opens `path`, to be read after the files that it was rotated to. It may be a pipe.
    ///
    /// # Errors
    /// If there is no such log.
    pub fn open(path: &Path) -> io::Result<Self> {
        let live = File::open(path);
        let earlier = match &live {
            Ok(file) if !file.metadata()?.is_file() => Vec::new(),
            _ => earlier_files(path, live.as_ref().ok())?,
        };
        let mut files = VecDeque::from_iter(earlier.into_iter().map(|file| (file.into(), None)));
        match live {
            Ok(file) => files.push_back((path.into(), Some(file))),
            // A writer was killed in the middle of a rotation.
            Err(error) if error.kind() == io::ErrorKind::NotFound && !files.is_empty() => {}
            Err(error) => return Err(error),
        }
        Ok(Self {
            files,
            current: None,
            number: 0,
        })
    }

    /// The files that have not been started on, oldest first.
    #[doc(hidden)]
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.files.iter().map(|(path, _)| &**path)
    }

    fn read(&mut self) -> io::Result<Option<Line>> {
        loop {
            let Some((file, reader)) = &mut self.current else {
                let Some((path, opened)) = self.files.pop_front() else {
                    return Ok(None);
                };
                let opened = match opened.map_or_else(|| File::open(&path), Ok) {
                    // It was pruned since the files were listed.
                    Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
                    opened => opened?,
                };
                (self.current, self.number) = (Some((path, BufReader::new(opened))), 0);
                continue;
            };
            let mut bytes = Vec::new();
            if reader
                .by_ref()
                .take(MAX_LINE as u64)
                .read_until(b'\n', &mut bytes)?
                == 0
            {
                self.current = None;
                continue;
            }
            if bytes.len() == MAX_LINE && !bytes.ends_with(b"\n") {
                reader.skip_until(b'\n')?;
            }
            self.number += 1;
            let line = trimmed(&bytes);
            if !line.is_empty() {
                return Ok(Some(Line {
                    file: Arc::clone(file),
                    number: self.number,
                    bytes: line.to_vec(),
                }));
            }
        }
    }
}

impl Iterator for Reader {
    type Item = io::Result<Line>;

    fn next(&mut self) -> Option<Self::Item> {
        self.read().transpose()
    }
}
