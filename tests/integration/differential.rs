//! Hookcell against the reference implementation, `agent-hooks-sdk`, on seeded random cases.

pub mod case;
mod exceptions;
mod oracle;
pub mod payload;
pub mod subject;
mod verdicts;

use std::collections::BTreeMap;
use std::ops::Range;

use hookcell::{Outcome, Point};
use serde_json::{Value, json};

use crate::conformance::schema::Schema;
use case::Case;
use exceptions::EXCEPTIONS;
use subject::{Guests, Shown, Subject};

/// What the cases must reach, or agreement would prove little.
const KINDS: &[&str] = &[
    "allow",
    "deny",
    "transform",
    "still liftable",
    "approval",
    "rejection",
    "asked twice",
    "rewritten",
    "rewritten, then denied",
    "fold truncated",
    "evaluate_only deny",
    "no identity",
    "host_error:approval_identity_mismatch",
    "host_error:approval_resolver_failed",
    "host_error:approval_unresolved",
    "host_error:composition_disagreement",
    "host_error:context_invalid",
    "host_error:interceptor_failed",
    "host_error:no_interceptor",
    "host_error:transform_conflict",
    "host_error:transform_invalid",
    "host_error:transform_target_forbidden",
    "host_error:verdict_invalid",
];

#[derive(Default)]
struct Tally(BTreeMap<String, usize>);

impl Tally {
    fn add(&mut self, kind: impl ToString) {
        *self.0.entry(kind.to_string()).or_default() += 1;
    }

    fn add_kinds(&mut self, outcome: &Outcome, shown: &Shown) {
        let (record, verdict) = (outcome.record(), outcome.verdict());
        self.add(record.interception_point);
        self.add(json!(record.composition));
        match verdict.host_error() {
            Some(error) => self.add(error),
            None => self.add(verdict.kind()),
        }
        if let Some(resolved_by) = json!(record.resolved_by).as_str() {
            self.add(resolved_by);
        }
        for (kind, reached) in [
            ("still liftable", verdict.is_liftable()),
            ("asked twice", shown.requests.len() > 1),
            ("rewritten", outcome.is_rewritten() && outcome.proceeds()),
            (
                "rewritten, then denied",
                outcome.is_rewritten() && !outcome.proceeds(),
            ),
            ("fold truncated", record.fold_truncated == Some(true)),
            (
                "evaluate_only deny",
                outcome.proceeds() && !verdict.permits(),
            ),
            ("no identity", record.identity_provider.is_none()),
        ] {
            if reached {
                self.add(kind);
            }
        }
    }

    fn assert_complete(&self) {
        let points = Point::ALL.map(Point::as_str);
        let exceptions = EXCEPTIONS.map(|(name, _)| name);
        for kind in [KINDS, &points, &exceptions].concat() {
            assert!(self.0.contains_key(kind), "never reached: {kind}");
        }
        let profiles = self.0.keys().filter(|kind| kind.contains("\"profile\""));
        assert_eq!(profiles.count(), 7, "every profile with every knob");
    }
}

/// The contract leaves the wording of a host's own messages open.
fn without_host_wording(mut record: Value) -> Value {
    let reason = record["verdict"]["reason"].as_str().unwrap_or_default();
    if reason.starts_with("host_error:") {
        record["verdict"].as_object_mut().unwrap().remove("message");
    }
    record
}

async fn agree(seeds: Range<u64>, guests: Guests) {
    let schema = Schema::of_records();
    let mut tally = Tally::default();
    for case in seeds.map(Case::new) {
        let subject = Subject::load(&case, guests).await;
        for emission in &case.emissions {
            let (outcome, mut shown) = subject.emit(&emission.text).await;
            let reference = oracle::emit(&case, emission).await;
            let mut expected = without_host_wording(reference.record);
            for (name, correct) in EXCEPTIONS {
                let before = expected.clone();
                correct(&mut expected, &reference.returned);
                if expected != before {
                    tally.add(name);
                }
            }

            let about = || format!("seed {}: {emission:?}", case.seed);
            let record = json!(outcome.record());
            if let Some(schema) = &schema {
                assert_eq!(schema.faults(&record), [""; 0], "{}", about());
            }
            let record = without_host_wording(record);
            assert!(
                record == expected,
                "\nours {record}\nSDK  {expected}\n{}",
                about()
            );
            let target = outcome.target().map(|target| json!(target));
            assert_eq!(target, reference.target, "{}", about());
            if !outcome.record().composition.is_sequential() {
                shown.contexts.sort_by(|a, b| a.0.cmp(&b.0));
            }
            assert_eq!(shown, reference.shown, "{}", about());
            tally.add_kinds(&outcome, &shown);
        }
    }
    println!("{:#?}", tally.0);
    tally.assert_complete();
}

#[tokio::test]
async fn components_agree_with_the_reference() {
    agree(0..200, Guests::Components).await;
}

#[tokio::test]
async fn native_interceptors_agree_with_the_reference() {
    agree(200..600, Guests::Native).await;
}
