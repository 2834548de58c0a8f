//! An expression whose names have all been resolved.

use crate::function::{Binary, Unary};
use crate::pattern::Pattern;
use crate::time::{Field, Zone};
use crate::value::Value;
use crate::variables::Variable;

pub enum Expr {
    Constant(Value),
    Variable(Variable),
    /// The variable of a macro, by how many others are in scope around it.
    Local(usize),
    Member(Box<Member>),
    List(Vec<Element>),
    Map(Vec<(Expr, Element)>),
    Unary(Box<Call<Unary, 1>>),
    Binary(Box<Call<Binary, 2>>),
    And(Box<[Expr; 2]>),
    Or(Box<[Expr; 2]>),
    Conditional(Box<[Expr; 3]>),
    /// `a.or(b)`
    OptionalOr(Box<[Expr; 2]>),
    /// `a.orValue(b)`
    OptionalOrValue(Box<[Expr; 2]>),
    Matches(Box<Expr>, Box<Argument<Pattern>>),
    TimeField(Field, Box<Expr>, Option<Box<Argument<Zone>>>),
    Macro(Box<Macro>),
}

/// An operator or function that evaluates all its operands.
pub struct Call<F, const N: usize> {
    /// As the parser gives it, such as `size` or `_==_`.
    pub name: String,
    pub function: F,
    pub operands: [Expr; N],
}

impl<F, const N: usize> Call<F, N> {
    pub fn new(name: &str, function: F, operands: [Expr; N]) -> Box<Self> {
        Box::new(Self {
            name: name.to_owned(),
            function,
            operands,
        })
    }
}

/// A string argument that is costly to parse. A literal one is parsed at load.
pub enum Argument<T> {
    Parsed(T),
    Computed(Expr),
}

/// A value in a list or map literal. One that is marked with `?` is left out if it holds nothing.
pub struct Element {
    pub value: Expr,
    pub optional: bool,
}

pub struct Member {
    pub container: Expr,
    pub key: Expr,
    pub access: Access,
    /// Where the member is in the context, if the host can find it without copying its container.
    pub pointer: Option<String>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    /// `a.b` or `a[b]`
    Required,
    /// `a.?b` or `a[?b]`
    Optional,
    /// `has(a.b)`
    Presence,
}

pub struct Macro {
    pub kind: MacroKind,
    pub receiver: Expr,
    /// The number of its [`Expr::Local`].
    pub local: usize,
    pub body: Expr,
}

pub enum MacroKind {
    All,
    Exists,
    ExistsOne,
    /// `map`, and `filter`, whose body is its variable.
    Map {
        filter: Option<Expr>,
    },
    OptMap,
    OptFlatMap,
}
