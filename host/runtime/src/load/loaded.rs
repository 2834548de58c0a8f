//! A policy with its interceptors running.

use std::sync::Arc;

use hookcell_core::{Annotator, Context, Emitter, InvalidContext, Point, PointSet, Profile};

use super::dispatch::Bound;
use super::interceptor::{InterceptorInfo, LoadedInterceptor, Runner};
use super::options::Options;
use super::passes::Passes;
use super::{services, sources};
use crate::approval;
use crate::audit::{PolicySummary, Writer};
use crate::error::LoadError;
use crate::interceptor::{Description, Needs};
use crate::metadata::Metadata;
use crate::policy::{Config, Layer, Policy, Source};
use crate::sandbox::{Compiled, Compiler, Plugin, Sandbox, post_json};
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
        let for_compiler = Arc::clone(options);
        let compile = move || compile(&policy, &for_compiler);
        // A process that emits once has nothing else to do meanwhile, and is spared a thread.
        let Prepared {
            plugins,
            sandbox,
            digest,
        } = if options.one_shot {
            compile()?
        } else {
            tokio::task::spawn_blocking(compile)
                .await
                .unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()))?
        };

        let state = services::state(&config, options, before.map(|before| &before.state))?;
        let audit = services::audit(
            &config,
            options,
            before.and_then(|before| before.audit.as_ref()),
        )?;
        let layers = config.layers();
        let mut interceptors = Vec::with_capacity(plugins.len());
        for (plugin, compiled) in plugins {
            // It only informs, so a plugin whose metadata is malformed still loads.
            let metadata = (plugin.code.as_ref())
                .and_then(|code| Metadata::read(&code.bytes).ok())
                .unwrap_or_default();
            let (runner, mut description) = match (&plugin.config.source, compiled) {
                (Source::Native(code), _) => (
                    Runner::Native(Arc::clone(code), options.events.clone()),
                    describe_unasked(&plugin),
                ),
                (_, None) => (Runner::Skipped, describe_unasked(&plugin)),
                (_, Some(compiled)) => {
                    let (component, description) = sandbox
                        .load(&plugin, compiled, &state, config.max_context_bytes)
                        .await
                        .map_err(|error| error.with_settings(&plugin.config.settings, &metadata))?;
                    (Runner::Sandboxed(Arc::new(component)), description)
                }
            };
            if let Some(version) = &metadata.version {
                description.version = crate::text::printable(version).into_owned();
            }
            let layer = config.layer_of(&plugin.config);
            let Plugin { config, code, .. } = plugin;
            let signer = code.as_ref().and_then(|code| code.signer.clone());
            let (digest, size) =
                code.map_or((None, 0), |code| (Some(code.digest), code.bytes.len()));
            interceptors.push(Arc::new(LoadedInterceptor {
                name: config.name.as_str().into(),
                info: InterceptorInfo {
                    config,
                    description,
                    digest,
                    signer,
                    size,
                    metadata,
                    layer,
                    layer_file: layers[layer].file.clone(),
                    imports_http: matches!(&runner, Runner::Sandboxed(one) if one.imports_http),
                },
                runner,
            }));
        }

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

struct Prepared {
    /// Native code is not compiled, nor is a component that this process will never call.
    plugins: Vec<(Plugin, Option<Compiled>)>,
    sandbox: Sandbox,
    digest: String,
}

/// The part of loading that blocks.
fn compile(policy: &Policy, options: &Options) -> Result<Prepared, LoadError> {
    let mut compiler = Compiler::new(
        options.cache_dir.clone(),
        policy.config.compile,
        options.traps,
        options.events.clone(),
    );
    for directory in policy
        .config
        .layers()
        .into_iter()
        .filter_map(|it| it.plugins)
    {
        compiler.distrust(&directory);
    }
    let mut plugins = Vec::new();
    for plugin in sources::read_all(policy, options)? {
        let compiled = plugin
            .code
            .as_ref()
            .filter(|_| !options.skips(&plugin.config))
            .map(|code| compiler.compile(&plugin.config.name, code));
        let compiled = compiled
            .transpose()
            .map_err(|error| plugin.config.error(error))?;
        plugins.push((plugin, compiled));
    }
    let pooled = (plugins.iter().filter(|_| !options.one_shot)).filter_map(|(plugin, compiled)| {
        Some((compiled.as_ref()?, plugin.config.max_stores.get()))
    });
    let components = plugins
        .iter()
        .map(|(plugin, _)| Some(plugin.code.as_ref()?.digest.as_str()));
    Ok(Prepared {
        sandbox: Sandbox::new(pooled, options.traps, options.events.clone()),
        digest: policy.digest(components),
        plugins,
    })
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

/// For native code, and for a component that was not started.
fn describe_unasked(plugin: &Plugin) -> Description {
    Description {
        name: plugin.config.name.clone(),
        version: String::new(),
        points: PointSet::ALL,
        needs: Needs {
            transform: plugin.config.grant.transform,
            ..Needs::default()
        },
    }
}
