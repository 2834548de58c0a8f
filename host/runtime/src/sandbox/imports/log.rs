//! A guest's own lines in the debug log.

use crate::sandbox::bindings::log;
use crate::sandbox::guest::Guest;

impl log::Host for Guest {
    fn write(&mut self, message: String) -> wasmtime::Result<()> {
        self.log.write(message.as_bytes())?;
        Ok(self.log.write(b"\n")?)
    }
}
