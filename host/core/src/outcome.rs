//! The result of an emission, and the only way to its target (§6).

use std::collections::BTreeMap;
use std::fmt;

use serde::ser::{Serialize, SerializeMap, Serializer};

use crate::host_error::CONTROL_FAILED;
use crate::{
    APPROVAL_PENDING, Answer, ApprovalNote, HostError, Json, Mode, Point, Record, ResolvedBy,
    Verdict,
};

/// What the host decided about one step. Failures are denies, so there is no error to overlook.
///
/// Its JSON form is `{"proceed", "verdict", "target", "question", "record"}`, with `target` only if it
/// proceeds, and `question` only if one is pending.
#[derive(Clone)]
#[must_use = "the action may be blocked: take its target with `into_target`"]
pub struct Outcome {
    pub(crate) verdict: Verdict,
    pub(crate) record: Record,
    pub(crate) answers: Vec<Answer>,
    pub(crate) target: Option<Json>,
    pub(crate) rewritten: bool,
    pub(crate) approval: ApprovalNote,
    pub(crate) all_had_their_say: bool,
    /// Under a layered policy, the highest layer that gave each label.
    pub(crate) label_layers: BTreeMap<String, usize>,
    /// The labels of the layers that let the step pass, whatever a later one said.
    pub(crate) passed_labels: Vec<String>,
}

impl Outcome {
    /// Whether the action goes ahead. Under `evaluate_only` it always does.
    pub fn proceeds(&self) -> bool {
        self.verdict.permits() || self.record.mode == Mode::EvaluateOnly
    }

    /// What the action must use, after every transform. `None` if it is blocked, and under
    /// `evaluate_only` for a context that was too broken to have a target.
    pub fn target(&self) -> Option<&Json> {
        self.target.as_ref().filter(|_| self.proceeds())
    }

    /// What the action must use, after every transform.
    ///
    /// # Errors
    /// If it is blocked, or there is no target to act on.
    pub fn into_target(self) -> Result<Json, Blocked> {
        match self.target() {
            Some(target) => Ok(target.clone()),
            None => Err(Blocked(Box::new(Self {
                target: None,
                ..self
            }))),
        }
    }

    /// For a liftable deny that nobody was asked about: the target that an approval would let
    /// through. It is for a caller that puts the question to a person itself.
    pub fn target_if_approved(&self) -> Option<&Json> {
        let open = self.verdict.is_liftable() && self.record.resolved_by.is_none();
        self.target.as_ref().filter(|_| open)
    }

    /// The id of the deferred question that this action waits for. The action is denied for now, and
    /// goes ahead when it is tried again after a yes.
    pub fn pending_question(&self) -> Option<&str> {
        let question = self.approval.question.as_deref();
        question.filter(|_| self.approval.pending)
    }

    /// Who answered this emission's question, and which one it was, as far as that is known.
    pub fn approval(&self) -> Option<&ApprovalNote> {
        Some(&self.approval).filter(|note| **note != ApprovalNote::default())
    }

    /// Whether a transform was applied. An approval can leave the verdict an allow all the same.
    pub fn is_rewritten(&self) -> bool {
        self.rewritten
    }

    /// Whether every interceptor ran, apart from those that only watch.
    pub fn all_had_their_say(&self) -> bool {
        self.all_had_their_say
    }

    /// The combined verdict.
    pub fn verdict(&self) -> &Verdict {
        &self.verdict
    }

    /// The record, which is safe to keep.
    pub fn record(&self) -> &Record {
        &self.record
    }

    /// What each interceptor that ran said.
    pub fn answers(&self) -> &[Answer] {
        &self.answers
    }

    /// One line for each control that failed and was passed over. The user must be shown them.
    pub fn notices(&self) -> impl Iterator<Item = &str> {
        let failed = self
            .verdict
            .warnings
            .iter()
            .filter(|w| w.reason.as_deref() == Some(CONTROL_FAILED));
        failed.filter_map(|warning| warning.message.as_deref())
    }

    /// The highest layer of the policy that gave `label`, from 0.
    #[doc(hidden)]
    pub fn layer_of_label(&self, label: &str) -> usize {
        self.label_layers.get(label).copied().unwrap_or(0)
    }

    /// The labels that the session keeps. A tool has run even if a lower layer withholds its result,
    /// so that does not take away the labels that a higher one gave it.
    #[doc(hidden)]
    pub fn labels_to_keep(&self) -> &[String] {
        match self.record.interception_point {
            Point::PostToolCall if !self.verdict.permits() => &self.passed_labels,
            _ => &self.verdict.labels,
        }
    }

    /// Gives back the integers of `original` that interceptors were shown as strings (§4.4).
    #[doc(hidden)]
    pub fn restore_wide_integers(&mut self, original: &Json) {
        self.target = self
            .target
            .as_ref()
            .map(|target| target.restore_wide_integers(original));
    }

    /// Turns this into the host's own deny, for a failure after composition. `message` reaches the
    /// record, so it must not quote any payload.
    #[doc(hidden)]
    pub fn overrule(&mut self, error: HostError, message: &str) {
        self.replace_verdict(Verdict::from_host(error, message));
        self.record.decided_by = None;
        self.approval.pending = false;
    }

    /// Turns this into a deny that lasts until `question` is answered. Without one, the question is
    /// yet to be asked. `message` must not quote any payload.
    #[doc(hidden)]
    pub fn defer(&mut self, question: Option<&str>, message: &str) {
        self.replace_verdict(Verdict::deny(APPROVAL_PENDING).with_message(message));
        self.record.decided_by = (self.answers.iter()).position(|one| one.verdict.is_liftable());
        self.record.resolved_by = Some(ResolvedBy::Rejection);
        self.approval = ApprovalNote {
            by: None,
            question: question.map(str::to_owned),
            pending: true,
        };
    }

    /// Says which deferred question the resolver's answer was given to.
    #[doc(hidden)]
    pub fn set_question(&mut self, question: &str) {
        self.approval.question = Some(question.to_owned());
    }

    /// Takes an approval off the record of an action that is denied all the same.
    #[doc(hidden)]
    pub fn void_approval(&mut self) {
        if self.record.resolved_by == Some(ResolvedBy::Approval) {
            self.record.resolved_by = None;
            self.approval = ApprovalNote::default();
        }
    }

    fn replace_verdict(&mut self, deny: Verdict) {
        let warnings = std::mem::take(&mut self.verdict.warnings);
        self.verdict = Verdict { warnings, ..deny };
        self.record.verdict = (&self.verdict).into();
    }
}

impl Serialize for Outcome {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("proceed", &self.proceeds())?;
        map.serialize_entry("verdict", &self.verdict)?;
        if let Some(target) = self.target() {
            map.serialize_entry("target", target)?;
        }
        if let Some(question) = self.pending_question() {
            map.serialize_entry("question", question)?;
        }
        map.serialize_entry("record", &self.record)?;
        map.end()
    }
}

/// Shows the record alone, so that an outcome can be logged.
impl fmt::Debug for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Outcome")
            .field("record", &self.record)
            .finish_non_exhaustive()
    }
}

/// An action that must not go ahead. It displays as a message for the agent.
#[derive(Clone, Debug)]
pub struct Blocked(Box<Outcome>);

impl Blocked {
    /// The deny.
    pub fn verdict(&self) -> &Verdict {
        self.0.verdict()
    }

    /// The record.
    pub fn record(&self) -> &Record {
        self.0.record()
    }

    /// As [`Outcome::pending_question`].
    pub fn pending_question(&self) -> Option<&str> {
        self.0.pending_question()
    }

    /// As [`Outcome::notices`].
    pub fn notices(&self) -> impl Iterator<Item = &str> {
        self.0.notices()
    }
}

impl fmt::Display for Blocked {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("blocked")?;
        if let Some(answer) = self
            .record()
            .decided_by
            .and_then(|index| self.0.answers.get(index))
        {
            write!(f, " by {}", answer.name)?;
        }
        if let Some(reason) = &self.verdict().reason
            && !HostError::misleads(reason)
        {
            write!(f, " ({reason})")?;
        }
        match &self.verdict().message {
            Some(message) => write!(f, ": {message}"),
            None => Ok(()),
        }
    }
}

impl std::error::Error for Blocked {}
