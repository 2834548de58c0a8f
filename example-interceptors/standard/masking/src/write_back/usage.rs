//! Tells a mask that stands in for a value from one that a text speaks of.

use crate::change::Change;
use crate::escapes;
use crate::file_kind::FileKind;
use crate::mask::Unwritable;
use crate::scan::run_back;

/// How much of a line before a mask is read. A bound keeps the time linear.
const MAX_LEAD: usize = 160;

const COMMENTS: [&str; 6] = ["#", "//", "/*", "* ", "<!--", "-- "];

/// Words of a text about masks.
const TOPIC_WORDS: [&str; 3] = ["mask", "redact", "placeholder"];

/// Words of code that checks for a mask.
const CHECK_WORDS: [&str; 2] = ["expect", "assert"];

/// How the names of secrets end.
const SECRET_NAMES: [&str; 6] = ["password", "passwd", "pass", "token", "secret", "key"];

/// What a mask in a change is taken for, in the order of growing danger.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Use {
    /// Docs or tests that speak of masks.
    Topic,
    /// Neither of the others.
    Unclear,
    /// It stands where a value would, outside docs and tests.
    Value,
}

/// The most dangerous use of a mask in what a change writes. `None` if it writes none.
pub fn worst(change: &Change, masks: Unwritable) -> Option<Use> {
    let texts = change.new.iter().filter(|text| masks.is_in(text));
    texts
        .filter_map(|text| worst_in(text, change.file, masks))
        .max()
}

fn worst_in(text: &str, file: FileKind, masks: Unwritable) -> Option<Use> {
    // So that `\n` in the format of `printf` ends a line.
    let text = escapes::blank(text.into());
    let (mut worst, mut previous, mut is_about_masks) = (None, 0, false);
    for span in masks.find(&text) {
        // A mask's own letters say nothing of the text, or of the next mask.
        let between = text[previous..span.start].to_ascii_lowercase();
        is_about_masks |= has_any(&between, &TOPIC_WORDS);
        let line = run_back(between.as_bytes(), between.len(), MAX_LEAD, |b| b != b'\n');
        let lead = between[between.ceil_char_boundary(line)..].trim_start();
        worst = worst.max(Some(use_after(lead, file)));
        previous = span.end;
    }
    is_about_masks |= has_any(&text[previous..].to_ascii_lowercase(), &TOPIC_WORDS);
    match file {
        FileKind::DocsOrTests if is_about_masks => Some(Use::Topic),
        _ => worst,
    }
}

/// `lead` is what stands before the mask on its line, in lower case.
fn use_after(lead: &str, file: FileKind) -> Use {
    let before_value = strip_opening(lead);
    let is_compared = before_value.ends_with("==") || before_value.ends_with("!=");
    let is_assigned = before_value.ends_with(['=', ':']) || before_value.ends_with("=>");
    let is_assigned = is_assigned && !is_compared;
    let in_name = |c: char| c.is_alphanumeric() || c == '_' || c == '-';
    let name = before_value
        .rsplit(|c| !in_name(c))
        .find(|it| !it.is_empty());
    let name = name.unwrap_or_default();
    let is_named = !is_compared && SECRET_NAMES.iter().any(|end| name.ends_with(end));
    let is_comment = COMMENTS.iter().any(|start| lead.starts_with(start));
    let is_meant = has_any(lead, &TOPIC_WORDS) || has_any(lead, &CHECK_WORDS);
    match file {
        // A fixture's password, or one in a runbook, is lost like any other.
        FileKind::DocsOrTests if is_assigned && !is_meant && !lead.contains('`') => Use::Unclear,
        FileKind::DocsOrTests => Use::Topic,
        FileKind::Code if (is_assigned || is_named) && !is_comment && !is_meant => Use::Value,
        FileKind::Configuration if has_any(name, &TOPIC_WORDS) && !is_named => Use::Unclear,
        FileKind::Configuration if is_assigned => Use::Value,
        FileKind::Configuration if !is_comment && (is_named || !is_in_sentence(lead)) => Use::Value,
        FileKind::Code | FileKind::Configuration => Use::Unclear,
    }
}

fn has_any(text: &str, words: &[&str]) -> bool {
    words.iter().any(|word| text.contains(word))
}

/// Without the quotes and the scheme that come between a name's `=` or `:` and its value.
fn strip_opening(lead: &str) -> &str {
    let is_opening = |c: char| c.is_whitespace() || "\"'`\\".contains(c);
    let lead = lead.trim_end_matches(is_opening);
    let schemes = ["bearer", "basic"];
    let without_scheme = schemes.iter().find_map(|it| lead.strip_suffix(it));
    without_scheme.map_or(lead, |lead| lead.trim_end_matches(is_opening))
}

/// Whether a mask follows three plain words.
fn is_in_sentence(lead: &str) -> bool {
    let lead = lead.trim_end_matches(['`', '\\']);
    let is_plain = |word: &&str| {
        word.trim_matches([',', '"'])
            .chars()
            .all(char::is_alphabetic)
    };
    lead.ends_with(' ') && lead.split_whitespace().rev().take_while(is_plain).count() >= 3
}
