//! The maskers on texts that hold no real secret, such as public source and test output.

use super::{builtin, parse, result};

/// The texts that a masker did not leave alone: the name of each, and its first changed line.
#[derive(Debug, Default)]
pub struct Alarms {
    /// How many texts there were.
    pub all: usize,
    /// Those that it changed.
    pub changed: Vec<String>,
    /// Those of them that stop a turn where an agent cannot replace the text.
    pub stopped: Vec<String>,
}

/// Puts each named text to `builtin:<guard>` as a tool's result.
pub async fn alarms(guard: &str, texts: &[(String, String)]) -> Alarms {
    let session = builtin(guard, "").await.session("alarms");
    let mut alarms = Alarms::default();
    for (name, text) in texts {
        alarms.all += 1;
        let outcome = session.emit(result(&text.as_str().into())).await;
        let shown = parse(outcome.target().expect("it proceeds").text());
        let mut lines = text.lines().zip(shown.as_str().expect("a text").lines());
        let Some((line, _)) = lines.find(|(before, after)| before != after) else {
            continue;
        };
        let place = format!("{name}: {:.160}", line.trim());
        let mut warnings = outcome.verdict().warnings.iter();
        if !warnings.any(|warning| warning.reason.as_deref() == Some("best_effort")) {
            alarms.stopped.push(place.clone());
        }
        alarms.changed.push(place);
    }
    alarms
}
