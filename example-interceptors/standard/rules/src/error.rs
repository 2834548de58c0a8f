//! Why an expression has no value.

use std::fmt;

use crate::text::Text;

pub type Result<T> = std::result::Result<T, Error>;

/// It is cheap to make, since `exists` may meet one in every row. It holds nothing from the context.
#[derive(Debug)]
pub enum Error {
    /// An operator or a function is not defined for its operands' types.
    Operands(&'static str),
    /// The key is named only if the expression spells it out.
    NoSuchKey(Option<Text>),
    OutOfRange,
    Invalid(&'static str),
    Pattern(&'static str),
    /// The answer depends on a part of a shell command that cannot be read.
    Unreadable,
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Operands(name) => write!(f, "`{name}` does not take values of these types"),
            Self::NoSuchKey(Some(key)) => write!(f, "no such key: `{}`", &**key),
            Self::NoSuchKey(None) => f.write_str("no such key or index"),
            Self::OutOfRange => f.write_str("a result is out of its type's range"),
            Self::Invalid(problem) => f.write_str(problem),
            Self::Pattern(problem) => write!(f, "the pattern has {problem}"),
            Self::Unreadable => f.write_str("a part of the command cannot be read"),
        }
    }
}

impl std::error::Error for Error {}
