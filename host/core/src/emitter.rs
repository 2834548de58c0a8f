//! One emission: validate, identify, compose, record.

use std::collections::BTreeMap;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::compose::{CombinedVerdict, Pass};
use crate::context::UnjudgedTarget;
use crate::record::{Record, RecordedVerdict, Trace, VerdictSummary};
use crate::{
    ApprovalNote, Composition, Context, HostError, Identity, InterceptorSet, InvalidContext,
    JsonRef, Outcome, Point, Redactor, Resolver, Verdict,
};

/// Whether verdicts are acted on (§8).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    /// A deny blocks, and a transform rewrites.
    #[default]
    Enforce,
    /// Verdicts are recorded, and every action goes ahead unchanged.
    EvaluateOnly,
}

/// Returns a context with optional members added that describe its target. It must change no
/// required member.
pub type Annotator = Arc<dyn Fn(&Context) -> Result<Context, InvalidContext> + Send + Sync>;

/// All that the host decides before dispatch. No verdict can change any of it.
#[derive(Clone)]
pub struct Emitter {
    /// Whether verdicts are acted on.
    pub mode: Mode,
    /// The profile at each point.
    pub composition: Composition,
    /// Names contexts.
    pub identity: Identity,
    /// The longest context, in bytes.
    pub max_context_bytes: usize,
    /// Is asked about liftable denies. It must bound its own time.
    pub resolver: Option<Arc<dyn Resolver>>,
    /// Limits what the resolver sees.
    pub redactor: Option<Redactor>,
    /// Derives members from the target, before dispatch and after each transform.
    pub annotator: Option<Annotator>,
    /// The version of the host declaration that this came from, if it came from one (§7.7.8).
    pub declaration: Option<String>,
}

impl Emitter {
    /// A context holds its target twice, so this admits a target of 48 MiB: a result of 32 MiB with
    /// its escapes, or in base64. The contract's 5 MiB (§12.3) would deny an ordinary screenshot.
    pub const DEFAULT_MAX_CONTEXT_BYTES: usize = 96 << 20;

    /// Runs `interceptors` on `context`. The caller has held the context to the size limit, ideally
    /// before reading it.
    pub async fn emit(&self, context: Context, interceptors: &impl InterceptorSet) -> Outcome {
        self.judge(context, interceptors).await.0
    }

    /// As [`Self::emit`], with the new context if it was rewritten.
    pub async fn judge(
        &self,
        context: Context,
        interceptors: &impl InterceptorSet,
    ) -> (Outcome, Option<Context>) {
        let identified = self
            .annotate(context)
            .and_then(|context| Ok((self.identity.of(&context)?, context)));
        let (input_identity, context) = match identified {
            Ok(identified) => identified,
            Err(invalid) => return (self.refuse(invalid, interceptors.count()), None),
        };
        let profile = self.composition.at(context.point());
        let original = context.original_target();
        let mut pass = Pass::new(self, interceptors, profile, context);
        let mut combined = pass.run().await;

        let mut enforced_identity = input_identity.clone();
        if pass.rewritten {
            enforced_identity = self.identity.of(&pass.context).unwrap_or_else(|invalid| {
                // A liftable deny must not stay liftable on a context that can never be enforced.
                if combined.verdict.permits() || combined.verdict.is_liftable() {
                    combined = CombinedVerdict::by_nobody(Verdict::from_host(
                        HostError::ContextInvalid,
                        invalid.message,
                    ));
                }
                None
            });
        }
        pass.add_unions(&mut combined.verdict);

        let context = pass.context;
        let record = Record {
            input_identity,
            enforced_identity,
            session_id: context.session_id().to_owned(),
            sequence: context.sequence().cast_signed(),
            timestamp: context
                .json()
                .get("timestamp")
                .and_then(JsonRef::as_str)
                .map(Into::into),
            trace: context.json().get("trace").and_then(Trace::read),
            decided_by: combined.decided_by,
            verdicts: pass
                .answers
                .iter()
                .enumerate()
                .map(VerdictSummary::of)
                .collect(),
            fold_truncated: profile
                .is_sequential()
                .then_some(pass.answers.len() < interceptors.count()),
            resolved_by: pass.resolved_by,
            ..self.blank_record(context.point(), &combined.verdict, interceptors.count())
        };
        let target = Some(match original.filter(|_| pass.rewritten) {
            Some(original) => context.given_target().restore_lone_surrogates(&original),
            None => context.given_target(),
        });
        let outcome = Outcome {
            verdict: combined.verdict,
            record,
            all_had_their_say: (pass.answers.len()..interceptors.count())
                .all(|index| interceptors.mode(index) == Mode::EvaluateOnly),
            answers: pass.answers,
            target,
            rewritten: pass.rewritten,
            approval: ApprovalNote::by(pass.answered_by.iter()),
            label_layers: BTreeMap::new(),
            passed_labels: Vec::new(),
        };
        (outcome, pass.rewritten.then_some(context))
    }

    /// `context` with what the annotator adds.
    ///
    /// # Errors
    /// If the annotator finds it invalid.
    pub fn annotate(&self, context: Context) -> Result<Context, InvalidContext> {
        match &self.annotator {
            Some(annotate) => annotate(&context),
            None => Ok(context),
        }
    }

    /// The outcome for a context that no interceptor may see (§10.3). `bound` is how many there are.
    pub fn refuse(&self, invalid: InvalidContext, bound: usize) -> Outcome {
        self.deny_unasked(HostError::ContextInvalid, invalid, bound)
    }

    /// As [`Self::refuse`], with another reason.
    pub fn deny_unasked(&self, error: HostError, invalid: InvalidContext, bound: usize) -> Outcome {
        let InvalidContext { message, envelope } = invalid;
        let verdict = Verdict::from_host(error, message);
        // A record must name a point even when the context did not.
        let point = envelope.point.unwrap_or(Point::AgentStartup);
        let record = Record {
            session_id: envelope.session_id.unwrap_or_default(),
            sequence: envelope.sequence.map_or(-1, u64::cast_signed),
            timestamp: envelope.timestamp,
            trace: envelope.trace,
            ..self.blank_record(point, &verdict, bound)
        };
        let target = envelope.target.filter(|_| self.mode == Mode::EvaluateOnly);
        Outcome {
            verdict,
            record,
            answers: Vec::new(),
            target: target.and_then(UnjudgedTarget::into_json),
            rewritten: false,
            approval: ApprovalNote::default(),
            all_had_their_say: false,
            label_layers: BTreeMap::new(),
            passed_labels: Vec::new(),
        }
    }

    fn blank_record(&self, point: Point, verdict: &Verdict, bound: usize) -> Record {
        let composition = self.composition.at(point);
        Record {
            interception_point: point,
            mode: self.mode,
            verdict: RecordedVerdict::at(point, verdict),
            input_identity: None,
            enforced_identity: None,
            identity_provider: self.identity.name().map(str::to_owned),
            session_id: String::new(),
            sequence: -1,
            timestamp: None,
            trace: None,
            decided_by: None,
            composition,
            declaration: self.declaration.clone(),
            verdicts: Vec::new(),
            fold_truncated: composition.is_sequential().then_some(bound > 0),
            resolved_by: None,
            interceptors_registered: bound,
        }
    }
}

impl Default for Emitter {
    fn default() -> Self {
        Self {
            mode: Mode::default(),
            composition: Composition::default(),
            identity: Identity::default(),
            max_context_bytes: Self::DEFAULT_MAX_CONTEXT_BYTES,
            resolver: None,
            redactor: None,
            annotator: None,
            declaration: None,
        }
    }
}
