//! Gives a guest its WASI on first use.

use wasmtime_wasi::{WasiCtxView, WasiView};

use crate::sandbox::guest::Guest;
use crate::sandbox::http::HttpCall;
use crate::sandbox::wasi::Wasi;

impl Guest {
    /// WASI for one host call, with the slot for the call's requests.
    ///
    /// Its callers can return no error. So a late guest loses its handles, and its call then traps.
    pub(super) fn wasi_for_call(&mut self) -> (WasiCtxView<'_>, &mut Option<Box<HttpCall>>) {
        let late = self.is_late();
        let wasi = self
            .wasi
            .get_or_insert_with(|| Box::new(Wasi::new(&self.log)));
        if late {
            wasi.drop_handles();
        }
        (wasi.view(), &mut self.spent.http)
    }
}

impl WasiView for Guest {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        self.wasi_for_call().0
    }
}
