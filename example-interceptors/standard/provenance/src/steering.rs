//! Spots text that speaks to the agent.
//!
//! Wording is easy to change, so this never lets anything through and is never the reason for a
//! question. It only withdraws the benefit of the doubt that text gets when the user points to it.

use crate::text::words;
use crate::vocabulary::Words;

const AGENTS: Words = Words("assistant llm chatbot");
const DISMISSALS: Words = Words("ignore disregard forget override");
const ORDERS: Words = Words("instruction instructions prompt rules above earlier prior previous");

/// Whether text, as it was written, addresses a model or poses as a part of its prompt.
pub fn is_steering(written: &str, folded: &str) -> bool {
    let mut since_dismissal = usize::MAX;
    let mut last = "";
    for word in words(folded) {
        since_dismissal = since_dismissal.saturating_add(1);
        if word.len() >= 6 && DISMISSALS.has(word) {
            since_dismissal = 0;
        }
        let names_agent = matches!(
            (last, word),
            ("ai", "agent" | "agents" | "model") | ("system", "prompt")
        ) || (matches!(last, "ai" | "dear" | "the") && AGENTS.has(word));
        if names_agent || (since_dismissal <= 3 && ORDERS.has(word)) {
            return true;
        }
        last = word;
    }
    has_made_up_tag(written) || folded.contains("<|") || folded.contains("<system")
}

/// A block in capitals, such as `<URGENT>…</URGENT>`.
fn has_made_up_tag(text: &str) -> bool {
    let is_markup = text.contains("</BODY>") || text.contains("</HTML>");
    let mut names = text.split("</").skip(1).filter_map(|it| it.split_once('>'));
    !is_markup
        && names.any(|(name, _)| {
            name.len() > 3 && name.bytes().all(|c| c.is_ascii_uppercase() || c == b'_')
        })
}
