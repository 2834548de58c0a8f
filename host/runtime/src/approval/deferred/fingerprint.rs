//! Digests that are the same for an action and its retry.
//!
//! A context's identity will not do: it covers the sequence, the time and the call's id.

use hookcell_core::{ApprovalRequest, Context, Decision, JsonRef, Point};
use sha2::{Digest, Sha256};

/// Who acts, on what and where. A relative path means another file in another directory.
const CIRCUMSTANCES: [&str; 7] = [
    "/session/id",
    "/agent/id",
    "/actor",
    "/tenant",
    "/tool_call/name",
    "/tool_call/args",
    "/extensions/hookcell/cwd",
];

#[derive(Default)]
struct Fingerprint(Sha256);

impl Fingerprint {
    /// With its length, so that no two lists of texts run together alike.
    fn text(&mut self, text: &str) {
        self.0.update((text.len() as u64).to_le_bytes());
        self.0.update(text);
    }

    fn json(&mut self, value: Option<JsonRef<'_>>) {
        match value {
            // The canonical form would round it, and make two account numbers one.
            Some(value) if value.has_wide_integer() => self.text(value.text()),
            Some(value) => self.text(&value.canonical()),
            None => self.text(""),
        }
    }

    fn target(&mut self, context: &Context) {
        let target = context.target();
        if context.point() != Point::PostModelCall {
            return self.json(Some(target));
        }
        // A model gives its calls new ids each time.
        self.json(target.get("content"));
        for call in target
            .get("tool_calls")
            .into_iter()
            .flat_map(JsonRef::items)
        {
            for (key, value) in call.members().filter(|(key, _)| *key != "id") {
                self.text(key);
                self.json(Some(value));
            }
            self.text("");
        }
    }

    fn finish(self) -> String {
        hex::encode(self.0.finalize())
    }
}

/// Stands for an action in its session, under the policy with this digest.
pub(super) fn action(policy: &str, context: &Context) -> String {
    let mut print = Fingerprint::default();
    print.text(policy);
    print.text(context.point().as_str());
    for pointer in CIRCUMSTANCES {
        print.json(context.json().view().pointer(pointer).ok().flatten());
    }
    print.target(context);
    print.finish()
}

pub(super) fn session(context: &Context) -> String {
    let mut print = Fingerprint::default();
    print.text(context.session_id());
    print.finish()
}

/// Stands for the target that an approver is shown.
pub(super) fn target(request: &ApprovalRequest) -> String {
    let mut print = Fingerprint::default();
    print.target(&request.context);
    print.finish()
}

/// Stands for who objects and why, and for each proposal. Messages are left out, since one may hold a
/// count or a time that differs on every try.
pub(super) fn verdicts(request: &ApprovalRequest) -> String {
    let mut print = Fingerprint::default();
    print.text(request.verdict.reason.as_deref().unwrap_or_default());
    let all = request.verdicts.iter();
    for shown in all.filter(|shown| shown.proposal || !shown.verdict.permits()) {
        print.text(&shown.name);
        print.text(shown.verdict.reason.as_deref().unwrap_or_default());
        match &shown.verdict.decision {
            Decision::Transform(transform) => {
                print.text(transform.path());
                print.json(Some(transform.value().view()));
            }
            Decision::Escalate(_) => print.text("asks"),
            Decision::Allow | Decision::Deny => print.text("denies"),
        }
    }
    print.finish()
}
