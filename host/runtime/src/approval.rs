//! The built-in resolvers, and what every resolver is held to.

mod command;
mod prompt;
mod queue;
mod terminal;

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use hookcell_core::Redactor;
pub use prompt::describe_request;
pub use queue::{ApprovalChoice, ApprovalQueue, PendingApproval, QueueError};

use crate::builder::Parts;
use crate::event::Events;
use crate::state::State;
use crate::{
    ApprovalRequest, BoxError, Config, Context, Json, JsonKind, Resolution, Resolver,
    ResolverConfig, TargetPath,
};

/// The resolver that `config` and the embedder ask for.
pub(crate) fn resolver(whole: &Config, state: &State, parts: &Parts) -> Option<Arc<dyn Resolver>> {
    let config = &whole.approval;
    let declared = whole.declared.as_ref().and_then(|one| one.resolver.clone());
    let own = declared.or_else(|| parts.resolver.clone());
    let inner: Arc<dyn Resolver> = match (own, config.resolver.clone()) {
        (Some(own), _) => own,
        (None, None) => return None,
        (None, Some(ResolverConfig::Terminal)) => Arc::new(terminal::Terminal),
        (None, Some(ResolverConfig::Queue)) => Arc::new(queue::Waiter::new(state, config.timeout)),
        (
            None,
            Some(ResolverConfig::Command {
                program,
                arguments,
                directory,
            }),
        ) => Arc::new(command::Program {
            program,
            arguments,
            directory,
            max_output: whole.max_context_bytes,
        }),
    };
    Some(Arc::new(Timed {
        inner,
        timeout: config.timeout,
        events: parts.events.clone(),
    }))
}

struct Timed {
    inner: Arc<dyn Resolver>,
    timeout: Duration,
    events: Events,
}

#[async_trait]
impl Resolver for Timed {
    async fn resolve(&self, request: &ApprovalRequest) -> Result<Resolution, BoxError> {
        let answer = tokio::time::timeout(self.timeout, self.inner.resolve(request)).await;
        let late =
            |_| Err(format!("nobody answered within {} ms", self.timeout.as_millis()).into());
        answer
            .unwrap_or_else(late)
            .inspect_err(|error| self.events.fault(&format!("an approval failed: {error}")))
    }
}

/// An entry of `approval.hide`, as a JSON pointer into the context.
pub(crate) fn hidden_pointer(entry: &str) -> Result<String, &'static str> {
    if entry.starts_with('/') && Json::null().view().pointer(entry).is_ok() {
        return Ok(entry.to_owned());
    }
    let path: TargetPath = entry.parse().map_err(|_| "give a path such as $target.password, or a JSON pointer such as /tool_call/args/password")?;
    Ok(path.to_pointer())
}

/// Hides what `config` lists, after the embedder's own redactor.
pub(crate) fn redactor(config: &Config, parts: &Parts) -> Option<Redactor> {
    let declared = config
        .declared
        .as_ref()
        .and_then(|one| one.redactor.clone());
    let own = declared.or_else(|| parts.redactor.clone());
    let entries = config.approval.hide.clone();
    if entries.is_empty() {
        return own;
    }
    Some(Arc::new(move |context| match &own {
        Some(redact) => hide(redact(context)?, &entries),
        None => hide(context.clone(), &entries),
    }))
}

fn hide(mut context: Context, entries: &[String]) -> Result<Context, BoxError> {
    let mut hidden = Vec::new();
    for entry in entries {
        let pointer = hidden_pointer(entry)?;
        // The stand-in keeps a container's type, since the context must stay valid.
        let stand_in = match context
            .json()
            .view()
            .pointer(&pointer)?
            .map(|value| value.kind())
        {
            None => continue,
            Some(JsonKind::Object) => Json::empty_object(),
            Some(JsonKind::Array) => Json::parse("[]")?,
            Some(_) => "[hidden]".into(),
        };
        context = context
            .with_value(&pointer, &stand_in)
            .ok_or("a required member cannot be hidden")?;
        hidden.push(entry);
    }
    if hidden.is_empty() {
        Ok(context)
    } else {
        Ok(context.with_extension("hookcell", "redacted", &Json::of(&hidden)?)?)
    }
}
