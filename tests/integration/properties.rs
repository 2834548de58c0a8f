//! What holds for every stack and every verdict, checked on the differential test's cases.

use fastrand::Rng;
use hookcell::{Decision, HostError, Mode, OnConflict, Profile};
use serde_json::json;

use crate::differential::case::{Case, profile};
use crate::differential::payload::{MARK, pick};
use crate::differential::subject::{Guests, Subject};

/// A quarter of the cases run as components, which take longer to load.
fn cases(count: u64) -> impl Iterator<Item = (Case, Guests)> {
    (0..count).map(|n| {
        let guests = if n % 4 == 0 {
            Guests::Components
        } else {
            Guests::Native
        };
        (Case::new(10_000 + n), guests)
    })
}

#[tokio::test]
async fn no_verdict_changes_the_profile() {
    for (case, guests) in cases(100) {
        let subject = Subject::load(&case, guests).await;
        for emission in &case.emissions {
            let (outcome, shown) = subject.emit(&emission.text).await;
            let (record, configured) = (outcome.record(), case.composition.at(emission.point));
            assert_eq!(record.composition, configured, "seed {}", case.seed);

            // The profile is obeyed as well as named.
            let ran = shown.contexts.len();
            if !configured.is_sequential() && ran > 0 {
                assert_eq!(ran, record.interceptors_registered, "seed {}", case.seed);
                let same = shown.contexts.windows(2).all(|pair| pair[0].1 == pair[1].1);
                assert!(same, "seed {}", case.seed);
            } else {
                let names = record.verdicts.iter().map(|summary| &*summary.name);
                let in_order = names.eq(shown.contexts.iter().map(|(name, _)| name.as_str()));
                assert!(in_order, "seed {}", case.seed);
            }
        }
    }
}

/// On one thread, so that the order in which native interceptors finish follows from the seed.
#[tokio::test]
async fn a_parallel_result_does_not_depend_on_timing() {
    let mut reordered = 0;
    for (mut case, guests) in cases(40) {
        let rng = &mut Rng::with_seed(case.seed);
        let parallel = std::iter::repeat_with(|| profile(rng)).find(|p| !p.is_sequential());
        case.composition = parallel.unwrap().into();
        let mut slowed = case.clone();
        for rule in slowed.emissions.iter_mut().flat_map(|e| &mut e.rules) {
            rule["work"] = json!(match guests {
                // Milliseconds of work, so that the guest is interrupted now and then.
                Guests::Components => pick(rng, &[0, 0, 3_000_000]),
                Guests::Native => rng.u64(..8),
            });
        }
        let prompt = Subject::load(&case, guests).await;
        let slow = Subject::load(&slowed, guests).await;
        for emission in &case.emissions {
            let (first, first_shown) = prompt.emit(&emission.text).await;
            let (second, second_shown) = slow.emit(&emission.text).await;
            assert_eq!(json!(first), json!(second), "seed {}", case.seed);
            assert_eq!(first_shown.requests, second_shown.requests);
            reordered += usize::from(first_shown.contexts != second_shown.contexts);
        }
    }
    println!("{reordered} finished in another order");
    assert!(reordered > 50, "only {reordered} finished in another order");
}

#[tokio::test]
async fn no_plain_deny_is_overridden_outside_on_disagreement_approval() {
    let (mut upheld, mut lifted) = (0, 0);
    for (mut case, guests) in cases(160) {
        // The worst case: an approver who says yes to everything.
        (case.mode, case.has_resolver) = (Mode::Enforce, true);
        for emission in &mut case.emissions {
            let yes = json!({"outcome": "approve", "verdict": {"decision": "allow"}});
            emission.answers.fill(yes);
        }
        let subject = Subject::load(&case, guests).await;
        for emission in &case.emissions {
            let (outcome, shown) = subject.emit(&emission.text).await;
            // Judged by the script, so that a deny which the host lost would count too.
            let denied = shown.contexts.iter().any(|(name, _)| {
                let place: usize = name.trim_start_matches("guard-").parse().unwrap();
                emission.rules[place].get("return").is_none_or(|verdict| {
                    verdict["decision"] == "deny" && verdict.get("approval").is_none()
                })
            });
            if !denied {
                continue;
            }
            let on_disagreement = OnConflict::Approval;
            if case.composition.at(emission.point) == (Profile::Unanimous { on_disagreement }) {
                assert!(!outcome.proceeds() || shown.requests.len() == 1);
                lifted += usize::from(outcome.proceeds());
            } else {
                assert_eq!(
                    outcome.verdict().decision,
                    Decision::Deny,
                    "seed {}",
                    case.seed
                );
                assert!(outcome.target().or(outcome.target_if_approved()).is_none());
                upheld += 1;
            }
        }
    }
    assert!(
        upheld > 200 && lifted > 10,
        "{upheld} upheld, {lifted} lifted"
    );
}

/// Ways to break a context at a place where an error message might quote it.
fn damaged(rng: &mut Rng, context: &str) -> String {
    let with = |members: &str| format!("{{{members},{}", &context[1..]);
    match rng.u32(..6) {
        0 => context[..context.floor_char_boundary(rng.usize(..context.len()))].to_owned(),
        1 => with(&format!(r#""{MARK}":1,"{MARK}":2"#)),
        2 => with(&format!(r#""x":{MARK}"#)),
        3 => with(&format!(r#""x":"{MARK}\ud800""#)),
        4 => context.replacen(MARK, &format!("{MARK}!"), 1),
        _ => {
            let mut context: serde_json::Value = serde_json::from_str(context).unwrap();
            let members = [
                "spec",
                "interception_point",
                "timestamp",
                "sequence",
                "session",
            ];
            context[pick(rng, &members)] = json!(MARK);
            context.to_string()
        }
    }
}

#[tokio::test]
async fn no_record_holds_payload() {
    let (mut refused, mut failed) = (0, 0);
    for (case, guests) in cases(100) {
        let rng = &mut Rng::with_seed(case.seed);
        let subject = Subject::load(&case, guests).await;
        for emission in &case.emissions {
            for context in [&emission.text, &damaged(rng, &emission.text)] {
                let (outcome, _) = subject.emit(context).await;
                // An outcome's debug form is meant for logs too.
                let kept = format!("{} {outcome:?}", json!(outcome.record()));
                assert!(!kept.contains(MARK), "seed {}: {kept}", case.seed);
                let error = outcome.verdict().host_error();
                refused += usize::from(error == Some(HostError::ContextInvalid));
                failed += usize::from(error == Some(HostError::InterceptorFailed));
            }
        }
    }
    assert!(
        refused > 1000 && failed > 20,
        "{refused} refused, {failed} failed"
    );
}
