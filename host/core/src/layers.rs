//! One emission under several policies, of which a lower one must never loosen a higher one.
//!
//! Each judges in a pass of its own, highest first. So a higher one sees the step as the agent gave
//! it, and a lower one sees only what the higher ones let through. Whenever a lower one rewrites the
//! target, those above it judge the result again, and the highest has the last word.

use std::collections::BTreeMap;

use crate::compose::first_seen;
use crate::record::{RecordedVerdict, VerdictSummary};
use crate::{
    ApprovalNote, Context, DecisionKind, Emitter, HostError, InterceptorSet, InvalidContext,
    Outcome,
};

/// One policy's part in an emission.
pub struct LayerPass<'a, P> {
    /// The policy's place, from 0 for the highest.
    pub layer: usize,
    /// Its mode, profile, resolver and annotator.
    pub emitter: &'a Emitter,
    /// The step as this policy may see it, before any annotation or rewrite.
    pub context: Context,
    /// Its interceptors at the point.
    pub interceptors: &'a P,
    /// Those of them that judge a lower policy's rewrite.
    pub after_rewrite: &'a P,
}

/// Runs `passes`, of which there must be one at least, and makes one outcome of them. `bound` is how
/// many interceptors they have at the point.
pub async fn emit_layers<P: InterceptorSet>(passes: &[LayerPass<'_, P>], bound: usize) -> Outcome {
    let mut run = Run::default();
    let mut unasked = 0;
    'passes: for (index, pass) in passes.iter().enumerate() {
        unasked = passes.len() - index - 1;
        let outcome = run.ask(pass, pass.interceptors).await;
        if is_final(outcome) {
            break;
        }
        if !outcome.rewritten {
            continue;
        }
        let higher = passes[..index].iter().rev();
        for higher in higher.filter(|one| one.after_rewrite.count() > 0) {
            if is_final(run.ask(higher, higher.after_rewrite).await) {
                break 'passes;
            }
        }
    }
    run.finish(&passes[0].context, bound, unasked > 0)
}

/// A deny that nobody can lift any more. A liftable one that nobody was asked about is not final:
/// the caller may put it to a person, so the remaining policies must have their say.
fn is_final(outcome: &Outcome) -> bool {
    !outcome.verdict.permits() && outcome.target_if_approved().is_none()
}

#[derive(Default)]
struct Run {
    outcomes: Vec<Outcome>,
    /// The context after the last rewrite.
    rewritten: Option<Context>,
    label_layers: BTreeMap<String, usize>,
}

impl Run {
    async fn ask<P: InterceptorSet>(&mut self, pass: &LayerPass<'_, P>, set: &P) -> &Outcome {
        // Only the target is carried over, so no pass sees another's annotation or labels.
        let context = match &self.rewritten {
            Some(rewritten) => pass.context.with_target(rewritten.target().text()),
            None => Ok(pass.context.clone()),
        };
        let (outcome, rewritten) = match context {
            Ok(context) => pass.emitter.judge(context, set).await,
            Err(_) => {
                let invalid = InvalidContext::new("a rewrite left no valid context");
                let (error, invalid) = (HostError::TransformInvalid, invalid.about(&pass.context));
                (pass.emitter.deny_unasked(error, invalid, set.count()), None)
            }
        };
        self.rewritten = rewritten.or(self.rewritten.take());
        let verdicts = outcome.answers.iter().map(|answer| &answer.verdict);
        let permitting = verdicts.chain([&outcome.verdict]).filter(|it| it.permits());
        for label in permitting.flat_map(|verdict| &verdict.labels) {
            let layer = self.label_layers.entry(label.clone()).or_insert(pass.layer);
            *layer = pass.layer.min(*layer);
        }
        self.outcomes.push(outcome);
        &self.outcomes[self.outcomes.len() - 1]
    }

    /// The pass whose verdict stands: a final deny, else the first open question, else the last
    /// rewrite or approval.
    fn decisive(&self) -> usize {
        let all = || self.outcomes.iter();
        (all().position(is_final))
            .or_else(|| all().position(|one| !one.verdict.permits()))
            .or_else(|| all().rposition(|one| one.verdict.kind() == DecisionKind::Transform))
            .or_else(|| all().rposition(|one| one.record.resolved_by.is_some()))
            .unwrap_or(0)
    }

    fn finish(self, given: &Context, bound: usize, ended_early: bool) -> Outcome {
        let (decisive, all) = (self.decisive(), || self.outcomes.iter());
        let (first, last) = (&self.outcomes[0], &self.outcomes[self.outcomes.len() - 1]);
        let mut verdict = self.outcomes[decisive].verdict.clone();
        let mut record = self.outcomes[decisive].record.clone();
        verdict.warnings = first_seen(all().flat_map(|one| &one.verdict.warnings));
        let passed_labels = first_seen(all().flat_map(|one| &one.verdict.labels));
        let mut approval = self.outcomes[decisive].approval.clone();
        if verdict.permits() {
            approval = ApprovalNote::by(all().filter_map(|one| one.approval.by.as_ref()));
            verdict.labels.clone_from(&passed_labels);
            record.resolved_by = all().find_map(|one| one.record.resolved_by);
        }

        let answers = Vec::from_iter(all().flat_map(|one| &one.answers).cloned());
        let earlier: usize = all().take(decisive).map(|one| one.answers.len()).sum();
        let truncated = ended_early || all().any(|one| one.record.fold_truncated == Some(true));
        record.verdict = RecordedVerdict::at(record.interception_point, &verdict);
        record.verdicts = answers.iter().enumerate().map(VerdictSummary::of).collect();
        record.decided_by = record.decided_by.map(|index| earlier + index);
        record.fold_truncated = record.fold_truncated.map(|_| truncated);
        record.interceptors_registered = bound;
        record.input_identity = first.record.input_identity.clone();
        record.enforced_identity = match self.rewritten {
            Some(_) => last.record.enforced_identity.clone(),
            None => first.record.input_identity.clone(),
        };

        let target = match (&self.rewritten, given.original_target()) {
            (Some(new), Some(old)) => Some(new.given_target().restore_lone_surrogates(&old)),
            (Some(new), None) => Some(new.given_target()),
            (None, _) => first.target.clone(),
        };
        Outcome {
            all_had_their_say: !ended_early && all().all(|one| one.all_had_their_say),
            rewritten: self.rewritten.is_some(),
            label_layers: self.label_layers,
            passed_labels,
            approval,
            verdict,
            record,
            answers,
            target,
        }
    }
}
