//! A configuration with its interceptors loaded.

use std::path::Path;
use std::sync::Arc;

use hookcell_core::Emitter;

use crate::approval;
use crate::audit::{Stamp, Writer};
use crate::builder::Parts;
use crate::interceptor::{Loaded, Runner};
use crate::load::dispatch::Bound;
use crate::load::host_settings::HostSettings;
use crate::load::sources::{self as plugins, Plugin};
use crate::sandbox::{Compiled, Compiler, Sandbox};
use crate::state::State;
use crate::{
    Config, Context, Description, Grants, InterceptorInfo, InvalidContext, LoadError, Needs, Point,
    PointSet, Source,
};

pub(crate) struct Policy {
    pub config: Arc<Config>,
    pub emitter: Emitter,
    pub interceptors: Vec<Arc<Loaded>>,
    bound: [Bound; 8],
    pub state: State,
    pub audit: Option<Writer>,
    pub stamp: Stamp,
}

impl Policy {
    /// `before` is the policy that this one is to replace.
    pub async fn load(
        config: Config,
        parts: &Parts,
        before: Option<&Self>,
    ) -> Result<Self, LoadError> {
        if let Some(declared) = &config.declared {
            declared.check(&config, parts)?;
        }
        let compiler = Compiler::new(parts.cache_dir.clone(), parts.events.clone());
        let pooled = !parts.one_shot;
        let compile = move || compile(config, compiler, pooled);
        // A process that emits once has nothing else to do meanwhile, and is spared a thread.
        let (config, plugins, sandbox) = if parts.one_shot {
            compile()?
        } else {
            tokio::task::spawn_blocking(compile)
                .await
                .unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()))?
        };

        let state = before.map_or_else(
            || State::of(&config, parts.one_shot),
            |before| before.state.carried_into(&config),
        )?;
        let audit = match (&config.audit, before) {
            (None, _) => None,
            (_, Some(before)) if before.config.audit == config.audit => before.audit.clone(),
            (Some(log), _) => {
                let unusable =
                    |error| config.error("audit.path", format!("{}: {error}", log.path.display()));
                Some(Writer::open(log).map_err(unusable)?)
            }
        };
        let mut interceptors = Vec::with_capacity(plugins.len());
        for (mut plugin, compiled) in plugins {
            if plugin.config.host_settings {
                let host = HostSettings::of(&config, parts.cache_dir.as_deref());
                plugin.full_settings = Some(host.added_to(&plugin.config)?);
            }
            let (runner, description) = match (&plugin.config.source, compiled) {
                (Source::Native(code), _) => (
                    Runner::Native(Arc::clone(code), parts.events.clone()),
                    describe_native(&plugin),
                ),
                (_, compiled) => {
                    let compiled = compiled.expect("every component was compiled");
                    let (component, description) = sandbox
                        .load(&plugin, compiled, &state, config.max_context_bytes)
                        .await?;
                    (Runner::Sandboxed(Box::new(component)), description)
                }
            };
            let Plugin { config, code, .. } = plugin;
            let (digest, size) =
                code.map_or((None, 0), |code| (Some(code.digest), code.bytes.len()));
            let name = config.name.as_str().into();
            interceptors.push(Arc::new(Loaded {
                name,
                info: InterceptorInfo {
                    config,
                    description,
                    digest,
                    size,
                },
                runner,
            }));
        }

        let bound_at = |point| {
            interceptors
                .iter()
                .filter(move |one| one.info.config.at.contains(point))
        };
        let emitter = Emitter {
            mode: config.mode,
            composition: config.composition,
            identity: config.identity.clone(),
            max_context_bytes: config.max_context_bytes,
            resolver: approval::resolver(&config, &state, parts),
            redactor: approval::redactor(&config, parts),
            annotator: Some({
                let (tools, own) = (
                    crate::tools::Catalogue::new(&config.tools),
                    parts.annotator.clone(),
                );
                Arc::new(move |context| {
                    let context = tools.annotate(context)?;
                    own.as_ref()
                        .map_or(Ok(context.clone()), |own| own(&context))
                })
            }),
            declaration: config.declared.as_ref().map(|one| one.version.clone()),
        };
        let bound = Point::ALL.map(|point| Bound(bound_at(point).cloned().collect()));
        let stamp = stamp(&config, &interceptors);
        Ok(Self {
            audit,
            stamp,
            config: Arc::new(config),
            emitter,
            interceptors,
            bound,
            state,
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

type Prepared = (Config, Vec<(Plugin, Option<Compiled>)>, Sandbox);

/// The part of loading that blocks.
fn compile(
    mut config: Config,
    mut compiler: Compiler,
    pooled: bool,
) -> Result<Prepared, LoadError> {
    if let Some(directory) = &config.plugins {
        compiler.distrust(directory);
    }
    let mut plugins = Vec::new();
    for plugin in plugins::read_all(&mut config)? {
        let compiled = plugin
            .code
            .as_ref()
            .map(|code| compiler.compile(&plugin.config.name, code));
        let compiled = compiled
            .transpose()
            .map_err(|error| plugin.config.error(error))?;
        plugins.push((plugin, compiled));
    }
    let demand = plugins.iter().filter_map(|(plugin, compiled)| {
        Some((compiled.as_ref()?, plugin.config.max_stores.get()))
    });
    let sandbox = compiler.into_sandbox(pooled.then_some(demand));
    Ok((config, plugins, sandbox))
}

/// Digests what decides verdicts, sidecars and code included, and not how it was written down.
fn stamp(config: &Config, interceptors: &[Arc<Loaded>]) -> Stamp {
    let infos = interceptors.iter().map(|loaded| &loaded.info);
    let each = infos.clone().map(|InterceptorInfo { config, digest, .. }| {
        let limits = (
            config.timeout,
            config.memory_bytes,
            config.max_stores,
            config.state_bytes,
        );
        let Grants {
            state,
            files,
            transform,
        } = &config.grant;
        let grants = (
            state,
            files.as_deref().map(Path::to_string_lossy),
            transform,
        );
        (
            &config.name,
            digest,
            config.settings.view().canonical(),
            config.at,
            limits,
            config.isolation,
            config.on_error,
            grants,
        )
    });
    let approval = (
        format!("{:?}", config.approval.resolver),
        config.approval.timeout,
        &config.approval.hide,
    );
    let whole = (
        config.mode,
        config.composition,
        config.identity.name(),
        config.max_context_bytes,
        approval,
        each.collect::<Vec<_>>(),
    );
    Stamp::new(
        &serde_json::to_vec(&whole).expect("names, numbers and text"),
        infos,
    )
}

fn describe_native(plugin: &Plugin) -> Description {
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
