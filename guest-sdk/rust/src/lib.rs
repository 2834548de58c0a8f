//! Write a Hookcell interceptor: implement [`Interceptor`], [`export!`] it, and build a `cdylib`
//! for `wasm32-wasip2` or `wasm32-unknown-unknown`.
//!
//! ```
//! use hookcell_guest::{Context, Description, Interceptor, Point, Result, Verdict};
//!
//! #[derive(serde::Deserialize)]
//! struct RefundLimit { max: f64 }
//!
//! impl Interceptor for RefundLimit {
//!     type Settings = Self;
//!     fn new(settings: Self) -> Result<Self> { Ok(settings) }
//!     fn describe(&self) -> Description { Description::at([Point::PreToolCall]) }
//!     fn intercept(&self, context: &Context) -> Result<Verdict> {
//!         if context.tool() != Some("refund") {
//!             return Ok(Verdict::allow());
//!         }
//!         Ok(match context.get::<f64>("/target/amount") {
//!             Ok(Some(amount)) if amount > self.max => Verdict::escalate("large_refund"),
//!             Ok(Some(amount)) if amount > 0.0 => Verdict::allow(),
//!             _ => Verdict::deny("bad_amount"),
//!         })
//!     }
//! }
//! hookcell_guest::export!(RefundLimit);
//!
//! // Its tests run natively, with plain `cargo test`.
//! use hookcell_guest::{Decision, json, testing};
//!
//! let mut limit = testing::load::<RefundLimit>(json!({"max": 100}))?;
//! for (args, decision) in [
//!     (json!({"amount": 100}), Decision::Allow),
//!     (json!({"amount": 250}), Decision::Escalate),
//!     (json!({"amount": -250}), Decision::Deny),
//!     (json!({"amount": "250"}), Decision::Deny),
//!     (json!({}), Decision::Deny),
//! ] {
//!     assert_eq!(limit.run(testing::tool_call("refund", args))?.verdict.decision(), decision);
//! }
//! # Ok::<(), hookcell_guest::Error>(())
//! ```
#![deny(missing_docs)]

mod context;
mod description;
mod export;
pub mod files;
mod interceptor;
mod path;
mod point;
pub mod random;
mod state;
#[cfg(not(target_family = "wasm"))]
pub mod testing;
mod verdict;

pub use context::Context;
pub use description::{Description, Need};
pub use interceptor::{Interceptor, NoSettings};
pub use point::Point;
pub use serde_json::{Value, json};
pub use state::State;
pub use verdict::{Decision, Verdict};

/// Any error. `?` converts into it, and so does `"text".into()`.
pub type Error = Box<dyn std::error::Error>;

/// The result of an interceptor's own code.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Writes to the debug log, which an operator can ask for and which never enters a record.
pub fn log(message: impl std::fmt::Display) {
    host::log::write(&message.to_string());
}

/// What [`export!`] expands to. Not part of the API.
#[doc(hidden)]
pub mod __private {
    pub use crate::export::{configure, intercept};

    pub mod bindings {
        wit_bindgen::generate!({
            world: "interceptor",
            pub_export_macro: true,
            export_macro_name: "export_bindings",
            default_bindings_module: "::hookcell_guest::__private::bindings",
        });
    }
}

use __private::bindings::hookcell::interceptor as wit;
#[cfg(not(target_family = "wasm"))]
use testing::imports as host;
#[cfg(target_family = "wasm")]
use wit as host;
