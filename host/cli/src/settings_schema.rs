//! Uses the JSON Schema that a plugin carries to explain its settings. The plugin alone decides
//! whether they load.

use anyhow::{Result, anyhow, ensure};
use hookcell::Json;
use jsonschema::error::ValidationErrorKind;
use jsonschema::{ValidationError, Validator};
use serde_json::Value;

/// The first few mistakes are enough to act on.
const MAX_MISTAKES: usize = 10;

/// Fails if `schema` is no JSON Schema, or refers to another document.
pub fn compile(schema: &Value) -> Result<Validator> {
    ensure!(schema.is_object(), "it must be a table");
    jsonschema::validator_for(schema).map_err(|error| anyhow!("it is no JSON Schema: {error}"))
}

/// A line for each way in which `settings` do not fit. None quotes a value, which may be a secret.
pub fn mistakes(schema: &Value, settings: &Json) -> Vec<String> {
    let (Ok(validator), Ok(settings)) = (compile(schema), serde_json::from_str(settings.text()))
    else {
        return Vec::new();
    };
    let errors = validator.iter_errors(&settings).take(MAX_MISTAKES);
    errors.map(|error| explain(schema, &error)).collect()
}

fn explain(schema: &Value, error: &ValidationError<'_>) -> String {
    let key = error.instance_path().as_str().replace('/', ".");
    // The path ends in the keyword that failed, and its parent describes the setting.
    let parent = error.schema_path().as_str().rsplit_once('/');
    let setting = parent.and_then(|(pointer, _)| schema.pointer(pointer));
    let setting = setting.unwrap_or(&Value::Null);
    let (problem, about) = match error.kind() {
        ValidationErrorKind::AdditionalProperties { unexpected } => {
            let known = setting["properties"].as_object().into_iter().flatten();
            let known = Vec::from_iter(known.map(|(name, _)| name.as_str())).join("`, `");
            let unknown = unexpected.join("`, `");
            let problem = format!("unknown key `{unknown}`, expected one of `{known}`");
            (problem, &Value::Null)
        }
        ValidationErrorKind::Required { property } => {
            let name = property.as_str().unwrap_or_default();
            (format!("`{name}` is missing"), &setting["properties"][name])
        }
        _ => (error.masked_with("the value").to_string(), setting),
    };
    match about["description"].as_str() {
        Some(description) => format!("settings{key}: {problem} ({description})"),
        None => format!("settings{key}: {problem}"),
    }
}

/// A line for each setting, as in `max (integer, required): The largest refund`.
pub fn outline(schema: &Value) -> Vec<String> {
    let describe = |(name, setting): (&String, &Value)| {
        let mut required = schema["required"].as_array().into_iter().flatten();
        let facts = [
            kind(setting),
            (required.any(|one| one == name)).then(|| "required".to_owned()),
            setting
                .get("default")
                .map(|value| format!("default {value}")),
        ];
        let facts = Vec::from_iter(facts.into_iter().flatten());
        let mut line = name.clone();
        if !facts.is_empty() {
            line += &format!(" ({})", facts.join(", "));
        }
        if let Some(description) = setting["description"].as_str() {
            line += &format!(": {description}");
        }
        line
    };
    let settings = schema["properties"].as_object().into_iter().flatten();
    settings.map(describe).collect()
}

fn kind(setting: &Value) -> Option<String> {
    if let Some(choices) = setting["enum"].as_array() {
        return Some(Vec::from_iter(choices.iter().map(Value::to_string)).join(" or "));
    }
    match (&setting["type"], kind_of_items(setting)) {
        (Value::String(_), Some(items)) => Some(format!("array of {items}")),
        (Value::String(name), None) => Some(name.clone()),
        (Value::Array(names), _) => {
            Some(Vec::from_iter(names.iter().filter_map(Value::as_str)).join(" or "))
        }
        _ => None,
    }
}

fn kind_of_items(setting: &Value) -> Option<String> {
    kind(setting.get("items")?)
}
