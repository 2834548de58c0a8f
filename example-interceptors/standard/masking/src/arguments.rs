//! The values that a tool call would put somewhere new.

use std::collections::{BTreeMap, BTreeSet};

use hookcell_guest::{Context, Result};
use setting::Exemptions;
use tool_call::{ToolCall, agent_place};

use crate::{Detector, Masker, change, embedded};

/// The kinds of the likely real values in a call's arguments, which are JSON text. A value that an
/// edit removes from its file, or leaves where it is, does not count. Nor does one in an exempt
/// command.
pub fn exposed_kinds(
    context: &Context,
    arguments: &str,
    detector: &dyn Detector,
    exemptions: &Exemptions,
) -> Result<BTreeSet<&'static str>> {
    let mut masker = Masker::of_likely_real(detector);
    // Each value's kind, and how many of its occurrences are not yet explained.
    let mut found = BTreeMap::<String, (&'static str, usize)>::new();
    embedded::texts(arguments, |name, text| {
        for (span, kind) in masker.locate(name, text) {
            found.entry(text[span].into()).or_insert((kind, 0)).1 += 1;
        }
    });
    if found.is_empty() {
        return Ok(BTreeSet::new());
    }
    let mut values = |texts: &[String]| {
        let mut values = Vec::new();
        for text in texts {
            let spans = masker.locate("", text).into_iter();
            values.extend(spans.map(|(span, _)| text[span].to_owned()));
        }
        values
    };
    let mut explained = values(&exempt_commands(context, exemptions)?);
    for change in change::changes(context, arguments)? {
        let old = values(&change.old);
        if old.is_empty() {
            continue;
        }
        let (in_file, new) = (BTreeSet::from_iter(&old), values(&change.new));
        let kept = new.iter().filter(|value| in_file.contains(value));
        explained.extend(old.iter().chain(kept).cloned());
    }
    for value in &explained {
        if let Some((_, count)) = found.get_mut(value) {
            *count = count.saturating_sub(1);
        }
    }
    let exposed = found.into_values().filter(|(_, count)| *count > 0);
    Ok(exposed.map(|(kind, _)| kind).collect())
}

/// The text of each exempt command that the call runs.
fn exempt_commands(context: &Context, exemptions: &Exemptions) -> Result<Vec<String>> {
    let agent = agent_place(context, None, None);
    let allowed = exemptions.commands(&agent);
    if allowed.is_empty() {
        return Ok(Vec::new());
    }
    let call = ToolCall::of(context, &agent)?;
    let reading = call.and_then(|call| call.read_commands_with(&allowed, |it| it));
    let occurring = reading.into_iter().flat_map(|it| it.allowed);
    Ok(occurring.map(|at| allowed[at].script.clone()).collect())
}
