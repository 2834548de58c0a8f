//! What is known at load of an expression's value, and what can be asked of such a value.

use std::borrow::Cow;

use hookcell_guest::Result;

use super::cases::Truth;
use super::context;
use super::name::Name;
use crate::command::MEMBERS;
use crate::error;
use crate::spelling::suggestion;
use crate::value::Value;
use crate::variables::Variable;

#[derive(Clone)]
pub enum Shape<'a> {
    Any,
    /// One of these values.
    Literal(Cow<'a, [Value]>),
    /// A list whose items are written out, and are not all literals.
    Written(Vec<Self>),
    Bool(Truth),
    Text(Name),
    Command,
    List {
        item: Box<Self>,
        /// It is made from `commands`, and so is empty at every point but `pre_tool_call`.
        only_before_tool: bool,
    },
    /// The object at this path in the context.
    Context(&'static str),
}

impl Shape<'_> {
    pub fn of(variable: Variable) -> Self {
        match variable {
            Variable::Point => Self::Text(Name::Point),
            Variable::Tool => Self::Text(Name::Tool),
            Variable::Target => Self::Any,
            Variable::Context => Self::Context(context::ROOT),
            Variable::Labels => Self::list(Self::Text(Name::Any)),
            Variable::Commands => Self::List {
                item: Box::new(Self::Command),
                only_before_tool: true,
            },
        }
    }

    pub fn list(item: Self) -> Self {
        Self::List {
            item: Box::new(item),
            only_before_tool: false,
        }
    }

    /// One of the results of `function` on `values`.
    pub fn computed(values: &[Value], function: impl Fn(&Value) -> error::Result<Value>) -> Self {
        match values
            .iter()
            .map(function)
            .collect::<error::Result<Vec<_>>>()
        {
            Ok(results) if !results.is_empty() => Self::Literal(results.into()),
            _ => Self::Any,
        }
    }

    pub fn literals(&self) -> &[Value] {
        match self {
            Self::Literal(values) => values,
            _ => &[],
        }
    }

    /// Those of its literals that are strings.
    pub fn strings(&self) -> impl Iterator<Item = &str> {
        self.literals().iter().filter_map(|value| match value {
            Value::String(text) => Some(&**text),
            _ => None,
        })
    }

    pub fn is_empty_but_before_tool(&self) -> bool {
        matches!(
            self,
            Self::List {
                only_before_tool: true,
                ..
            }
        )
    }

    /// The shape of a list's items, or of a map's keys.
    pub fn item(&self) -> Self {
        match self {
            Self::List { item, .. } => Self::clone(item),
            Self::Literal(containers) => {
                let items = containers.iter().flat_map(|container| match container {
                    Value::List(list) => list.iter(),
                    Value::Map(map) => map.keys(),
                    _ => Box::new(std::iter::empty()),
                });
                Self::Literal(items.collect())
            }
            _ => Self::Any,
        }
    }

    pub fn into_truth(self) -> Result<Truth> {
        match self {
            Self::Bool(truth) => Ok(truth),
            Self::Text(_) | Self::Command | Self::List { .. } => {
                Err(self.misuse("a condition must be true or false"))
            }
            _ => Ok(Truth::OPEN),
        }
    }

    pub fn member(&self, key: &str) -> Result<Self> {
        let list = |name| Self::list(Self::Text(name));
        Ok(match (self, key) {
            (Self::Command, "program") => Self::Text(Name::Program),
            (Self::Command, "args") => list(Name::Argument),
            (Self::Command, "words") => list(Name::Word),
            (Self::Command, "options") => list(Name::Option),
            (Self::Command, "remote") => Self::Bool(Truth::OPEN),
            (Self::Command, "env") => return Err(r#"write `env` as in `c.env("NAME")`"#.into()),
            (Self::Command, _) => {
                let (known, hint) = (MEMBERS.join(", "), suggestion(key, MEMBERS));
                return Err(format!("a command has no `{key}` (it has {known}){hint}").into());
            }
            (Self::Text(_) | Self::List { .. }, _) => {
                return Err(self.misuse(&format!("`.{key}` needs a map or a command")));
            }
            (Self::Context(path), _) => context::member(path, key)?,
            _ => Self::Any,
        })
    }

    /// Checks a call of one of a command's methods, and gives the shape of its result.
    pub fn method(&self, name: &str, argument: &Self) -> Result<Self> {
        if !matches!(self, Self::Command | Self::Any) {
            return Err(self.misuse(&format!("`{name}` needs a command")));
        }
        if argument.strings().count() < argument.literals().len() {
            return Err(format!("`{name}` takes one string, with `|` between choices").into());
        }
        for written in argument.strings() {
            let checked = match name {
                "is" => Name::check_command(written),
                "env" => Name::Variable.check(written),
                _ => written.split('|').try_for_each(|it| Name::Option.check(it)),
            };
            checked.map_err(|error| format!("`{name}({written:?})`: {error}"))?;
        }
        Ok(match name {
            "values" => Self::list(Self::Text(Name::Any)),
            "env" => Self::Text(Name::Any),
            _ => Self::Bool(Truth::OPEN),
        })
    }

    /// Fails if the two can never be equal.
    pub fn check_comparable(&self, other: &Self) -> Result<()> {
        match (self, other) {
            (Self::Literal(_), Self::Literal(_)) => Ok(()),
            (Self::Literal(values), shape) | (shape, Self::Literal(values)) => values
                .iter()
                .try_for_each(|value| shape.check_may_be(value)),
            (Self::Text(_), list @ Self::List { .. })
            | (list @ Self::List { .. }, Self::Text(_)) => {
                Err(list.misuse("a comparison with a string needs a string"))
            }
            _ => Ok(()),
        }
    }

    fn check_may_be(&self, value: &Value) -> Result<()> {
        match (self, value) {
            (Self::Text(name), Value::String(text)) => name.check(text),
            (Self::Text(_), Value::List(_)) => {
                Err("a string never equals a list; did you mean `in`?".into())
            }
            (Self::List { item, .. }, Value::List(list)) => {
                list.iter().try_for_each(|it| item.check_may_be(&it))
            }
            (Self::Text(_) | Self::Command | Self::List { .. }, _) => {
                let kind = value.type_name();
                Err(self.misuse(&format!("this comparison needs a value of type `{kind}`")))
            }
            _ => Ok(()),
        }
    }

    /// Fails if `wanted in self` can never be true, or has a choice that can never count.
    pub fn check_may_hold(&self, wanted: &Self) -> Result<()> {
        let is_provided = matches!(wanted, Self::Text(_) | Self::Command);
        match self {
            Self::Written(items) => items.iter().try_for_each(|it| it.check_comparable(wanted)),
            Self::Text(_) | Self::Command => Err(self.misuse("`in` needs a list or a map")),
            Self::Literal(_) if is_provided && self.strings().next().is_some() => {
                Err("`in` needs a list or a map, and not a string; did you mean `==`?".into())
            }
            _ => self.item().check_comparable(wanted),
        }
    }

    pub fn check_is_text(&self, function: &str) -> Result<()> {
        match self {
            Self::Command | Self::List { .. } => {
                Err(self.misuse(&format!("`{function}` needs a string")))
            }
            _ => Ok(()),
        }
    }

    pub fn check_is_iterable(&self) -> Result<()> {
        match self {
            Self::Text(_) | Self::Command => Err(self.misuse("a macro needs a list or a map")),
            _ => Ok(()),
        }
    }

    /// An error that says what is needed, what this is, and how such a value is used.
    fn misuse(&self, need: &str) -> hookcell_guest::Error {
        let what = match self {
            Self::Command => r#"a command; write `c.is("git push")` or `c.program == "git"`"#,
            Self::List { item, .. } if matches!(**item, Self::Command) => {
                r#"a list of commands; write `commands.exists(c, c.is("git push"))`"#
            }
            Self::List { .. } => r#"a list; write `"a" in list` or `list.exists(x, …)`"#,
            Self::Text(_) => "a string",
            _ => "something else",
        };
        format!("{need}, but this is {what}").into()
    }
}
