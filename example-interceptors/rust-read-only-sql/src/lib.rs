//! Lets an agent's SQL tools read, and nothing else.

mod functions;
mod sql;

use hookcell_guest::{Context, Description, Interceptor, Point, Result, Verdict};
use serde::Deserialize;

use sql::{Dialect, Refusal};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ReadOnlySql {
    tools: Vec<String>,
    dialect: Dialect,
    argument: Option<String>,
    #[serde(default)]
    functions: Vec<String>,
}

impl Interceptor for ReadOnlySql {
    type Settings = Self;

    fn new(settings: Self) -> Result<Self> {
        if settings.tools.is_empty() {
            return Err("`tools` is empty: list the tools that run SQL".into());
        }
        Ok(settings)
    }

    fn describe(&self) -> Description {
        Description::at([Point::PreToolCall])
    }

    fn intercept(&self, context: &Context) -> Result<Verdict> {
        if !self.tools.iter().any(|tool| context.tool() == Some(tool)) {
            return Ok(Verdict::allow());
        }
        let argument = self.argument.as_deref().unwrap_or("query");
        let key = argument.replace('~', "~0").replace('/', "~1");
        let Some(query) = context.text(&format!("/target/{key}")) else {
            let message = format!("Pass the SQL as a string in `{argument}`.");
            return Ok(Verdict::deny("sql_missing").with_message(message));
        };
        let checked = sql::check(&query, self.dialect, &self.functions);
        Ok(checked.map_or_else(deny, |()| Verdict::allow()))
    }
}

/// Messages reach the audit log, so they never quote the query.
fn deny(refusal: Refusal) -> Verdict {
    let (reason, message) = match refusal {
        Refusal::Writes => (
            "sql_not_read_only",
            "This database is read-only. Use SELECT, without INTO or row locks.",
        ),
        Refusal::Function => (
            "sql_function_not_allowed",
            "The query calls a function that may have side effects. Use standard functions only.",
        ),
        Refusal::Ambiguous => (
            "sql_ambiguous",
            "Write a quote inside a string as '', and leave out /*! */ comments.",
        ),
        Refusal::Unreadable => (
            "sql_unreadable",
            "The query could not be parsed. Check its syntax, or simplify it.",
        ),
        Refusal::TooLong => ("sql_too_long", "The query is too long. Shorten it."),
    };
    Verdict::deny(reason).with_message(message)
}

hookcell_guest::export!(ReadOnlySql);
