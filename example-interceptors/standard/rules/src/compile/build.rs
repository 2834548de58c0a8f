//! Builds an expression from its compiled operands, and does at load what need not wait for a call.

use cel::common::ast::operators;
use hookcell_guest::Result;

use crate::error;
use crate::expr::{Access, Argument, Call, Element, Expr, Member};
use crate::function::{self, Style};
use crate::pattern::Pattern;
use crate::spelling::suggestion;
use crate::time::{Field, Zone};
use crate::value::{Map, Value};
use crate::variables::member_pointer;

pub fn call(name: &str, style: Style, operands: Vec<Expr>) -> Result<Expr> {
    let arguments = operands.len() - usize::from(style == Style::Method);
    let mut operands = operands.into_iter();
    let first_four: [_; 4] = std::array::from_fn(|_| operands.next());
    let known = match first_four {
        [None, ..] if name == "optional.none" => Some(Expr::Constant(Value::Optional(None))),
        [Some(a), None, ..] => unary(name, style, a)?,
        [Some(a), Some(b), None, _] => binary(name, style, a, b)?,
        [Some(a), Some(b), Some(c), None] if name == operators::CONDITIONAL => {
            Some(Expr::Conditional(Box::new([a, b, c])))
        }
        _ => None,
    };
    known.ok_or_else(|| {
        let receiver = if style == Style::Method { "_." } else { "" };
        let arguments = vec!["_"; arguments].join(", ");
        let hint = match name {
            "is" => "; write it as in `c.is(\"git push\")`".to_owned(),
            "hasOption" | "values" => format!("; write it as in `c.{name}(\"-f|--file\")`"),
            _ if function::NAMES.split(' ').any(|known| known == name) => String::new(),
            _ => suggestion(name, function::NAMES.split(' ')),
        };
        format!("unknown function `{name}`, called as `{receiver}{name}({arguments})`{hint}").into()
    })
}

fn unary(name: &str, style: Style, operand: Expr) -> Result<Option<Expr>> {
    if let (Some(field), Style::Method) = (Field::named(name), style) {
        return Ok(Some(Expr::TimeField(field, Box::new(operand), None)));
    }
    let Some(function) = function::unary(name, style) else {
        return Ok(None);
    };
    Ok(Some(match (name, &operand) {
        ("timestamp" | "duration", Expr::Constant(value)) => {
            Expr::Constant(function(value).map_err(|error| format!("`{name}`: {error}"))?)
        }
        _ => Expr::Unary(Call::new(name, function, [operand])),
    }))
}

fn binary(name: &str, style: Style, a: Expr, b: Expr) -> Result<Option<Expr>> {
    if let (Some(field), Style::Method) = (Field::named(name), style) {
        let zone = argument(b, Zone::parse)?;
        return Ok(Some(Expr::TimeField(field, Box::new(a), Some(zone))));
    }
    Ok(Some(match (name, style) {
        (operators::LOGICAL_AND, _) => Expr::And(Box::new([a, b])),
        (operators::LOGICAL_OR, _) => Expr::Or(Box::new([a, b])),
        (operators::INDEX, _) => member(a, b, Access::Required),
        (operators::OPT_INDEX | operators::OPT_SELECT, _) => member(a, b, Access::Optional),
        ("or", Style::Method) => Expr::OptionalOr(Box::new([a, b])),
        ("orValue", Style::Method) => Expr::OptionalOrValue(Box::new([a, b])),
        ("matches", _) => Expr::Matches(Box::new(a), argument(b, Pattern::parse_literal)?),
        _ => match function::binary(name, style) {
            Some(function) => Expr::Binary(Call::new(name, function, [a, b])),
            None => return Ok(None),
        },
    }))
}

fn argument<T>(expr: Expr, parse: fn(&str) -> error::Result<T>) -> Result<Box<Argument<T>>> {
    Ok(Box::new(match &expr {
        Expr::Constant(Value::String(text)) => {
            Argument::Parsed(parse(text).map_err(|error| invalid_literal(text, &error))?)
        }
        _ => Argument::Computed(expr),
    }))
}

/// The message for a literal that is no pattern or time zone.
pub fn invalid_literal(text: &str, error: &error::Error) -> String {
    format!("`{}`: {error}", text.replace('\x08', r"\b"))
}

pub fn member(container: Expr, key: Expr, access: Access) -> Expr {
    let above = match &container {
        Expr::Variable(variable) => variable.pointer(),
        Expr::Member(member) if member.access == Access::Required => member.pointer.as_deref(),
        _ => None,
    };
    let pointer = match (above, &key) {
        (Some(above), Expr::Constant(Value::String(key))) => member_pointer(above, key),
        _ => None,
    };
    Expr::Member(Box::new(Member {
        container,
        key,
        access,
        pointer,
    }))
}

pub fn list(elements: Vec<Element>) -> Expr {
    match elements.iter().map(constant).collect() {
        Some(items) => Expr::Constant(Value::list(items)),
        None => Expr::List(elements),
    }
}

pub fn map(entries: Vec<(Expr, Element)>) -> Expr {
    let constants = entries.iter().map(|entry| match entry {
        (Expr::Constant(key), value) => Some((key.clone(), constant(value)?)),
        _ => None,
    });
    match constants.collect::<Option<_>>().map(Map::new) {
        Some(Ok(map)) => Expr::Constant(Value::Map(map)),
        _ => Expr::Map(entries),
    }
}

fn constant(element: &Element) -> Option<Value> {
    match &element.value {
        Expr::Constant(value) if !element.optional => Some(value.clone()),
        _ => None,
    }
}
