//! Results by part, as a conformance claim lists them (§13.1).

use std::collections::BTreeMap;
use std::fmt;

use agent_hooks::ctk_engine::VectorResult;

#[derive(Default)]
pub struct Report(BTreeMap<String, Vec<VectorResult>>);

fn passed(result: &&VectorResult) -> bool {
    result.status == "pass" && result.failures.is_empty()
}

impl Report {
    pub fn add(&mut self, result: VectorResult) {
        let part = match result.part.as_str() {
            "" => "(no part)",
            part => part,
        };
        self.0.entry(part.to_owned()).or_default().push(result);
    }

    pub fn passed(&self) -> usize {
        self.0.values().flatten().filter(passed).count()
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (part, results) in &self.0 {
            let count = results.iter().filter(passed).count();
            writeln!(f, "{part:36} {count:2} of {:2} pass", results.len())?;
            for result in results.iter().filter(|result| !passed(result)) {
                writeln!(f, "  {}: {}", result.id, result.title)?;
                for failure in &result.failures {
                    writeln!(f, "    {failure}")?;
                }
            }
        }
        Ok(())
    }
}
