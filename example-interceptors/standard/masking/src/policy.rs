//! What to do about detections at each point.

use hookcell_guest::{Context, Decision, Description, Need, Point, Result, Verdict};
use setting::Exemptions;

use crate::allow_list::AllowList;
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
        })
    }

    /// The points at which it acts.
    pub fn describe(&self) -> Description {
        let ignores_calls =
            self.tool_arguments == ToolArguments::Allow && self.write_masks == WriteMasks::Allow;
        let skipped = ignores_calls.then_some(Point::PreToolCall);
        let acts = |point: &Point| point.allows_transform() && Some(*point) != skipped;
        Description::at(Point::ALL.into_iter().filter(acts)).need(Need::Transform)
    }

    /// The verdict on a context at one of those points.
    ///
    /// # Errors
    ///
    /// If the context's labels or its tool's annotation are malformed.
    pub fn judge(&self, context: &Context, detector: &dyn Detector) -> Result<Verdict> {
        let detector = &self.allow.filter(detector, &self.exemptions, context);
        let mut masker = Masker::new(detector);
        let transform = match context.point() {
            Point::PreToolCall => return self.judge_call(context, detector),
            Point::PostModelCall if self.tool_arguments != ToolArguments::Mask => {
                // The calls in a response are judged one by one, when they are made.
                context.rewrite_strings(|pointer, text| match is_in_tool_call(context, pointer) {
                    true => None,
                    false => masker.mask(key(pointer), text),
                })
            }
            Point::PreModelCall => {
                masker.spare(prompt::sent_unmasked(context, &self.prompt_marker)?);
                transform(&target(context), &mut masker)
            }
            _ => transform(&target(context), &mut masker),
        };
        let Some(transform) = transform else {
            return Ok(Verdict::allow());
        };
        let message = match context.point() {
            Point::Input if prompt::is_marked(context, "/target", &self.prompt_marker) => {
                let message = format!("Sent as it is, at the user's wish: {}.", masker.kinds());
                let verdict = Verdict::warn(prompt::SENT_UNMASKED, message);
                return Ok(verdict.with_label(prompt::SENT_UNMASKED));
            }
            Point::Input => self.prompt_message(context, &masker, detector),
            _ => format!(
                "Masked: {}. Only this copy was changed: the real value is still in the file or \
                 source that it came from. Never write a mask back. To change such a file, make a \
                 small edit that leaves out the masked value, and do not rewrite it whole. {}",
                masker.kinds(),
                self.wording.masked_advice
            ),
        };
        let verdict = self.explain(transform, &masker, message);
        Ok(verdict.with_label(write_back::SHOWN))
    }

    fn judge_call(&self, context: &Context, detector: &dyn Detector) -> Result<Verdict> {
        let (target, name) = (target(context), self.wording.name);
        let written_back = write_back::judge(context, &target, self.write_masks, name)?;
        let objection = match self.tool_arguments {
            ToolArguments::Allow => return Ok(written_back.unwrap_or_else(Verdict::allow)),
            ToolArguments::Escalate => Verdict::escalate(self.wording.blocked_reason),
            ToolArguments::Deny => Verdict::deny(self.wording.blocked_reason),
            ToolArguments::Mask => return Ok(self.mask_call(&target, detector, written_back)),
        };
        let kinds = arguments::exposed_kinds(context, &target, detector, &self.exemptions)?;
        if kinds.is_empty() {
            return Ok(written_back.unwrap_or_else(Verdict::allow));
        }
        let objection = objection.with_message(format!(
            "The arguments hold: {}. {} The user can let a made-up value through with \
             `hookcell allow`.",
            Vec::from_iter(kinds).join(", "),
            self.wording.blocked_advice
        ));
        Ok(match written_back {
            Some(written_back) => both(written_back, objection),
            None => objection,
        })
    }

    fn mask_call(
        &self,
        target: &str,
        detector: &dyn Detector,
        written_back: Option<Verdict>,
    ) -> Verdict {
        let mut masker = Masker::new(detector);
        match (transform(target, &mut masker), written_back) {
            // An approval would let the call run with its values unmasked.
            (Some(_), Some(objection)) => both(objection, Verdict::deny(write_back::REASON)),
            (None, Some(objection)) => objection,
            (Some(transform), None) => {
                let (kinds, advice) = (masker.kinds(), self.wording.masked_advice);
                let message = format!(
                    "Masked: {kinds}. The tool gets the mask in place of the value. {advice}"
                );
                self.explain(transform, &masker, message)
            }
            (None, None) => Verdict::allow(),
        }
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
