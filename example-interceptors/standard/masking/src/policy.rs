//! What to do about detections at each point.

mod call;

use std::cell::RefCell;

use hookcell_guest::{Context, Description, Need, Point, Result, Verdict};
use setting::Exemptions;

use crate::allow_list::AllowList;
use crate::clean::CleanStrings;
use crate::reversible::{self, Placeholders, Reversible};
use crate::settings::{Settings, ToolArguments, WriteMasks};
use crate::{Detector, Masker, prompt, write_back};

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
    clean: RefCell<CleanStrings>,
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
            clean: RefCell::default(),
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

    /// The verdict on a context at one of those points. `detector` must be the same in each call.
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
            // Only what a later request repeats is worth a copy.
            None if matches!(context.point(), Point::Input | Point::PreModelCall) => {
                let clean = &mut *self.clean.borrow_mut();
                clean.set_exempt(detector.exempt());
                let mut masker = Masker::remembering(detector, clean);
                let verdict = judge(&mut masker, self.wording.masked_advice);
                if context.point() == Point::PreModelCall {
                    clean.end_request();
                }
                verdict
            }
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
