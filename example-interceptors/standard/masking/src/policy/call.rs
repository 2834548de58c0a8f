//! The verdict on a tool call: what is restored or masked in it, and what stops it.

use hookcell_guest::{Context, Decision, Result, Verdict};

use super::{Policy, target, transform};
use crate::mask::Unwritable;
use crate::settings::{ToolArguments, WriteMasks};
use crate::{Detector, Masker, arguments, reversible, write_back};

impl Policy {
    pub(super) fn judge_call(&self, context: &Context, detector: &dyn Detector) -> Result<Verdict> {
        let target = target(context);
        let masking = (self.tool_arguments == ToolArguments::Mask).then_some(detector);
        let rewrite = |masker: &mut Masker| self.rewrite_call(&target, masker);
        let (rewritten, unwritable) = match &self.reversible {
            Some(reversible) if reversible.restores(context) => {
                let may_mask = self.write_masks == WriteMasks::Allow;
                let restored = reversible.restore(context, masking, may_mask, &rewrite)?;
                (restored, Unwritable::Masks)
            }
            reversible => (
                masking.and_then(|detector| rewrite(&mut Masker::new(detector))),
                match reversible {
                    Some(_) => Unwritable::MasksAndPlaceholders,
                    None => Unwritable::Masks,
                },
            ),
        };
        let name = self.wording.name;
        let written_back = write_back::judge(context, &target, unwritable, self.write_masks, name)?;
        let exposed = self.judge_values(context, &target, detector)?;
        let objection = written_back.into_iter().chain(exposed).reduce(both);
        Ok(match (rewritten, objection) {
            (Some(refusal), Some(objection)) if refusal.decision() == Decision::Deny => {
                both(refusal, objection)
            }
            // An approval would let the call run without the rewrite.
            (Some(_), Some(objection)) => {
                let deny = Verdict::deny(objection.reason().unwrap_or_default());
                both(objection, deny)
            }
            (Some(verdict), None) | (None, Some(verdict)) => verdict,
            (None, None) if self.reversible.is_some() => reversible::unrestored(&target),
            (None, None) => Verdict::allow(),
        })
    }

    /// The objection to the real values in a call, if `tool_arguments` has one.
    fn judge_values(
        &self,
        context: &Context,
        target: &str,
        detector: &dyn Detector,
    ) -> Result<Option<Verdict>> {
        let objection = match self.tool_arguments {
            ToolArguments::Allow | ToolArguments::Mask => return Ok(None),
            ToolArguments::Escalate => Verdict::escalate(self.wording.blocked_reason),
            ToolArguments::Deny => Verdict::deny(self.wording.blocked_reason),
        };
        let kinds = arguments::exposed_kinds(context, target, detector, &self.exemptions)?;
        Ok((!kinds.is_empty()).then(|| {
            objection.with_message(format!(
                "The arguments hold: {}. {} The user can let a made-up value through with \
                 `hookcell allow`.",
                Vec::from_iter(kinds).join(", "),
                self.wording.blocked_advice
            ))
        }))
    }

    fn rewrite_call(&self, target: &str, masker: &mut Masker) -> Option<Verdict> {
        let transform = transform(target, masker)?;
        let (kinds, advice) = (masker.kinds(), self.wording.masked_advice);
        if kinds.is_empty() {
            return Some(transform.with_reason(reversible::RESTORED));
        }
        let message =
            format!("Masked: {kinds}. The tool gets the mask in place of the value. {advice}");
        Some(self.explain(transform, masker, message))
    }
}

/// The stricter of two objections, with both messages, so that an approval of one hides no other.
fn both(first: Verdict, second: Verdict) -> Verdict {
    let messages = [first.message(), second.message()];
    let message = Vec::from_iter(messages.into_iter().flatten()).join(" ");
    let is_stricter = second.decision() == Decision::Deny && first.decision() != Decision::Deny;
    if is_stricter { second } else { first }.with_message(message)
}
