//! What the language bindings stand on. It is no public API, and may change in any release.
//!
//! Values cross as JSON text, so that a binding only converts types and waits. Each method that
//! waits returns a future that borrows nothing, and dropping that future cancels the work.

mod callbacks;
mod gate;
mod host;
mod options;
mod report;
mod session;
mod step;

pub use self::callbacks::{Callback, Callbacks, Level, LogLine};
pub use self::gate::Gate;
pub use self::host::{Host, Standalone};
pub use self::options::{Error, PolicySource};
pub use self::report::Report;
pub use self::session::Session;
