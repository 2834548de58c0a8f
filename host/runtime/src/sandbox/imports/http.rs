//! `grant.http`, through `wasi:http`.

use wasmparser::{Parser, Payload};
use wasmtime_wasi_http::{WasiHttpCtxView, WasiHttpView};

use crate::sandbox::guest::Guest;
use crate::sandbox::http::HttpCall;
use crate::sandbox::wasi::Wasi;

impl WasiHttpView for Guest {
    fn http(&mut self) -> WasiHttpCtxView<'_> {
        let late = self.is_late();
        let wasi = self
            .wasi
            .get_or_insert_with(|| Box::new(Wasi::new(&self.log)));
        // As for the rest of WASI: without its handles, a late guest's call traps.
        if late {
            wasi.drop_handles();
        }
        let (setup, may_send) = (&self.setup, self.context.is_some() && !late);
        let call = self.spent.http.get_or_insert_with(|| {
            let (name, events) = (&setup.name, &setup.events);
            Box::new(HttpCall::new(
                &setup.http,
                name,
                events,
                &self.log,
                may_send,
            ))
        });
        call.view(wasi.view().table)
    }
}

/// Whether a component imports `wasi:http`. It compiles nothing.
pub fn imports_http(wasm: &[u8]) -> bool {
    let mut depth = 0;
    for payload in Parser::new(0).parse_all(wasm).map_while(Result::ok) {
        match payload {
            Payload::Version { .. } => depth += 1,
            Payload::End(_) => depth -= 1,
            Payload::ComponentImportSection(section) if depth == 1 => {
                let mut imports = section.into_iter().map_while(Result::ok);
                if imports.any(|import| import.name.name.starts_with("wasi:http/")) {
                    return true;
                }
            }
            _ => {}
        }
    }
    false
}
