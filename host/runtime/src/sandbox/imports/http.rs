//! `grant.http`, through `wasi:http`.

use wasmparser::{Parser, Payload};
use wasmtime_wasi_http::{WasiHttpCtxView, WasiHttpView};

use crate::sandbox::guest::{Guest, Setup};
use crate::sandbox::http::HttpCall;

impl WasiHttpView for Guest {
    fn http(&mut self) -> WasiHttpCtxView<'_> {
        if self.spent.http.is_none() {
            let Setup {
                http, name, events, ..
            } = &*self.setup;
            let may_send = self.context.is_some() && !self.is_late();
            let call = HttpCall::new(http, name, events, &self.log, may_send);
            self.spent.http = Some(Box::new(call));
        }
        let (wasi, call) = self.wasi_for_call();
        call.as_mut().expect("made above").view(wasi.table)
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
