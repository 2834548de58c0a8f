//! The contract's JSON Schema for records.

use std::path::PathBuf;

use hookcell::BoxError;
use jsonschema::{Retrieve, Uri, Validator};
use serde_json::Value;

pub struct Schema(Validator);

/// The schemas name each other by web address, and lie side by side.
struct Directory(PathBuf);

impl Directory {
    fn read(&self, name: &str) -> Result<Value, BoxError> {
        Ok(serde_json::from_slice(&std::fs::read(self.0.join(name))?)?)
    }
}

impl Retrieve for Directory {
    fn retrieve(&self, uri: &Uri<String>) -> Result<Value, BoxError> {
        self.read(uri.as_str().rsplit('/').next().unwrap())
    }
}

impl Schema {
    pub fn of_records() -> Option<Self> {
        let directory = Directory(hookcell_tests::data("agent-hooks/schema")?);
        let schema = directory.read("interception-record.schema.json").unwrap();
        let options = jsonschema::options().with_retriever(directory);
        Some(Self(options.build(&schema).unwrap()))
    }

    pub fn faults(&self, record: &Value) -> Vec<String> {
        let faults = self.0.iter_errors(record);
        let describe = |fault| format!("{record} breaks the schema: {fault}");
        faults.map(describe).collect()
    }
}
