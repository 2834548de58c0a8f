//! What to do about detections at each point.

use hookcell_guest::{Context, Decision, Description, Need, Point, Result, Verdict};
use setting::Exemptions;

use crate::allow_list::AllowList;
use crate::mask::Unwritable;
use crate::reversible::{self, Placeholders, Reversible};
use crate::settings::{Settings, ToolArguments, WriteMasks};
use crate::{Detector, Masker, arguments, prompt, write_back};

/// The warning that lets an adapter which cannot rewrite a step pass it.
const BEST_EFFORT: &str = "best_effort";

/// One masking interceptor's words.
pub struct Wording {
    /// Its name in the pack.
    pub name: &'static str,
    /// The reason of a transform.
    pub masked_reason: &'static str,
    /// How to work without the value.
    pub masked_advice: &'static str,
    /// The reason of a blocked tool call.
    pub blocked_reason: &'static str,
    /// Why a value in a tool call matters, and what to do instead.
    pub blocked_advice: &'static str,
}

/// One masking interceptor's behaviour.
pub struct Policy {
    wording: Wording,
    allow: AllowList,
    exemptions: Exemptions,
    tool_arguments: ToolArguments,
    write_masks: WriteMasks,
    /// Empty if there is none.
    prompt_marker: String,
    reversible: Option<Box<dyn Reversible>>,
}

impl Policy {
    /// `tool_arguments` counts if the settings do not have it.
    ///
    /// # Errors
    ///
    /// If an entry of `allow` names no value, or an exemption is one for another guard.
    pub fn new<Kind>(
        wording: Wording,
        settings: &Settings<Kind>,
        tool_arguments: ToolArguments,
    ) -> Result<Self> {
        let marker = settings.prompt_marker.as_deref();
        settings
            .exemption
            .check_keys(&["value", "sha256", "command"])?;
        Ok(Self {
            exemptions: settings.exemption.clone(),
            wording,
            allow: AllowList::new(&settings.allow)?,
            tool_arguments: settings.tool_arguments.unwrap_or(tool_arguments),
            write_masks: settings.write_masks,
            prompt_marker: marker.unwrap_or(prompt::DEFAULT_MARKER).trim().into(),
            reversible: None,
        })
    }

    /// Takes up the settings `reversible` and `restore`. `kinds` are all that the detector finds.
    ///
    /// # Errors
    ///
    /// If there is `restore` without `reversible`, or an entry of it names no tool.
    pub fn with_placeholders<Kind>(
        mut self,
        settings: &Settings<Kind>,
        kinds: &[&'static str],
    ) -> Result<Self> {
        self.reversible = Placeholders::new(settings, kinds)?.map(|it| Box::new(it) as _);
        Ok(self)
    }

    /// The points at which it acts.
    pub fn describe(&self) -> Description {
        let ignores_calls = self.tool_arguments == ToolArguments::Allow
            && self.write_masks == WriteMasks::Allow
            && self.reversible.is_none();
        let skipped = ignores_calls.then_some(Point::PreToolCall);
        let acts = |point: &Point| point.allows_transform() && Some(*point) != skipped;
        let description = Description::at(Point::ALL.into_iter().filter(acts));
        match self.reversible {
            Some(_) => description.need(Need::Transform).need(Need::State),
            None => description.need(Need::Transform),
        }
    }

    /// The verdict on a context at one of those points.
    ///
    /// # Errors
    ///
    /// If the context's labels or its tool's annotation are malformed.
    pub fn judge(&self, context: &Context, detector: &dyn Detector) -> Result<Verdict> {
        let detector = &self.allow.filter(detector, &self.exemptions, context);
        if context.point() == Point::PreToolCall {
            return self.judge_call(context, detector);
        }
        let judge =
            |masker: &mut Masker, advice| self.judge_text(context, detector, masker, advice);
        match &self.reversible {
            None => judge(&mut Masker::new(detector), self.wording.masked_advice),
            Some(reversible) => match context.point() {
                Point::PostModelCall | Point::Output => {
                    let advice = self.wording.masked_advice;
                    reversible.answer(context, detector, &|masker| judge(masker, advice))
                }
                _ => reversible.hide(context, detector, &|masker| {
                    judge(masker, reversible::ADVICE)
                }),
            },
        }
    }

    /// At any point but `pre_tool_call`. `advice` tells the model how to work without the value.
    fn judge_text(
        &self,
        context: &Context,
        detector: &dyn Detector,
        masker: &mut Masker,
        advice: &str,
    ) -> Result<Verdict> {
        let transform = match context.point() {
            Point::PostModelCall if self.tool_arguments != ToolArguments::Mask => {
                // The calls in a response are judged one by one, when they are made.
                context.rewrite_strings(|pointer, text| match is_in_tool_call(context, pointer) {
                    true => None,
                    false => masker.mask(key(pointer), text),
                })
            }
            Point::PreModelCall => {
                masker.spare(prompt::sent_unmasked(context, &self.prompt_marker)?);
                transform(&target(context), masker)
            }
            _ => transform(&target(context), masker),
        };
        let Some(transform) = transform else {
            return Ok(Verdict::allow());
        };
        let kinds = masker.kinds();
        if kinds.is_empty() {
            let verdict = transform.with_reason(reversible::RESTORED);
            return Ok(verdict.with_warning(BEST_EFFORT, "A placeholder may be shown as it is."));
        }
        let message = match context.point() {
            Point::Input if prompt::is_marked(context, "/target", &self.prompt_marker) => {
                let message = format!("Sent as it is, at the user's wish: {kinds}.");
                let verdict = Verdict::warn(prompt::SENT_UNMASKED, message);
                return Ok(verdict.with_label(prompt::SENT_UNMASKED));
            }
            Point::Input => self.prompt_message(context, masker, detector),
            _ => format!(
                "Masked: {kinds}. Only this copy was changed: the real value is still in the file \
                 or source that it came from. Never write a mask back. To change such a file, make \
                 a small edit that leaves out the masked value, and do not rewrite it whole. {advice}"
            ),
        };
        let verdict = self.explain(transform, masker, message);
        Ok(verdict.with_label(write_back::SHOWN))
    }

    fn judge_call(&self, context: &Context, detector: &dyn Detector) -> Result<Verdict> {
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

    fn prompt_message(
        &self,
        context: &Context,
        masker: &Masker,
        detector: &dyn Detector,
    ) -> String {
        // Only the likely real values hold a prompt up, so those are the ones to point at.
        let mut locator = match masker.found_likely_real() {
            true => Masker::of_likely_real(detector),
            false => Masker::new(detector),
        };
        let found = match prompt::places(context, &mut locator) {
            places if places.is_empty() => masker.kinds(),
            places => places.join("; "),
        };
        let anyway = match self.prompt_marker.as_str() {
            "" => String::new(),
            marker => format!(" To send the prompt as it is, start or end it with {marker}."),
        };
        let masked_advice = self.wording.masked_advice;
        format!(
            "The prompt holds: {found}. The model's provider would get it.{anyway} {masked_advice} \
             `hookcell allow` lets a made-up value through from now on."
        )
    }

    fn explain(&self, transform: Verdict, masker: &Masker, message: String) -> Verdict {
        let verdict = transform.with_reason(self.wording.masked_reason);
        let verdict = verdict.with_message(message);
        match masker.found_likely_real() {
            true => verdict,
            false => verdict.with_warning(BEST_EFFORT, "What was found may well be made up."),
        }
    }
}

/// The stricter of two objections, with both messages, so that an approval of one hides no other.
fn both(first: Verdict, second: Verdict) -> Verdict {
    let messages = [first.message(), second.message()];
    let message = Vec::from_iter(messages.into_iter().flatten()).join(" ");
    let is_stricter = second.decision() == Decision::Deny && first.decision() != Decision::Deny;
    if is_stricter { second } else { first }.with_message(message)
}

/// The target as one text. A list of its strings, each with a pointer, can take twenty times the
/// memory.
fn target(context: &Context) -> String {
    context.raw("/target").expect("every context has a target")
}

fn transform(target: &str, masker: &mut Masker) -> Option<Verdict> {
    Some(Verdict::transform_raw("$target", masker.mask_json(target)?))
}

/// The nearest member's name, passing over array indices.
fn key(pointer: &str) -> &str {
    let is_name = |step: &&str| !step.bytes().all(|b| b.is_ascii_digit());
    pointer.rsplit('/').find(is_name).unwrap_or_default()
}

/// Anthropic's responses repeat each call as a `tool_use` block of the content.
fn is_in_tool_call(context: &Context, pointer: &str) -> bool {
    let block = pointer
        .strip_prefix("/target/content/")
        .and_then(|rest| rest.split_once('/'));
    pointer.starts_with("/target/tool_calls/")
        || block.is_some_and(|(index, _)| {
            context
                .text(&format!("/target/content/{index}/type"))
                .as_deref()
                == Some("tool_use")
        })
}
