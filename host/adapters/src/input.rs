//! Cuts a stream into JSON values, in bounded memory. Whether a value is valid is for the caller.

mod array;
mod chunk;
mod documents;
mod lines;
mod nesting;
mod source;
#[cfg(test)]
mod tests;
mod text;

pub(crate) use array::Array;
pub use chunk::Chunk;
pub(crate) use chunk::line_range;
pub use documents::Documents;
pub use lines::Lines;
pub use nesting::Nesting;
pub use source::{OpenError, Source};
pub use text::{BYTE_ORDER_MARK, read_text, read_toml};
