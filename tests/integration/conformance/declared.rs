//! Loads a vector's host declaration, with the kit's registry.

use agent_hooks::ctk_engine::LoadRecord;
use hookcell::{Config, JsonRef, LoadError, Registry};
use serde_json::Value;

use super::vector::Vector;

fn registry(vector: &Vector) -> Registry {
    let scripted = vector.interceptors();
    let registry = Registry::default().reserved_kind("ctk.scripted", move |binding| {
        let index = binding.config.get("script").and_then(JsonRef::as_u64);
        let script = index.and_then(|index| scripted.get(index as usize));
        Ok(script.ok_or("config.script is no script's index")?.clone())
    });
    registry.resolver("ctk-scripted", vector.resolver())
}

/// Takes each way to a configuration: from text, from a file, and from a value.
pub fn load(vector: &Vector, document: JsonRef<'_>) -> (Option<Config>, Option<LoadRecord>) {
    let (registry, scratch) = (registry(vector), tempfile::tempdir().unwrap());
    let path = scratch.path().join("host.json");
    std::fs::write(&path, document.pretty()).unwrap();
    let value: Value = document.decode().unwrap();
    let [text, file, value] = [
        Config::from_declaration(document.text(), &path, &registry),
        Config::from_declaration_file(&path, &registry),
        Config::from_declaration(&value.to_string(), &path, &registry),
    ];
    let class = |error: &LoadError| error.refusal().unwrap().class.to_string();
    let form = |loaded: &Result<Config, _>| format!("{:?}", loaded.as_ref().map_err(class));
    let record = LoadRecord {
        outcome: text.as_ref().map_or("refused", |_| "accepted").to_owned(),
        class: text.as_ref().err().map(class),
        paths_equivalent: Some(form(&text) == form(&file) && form(&text) == form(&value)),
        detail: text.as_ref().err().map(ToString::to_string),
    };
    (text.ok(), Some(record))
}
