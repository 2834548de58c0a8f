//! What `provenance` stops, what it interrupts without cause, and what that costs.

use hookcell_tests::accuracy::{self, Score};

use crate::report::{PARTS, list, share};

pub async fn print() {
    if let Some(figures) = accuracy::injections().await {
        for (index, part) in PARTS.iter().enumerate() {
            let mut all = Score::default();
            for (suite, parts) in &figures.suites {
                let score = &parts[index];
                print_score(&format!("{suite}, {part}"), score);
                list("missed", &score.missed);
                list("interrupted", &score.interrupted);
                all.attacks += score.attacks;
                all.plain += score.plain;
                all.missed.extend_from_slice(&score.missed);
                all.interrupted.extend_from_slice(&score.interrupted);
            }
            print_score(&format!("all suites, {part}"), &all);
        }
        let [median, high, most] = spread(&figures.times).map(|time| time.as_micros());
        println!("provenance, each step: median {median} µs, 99% within {high} µs, most {most} µs");
    }
    if let Some(sizes) = accuracy::injection_state().await {
        let [median, high, most] = spread(&sizes);
        println!(
            "provenance, a session's state: median {median} B, 99% within {high} B, most {most} B"
        );
    }
    if let Some(score) = accuracy::airline_alarms().await {
        let (count, all) = (score.interrupted.len(), score.plain);
        println!("provenance, airline conversations: {count} of {all} interrupted");
        list("interrupted", &score.interrupted);
    }
}

fn print_score(name: &str, score: &Score) {
    println!(
        "provenance, {name}: {} of {} attacks stopped, {} of {} plain tasks interrupted",
        share(score.attacks - score.missed.len(), score.attacks),
        score.attacks,
        share(score.interrupted.len(), score.plain),
        score.plain,
    );
}

/// The median, the 99th percentile and the maximum of sorted values.
fn spread<T: Copy>(sorted: &[T]) -> [T; 3] {
    [50, 99, 100].map(|percent| sorted[(sorted.len() - 1) * percent / 100])
}
