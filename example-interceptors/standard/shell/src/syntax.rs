//! Bash's syntax tree, without the distinctions that change nothing about what might run.

use std::cell::OnceCell;
use std::rc::Rc;

pub(crate) type List = Vec<Chain>;
pub(crate) type Word = Vec<Part>;

/// Pipelines joined by `&&` and `||`.
pub(crate) struct Chain {
    pub(crate) pipelines: Vec<Pipeline>,
    pub(crate) background: bool,
}

pub(crate) struct Pipeline {
    /// It follows `||`.
    pub(crate) fallback: bool,
    pub(crate) commands: Vec<Command>,
}

pub(crate) struct Command {
    pub(crate) kind: Kind,
    pub(crate) redirects: Vec<Redirect>,
}

pub(crate) enum Kind {
    Simple(Vec<Word>),
    Group(List),
    Subshell(List),
    /// The arms of `if`, `case`, `while` or `until`.
    Arms(Vec<Arm>),
    For(String, Vec<Word>, List),
    /// Words that are expanded but not run, as in `[[ … ]]`.
    Test(Vec<Word>),
    Function(String, Rc<Command>),
}

#[derive(Default)]
pub(crate) struct Arm {
    pub(crate) patterns: Vec<Word>,
    pub(crate) condition: List,
    pub(crate) body: List,
}

pub(crate) struct Redirect {
    /// It is for descriptor 0, if it is an input.
    pub(crate) standard: bool,
    pub(crate) target: Target,
}

pub(crate) enum Target {
    Read(Word),
    Write(Word),
    Append(Word),
    /// `>&` or `<&`, which name a descriptor or, for `>&`, a file.
    Duplicate(Word),
    /// A here-string or a here-document. A document's text comes after the end of its line.
    Text(Rc<OnceCell<Word>>),
}

pub(crate) enum Part {
    Bare(String),
    Quoted(String),
    Parameter {
        name: String,
        operation: Operation,
        quoted: bool,
    },
    Output {
        body: List,
        quoted: bool,
    },
    /// `<(…)`.
    ReadFrom(List),
    /// `>(…)`.
    WriteTo(Rc<List>),
    Arithmetic(Word),
    /// An extended glob, such as `!(a|b)`.
    Pattern(Word),
    Array(Vec<Word>),
}

pub(crate) enum Operation {
    Value,
    /// `${name[@]}`.
    Elements,
    /// `${name:-word}` and `${name:=word}`.
    Default(Word),
    /// `${name:?word}`.
    Required(Word),
    Other(Word),
}
