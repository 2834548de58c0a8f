//! One pass of the interceptors under a profile (§7.3 to §7.6).

use std::collections::HashSet;
use std::hash::Hash;

use crate::approval::Consultation;
use crate::{
    Answer, Context, Decision, DecisionKind, Emitter, HostError, InterceptorSet, Json, Mode,
    OnApproval, OnConflict, Point, Profile, ResolvedBy, Verdict,
};

/// The combined verdict, and the index of the interceptor that it is owed to.
pub(crate) struct CombinedVerdict {
    pub verdict: Verdict,
    pub decided_by: Option<usize>,
}

impl CombinedVerdict {
    pub fn by_nobody(verdict: Verdict) -> Self {
        Self {
            verdict,
            decided_by: None,
        }
    }
}

/// What a pass has gathered so far.
pub(crate) struct Pass<'a, P> {
    emitter: &'a Emitter,
    interceptors: &'a P,
    profile: Profile,
    /// The context, with every transform that was applied.
    pub context: Context,
    pub rewritten: bool,
    pub answers: Vec<Answer>,
    /// Each verdict of the resolver, after how many answers it came.
    resolutions: Vec<(usize, Verdict)>,
    pub resolved_by: Option<ResolvedBy>,
    /// Those who approved, or else the one who rejected.
    pub answered_by: Vec<String>,
}

impl<'a, P: InterceptorSet> Pass<'a, P> {
    pub fn new(
        emitter: &'a Emitter,
        interceptors: &'a P,
        profile: Profile,
        context: Context,
    ) -> Self {
        let answers = Vec::with_capacity(interceptors.count());
        Self {
            emitter,
            interceptors,
            profile,
            context,
            rewritten: false,
            answers,
            resolutions: Vec::new(),
            resolved_by: None,
            answered_by: Vec::new(),
        }
    }

    pub async fn run(&mut self) -> CombinedVerdict {
        if self.interceptors.count() == 0 {
            let message = format!("no interceptor is bound at {}", self.context.point());
            return CombinedVerdict::by_nobody(Verdict::from_host(
                HostError::NoInterceptor,
                message,
            ));
        }
        let combined = match self.profile {
            Profile::FirstDeny { on_approval } => self.first_deny(on_approval).await,
            Profile::RunAll => self.run_all().await,
            Profile::Strictest {
                on_transform_conflict,
            } => self.strictest(on_transform_conflict).await,
            Profile::Unanimous { on_disagreement } => self.unanimous(on_disagreement).await,
        };
        // An error is the deny for a transform that could not be applied.
        combined.unwrap_or_else(|deny| CombinedVerdict::by_nobody(*deny))
    }

    /// In order, until one denies. Else the last transform; else allow.
    async fn first_deny(
        &mut self,
        on_approval: OnApproval,
    ) -> Result<CombinedVerdict, Box<Verdict>> {
        let mut standing = CombinedVerdict::by_nobody(Verdict::allow());
        for index in 0..self.interceptors.count() {
            if self.ask(index).await == DecisionKind::Allow {
                continue;
            }
            let mut combined = self.decided_by(index);
            if combined.verdict.permits() {
                self.apply(&combined.verdict)?;
            } else {
                combined = self.consult(combined).await?;
                if !combined.verdict.permits() || on_approval == OnApproval::Stop {
                    return Ok(combined);
                }
            }
            if combined.verdict.kind() == DecisionKind::Transform {
                standing = combined;
            }
        }
        Ok(standing)
    }

    /// All, in order. The highest severity.
    async fn run_all(&mut self) -> Result<CombinedVerdict, Box<Verdict>> {
        for index in 0..self.interceptors.count() {
            if self.ask(index).await == DecisionKind::Transform {
                let verdict = self.answers[index].verdict.clone();
                self.apply(&verdict).inspect_err(|deny| {
                    self.answers[index].verdict = Verdict {
                        warnings: verdict.warnings,
                        ..Verdict::clone(deny)
                    };
                })?;
            }
        }
        self.consult(self.most_severe()).await
    }

    /// All, on the original context. The highest severity; transforms do not combine.
    async fn strictest(
        &mut self,
        on_conflict: OnConflict,
    ) -> Result<CombinedVerdict, Box<Verdict>> {
        self.ask_all().await;
        let combined = self.most_severe();
        if combined.verdict.kind() != DecisionKind::Transform {
            return self.consult(combined).await;
        }
        if self.objectors().count() > 1 {
            return self
                .deny_by_profile(
                    HostError::TransformConflict,
                    "conflicting rewrites from",
                    on_conflict,
                )
                .await;
        }
        self.apply(&combined.verdict)?;
        Ok(combined)
    }

    /// All, on the original context. Allow if all allowed.
    async fn unanimous(
        &mut self,
        on_disagreement: OnConflict,
    ) -> Result<CombinedVerdict, Box<Verdict>> {
        self.ask_all().await;
        if self.objectors().count() == 0 {
            return Ok(CombinedVerdict::by_nobody(Verdict::allow()));
        }
        self.deny_by_profile(
            HostError::CompositionDisagreement,
            "no plain allow from",
            on_disagreement,
        )
        .await
    }

    async fn ask(&mut self, index: usize) -> DecisionKind {
        let reply = self.interceptors.ask(index, &self.context).await;
        self.answers
            .push(Answer::of(self.interceptors, index, reply));
        self.answers[index].verdict.kind()
    }

    async fn ask_all(&mut self) {
        let replies = self.interceptors.ask_all(&self.context).await;
        assert_eq!(
            replies.len(),
            self.interceptors.count(),
            "each interceptor replies once"
        );
        let answers = replies
            .into_iter()
            .enumerate()
            .map(|(index, reply)| Answer::of(self.interceptors, index, reply));
        self.answers.extend(answers);
    }

    fn objectors(&self) -> impl Iterator<Item = &Answer> {
        self.answers
            .iter()
            .filter(|answer| answer.verdict.kind() != DecisionKind::Allow)
    }

    fn decided_by(&self, index: usize) -> CombinedVerdict {
        CombinedVerdict {
            verdict: self.answers[index].verdict.clone(),
            decided_by: Some(index),
        }
    }

    /// Among equal denies the first wins, and among transforms the last.
    fn most_severe(&self) -> CombinedVerdict {
        let mut winner: Option<usize> = None;
        for (index, Answer { verdict, .. }) in self.answers.iter().enumerate() {
            let best = winner.map_or(0, |winner| self.answers[winner].verdict.severity());
            if verdict.severity() > best
                || (verdict.severity() == best && verdict.kind() == DecisionKind::Transform)
            {
                winner = Some(index);
            }
        }
        winner.map_or_else(
            || CombinedVerdict::by_nobody(Verdict::allow()),
            |index| self.decided_by(index),
        )
    }

    /// The deny that the profile itself makes.
    async fn deny_by_profile(
        &mut self,
        error: HostError,
        what: &str,
        knob: OnConflict,
    ) -> Result<CombinedVerdict, Box<Verdict>> {
        let names: Vec<&str> = self.objectors().map(|answer| &*answer.name).collect();
        let mut verdict = Verdict::from_host(error, format!("{what} {}", names.join(", ")));
        if knob == OnConflict::Approval {
            verdict.decision = Decision::Escalate(Json::empty_object());
        }
        self.consult(CombinedVerdict::by_nobody(verdict)).await
    }

    /// Puts a liftable deny to the resolver, where the contract has that done. Any other verdict stands.
    async fn consult(
        &mut self,
        combined: CombinedVerdict,
    ) -> Result<CombinedVerdict, Box<Verdict>> {
        let emitter = self.emitter;
        let askable = emitter.mode == Mode::Enforce && self.context.point() != Point::AgentShutdown;
        let Some(resolver) = emitter
            .resolver
            .as_deref()
            .filter(|_| askable && combined.verdict.is_liftable())
        else {
            return Ok(combined);
        };
        if !resolver.takes(&self.answers).await {
            return Ok(combined);
        }
        let consultation = Consultation {
            resolver,
            emitter,
            context: &self.context,
            answers: &self.answers,
            folded: self.profile.is_sequential(),
        };
        // Boxed, so that the rare wait does not enlarge every emission's future.
        let (verdict, by) = Box::pin(consultation.about(&combined.verdict)).await;
        self.resolved_by = Some(if verdict.permits() {
            ResolvedBy::Approval
        } else {
            self.answered_by.clear();
            ResolvedBy::Rejection
        });
        self.answered_by.extend(by);
        self.resolutions.push((self.answers.len(), verdict.clone()));
        self.apply(&verdict)?;
        Ok(CombinedVerdict {
            verdict,
            ..combined
        })
    }

    /// Moves on to the next snapshot if `verdict` is a transform. `evaluate_only` just checks it.
    fn apply(&mut self, verdict: &Verdict) -> Result<(), Box<Verdict>> {
        let Decision::Transform(transform) = &verdict.decision else {
            return Ok(());
        };
        let refused = |error, why| Box::new(Verdict::from_host(error, why));
        let next = self
            .context
            .transformed(transform)
            .map_err(|error| match error {
                HostError::TransformTargetForbidden => {
                    refused(error, "nothing can be rewritten at this point")
                }
                _ => refused(
                    error,
                    "the transform's path leads nowhere, or its value does not fit there",
                ),
            })?;
        if next.len() > self.emitter.max_context_bytes.max(self.context.len()) {
            return Err(refused(
                HostError::TransformInvalid,
                "the transform takes the context over its size limit",
            ));
        }
        if self.emitter.mode == Mode::Enforce {
            let annotated = self.emitter.annotate(next);
            self.context = annotated.map_err(|_| {
                refused(
                    HostError::TransformInvalid,
                    "the new target cannot be annotated",
                )
            })?;
            self.rewritten = true;
        }
        Ok(())
    }

    /// Gives `combined` the warnings of every verdict and, if it permits, their labels (§7.3).
    pub fn add_unions(&self, combined: &mut Verdict) {
        let all = || {
            self.answers.iter().enumerate().flat_map(|(index, answer)| {
                let resolutions = self
                    .resolutions
                    .iter()
                    .filter(move |(after, _)| *after == index + 1);
                std::iter::once(&answer.verdict).chain(resolutions.map(|(_, verdict)| verdict))
            })
        };
        combined.warnings = first_seen(all().flat_map(|verdict| &verdict.warnings));
        let permitting = all().filter(|verdict| verdict.permits() && combined.permits());
        combined.labels = first_seen(permitting.flat_map(|verdict| &verdict.labels));
    }
}

pub(crate) fn first_seen<'a, T: Clone + Eq + Hash + 'a>(
    items: impl Iterator<Item = &'a T>,
) -> Vec<T> {
    let mut seen = HashSet::new();
    items.filter(|item| seen.insert(*item)).cloned().collect()
}
