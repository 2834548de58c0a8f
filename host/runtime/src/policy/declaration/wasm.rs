//! The binding kind `hookcell.wasm`, whose `config` has the keys of an `[[interceptor]]` table.

use hookcell_core::{BoxError, Json, JsonKind, JsonRef};

use super::binding::Binding;
use crate::error::{LoadError, Place};
use crate::policy::interceptor::InterceptorConfig;
use crate::policy::interceptor_table::InterceptorTable;
use crate::policy::toml_source::TomlSource;

/// Keys that the binding itself has, under these names.
const OF_THE_BINDING: [(&str, &str); 4] = [
    ("name", "id"),
    ("at", "at"),
    ("timeout_ms", "timeout_ms"),
    ("on_error", "on_error"),
];

pub(super) fn resolve(binding: &Binding<'_>) -> Result<InterceptorConfig, BoxError> {
    let config = binding.config;
    if config.get("source").is_none() {
        return Err(
            "config.source is missing: give the path of a component, or \"builtin:<name>\"".into(),
        );
    }
    if let Some((key, own)) = OF_THE_BINDING
        .iter()
        .find(|(key, _)| config.get(key).is_some())
    {
        return Err(format!("config.{key} belongs beside `kind`, as `{own}`").into());
    }
    if config.get("mode").is_some() {
        return Err(
            "config.mode cannot be declared: the document has one mode for all bindings".into(),
        );
    }
    if config
        .get("grant")
        .is_some_and(|grant| grant.get("http").is_some())
    {
        return Err(
            "config.grant.http cannot be declared: only hookcell.toml grants the network".into(),
        );
    }
    // The messages of the table's reader quote values, so only the key is passed on.
    let bad = |key: &str| format!("config.{key} is unknown, or has a value that it cannot take");
    let about_key = |error: LoadError| bad(error.key().unwrap_or_default().trim_start_matches('.'));

    // Settings stay JSON, which has `null` and the exact digits of each number.
    let settings = config
        .get("settings")
        .map_or_else(Json::empty_object, JsonRef::to_json);
    if settings.view().kind() != JsonKind::Object {
        return Err(bad("settings").into());
    }
    let mut table = toml::Table::new();
    for (key, value) in config.members().filter(|(key, _)| *key != "settings") {
        table.insert(key.to_owned(), value.decode().map_err(|_| bad(key))?);
    }
    let text = table.to_string();
    let source = TomlSource::new(&text, binding.path);
    let table: InterceptorTable = source.parse().map_err(about_key)?;
    Ok(InterceptorConfig {
        settings,
        ..table.listed(&source, Place::default()).map_err(about_key)?
    })
}
