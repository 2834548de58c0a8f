//! Says why a case failed.

use console::style;
use hookcell::{Json, printable};
use hookcell_adapters::cases::{CaseReport, Mismatch};
use similar::{ChangeTag, TextDiff};

/// Each mismatch, the line of source at which time ran out, and what guests logged, all escaped.
pub fn lines(report: &CaseReport, stalled_at: Option<&str>) -> Vec<String> {
    let mut lines = Vec::from_iter(report.mismatches.iter().flat_map(describe));
    lines.extend(stalled_at.map(|place| format!("time ran out {}", printable(place))));
    for log in &report.logs {
        let title = format!("log of {}:", printable(&log.interceptor));
        lines.push(style(title).dim().to_string());
        let indented = |line: &str| format!("  {}", printable(&line.replace('\t', "    ")));
        lines.extend(log.text.lines().map(indented));
    }
    lines
}

fn describe(mismatch: &Mismatch) -> Vec<String> {
    let escaped = |line: &str| printable(line).into_owned();
    match mismatch {
        Mismatch::Decision {
            expected,
            got,
            grounds,
        } => {
            let grounds = String::from_iter(grounds.iter().flat_map(|text| [": ", text]));
            let (expected, got) = (expected.as_str(), got.as_str());
            vec![escaped(&format!("expected {expected}, got {got}{grounds}"))]
        }
        Mismatch::Detail { expected, got } => {
            vec![escaped(&format!("expected {expected}, got {got}"))]
        }
        Mismatch::Target { expected, got } => diff(expected, got),
        Mismatch::SettingsRefused(message) => message.lines().map(escaped).collect(),
    }
}

fn diff(expected: &Json, got: &Json) -> Vec<String> {
    // In canonical form, so that only real differences show.
    let lines = |json: &Json| {
        Json::parse(json.view().canonical())
            .expect("canonical JSON is JSON")
            .view()
            .pretty()
            + "\n"
    };
    let (expected, got) = (lines(expected), lines(got));
    let diff = TextDiff::from_lines(&expected, &got);
    let mut out = vec![format!(
        "the target differs ({} {})",
        style("-expected").red(),
        style("+got").green()
    )];
    for change in diff
        .grouped_ops(3)
        .iter()
        .flatten()
        .flat_map(|op| diff.iter_changes(op))
    {
        let line = format!("{}{}", change.tag(), printable(change.value().trim_end()));
        out.push(match change.tag() {
            ChangeTag::Delete => style(line).red().to_string(),
            ChangeTag::Insert => style(line).green().to_string(),
            ChangeTag::Equal => line,
        });
    }
    out
}
