//! A policy with its interceptors running.

use std::sync::Arc;

use hookcell_core::{Annotator, Context, Emitter, InvalidContext, Point, Profile};
use tokio::task::{JoinHandle, spawn_blocking};

use super::dispatch::Bound;
use super::interceptor::LoadedInterceptor;
use super::options::Options;
use super::passes::Passes;
use super::prepared::Prepared;
use super::services;
use crate::approval;
use crate::audit::{PolicySummary, Writer};
use crate::error::LoadError;
use crate::policy::{Config, Layer, Policy};
use crate::sandbox::post_json;
use crate::state::State;
use crate::tools::Catalogue;

pub(crate) struct LoadedPolicy {
    pub config: Arc<Config>,
    pub digest: String,
    /// That of the highest layer. Its mode, identity and size limit hold for all.
    pub emitter: Emitter,
    pub passes: Passes,
    pub interceptors: Vec<Arc<LoadedInterceptor>>,
    bound: [Bound; 8],
    pub state: State,
    pub audit: Option<Writer>,
    pub summary: PolicySummary,
}

impl LoadedPolicy {
    /// `before` is the policy that this one is to replace.
    pub(super) async fn load(
        policy: Policy,
        options: &Arc<Options>,
        before: Option<&Self>,
    ) -> Result<Self, LoadError> {
        let config = Arc::clone(&policy.config);
        if config.declared.is_some() && (options.resolver.is_some() || options.redactor.is_some()) {
            return Err(config.broken_seal());
        }
        // A hook waits about as long for its state file as for its components, so it opens both at once.
        let is_hook = options.one_shot && options.across_processes && before.is_none();
        let opening = is_hook.then(|| {
            let (config, options) = (Arc::clone(&config), Arc::clone(options));
            spawn_blocking(move || services::state(&config, &options, None))
        });
        // A process that emits once has nothing else to do meanwhile, and is spared a thread.
        let prepared = if options.one_shot {
            Prepared::of(&policy, options)?
        } else {
            let options = Arc::clone(options);
            joined(spawn_blocking(move || Prepared::of(&policy, &options))).await?
        };

        let state = match opening {
            Some(opening) => joined(opening).await?,
            None => services::state(&config, options, before.map(|before| &before.state))?,
        };
        let audit = services::audit(
            &config,
            options,
            before.and_then(|before| before.audit.as_ref()),
        )?;
        let layers = config.layers();
        let digest = prepared.digest.clone();
        let interceptors = prepared.start(&config, options, &state).await?;

        let each =
            (1..=layers.len()).map(|count| emitter(&config, &layers[..count], options, &state));
        let mut emitters = Vec::from_iter(each);
        let passes = match layers.len() {
            1 => Passes::default(),
            _ => Passes::new(&layers, &emitters, &interceptors),
        };
        let bound = Bound::at_each_point(&interceptors);
        let components = interceptors
            .iter()
            .map(|one| (&*one.name, one.info.digest.as_deref()));
        Ok(Self {
            summary: PolicySummary::new(&digest, components),
            emitter: emitters.swap_remove(0),
            passes,
            config,
            digest,
            interceptors,
            bound,
            state,
            audit,
        })
    }

    /// Parses a context, unless it is too large.
    pub fn read(&self, context: &[u8]) -> Result<Context, InvalidContext> {
        match self.emitter.max_context_bytes {
            limit if context.len() > limit => Err(InvalidContext::too_large(limit)),
            _ => Context::parse(context),
        }
    }

    /// Refuses a context that is too large.
    pub fn admit(&self, context: Context) -> Result<Context, InvalidContext> {
        match self.emitter.max_context_bytes {
            limit if context.json().text().len() > limit => {
                Err(InvalidContext::too_large(limit).about(&context))
            }
            _ => Ok(context),
        }
    }

    pub fn at(&self, point: Point) -> &Bound {
        &self.bound[point as usize]
    }

    /// Frees the stores that are kept warm for a session.
    pub fn release(&self, session: &str) {
        self.interceptors
            .iter()
            .for_each(|interceptor| interceptor.release(session));
    }
}

async fn joined<T>(task: JoinHandle<T>) -> T {
    (task.await).unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()))
}

/// The emitter of the last of `layers`.
fn emitter(config: &Config, layers: &[Layer], options: &Options, state: &State) -> Emitter {
    let layer = &layers[layers.len() - 1];
    let (resolver, redactor) = match &config.declared {
        Some(declared) => (declared.resolver.clone(), declared.redactor.clone()),
        None => (options.resolver.clone(), options.redactor.clone()),
    };
    let timeout = layer.approval.timeout;
    let timeout = options
        .max_approval_wait
        .map_or(timeout, |most| most.min(timeout));
    // After a yes in its own prompt the agent runs the tool, so every interceptor must have had its say.
    let agent_asks = options.agent_can_ask
        && layer.approval.ask_in_agent
        && !matches!(
            layer.composition.at(Point::PreToolCall),
            Profile::FirstDeny { .. }
        );
    let announcer = (layer.approval.webhook.clone()).map(|webhook| approval::Announcer {
        webhook,
        post: post_json,
        events: options.events.clone(),
    });
    let next = approval::resolver(
        config,
        &layer.approval,
        resolver,
        timeout,
        state,
        &options.events,
        announcer,
    );
    let next = next.filter(|_| !agent_asks);
    // A declaration that names no resolver promises that no deny is lifted.
    let resolver = (next.is_some() || config.declared.is_none()).then(|| {
        let state = state.clone();
        Arc::new(approval::HandoverResolver { state, next }) as _
    });
    Emitter {
        mode: config.mode,
        composition: layer.composition,
        identity: config.identity.clone(),
        max_context_bytes: config.max_context_bytes,
        resolver,
        redactor: approval::redactor(&layer.approval, redactor),
        annotator: Some(annotator(layers, options)),
        declaration: config.declared.as_ref().map(|one| one.version.clone()),
    }
}

/// The tool catalogue, and then the embedder's own annotator.
/// A layer has its own rows, and then those of the layers above it.
fn annotator(layers: &[Layer], options: &Options) -> Annotator {
    let rows = Vec::from_iter(layers.iter().rev().flat_map(|it| it.tools.iter().cloned()));
    let (tools, own) = (Catalogue::new(&rows), options.annotator.clone());
    Arc::new(move |context| match &own {
        Some(own) => own(&tools.annotate(context)?),
        None => tools.annotate(context),
    })
}
