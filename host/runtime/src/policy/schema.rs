//! The JSON Schema of `hookcell.toml`, derived from the types that read it.

use schemars::Schema;
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use serde_json::Value;

use super::config::Config;
use super::document::Document;

impl Config {
    /// The JSON Schema of `hookcell.toml`. An interceptor's `settings` are open in it, since only
    /// the component knows them.
    pub fn json_schema() -> String {
        // TOML editors know draft 7, in which a `$ref` would hide the description beside it.
        let settings = SchemaSettings::draft07()
            .with(|settings| settings.inline_subschemas = true)
            .with_transform(RecursiveTransform(remove_null));
        let schema = settings.into_generator().into_root_schema_for::<Document>();
        format!("{:#}\n", schema.as_value())
    }
}

/// TOML has no null, so an editor must not offer one for an optional key.
fn remove_null(schema: &mut Schema) {
    if let Some(Value::Array(types)) = schema.get_mut("type") {
        types.retain(|name| name != "null");
        if let [only] = types.as_slice() {
            let only = only.clone();
            schema.insert("type".to_owned(), only);
        }
    }
    if let Some(Value::Object(default)) = schema.get_mut("default") {
        default.retain(|_, value| !value.is_null());
    }
    if schema.get("default").is_some_and(Value::is_null) {
        schema.remove("default");
    }
    if let Some(Value::Array(choices)) = schema.get_mut("anyOf") {
        choices.retain(|choice| choice["type"] != "null");
        if let [Value::Object(only)] = choices.as_slice() {
            let only = only.clone();
            schema.remove("anyOf");
            for (key, value) in only {
                schema.ensure_object().entry(key).or_insert(value);
            }
        }
    }
}
