//! What to do about detections at each point.

use hookcell_guest::{Context, Description, Need, Point, Verdict};
use serde::Deserialize;

use crate::{Detector, Masker};

/// What a detection in a tool's arguments leads to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ToolArguments {
    /// The call is not looked at.
    Allow,
    /// A person decides.
    Escalate,
    /// The call is blocked.
    Deny,
    /// The tool gets the mask in place of the value.
    Mask,
}

/// One masking interceptor's behaviour and wording.
pub struct Policy {
    /// What to do about tool arguments.
    pub tool_arguments: ToolArguments,
    /// The reason of a transform.
    pub masked_reason: &'static str,
    /// What to tell the agent after a transform.
    pub masked_advice: &'static str,
    /// The reason of a blocked tool call.
    pub blocked_reason: &'static str,
    /// What to tell the agent after a blocked tool call.
    pub blocked_advice: &'static str,
}

impl Policy {
    /// The points at which it acts.
    pub fn describe(&self) -> Description {
        let skipped = (self.tool_arguments == ToolArguments::Allow).then_some(Point::PreToolCall);
        let acts = |point: &Point| point.allows_transform() && Some(*point) != skipped;
        Description::at(Point::ALL.into_iter().filter(acts)).need(Need::Transform)
    }

    /// The verdict on a context at one of those points.
    pub fn judge(&self, context: &Context, detector: &dyn Detector) -> Verdict {
        let mut masker = Masker::new(detector);
        let spares_arguments = self.tool_arguments != ToolArguments::Mask;
        if spares_arguments && context.point() == Point::PreToolCall {
            return self.judge_arguments(context, masker);
        }
        let transform = if spares_arguments && context.point() == Point::PostModelCall {
            // The calls in a response are judged one by one, when they are made.
            context.rewrite_strings(|pointer, text| match is_in_tool_call(context, pointer) {
                true => None,
                false => masker.mask(key(pointer), text),
            })
        } else {
            masked_target(context, &mut masker).map(|json| Verdict::transform_raw("$target", json))
        };
        transform.map_or_else(Verdict::allow, |verdict| {
            let message = format!("Masked: {}. {}", masker.kinds(), self.masked_advice);
            verdict
                .with_reason(self.masked_reason)
                .with_message(message)
        })
    }

    fn judge_arguments(&self, context: &Context, mut masker: Masker) -> Verdict {
        let found = masked_target(context, &mut masker).is_some();
        let verdict = match self.tool_arguments {
            ToolArguments::Deny if found => Verdict::deny(self.blocked_reason),
            ToolArguments::Escalate if found => Verdict::escalate(self.blocked_reason),
            _ => return Verdict::allow(),
        };
        verdict.with_message(format!(
            "The arguments hold: {}. {}",
            masker.kinds(),
            self.blocked_advice
        ))
    }
}

/// Reads the target as one text. A list of its strings, each with a pointer, can take twenty times
/// the memory.
fn masked_target(context: &Context, masker: &mut Masker) -> Option<String> {
    masker.mask_values(&context.raw("/target").expect("every context has a target"))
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
