//! Evaluates expressions for `scripts/rules_conformance.py`, which knows the right answers.

use std::{env, fs};

use hookcell_guest::testing::{self, tool_call};
use hookcell_guest::{Context, Description, Interceptor, NoSettings, Result, Verdict, json};

use crate::compile::compile;
use crate::evaluate::Evaluator;
use crate::pattern::PatternCache;
use crate::value::Value;
use crate::variables::Variables;

type Json = hookcell_guest::Value;

/// An interceptor, since only those are given a context.
struct Driver;

impl Interceptor for Driver {
    type Settings = NoSettings;

    fn new(_: NoSettings) -> Result<Self> {
        Ok(Self)
    }

    fn describe(&self) -> Description {
        Description::everywhere()
    }

    fn intercept(&self, context: &Context) -> Result<Verdict> {
        let mut patterns = PatternCache::default();
        let mut evaluator = Evaluator::new(Variables::new(context), &mut patterns);
        let sources: Vec<String> = context.get("/target/sources")?.unwrap_or_default();
        let answers = sources.iter().map(|source| {
            match compile(source).map(|expr| evaluator.evaluate(&expr)) {
                Ok(Ok(value)) => typed(&value),
                Ok(Err(error)) => json!(["failed", error.to_string()]),
                Err(error) => json!(["refused", error.to_string()]),
            }
        });
        fs::write(
            env::var("RULES_ANSWERS")?,
            Json::from_iter(answers).to_string(),
        )?;
        Ok(Verdict::allow())
    }
}

/// The name of the value's type, and its contents.
fn typed(value: &Value) -> Json {
    let contents = match value {
        Value::Null => Json::Null,
        Value::Bool(value) => json!(value),
        Value::Int(number) => json!(number),
        Value::Uint(number) => json!(number),
        Value::Double(number) => json!(number.to_string()),
        Value::String(text) => json!(**text),
        Value::Bytes(bytes) => json!(**bytes),
        Value::List(list) => list.iter().map(|item| typed(&item)).collect(),
        Value::Map(map) => (map.keys())
            .map(|key| json!([typed(&key), map.get(&key).as_ref().map(typed)]))
            .collect(),
        Value::Type(name) => json!(name),
        Value::Optional(inner) => json!(inner.as_deref().map(typed)),
        Value::Timestamp(time) => json!(time.to_string()),
        Value::Duration(duration) => json!(duration.to_string()),
        Value::Command(_) | Value::Unknown(_) => unreachable!("the driver is no shell"),
    };
    json!([value.type_name(), contents])
}

#[test]
#[ignore = "`just rules-conformance` runs it"]
fn evaluate_a_file_of_expressions() -> Result<()> {
    let sources: Json = fs::read_to_string(env::var("RULES_SOURCES")?)?.parse()?;
    testing::load::<Driver>(json!({}))?.run(tool_call("driver", json!({"sources": sources})))?;
    Ok(())
}
