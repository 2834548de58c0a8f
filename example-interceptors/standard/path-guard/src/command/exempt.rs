//! What the rest of a call may do beside an exempt command. To be let to see a file is not to be
//! let to copy or send it.

use shell::{Arg, Input, Invocation, Reading};

/// These show what they are given, or do nothing with it.
#[rustfmt::skip]
const VIEWERS: [&str; 17] = [
    "head", "tail", "grep", "egrep", "rg", "wc", "sort", "uniq", "cut", "cat", "less", "nl", "jq",
    "cd", "true", "timeout", "time",
];

/// Whether the output of an exempt command may go to a file, or to a program that keeps or sends it.
pub fn may_be_passed_on(reading: &Reading) -> bool {
    let takes_output = |it: &Invocation| {
        let is_computed = |arg: &Arg| !arg.is_known() || arg.text().starts_with("/dev/fd/");
        !matches!(it.input, Input::Inherited) || it.args.iter().any(is_computed)
    };
    others(reading).any(takes_output)
        || (reading.redirections.iter())
            .any(|it| it.writes && !it.allowed && it.file.text() != "/dev/null")
}

/// Whether the call does nothing but run exempt commands and show their output.
pub fn is_all(reading: &Reading) -> bool {
    let is_shell = |it: &Invocation| matches!(it.name.as_str(), "sh" | "bash" | "zsh");
    others(reading).all(is_shell) && !may_be_passed_on(reading)
}

fn others(reading: &Reading) -> impl Iterator<Item = &Invocation> {
    (reading.invocations.iter()).filter(|it| !it.allowed && !VIEWERS.contains(&it.name.as_str()))
}
