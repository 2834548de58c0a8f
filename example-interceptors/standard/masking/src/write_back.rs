//! Stops a mask from being written where the real value was.

use std::ops::Range;

use hookcell_guest::{Context, Result, Verdict};

use crate::change::{self, Change};
use crate::file_kind::FileKind;
use crate::scan::{ends_with, run_back};
use crate::settings::WriteMasks;
use crate::{embedded, escapes, mask};

/// The label of a session in which the model was shown a mask.
pub const SHOWN: &str = "mask_shown";

pub const REASON: &str = "mask_written_back";

/// How much of a line before a mask is read. A bound keeps the time linear.
const MAX_LEAD: usize = 160;

const COMMENTS: [&str; 6] = ["#", "//", "/*", "* ", "<!--", "-- "];

/// On the line of a mask, they show that the mask itself is meant.
const TELLING_WORDS: [&str; 5] = ["mask", "redact", "placeholder", "expect", "assert"];

/// What a mask in a change is taken for, in the order of growing danger.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Use {
    /// Docs or tests that speak of masks.
    Topic,
    /// Neither of the others.
    Unclear,
    /// It stands where a value would, outside docs and tests.
    Value,
}

/// The objection to a call with these arguments, as JSON text, if it writes a mask.
/// `guard` is the name of the interceptor, for the message.
pub fn judge(
    context: &Context,
    arguments: &str,
    setting: WriteMasks,
    guard: &str,
) -> Result<Option<Verdict>> {
    if setting == WriteMasks::Allow || !holds_mask(arguments) {
        return Ok(None);
    }
    let changes = change::changes(context, arguments)?;
    let Some(worst) = changes.iter().filter_map(worst_use).max() else {
        return Ok(None);
    };
    let was_shown = context.labels()?.iter().any(|label| label == SHOWN);
    let why = match (was_shown, worst) {
        (false, Use::Topic | Use::Unclear) => return Ok(None),
        (false, Use::Value) => {
            "This call writes a mask where a value belongs. If the mask comes from an earlier \
             session, it would replace the real value, which would be lost."
        }
        (true, Use::Topic) => {
            "This call writes a mask into docs or tests, and values were masked in this session. \
             If the mask stands for one of them, the real value would be lost."
        }
        (true, _) => {
            "This call writes a mask, or hands one to a program. The mask only hides a value from \
             you: the real one is still in the file, and would be lost."
        }
    };
    let verdict = match was_shown && worst != Use::Topic && setting == WriteMasks::Deny {
        true => Verdict::deny(REASON),
        false => Verdict::escalate(REASON),
    };
    Ok(Some(verdict.with_message(format!(
        "{why} Do not rewrite the whole file. Make a small edit whose old and new text both leave \
         out the masked value, or use `sed -i` on the other lines, and do not delete or guess the \
         value. To copy it, use a command that reads it from its file. If the mask itself is \
         meant, the user can set `write_masks = \"allow\"` in the settings of `{guard}`."
    ))))
}

fn holds_mask(arguments: &str) -> bool {
    let mut found = false;
    if mask::may_be_in_json(arguments) {
        embedded::texts(arguments, |_, text| found = found || mask::is_in(text));
    }
    found
}

fn worst_use(change: &Change) -> Option<Use> {
    let texts = change.new.iter().filter(|text| mask::is_in(text));
    let uses = texts.filter_map(|text| {
        // So that `\n` in the format of `printf` ends a line.
        let text = escapes::blank(text.into());
        let mut previous = 0;
        let uses = mask::find(&text).map(|Range { start, end }| {
            let line = run_back(text.as_bytes(), start, MAX_LEAD, |b| b != b'\n');
            // The word "REDACTED" in an earlier mask says nothing of this one.
            let from = text.ceil_char_boundary(line.max(previous));
            previous = end;
            use_after(text[from..start].trim_start(), change.file)
        });
        uses.max()
    });
    uses.max()
}

/// `lead` is what stands before the mask on its line.
fn use_after(lead: &str, file: FileKind) -> Use {
    let lower = lead.to_ascii_lowercase();
    let is_meant = TELLING_WORDS.iter().any(|word| lower.contains(word));
    let is_comment = COMMENTS.iter().any(|start| lead.starts_with(start));
    let before_value = strip_opening(&lower);
    let is_comparison = before_value.ends_with("==") || before_value.ends_with("!=");
    let is_assigned = before_value.ends_with(['=', ':']) || before_value.ends_with("=>");
    let is_assigned = is_assigned && !is_comparison && !is_meant;
    match file {
        // A fixture's password, or one in a runbook, is lost like any other.
        FileKind::DocsOrTests if is_assigned && !lead.contains('`') => Use::Unclear,
        FileKind::DocsOrTests => Use::Topic,
        _ if is_comment || is_meant => Use::Unclear,
        FileKind::Code if is_assigned => Use::Value,
        FileKind::Configuration if is_assigned || !is_in_sentence(&lower) => Use::Value,
        FileKind::Code | FileKind::Configuration => Use::Unclear,
    }
}

/// Without the quotes and the scheme that come between a name's `=` or `:` and its value.
fn strip_opening(lead: &str) -> &str {
    let is_opening = |c: char| c.is_whitespace() || "\"'`\\".contains(c);
    let lead = lead.trim_end_matches(is_opening);
    let schemes = ["bearer", "basic"];
    let without_scheme = schemes.iter().find_map(|it| lead.strip_suffix(it));
    without_scheme.map_or(lead, |lead| lead.trim_end_matches(is_opening))
}

/// Whether a mask follows three plain words, the last of which names no secret as it does in `.netrc`.
fn is_in_sentence(lead: &str) -> bool {
    let lead = lead.trim_end_matches(['`', '\\']);
    let is_plain = |word: &&str| {
        word.trim_matches([',', '"'])
            .chars()
            .all(char::is_alphabetic)
    };
    let words = lead.split_whitespace().rev().take_while(is_plain);
    let names = ["password", "passwd", "token", "secret", "key"];
    let is_named = |name: &&str| ends_with(lead.trim_end().as_bytes(), name);
    lead.ends_with(' ') && words.count() >= 3 && !names.iter().any(is_named)
}
