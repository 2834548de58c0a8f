//! Recognises CEL's macros in the parser's tree.

use cel::IdedExpr;
use cel::common::ast::{CallExpr, ComprehensionExpr, Expr, operators};
use hookcell_guest::Result;

use crate::expr::MacroKind;

/// `receiver.kind(variable, body)`, or `receiver.map(variable, filter, body)`.
pub struct Written<'tree> {
    pub kind: MacroKind,
    pub receiver: &'tree IdedExpr,
    pub variable: &'tree str,
    pub filter: Option<&'tree IdedExpr>,
    pub body: &'tree IdedExpr,
}

/// The parser expands the standard macros to folds, which the shape of their step tells apart.
pub fn from_comprehension(each: &ComprehensionExpr) -> Result<Written<'_>> {
    let map = MacroKind::Map { filter: None };
    let step = &each.loop_step;
    let parts = match operation(step) {
        Some((operators::LOGICAL_AND, [_, body])) => Some((MacroKind::All, None, body)),
        Some((operators::LOGICAL_OR, [_, body])) => Some((MacroKind::Exists, None, body)),
        Some((operators::CONDITIONAL, [condition, then, _])) => match appended(then) {
            Some(body) => Some((map, Some(condition), body)),
            None => Some((MacroKind::ExistsOne, None, condition)),
        },
        _ => appended(step).map(|body| (map, None, body)),
    };
    let (kind, filter, body) = parts.ok_or("unknown macro")?;
    Ok(Written {
        kind,
        receiver: &each.iter_range,
        variable: simple_name(&each.iter_var)?,
        filter,
        body,
    })
}

/// The parser leaves the macros of optionals as calls.
pub fn from_call(call: &CallExpr) -> Result<Option<Written<'_>>> {
    let kind = match call.func_name.as_str() {
        "optMap" => MacroKind::OptMap,
        "optFlatMap" => MacroKind::OptFlatMap,
        _ => return Ok(None),
    };
    let (Some(receiver), [variable, body]) = (call.target.as_deref(), call.args.as_slice()) else {
        return Ok(None);
    };
    let Expr::Ident(variable) = &variable.expr else {
        return Err(NO_NAME.into());
    };
    Ok(Some(Written {
        kind,
        receiver,
        variable: simple_name(variable)?,
        filter: None,
        body,
    }))
}

const NO_NAME: &str = "a macro's first argument must be a simple name";

fn simple_name(name: &str) -> Result<&str> {
    if name.starts_with('.') {
        return Err(NO_NAME.into());
    }
    Ok(name)
}

fn operation(tree: &IdedExpr) -> Option<(&str, &[IdedExpr])> {
    match &tree.expr {
        Expr::Call(call) => Some((&call.func_name, &call.args)),
        _ => None,
    }
}

/// The `item` of `result + [item]`.
fn appended(step: &IdedExpr) -> Option<&IdedExpr> {
    let (operators::ADD, [_, list]) = operation(step)? else {
        return None;
    };
    match &list.expr {
        Expr::List(list) => list.elements.first(),
        _ => None,
    }
}
