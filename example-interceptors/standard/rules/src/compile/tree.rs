//! Walks the parser's tree, and resolves its names.

use std::borrow::Cow;

use cel::IdedExpr;
use cel::common::ast::{self, CallExpr, EntryExpr, LiteralValue, SelectExpr};
use cel::parser::PrattParser;
use hookcell_guest::Result;

use crate::compile::{build, macros};
use crate::expr::{Access, Element, Expr, Macro, MacroKind};
use crate::function::Style;
use crate::spelling::suggestion;
use crate::value::{TYPE_NAMES, Value};
use crate::variables::Variable;

pub fn compile(source: &str) -> Result<Expr> {
    // The crate's default parser is several times as large, and slow to start in a fresh store.
    let parser = PrattParser::new()
        .enable_optional_syntax(true)
        .enable_ident_escape_syntax(true);
    let tree = parser.parse(source).map_err(|errors| errors.to_string())?;
    Scope::default().compile(&tree)
}

/// The variables of the macros around an expression, outermost first.
#[derive(Default)]
struct Scope<'tree>(Vec<&'tree str>);

impl<'tree> Scope<'tree> {
    fn compile(&mut self, tree: &'tree IdedExpr) -> Result<Expr> {
        match &tree.expr {
            ast::Expr::Literal(value) => literal(value).map(Expr::Constant),
            ast::Expr::Ident(name) => self.name(name),
            ast::Expr::Select(select) => self.select(select),
            ast::Expr::Call(call) => self.call(call),
            ast::Expr::Comprehension(each) => self.expand(macros::from_comprehension(each)?),
            ast::Expr::List(list) => {
                let elements = list.elements.iter().enumerate().map(|(position, value)| {
                    self.element(value, list.optional_indices.contains(&position))
                });
                Ok(build::list(elements.collect::<Result<_>>()?))
            }
            ast::Expr::Map(map) => {
                let entries = map.entries.iter().map(|entry| match &entry.expr {
                    EntryExpr::MapEntry(entry) => Ok((
                        self.compile(&entry.key)?,
                        self.element(&entry.value, entry.optional)?,
                    )),
                    EntryExpr::StructField(_) => Err("a map has keys, not fields".into()),
                });
                Ok(build::map(entries.collect::<Result<_>>()?))
            }
            ast::Expr::Struct(_) => Err("there are no message types; write a map".into()),
            ast::Expr::Unspecified => Err("a part of the expression is missing".into()),
        }
    }

    fn element(&mut self, value: &'tree IdedExpr, optional: bool) -> Result<Element> {
        let value = self.compile(value)?;
        Ok(Element { value, optional })
    }

    fn name(&self, name: &str) -> Result<Expr> {
        // A leading dot skips the macros' variables.
        if let Some(local) = self.0.iter().rposition(|local| *local == name) {
            return Ok(Expr::Local(local));
        }
        let name = name.trim_start_matches('.');
        if let Some((_, variable)) = Variable::ALL.iter().find(|known| known.0 == name) {
            return Ok(Expr::Variable(*variable));
        }
        type_named(name).ok_or_else(|| {
            let known = Variable::ALL.map(|known| known.0);
            let hint = suggestion(name, known.into_iter().chain(self.0.iter().copied()));
            let known = known.join(", ");
            format!("unknown variable `{name}` (there are {known}){hint}").into()
        })
    }

    fn select(&mut self, select: &'tree SelectExpr) -> Result<Expr> {
        if let Some(named) = self.qualified_type(select) {
            return Ok(named);
        }
        let access = if select.test {
            Access::Presence
        } else {
            Access::Required
        };
        let key = Expr::Constant(Value::string(&select.field));
        Ok(build::member(self.compile(&select.operand)?, key, access))
    }

    /// The parser reads `google.protobuf.Duration` as two selections.
    fn qualified_type(&self, select: &SelectExpr) -> Option<Expr> {
        let ast::Expr::Select(package) = &select.operand.expr else {
            return None;
        };
        let ast::Expr::Ident(root) = &package.operand.expr else {
            return None;
        };
        if select.test || package.test || self.0.contains(&root.as_str()) {
            return None;
        }
        let root = root.trim_start_matches('.');
        type_named(&[root, &package.field, &select.field].join("."))
    }

    fn call(&mut self, call: &'tree CallExpr) -> Result<Expr> {
        if let Some(written) = macros::from_call(call)? {
            return self.expand(written);
        }
        let mut name = Cow::from(call.func_name.trim_start_matches('.'));
        let mut receiver = call.target.as_deref();
        if let Some(ast::Expr::Ident(namespace)) = receiver.map(|receiver| &receiver.expr)
            && namespace.trim_start_matches('.') == "optional"
            && !self.0.contains(&namespace.as_str())
        {
            (name, receiver) = (format!("optional.{name}").into(), None);
        }
        let style = receiver.map_or(Style::Function, |_| Style::Method);
        let operands = receiver.into_iter().chain(&call.args);
        let operands = operands.map(|operand| self.compile(operand));
        build::call(&name, style, operands.collect::<Result<_>>()?)
    }

    fn expand(&mut self, written: macros::Written<'tree>) -> Result<Expr> {
        let receiver = self.compile(written.receiver)?;
        let local = self.0.len();
        self.0.push(written.variable);
        let mut kind = written.kind;
        if let (MacroKind::Map { filter }, Some(condition)) = (&mut kind, written.filter) {
            *filter = Some(self.compile(condition)?);
        }
        let body = self.compile(written.body)?;
        self.0.pop();
        Ok(Expr::Macro(Box::new(Macro {
            kind,
            receiver,
            local,
            body,
        })))
    }
}

fn type_named(name: &str) -> Option<Expr> {
    let name = TYPE_NAMES.into_iter().find(|known| *known == name)?;
    Some(Expr::Constant(Value::Type(name)))
}

fn literal(value: &LiteralValue) -> Result<Value> {
    Ok(match value {
        LiteralValue::Null => Value::Null,
        LiteralValue::Boolean(value) => Value::Bool(*value.inner()),
        LiteralValue::Int(number) => Value::Int(*number.inner()),
        LiteralValue::UInt(number) => Value::Uint(*number.inner()),
        LiteralValue::Double(number) if number.inner().is_finite() => {
            Value::Double(*number.inner())
        }
        LiteralValue::Double(_) => return Err("a number is too large for a double".into()),
        LiteralValue::String(text) => Value::string(text.inner()),
        LiteralValue::Bytes(bytes) => Value::Bytes(bytes.inner().into()),
    })
}
