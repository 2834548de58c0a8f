//! The error of a guest that broke a rule of the sandbox.

/// A guest broke a rule. The text follows its name in the deny's message.
#[derive(Debug, thiserror::Error)]
#[error("it {0}")]
pub(super) struct Violation(pub &'static str);

/// No fault of the guest's, but it ends the call in the same way.
pub(super) const HOST_OUT_OF_MEMORY: Violation =
    Violation("could not run, since the host itself is out of memory or address space");

/// Whether the operating system or the allocator refused to give a store its memory.
pub(super) fn is_refused_by_the_system(error: &wasmtime::Error) -> bool {
    error.is::<rustix::io::Errno>() || error.is::<wasmtime::OutOfMemory>()
}
