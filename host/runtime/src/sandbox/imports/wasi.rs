//! Gives a guest its WASI on first use.

use wasmtime_wasi::{WasiCtxView, WasiView};

use crate::sandbox::guest::Guest;
use crate::sandbox::wasi::Wasi;

impl WasiView for Guest {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        let late = self.is_late();
        let wasi = self
            .wasi
            .get_or_insert_with(|| Box::new(Wasi::new(&self.log)));
        // No error can be returned from here. Without its handles, a late guest's call traps.
        if late {
            wasi.drop_handles();
        }
        wasi.view()
    }
}
