//! Everything that a guest can call, one capability to a module.
//!
//! Interpreters import the whole world whether they use it or not, so every import is linked and
//! each checks its own grant.

mod context;
mod files;
mod log;
mod state;
mod wasi;

use wasmtime::Engine;
use wasmtime::component::{HasSelf, Linker};

use super::bindings::{Interceptor, types};
use super::guest::Guest;

impl types::Host for Guest {}

pub(super) fn linker(engine: &Engine, wasi: bool) -> Linker<Guest> {
    let mut linker = Linker::new(engine);
    Interceptor::add_to_linker::<_, HasSelf<_>>(&mut linker, |guest| guest)
        .expect("each name is defined once");
    if wasi {
        wasmtime_wasi::p2::add_to_linker_async(&mut linker).expect("each name is defined once");
    }
    linker
}
