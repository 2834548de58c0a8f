//! Everything that a guest can call, one capability to a module.
//!
//! Interpreters import the whole world whether they use it or not, so every import is linked and
//! each checks its own grant.

mod context;
mod files;
mod http;
mod log;
mod state;
mod wasi;

use wasmtime::Engine;
use wasmtime::component::{HasSelf, Linker};

pub use self::http::imports_http;
use super::bindings::{Interceptor, types};
use super::guest::Guest;

impl types::Host for Guest {}

/// How much of WASI a component imports. Each level takes longer to link than a small guest takes
/// to load, so a guest gets no more than it asks for.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum WasiLevel {
    None,
    Basic,
    Http,
}

impl WasiLevel {
    pub fn of_import(name: &str) -> Self {
        match name {
            _ if name.starts_with("wasi:http/") => Self::Http,
            _ if name.starts_with("wasi:") => Self::Basic,
            _ => Self::None,
        }
    }
}

pub(super) fn linker(engine: &Engine, wasi: WasiLevel) -> Linker<Guest> {
    let mut linker = Linker::new(engine);
    Interceptor::add_to_linker::<_, HasSelf<_>>(&mut linker, |guest| guest)
        .expect("each name is defined once");
    if wasi >= WasiLevel::Basic {
        wasmtime_wasi::p2::add_to_linker_async(&mut linker).expect("each name is defined once");
    }
    if wasi == WasiLevel::Http {
        wasmtime_wasi_http::p2::add_only_http_to_linker_async(&mut linker)
            .expect("each name is defined once");
    }
    linker
}
