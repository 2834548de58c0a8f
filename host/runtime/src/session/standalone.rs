//! One interceptor, for another host of the contract to call.

use std::sync::Arc;

use hookcell_core::Answer;

use crate::load::loaded::Policy;
use crate::{Context, Host, HostError, InvalidContext, Point, Verdict, session::labels};

/// One of a host's interceptors, to be registered with another Agent Hooks host.
///
/// Its sandbox, limits, grants, state and labels work as usual. Composition, approvals and records
/// are the other host's. With the feature `agent-hooks` it is an `agent_hooks::Interceptor`.
#[derive(Clone, Debug)]
pub struct Standalone {
    host: Host,
    /// Those that were registered together.
    names: Arc<[Arc<str>]>,
    index: usize,
}

impl Host {
    /// Each interceptor by itself, in running order. After a reload that adds, removes or moves
    /// one, they all deny, since the other host would not be running the policy.
    pub fn standalone(&self) -> Vec<Standalone> {
        let policy = self.policy();
        let names = Arc::from_iter(policy.interceptors.iter().map(|one| Arc::clone(&one.name)));
        let each = |index| Standalone {
            host: self.clone(),
            names: Arc::clone(&names),
            index,
        };
        (0..names.len()).map(each).collect()
    }
}

impl Standalone {
    /// The interceptor's name.
    pub fn name(&self) -> &str {
        &self.names[self.index]
    }

    /// As [`Self::intercept`], for a context in JSON.
    pub async fn intercept_json(&self, context: &[u8]) -> Verdict {
        let policy = self.host.policy();
        self.answer(&policy, policy.read(context)).await
    }

    /// The interceptor's verdict. At a point outside its `at`, it allows.
    ///
    /// A failure is a plain deny. An interceptor may not give a host's reasons, so
    /// `host_error:interceptor_timeout` becomes `hookcell:interceptor_timeout`, and so on.
    pub async fn intercept(&self, context: Context) -> Verdict {
        let policy = self.host.policy();
        self.answer(&policy, policy.admit(context)).await
    }

    async fn answer(&self, policy: &Policy, context: Result<Context, InvalidContext>) -> Verdict {
        let asked = async { self.ask(policy, context?).await };
        let mut verdict = asked.await.unwrap_or_else(|invalid| {
            Verdict::deny(HostError::ContextInvalid.as_str()).with_message(invalid.to_string())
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

    async fn ask(&self, policy: &Policy, context: Context) -> Result<Verdict, InvalidContext> {
        let events = &self.host.parts().events;
        let failure = |why| Verdict::deny(HostError::AdapterUnsupported.as_str()).with_message(why);
        let all = &policy.interceptors;
        if !all.iter().map(|one| &one.name).eq(&*self.names) {
            return Ok(failure(
                "a reload changed the set of interceptors: register them again",
            ));
        }
        let loaded = &all[self.index];
        let context = labels::attach(&policy.state, context, events).await?;
        let mut verdict = Verdict::allow();
        if loaded.info.config.at.contains(context.point()) {
            let reply = loaded.call(&context).await;
            verdict = Answer::new(&loaded.name, loaded.info.config.on_error, reply).verdict;
        }

        let session = context.session_id();
        if context.point() == Point::AgentShutdown {
            // The last one ends the session, so that the others can still read its state.
            if self.index + 1 == all.len() {
                self.host.end_session(policy, session).await;
            }
        } else if verdict.permits()
            && let Err(error) = labels::keep(&policy.state, session, &verdict.labels).await
        {
            events.fault(&format!("labels could not be stored: {error}"));
            return Ok(failure("the action's labels could not be stored"));
        }
        Ok(verdict)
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
