//! A list that may be as long as the recording, and so is kept out of memory.

use std::io::{self, BufRead, BufReader, BufWriter, Seek};
use std::marker::PhantomData;

use serde::Serialize;
use serde::de::DeserializeOwned;
use tempfile::SpooledTempFile;

/// A list that is shorter than this needs no temporary file.
const IN_MEMORY_BYTES: usize = 1 << 20;

/// Items that are all written, and then read in order.
pub struct Spool<T> {
    file: BufWriter<SpooledTempFile>,
    count: u64,
    item: PhantomData<T>,
}

impl<T> Default for Spool<T> {
    fn default() -> Self {
        Self {
            file: BufWriter::new(SpooledTempFile::new(IN_MEMORY_BYTES)),
            count: 0,
            item: PhantomData,
        }
    }
}

impl<T: Serialize + DeserializeOwned> Spool<T> {
    pub(super) fn push(&mut self, item: &T) -> io::Result<()> {
        self.count += 1;
        crate::json::write_line(&mut self.file, item)
    }

    /// How many items it holds.
    pub fn count(&self) -> u64 {
        self.count
    }

    /// The items, from the first. Push no more afterwards.
    ///
    /// # Errors
    /// If the temporary file fails.
    pub fn items(&mut self) -> io::Result<impl Iterator<Item = io::Result<T>>> {
        self.file.rewind()?;
        Ok(BufReader::new(self.file.get_mut())
            .lines()
            .map(|line| Ok(serde_json::from_str(&line?)?)))
    }
}
