//! One interceptor, for another host of the contract to call.

use std::fmt;
use std::sync::Arc;

use hookcell_core::{
    Answer, Context, DecisionKind, HostError, InvalidContext, Mode, Point, Verdict,
};

use super::fault::Fault;
use super::labels;
use super::pipeline::{Emission, Pipeline, Unasked};
use crate::load::InterceptorInfo;

/// One of a host's interceptors, to be registered with another Agent Hooks host.
///
/// Its sandbox, limits, grants, state and labels work as usual. Composition, approvals and records
/// are the other host's. With the feature `agent-hooks` it is an `agent_hooks::Interceptor`.
#[derive(Clone)]
pub struct Standalone {
    pipeline: Arc<Pipeline>,
    /// Those that were registered together.
    names: Arc<[Arc<str>]>,
    index: usize,
}

impl Standalone {
    pub(crate) fn all(pipeline: &Arc<Pipeline>) -> Vec<Self> {
        let policy = pipeline.current.get();
        let names = Arc::from_iter(policy.interceptors.iter().map(|one| Arc::clone(&one.name)));
        let each = |index| Self {
            pipeline: Arc::clone(pipeline),
            names: Arc::clone(&names),
            index,
        };
        (0..names.len()).map(each).collect()
    }

    /// The interceptor's name.
    pub fn name(&self) -> &str {
        &self.names[self.index]
    }

    /// As [`Self::intercept`], for a context in JSON.
    pub async fn intercept_json(&self, context: &[u8]) -> Verdict {
        let emission = self.pipeline.emission(None);
        self.answer(&emission, emission.policy.read(context)).await
    }

    /// The interceptor's verdict. At a point outside its `at`, it allows.
    ///
    /// A failure is a plain deny. An interceptor may not give a host's reasons, so
    /// `host_error:interceptor_timeout` becomes `hookcell:interceptor_timeout`, and so on.
    pub async fn intercept(&self, context: Context) -> Verdict {
        let emission = self.pipeline.emission(None);
        self.answer(&emission, emission.policy.admit(context)).await
    }

    async fn answer(
        &self,
        emission: &Emission<'_>,
        context: Result<Context, InvalidContext>,
    ) -> Verdict {
        let asked = async { self.ask(emission, context?).await };
        let mut verdict = asked.await.unwrap_or_else(|Unasked(reason, invalid)| {
            Verdict::deny(reason.as_str()).with_message(invalid.to_string())
        });
        let warnings = verdict
            .warnings
            .iter_mut()
            .map(|warning| &mut warning.reason);
        for reason in warnings.chain([&mut verdict.reason]).flatten() {
            if let Some(("host_error" | "host_warning", rest)) = reason.split_once(':') {
                *reason = format!("hookcell:{rest}");
            }
        }
        verdict
    }

    async fn ask(&self, emission: &Emission<'_>, context: Context) -> Result<Verdict, Unasked> {
        let unasked = |fault: Fault| Unasked(fault.reason, InvalidContext::new(fault.message));
        let (policy, session) = (&emission.policy, context.session_id());
        let all = &policy.interceptors;
        if !all.iter().map(|one| &one.name).eq(&*self.names) {
            let why = "a reload changed the set of interceptors: register them again";
            return Err(Unasked(
                HostError::AdapterUnsupported,
                InvalidContext::new(why),
            ));
        }
        let loaded = &all[self.index];
        let memory = emission.recall(session).await.map_err(unasked)?;
        let startup = memory.startup.clone();
        let layer = loaded.info.layer;
        let prepared = emission.prepare(memory, &context).await?.for_layer(layer)?;
        let emitter = policy.passes.emitter(layer).unwrap_or(&policy.emitter);
        let prepared = emitter.annotate(prepared)?;
        let mut verdict = Verdict::allow();
        if loaded.info.config.at.contains(context.point()) {
            let reply = loaded.call(&prepared).await;
            let config = &loaded.info.config;
            verdict = Answer::new(&loaded.name, config.mode, config.on_error, reply).verdict;
        }
        let enforces_above =
            |one: &InterceptorInfo| one.layer < layer && one.config.mode == Mode::Enforce;
        if verdict.kind() == DecisionKind::Transform
            && all.iter().any(|one| enforces_above(&one.info))
        {
            let why = "another host would not have the higher layers judge this rewrite: move the interceptor to the highest layer";
            return Err(Unasked(
                HostError::AdapterUnsupported,
                InvalidContext::new(why),
            ));
        }

        if context.point() == Point::AgentShutdown {
            // The last one ends the session, so that the others can still read its state.
            if self.index + 1 == all.len() {
                emission.end_session(session, Some(&startup)).await;
            }
        } else if verdict.permits() {
            let new = Vec::from_iter(verdict.labels.iter().map(|it| labels::of_layer(layer, it)));
            let kept = labels::keep(&policy.state, session, &new).await;
            kept.map_err(|error| unasked(emission.report(Fault::STATE_UNWRITABLE, &error)))?;
        }
        Ok(verdict)
    }
}

impl fmt::Debug for Standalone {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Standalone").field(&self.name()).finish()
    }
}

#[cfg(feature = "agent-hooks")]
#[async_trait::async_trait]
impl agent_hooks::Interceptor for Standalone {
    async fn intercept(&self, context: &agent_hooks::AgentContext) -> agent_hooks::Verdict {
        let context = serde_json::to_vec(context).expect("a map of JSON values");
        let verdict = serde_json::to_value(self.intercept_json(&context).await).ok();
        let verdict = verdict.and_then(|wire| agent_hooks::verdict_from_wire(&wire).ok());
        verdict.unwrap_or_else(|| {
            agent_hooks::Verdict::deny(Some("hookcell:verdict_invalid".to_owned()), None)
        })
    }

    fn name(&self) -> Option<String> {
        Some(self.names[self.index].to_string())
    }
}
