//! The Agent Hooks conformance kit, run through the public API with real components.

mod agent;
mod golden;
mod report;
pub mod schema;
pub mod script;
mod tables;
mod vector;

use std::ops::RangeInclusive;

use agent_hooks::ctk_engine::{VectorResult, assert_vector};

use report::Report;
use schema::Schema;
use vector::Vector;

/// Runs the vectors with these numbers. Each family of vectors brings its own `run`.
async fn pass(
    numbers: RangeInclusive<u32>,
    count: usize,
    run: impl AsyncFn(&Vector, &Schema) -> VectorResult,
) {
    let (Some(vectors), Some(schema)) = (Vector::load(numbers), Schema::of_records()) else {
        return;
    };
    let mut report = Report::default();
    for vector in &vectors {
        report.add(run(vector, &schema).await);
    }
    println!("{report}");
    assert_eq!(report.passed(), count, "of {} vectors", vectors.len());
}

/// Plays a vector's scenario on a host that is configured in code.
async fn run_buffered(vector: &Vector, schema: &Schema) -> VectorResult {
    let (builder, seen) = vector.equip(vector.config());
    let host = builder.load().await.unwrap();
    let run = agent::play(&host, vector.scenario()).await;
    let mut result = assert_vector(&vector.value, &seen.lock().unwrap(), &run);
    let faults = run.records.iter().flat_map(|record| schema.faults(record));
    result.failures.extend(faults);
    result
}

#[tokio::test]
async fn vectors_001_to_105_pass_with_components() {
    pass(1..=105, 47, run_buffered).await;
}
