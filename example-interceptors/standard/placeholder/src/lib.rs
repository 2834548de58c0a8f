//! The placeholders that `pii` shows the model, such as `[PII:email:k3vq7mzt2ahx5wpd]`.
//!
//! Whatever the order of the guards, another one sees a value in one form on its way in, and in the
//! other on its way out. It cannot read the state of `pii`, so the link is in the id: a
//! [fingerprint](fingerprint::of) of the value, encrypted with a random [`Key`]. The key is a label
//! of the session, which guards see and the model does not. [`Names`] follows that link.

mod fingerprint;
mod form;
mod key;
mod names;
#[cfg(test)]
mod tests;

pub use form::{ID_LENGTH, OPENING, find, parts, text};
pub use key::Key;
pub use names::Names;
