//! The Agent Hooks conformance kit, run through the public API with real components.

mod agent;
mod declared;
mod golden;
mod report;
pub mod schema;
pub mod script;
mod tables;
mod vector;

use agent_hooks::ctk_engine::{RunRecord, VectorResult, assert_vector};

use report::Report;
use schema::Schema;
use vector::Vector;

async fn run(vector: &Vector, schema: &Schema) -> VectorResult {
    let (config, load) = match vector.declaration() {
        Some(document) => declared::load(vector, document),
        None => (Some(vector.config()), None),
    };
    let Some(config) = config else {
        let refused = RunRecord {
            load,
            ..RunRecord::default()
        };
        return assert_vector(&vector.value, &[], &refused);
    };
    let (builder, seen) = vector.equip(config);
    let played = agent::play(builder, vector.scenario()).await;
    let run = RunRecord { load, ..played.run };
    let mut result = assert_vector(&vector.value, &seen.lock().unwrap(), &run);
    let faults = run.records.iter().flat_map(|record| schema.faults(record));
    result.failures.extend(faults);

    // The kit's Rust runner leaves these two expectations to a host that streams.
    let expect = &vector.value["expect"];
    if expect["released_output"]
        .as_str()
        .is_some_and(|text| text != played.released)
    {
        result
            .failures
            .push(format!("released {:?}", played.released));
    }
    let withheld = expect["persisted_must_not_contain"]
        .as_array()
        .into_iter()
        .flatten();
    let kept = format!("{} {} {:?}", played.released, played.history, run.records);
    for text in withheld.filter(|text| kept.contains(text.as_str().unwrap())) {
        result.failures.push(format!("kept {text}"));
    }
    result
}

#[tokio::test]
async fn all_75_vectors_pass_with_components() {
    let (Some(vectors), Some(schema)) = (Vector::load(), Schema::of_records()) else {
        return;
    };
    let mut report = Report::default();
    for vector in &vectors {
        report.add(run(vector, &schema).await);
    }
    println!(
        "{report}{:36} {:2} of {:2} pass",
        "all",
        report.passed(),
        vectors.len()
    );
    assert_eq!((report.passed(), vectors.len()), (75, 75));
}
