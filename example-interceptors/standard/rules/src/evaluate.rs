//! Gives an expression its value in one context.

use crate::compare;
use crate::error::{Error, Result};
use crate::expr::{Access, Argument, Element, Expr, Macro, MacroKind, Member};
use crate::function::{optional, time_field};
use crate::pattern::{Pattern, PatternCache};
use crate::text::Text;
use crate::time::{Field, Zone};
use crate::value::{List, Map, Value, Values};
use crate::variables::Variables;

pub struct Evaluator<'call> {
    variables: Variables<'call>,
    patterns: &'call mut PatternCache,
    /// The values of the macros' variables, outermost first.
    locals: Vec<Value>,
}

impl<'call> Evaluator<'call> {
    pub fn new(variables: Variables<'call>, patterns: &'call mut PatternCache) -> Self {
        Self {
            variables,
            patterns,
            locals: Vec::new(),
        }
    }

    pub fn condition(&mut self, expr: &Expr) -> Result<bool> {
        match self.evaluate(expr)? {
            Value::Bool(holds) => Ok(holds),
            _ => Err(Error::Invalid("a condition must be true or false")),
        }
    }

    pub fn evaluate(&mut self, expr: &Expr) -> Result<Value> {
        match expr {
            Expr::Constant(value) => Ok(value.clone()),
            Expr::Variable(variable) => self.variables.get(*variable),
            Expr::Local(local) => Ok(self.locals[*local].clone()),
            Expr::Member(member) => self.member(member),
            Expr::List(elements) => {
                let items = elements.iter().filter_map(|e| self.element(e).transpose());
                items.collect::<Result<_>>().map(Value::list)
            }
            Expr::Map(entries) => self.map(entries),
            Expr::Unary(call) => {
                let a = self.evaluate(&call.operands[0])?;
                (call.function)(&a).map_err(|error| a.blame(error))
            }
            Expr::Binary(call) => {
                let a = self.evaluate(&call.operands[0])?;
                let b = self.evaluate(&call.operands[1])?;
                (call.function)(&a, &b).map_err(|error| a.blame(b.blame(error)))
            }
            Expr::And(operands) => decide(false, operands.iter().map(|e| self.condition(e))),
            Expr::Or(operands) => decide(true, operands.iter().map(|e| self.condition(e))),
            Expr::Conditional(operands) => {
                let [condition, then, otherwise] = &**operands;
                let holds = self.condition(condition)?;
                self.evaluate(if holds { then } else { otherwise })
            }
            Expr::OptionalOr(operands) => {
                let value = match self.optional("or", &operands[0])? {
                    None => self.optional("or", &operands[1])?,
                    first => first,
                };
                Ok(Value::optional(value))
            }
            Expr::OptionalOrValue(operands) => match self.optional("orValue", &operands[0])? {
                Some(value) => Ok(value),
                None => self.evaluate(&operands[1]),
            },
            Expr::Matches(text, pattern) => self.matches(text, pattern).map(Value::Bool),
            Expr::TimeField(field, time, zone) => self.time_field(*field, time, zone.as_deref()),
            Expr::Macro(call) => {
                let value = self.run_macro(call);
                self.locals.truncate(call.local);
                value
            }
        }
    }

    fn optional(&mut self, function: &'static str, expr: &Expr) -> Result<Option<Value>> {
        optional(function, &self.evaluate(expr)?)
    }

    fn string(&mut self, function: &'static str, expr: &Expr) -> Result<Text> {
        match self.evaluate(expr)? {
            Value::String(text) => Ok(text),
            other => Err(other.blame(Error::Operands(function))),
        }
    }

    fn element(&mut self, element: &Element) -> Result<Option<Value>> {
        if element.optional {
            self.optional("?", &element.value)
        } else {
            self.evaluate(&element.value).map(Some)
        }
    }

    fn map(&mut self, entries: &[(Expr, Element)]) -> Result<Value> {
        let mut present = Vec::new();
        for (key, value) in entries {
            let key = self.evaluate(key)?;
            present.extend(self.element(value)?.map(|value| (key, value)));
        }
        Map::new(present).map(Value::Map)
    }

    fn member(&mut self, member: &Member) -> Result<Value> {
        let mut access = member.access;
        let pulled = member.pointer.as_ref().map(|at| self.variables.at(at));
        let found = match pulled {
            Some(found) if found.is_some() || access == Access::Required => found,
            // Whether an absent member is an error depends on the type of its container.
            _ => match self.evaluate(&member.container)? {
                Value::Optional(container) => {
                    if access == Access::Required {
                        access = Access::Optional;
                    }
                    match container {
                        Some(container) => self.look_up(&container, member)?,
                        None => None,
                    }
                }
                container => self.look_up(&container, member)?,
            },
        };
        match access {
            Access::Presence => Ok(Value::Bool(found.is_some())),
            Access::Optional => Ok(Value::optional(found)),
            Access::Required => found.ok_or_else(|| match &member.key {
                Expr::Constant(Value::String(key)) => Error::NoSuchKey(Some(key.clone())),
                _ => Error::NoSuchKey(None),
            }),
        }
    }

    fn look_up(&mut self, container: &Value, member: &Member) -> Result<Option<Value>> {
        let key = self.evaluate(&member.key)?;
        match container {
            Value::Map(_) if matches!(key, Value::Unknown(_)) => Err(Error::Unreadable),
            Value::Map(map) => Ok(map.get(&key)),
            Value::List(list) => {
                let position = key.whole_number();
                let position =
                    position.ok_or(Error::Invalid("a list's index is a whole number"))?;
                let Ok(position) = usize::try_from(position) else {
                    return Ok(None);
                };
                list.check_positions(position)?;
                // As `$9` in a shell, so that `c.words[0]` does not fail on a bare `ls`.
                let is_lenient =
                    matches!(list, List::Shell(_)) && member.access == Access::Required;
                let past_the_end = || is_lenient.then(|| Value::string(""));
                Ok(list.get(position).or_else(past_the_end))
            }
            Value::Command(command) => match key {
                Value::String(name) => Ok(command.member(&name)),
                _ => Ok(None),
            },
            Value::Unknown(_) => Err(Error::Unreadable),
            // As in cel-go, so that `target.?key` can be asked of a result that is only text.
            _ if member.access == Access::Optional => Ok(None),
            _ => Err(Error::Invalid("only a map or a list has members")),
        }
    }

    fn matches(&mut self, text: &Expr, pattern: &Argument<Pattern>) -> Result<bool> {
        let text = self.string("matches", text)?;
        match pattern {
            Argument::Parsed(pattern) => pattern.is_match(&text),
            Argument::Computed(pattern) => {
                let pattern = self.string("matches", pattern)?;
                self.patterns.is_match(&pattern, &text)
            }
        }
    }

    fn time_field(
        &mut self,
        field: Field,
        time: &Expr,
        zone: Option<&Argument<Zone>>,
    ) -> Result<Value> {
        let time = self.evaluate(time)?;
        match zone {
            None => time_field(field, &time, None),
            Some(Argument::Parsed(zone)) => time_field(field, &time, Some(zone)),
            Some(Argument::Computed(name)) => {
                let zone = Zone::parse(&self.string(field.name, name)?)?;
                time_field(field, &time, Some(&zone))
            }
        }
    }

    fn run_macro(&mut self, call: &Macro) -> Result<Value> {
        let receiver = self.evaluate(&call.receiver)?;
        let holds = |item| self.bind(call, item).condition(&call.body);
        match &call.kind {
            MacroKind::All => decide(false, items(&receiver)?.map(holds)),
            MacroKind::Exists => decide(true, items(&receiver)?.map(holds)),
            MacroKind::ExistsOne => {
                let counts = items(&receiver)?.map(holds).map(|one| one.map(usize::from));
                Ok(Value::Bool(counts.sum::<Result<usize>>()? == 1))
            }
            MacroKind::Map { filter } => {
                let mut results = Vec::new();
                for item in items(&receiver)? {
                    self.bind(call, item);
                    if filter.as_ref().map_or(Ok(true), |e| self.condition(e))? {
                        results.push(self.evaluate(&call.body)?);
                    }
                }
                Ok(Value::list(results))
            }
            MacroKind::OptMap => Ok(Value::optional(match optional("optMap", &receiver)? {
                Some(value) => Some(self.bind(call, value).evaluate(&call.body)?),
                None => None,
            })),
            MacroKind::OptFlatMap => {
                Ok(Value::optional(match optional("optFlatMap", &receiver)? {
                    Some(value) => self.bind(call, value).optional("optFlatMap", &call.body)?,
                    None => None,
                }))
            }
        }
    }

    fn bind(&mut self, call: &Macro, value: Value) -> &mut Self {
        self.locals.truncate(call.local);
        self.locals.push(value);
        self
    }
}

fn items(receiver: &Value) -> Result<Values<'_>> {
    match receiver {
        Value::List(list) => Ok(list.iter()),
        Value::Map(map) => Ok(map.keys()),
        _ => Err(Error::Invalid("only a map or a list can be iterated over")),
    }
}

/// `||` if `decisive` is true, else `&&`.
fn decide(decisive: bool, operands: impl Iterator<Item = Result<bool>>) -> Result<Value> {
    compare::decide(decisive, operands).map(Value::Bool)
}
