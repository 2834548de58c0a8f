//! One line of `doctor`'s report.

use std::fmt;

use console::style;
use hookcell::printable;
use hookcell_adapters::agents::Check;

/// What a check found, as a sentence for the user.
pub enum Finding {
    Passed(String),
    /// The user may have chosen this, so it does not change the exit code.
    Warning(String),
    Problem(String),
}

impl From<Check> for Finding {
    fn from(check: Check) -> Self {
        match check {
            Check::Passed(text) => Self::Passed(text),
            Check::Warning(text) => Self::Warning(text),
            Check::Problem(text) => Self::Problem(text),
        }
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (label, text) = match self {
            Self::Passed(text) => (style("ok     ").green(), text),
            Self::Warning(text) => (style("warning").yellow(), text),
            Self::Problem(text) => (style("problem").red().bold(), text),
        };
        write!(f, "{label}  {}", printable(&text.replace('\n', " ")))
    }
}
