//! Decides whether SQL only reads. Whatever it does not know to be a read is refused.

use std::ops::ControlFlow::{self, Break, Continue};

use serde::Deserialize;
use sqlparser::ast::{
    BinaryOperator, Expr, ObjectName, Query, Select, Statement, TableFactor, Visit, Visitor,
};
use sqlparser::dialect::{MySqlDialect, PostgreSqlDialect, SQLiteDialect};
use sqlparser::parser::Parser;
use sqlparser::tokenizer::Token;

use crate::functions;

/// Several hundred lines of SQL. It bounds the time and memory of a call.
const MAX_BYTES: usize = 32 * 1024;

/// Text whose meaning depends on the server. Whether a backslash escapes a quote is a setting,
/// and MySQL and MariaDB run these comments or not by version.
const AMBIGUOUS: [&str; 5] = ["\\'", "\\\"", "/*!", "/*M!", "\0"];

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Dialect {
    Mysql,
    Postgresql,
    Sqlite,
}

pub enum Refusal {
    Writes,
    Function,
    Ambiguous,
    Unreadable,
    TooLong,
}

pub fn check(sql: &str, dialect: Dialect, more_functions: &[String]) -> Result<(), Refusal> {
    if sql.len() > MAX_BYTES {
        return Err(Refusal::TooLong);
    }
    if AMBIGUOUS.iter().any(|text| sql.contains(text)) {
        return Err(Refusal::Ambiguous);
    }
    let statements = parse(sql, dialect).ok_or(Refusal::Unreadable)?;
    match statements.visit(&mut Reads { more_functions }) {
        Continue(()) => Ok(()),
        Break(refusal) => Err(refusal),
    }
}

fn parse(sql: &str, dialect: Dialect) -> Option<Vec<Statement>> {
    let parser = Parser::new(match dialect {
        Dialect::Mysql => &MySqlDialect {},
        Dialect::Postgresql => &PostgreSqlDialect {},
        Dialect::Sqlite => &SQLiteDialect {},
    });
    let mut parser = parser.try_with_sql(sql).ok()?;
    let statements = parser.parse_statements().ok()?;
    // The parser stops without complaint at a stray END, and what follows would go unseen.
    (parser.peek_token().token == Token::EOF).then_some(statements)
}

/// Sees every node, so also a write inside a WITH, a subquery or an EXPLAIN ANALYZE.
struct Reads<'a> {
    more_functions: &'a [String],
}

impl Reads<'_> {
    fn call(&self, name: &ObjectName) -> ControlFlow<Refusal> {
        let name = name.to_string();
        let more = self.more_functions.iter().map(String::as_str);
        let mut allowed = functions::WITHOUT_EFFECTS.split_whitespace().chain(more);
        let known = allowed.any(|function| function.eq_ignore_ascii_case(&name));
        require(known, Refusal::Function)
    }
}

impl Visitor for Reads<'_> {
    type Break = Refusal;

    fn pre_visit_statement(&mut self, statement: &Statement) -> ControlFlow<Refusal> {
        let reads = matches!(
            statement,
            Statement::Query(_)
                | Statement::Explain { .. }
                | Statement::ExplainTable { .. }
                | Statement::ShowColumns { .. }
                | Statement::ShowCreate { .. }
                | Statement::ShowDatabases { .. }
                | Statement::ShowTables { .. }
        );
        require(reads, Refusal::Writes)
    }

    fn pre_visit_query(&mut self, query: &Query) -> ControlFlow<Refusal> {
        require(query.locks.is_empty(), Refusal::Writes)
    }

    fn pre_visit_select(&mut self, select: &Select) -> ControlFlow<Refusal> {
        require(select.into.is_none(), Refusal::Writes)
    }

    fn pre_visit_expr(&mut self, expr: &Expr) -> ControlFlow<Refusal> {
        match expr {
            Expr::Function(function) => self.call(&function.name),
            Expr::BinaryOp {
                op: BinaryOperator::Assignment,
                ..
            } => Break(Refusal::Writes),
            _ => Continue(()),
        }
    }

    fn pre_visit_table_factor(&mut self, table: &TableFactor) -> ControlFlow<Refusal> {
        match table {
            TableFactor::Table {
                name,
                args: Some(_),
                ..
            }
            | TableFactor::Function { name, .. } => self.call(name),
            _ => Continue(()),
        }
    }
}

fn require(holds: bool, otherwise: Refusal) -> ControlFlow<Refusal> {
    if holds {
        Continue(())
    } else {
        Break(otherwise)
    }
}
