//! Refuses a condition that cannot mean what its author meant, such as `point == "pre_tool_use"`.
//!
//! It follows the values that this interceptor provides, and literals. Of `target` nothing is known
//! before a call, so whatever is asked of that loads.

mod cases;
mod context;
mod name;
mod shape;

use cel::common::ast::operators;
use hookcell_guest::{Point, Result};

pub use self::cases::Truth;
use self::name::Name;
use self::shape::Shape;
use crate::compile::invalid_literal;
use crate::expr::{Access, Argument, Call, Expr, Macro, MacroKind, Member};
use crate::function::Binary;
use crate::pattern::Pattern;
use crate::value::Value;

pub fn check(condition: &Expr) -> Result<Truth> {
    Checker::default().condition(condition)
}

#[derive(Default)]
struct Checker<'a> {
    /// The shapes of the macros' variables, outermost first.
    locals: Vec<Shape<'a>>,
}

impl<'a> Checker<'a> {
    fn condition(&mut self, expr: &'a Expr) -> Result<Truth> {
        self.shape(expr)?.into_truth()
    }

    fn shape(&mut self, expr: &'a Expr) -> Result<Shape<'a>> {
        Ok(match expr {
            Expr::Constant(value) => Shape::Literal(std::slice::from_ref(value).into()),
            Expr::Variable(variable) => Shape::of(*variable),
            Expr::Local(local) => self.locals[*local].clone(),
            Expr::Member(member) => self.member(member)?,
            Expr::List(elements) => {
                let shapes = elements.iter().map(|element| self.shape(&element.value));
                Shape::Written(shapes.collect::<Result<_>>()?)
            }
            Expr::Map(entries) => {
                self.only_check(entries.iter().flat_map(|e| [&e.0, &e.1.value]))?
            }
            Expr::Unary(call) => match (call.name.as_str(), self.shape(&call.operands[0])?) {
                (operators::LOGICAL_NOT, operand) => Shape::Bool(operand.into_truth()?.not()),
                ("strings", _) => Shape::list(Shape::Text(Name::Any)),
                ("string", text @ Shape::Text(_)) => text,
                _ => Shape::Any,
            },
            Expr::Binary(call) => self.binary(call)?,
            Expr::And(operands) => {
                let [a, b] = self.operands_of_logic(operands)?;
                Shape::Bool(a.and(&b)?)
            }
            Expr::Or(operands) => {
                let [a, b] = self.operands_of_logic(operands)?;
                Shape::Bool(a.or(&b)?)
            }
            Expr::Conditional(operands) => {
                self.condition(&operands[0])?;
                match (self.shape(&operands[1])?, self.shape(&operands[2])?) {
                    (Shape::Literal(a), Shape::Literal(b)) => {
                        Shape::Literal([a, b].concat().into())
                    }
                    _ => Shape::Any,
                }
            }
            Expr::OptionalOr(operands) | Expr::OptionalOrValue(operands) => {
                self.only_check(&**operands)?
            }
            Expr::Matches(text, pattern) => self.matches(text, pattern)?,
            Expr::TimeField(_, time, zone) => match zone.as_deref() {
                Some(Argument::Computed(zone)) => self.only_check([time, zone])?,
                _ => self.only_check([&**time])?,
            },
            Expr::Macro(call) => self.expansion(call)?,
        })
    }

    /// Checks the operands of something whose own shape is not followed.
    fn only_check(&mut self, operands: impl IntoIterator<Item = &'a Expr>) -> Result<Shape<'a>> {
        for operand in operands {
            self.shape(operand)?;
        }
        Ok(Shape::Any)
    }

    fn operands_of_logic(&mut self, [a, b]: &'a [Expr; 2]) -> Result<[Truth; 2]> {
        match [self.shape(a)?, self.shape(b)?] {
            [Shape::Bool(_), Shape::Literal(values)] | [Shape::Literal(values), Shape::Bool(_)]
                if matches!(values[..], [Value::String(_)]) =>
            {
                Err(
                    r#"a string beside `&&` or `||` is no condition; write `x in ["a", "b"]`"#
                        .into(),
                )
            }
            [a, b] => Ok([a.into_truth()?, b.into_truth()?]),
        }
    }

    fn member(&mut self, member: &'a Member) -> Result<Shape<'a>> {
        let (container, key) = (self.shape(&member.container)?, self.shape(&member.key)?);
        let shape = match key.literals() {
            [Value::String(key)] => container.member(key)?,
            _ if matches!(container, Shape::List { .. }) => container.item(),
            _ => Shape::Any,
        };
        Ok(match (member.access, shape) {
            (Access::Required, shape) | (Access::Optional, shape @ Shape::Context(_)) => shape,
            _ => Shape::Any,
        })
    }

    fn binary(&mut self, call: &'a Call<Binary, 2>) -> Result<Shape<'a>> {
        let (a, b) = (
            self.shape(&call.operands[0])?,
            self.shape(&call.operands[1])?,
        );
        let name = call.name.as_str();
        match name {
            operators::EQUALS | operators::NOT_EQUALS => a.check_comparable(&b)?,
            operators::IN => b.check_may_hold(&a)?,
            "contains" | "startsWith" | "endsWith" => {
                a.check_is_text(name)?;
                if let Shape::Text(kind) = a {
                    let passes = |whole: &str, part: &Value| {
                        let result = (call.function)(&Value::string(whole), part);
                        matches!(result, Ok(Value::Bool(true)))
                    };
                    for part in b.literals() {
                        kind.check_test(name, part, |whole| passes(whole, part))?;
                    }
                }
            }
            "is" | "hasOption" | "values" | "env" => return a.method(name, &b),
            operators::ADD => {
                return Ok(match (a.literals(), b.literals()) {
                    ([a], bs) => Shape::computed(bs, |b| (call.function)(a, b)),
                    (all_a, [b]) => Shape::computed(all_a, |a| (call.function)(a, b)),
                    _ => Shape::Any,
                });
            }
            _ => return Ok(Shape::Any),
        }
        Ok(Shape::Bool(Truth::of_call(call, &a, &b)))
    }

    fn matches(&mut self, text: &'a Expr, pattern: &'a Argument<Pattern>) -> Result<Shape<'a>> {
        let text = self.shape(text)?;
        text.check_is_text("matches")?;
        match (pattern, text) {
            (Argument::Parsed(pattern), Shape::Text(Name::Point)) => {
                let matches = |point: &str| pattern.is_match(point).unwrap_or(true);
                if !Point::ALL.iter().any(|point| matches(point.as_str())) {
                    return Err(Name::Point.none_of("the pattern matches").into());
                }
                return Ok(Shape::Bool(Truth::by_point(|it| {
                    Some(matches(it.as_str()))
                })));
            }
            (Argument::Parsed(_), _) => {}
            // As in `["a", "b"].exists(p, tool.matches(p))`.
            (Argument::Computed(pattern), _) => {
                for source in self.shape(pattern)?.strings() {
                    Pattern::parse_literal(source).map_err(|it| invalid_literal(source, &it))?;
                }
            }
        }
        Ok(Shape::Bool(Truth::OPEN))
    }

    fn expansion(&mut self, call: &'a Macro) -> Result<Shape<'a>> {
        let receiver = self.shape(&call.receiver)?;
        let item = match call.kind {
            MacroKind::OptMap | MacroKind::OptFlatMap => Shape::Any,
            _ => receiver.check_is_iterable().map(|()| receiver.item())?,
        };
        let only_before_tool = receiver.is_empty_but_before_tool();
        self.locals.push(item);
        let shape = match &call.kind {
            MacroKind::All | MacroKind::Exists | MacroKind::ExistsOne => {
                self.condition(&call.body)?;
                let if_empty = matches!(call.kind, MacroKind::All);
                let is_empty = |point| only_before_tool && point != Point::PreToolCall;
                Shape::Bool(Truth::by_point(|it| is_empty(it).then_some(if_empty)))
            }
            MacroKind::Map { filter } => {
                filter.as_ref().map(|it| self.condition(it)).transpose()?;
                Shape::List {
                    item: Box::new(self.shape(&call.body)?),
                    only_before_tool,
                }
            }
            MacroKind::OptMap | MacroKind::OptFlatMap => self.only_check([&call.body])?,
        };
        self.locals.pop();
        Ok(shape)
    }
}
