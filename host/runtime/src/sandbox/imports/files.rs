//! `grant.files`

use std::io::ErrorKind;

use crate::files::{MIB, open_within, read_regular};
use crate::sandbox::bindings::files::{self, FileError};
use crate::sandbox::guest::Guest;
use crate::sandbox::violation::Violation;

/// Room for a long block list, and little enough to read within a deadline.
const MAX_FILE: usize = 16 * MIB;
/// Linux's own limit. A longer path would be walked a step at a time, where no deadline reaches.
const MAX_PATH: usize = 4096;

impl files::Host for Guest {
    async fn read(&mut self, path: String) -> wasmtime::Result<Result<Vec<u8>, FileError>> {
        // The first `configure` comes before the description. The loader checks it afterwards.
        if self.setup.declared.get().is_some_and(|needs| !needs.files) {
            return Err(Violation("read a file without declaring that need").into());
        }
        let directory = self
            .setup
            .files
            .clone()
            .ok_or(Violation("read a file, but `grant.files` is not set"))?;
        self.read_files = true;
        if path.len() > MAX_PATH {
            return Err(Violation("used a file path that is too long").into());
        }
        let read = move || read_regular(open_within(&directory, path.as_ref())?, MAX_FILE);
        let content = tokio::task::spawn_blocking(read).await?;
        // Opening a file costs about as much as copying this many bytes.
        self.charge_read(content.as_ref().map_or(0, Vec::len).max(64 * 1024))?;
        Ok(content.map_err(|error| match error.kind() {
            ErrorKind::NotFound => FileError::NotFound,
            ErrorKind::FileTooLarge => FileError::TooLarge,
            _ => FileError::Refused,
        }))
    }
}
