//! One rule: its checks at start-up, and its evaluation.

use std::sync::Arc;

use cel::common::ast::{CallExpr, EntryExpr, Expr, LiteralValue};
use cel::{Env, ExecutionError, IdedExpr, Program};
use hookcell_guest::{Result, Value, Verdict};
use serde::Deserialize;

use crate::variables::NAMES;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table with `when` and `verdict`")]
struct Written {
    when: Option<String>,
    verdict: Value,
}

pub struct Rule {
    when: Option<Program>,
    pub verdict: Verdict,
}

impl Rule {
    pub fn parse(rule: Value, env: &Arc<Env>) -> Result<Self> {
        let written = Written::deserialize(rule)?;
        let when = written.when.map(|source| compile(&source, env)).transpose();
        Ok(Self {
            when: when.map_err(|error| format!("`when`: {error}"))?,
            verdict: verdict(written.verdict).map_err(|error| format!("`verdict`: {error}"))?,
        })
    }

    pub fn holds(&self, scope: &cel::Context) -> Result<bool> {
        match self
            .when
            .as_ref()
            .map(|when| when.execute(scope))
            .transpose()?
        {
            None => Ok(true),
            Some(cel::Value::Bool(holds)) => Ok(holds),
            Some(_) => Err("`when` must be true or false".into()),
        }
    }
}

fn verdict(written: Value) -> Result<Verdict> {
    let verdict = Verdict::deserialize(written)?;
    verdict.check()?;
    Ok(verdict)
}

fn compile(source: &str, env: &Arc<Env>) -> Result<Program> {
    let program = env.compile(source).map_err(|errors| errors.to_string())?;
    check_names(program.expression(), &NAMES, env)?;
    Ok(program)
}

/// Finds a misspelt name now, rather than on the first call that reaches it.
fn check_names(expression: &IdedExpr, bound: &[&str], env: &Arc<Env>) -> Result<()> {
    let check = |expression| check_names(expression, bound, env);
    match &expression.expr {
        Expr::Ident(name) => {
            let name = name.trim_start_matches('.');
            if bound.contains(&name) || name == "optional" || env.types().find_type(name).is_some()
            {
                return Ok(());
            }
            Err(format!("unknown variable `{name}`; there are {}", NAMES.join(", ")).into())
        }
        // `Variables` is asked for dotted names, and could not tell this from two steps.
        Expr::Select(select) if select.field.contains('.') => {
            Err(format!("write the key as [\"{}\"]", select.field).into())
        }
        Expr::Select(select) => check(&select.operand),
        Expr::Call(call) => {
            check_function(call, env)?;
            let mut operands = call.target.as_deref().into_iter().chain(&call.args);
            operands.try_for_each(check)
        }
        Expr::List(list) => list.elements.iter().try_for_each(check),
        Expr::Map(map) => map.entries.iter().try_for_each(|entry| match &entry.expr {
            EntryExpr::MapEntry(entry) => check(&entry.key).and_then(|()| check(&entry.value)),
            EntryExpr::StructField(field) => check(&field.value),
        }),
        Expr::Comprehension(each) => {
            check(&each.iter_range)?;
            check(&each.accu_init)?;
            let mut bound = [bound, &[&each.iter_var, &each.accu_var]].concat();
            bound.extend(each.iter_var2.as_deref());
            [&each.loop_cond, &each.loop_step, &each.result]
                .into_iter()
                .try_for_each(|part| check_names(part, &bound, env))
        }
        Expr::Struct(_) => Err("there are no message types; write a map".into()),
        Expr::Literal(_) | Expr::Unspecified => Ok(()),
    }
}

/// The library does not list its functions, so this calls the function on nulls, and tells
/// "undeclared" from any other outcome.
fn check_function(call: &CallExpr, env: &Arc<Env>) -> Result<()> {
    let name = &call.func_name;
    let is_operator = !name.starts_with(char::is_alphabetic);
    if is_operator {
        return Ok(());
    }
    let null = || IdedExpr {
        id: 0,
        expr: Expr::Literal(LiteralValue::Null),
    };
    let target = call.target.as_deref().map(|target| match &target.expr {
        Expr::Ident(namespace) if namespace == "optional" => target.clone(),
        _ => null(),
    });
    let probe = IdedExpr {
        id: 0,
        expr: Expr::Call(CallExpr {
            func_name: name.clone(),
            target: target.map(Box::new),
            args: call.args.iter().map(|_| null()).collect(),
        }),
    };
    match cel::Context::with_env(Arc::clone(env)).resolve(&probe) {
        Err(ExecutionError::UndeclaredReference(_)) => {
            Err(format!("unknown function `{name}`").into())
        }
        _ => Ok(()),
    }
}
