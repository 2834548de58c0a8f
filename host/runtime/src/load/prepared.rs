//! A policy's interceptors, from their sources until they run.

use std::sync::Arc;

use hookcell_core::PointSet;

use super::interceptor::{InterceptorInfo, LoadedInterceptor, Runner};
use super::options::Options;
use super::sources;
use crate::error::LoadError;
use crate::interceptor::{Description, Interceptor, Needs};
use crate::policy::{Config, Policy, Source};
use crate::sandbox::{Compiled, Compiler, Notes, Plugin, Sandbox};
use crate::state::State;

/// Interceptors that have been read and compiled.
pub(super) struct Prepared {
    plugins: Vec<(Plugin, Form)>,
    sandbox: Sandbox,
    /// Only a process that judges one step keeps any.
    notes: Option<Notes>,
    /// The policy's.
    pub digest: String,
}

enum Form {
    Native(Arc<dyn Interceptor>),
    /// This process will never call it.
    Skipped(Description),
    Compiled {
        code: Compiled,
        is_noted: bool,
    },
}

impl Prepared {
    /// The part of loading that blocks.
    pub fn of(policy: &Policy, options: &Options) -> Result<Self, LoadError> {
        let mut compiler = Compiler::new(
            options.cache_dir.clone(),
            policy.config.compile,
            options.traps,
            options.events.clone(),
        );
        let layers = policy.config.layers();
        for directory in layers.into_iter().filter_map(|layer| layer.plugins) {
            compiler.distrust(&directory);
        }
        let notes = compiler.notes().filter(|_| options.only_for.is_some());
        let mut plugins = Vec::new();
        for plugin in sources::read_all(policy, options, notes.as_ref())? {
            let form = Form::of(&plugin, &mut compiler, options, notes.as_ref())?;
            plugins.push((plugin, form));
        }
        let pooled = plugins.iter().filter_map(|(plugin, form)| match form {
            Form::Compiled { code, .. } if !options.one_shot => {
                Some((code, plugin.config.max_stores.get()))
            }
            _ => None,
        });
        let components = plugins
            .iter()
            .map(|(plugin, _)| Some(plugin.code.as_ref()?.digest.as_str()));
        Ok(Self {
            sandbox: Sandbox::new(pooled, options.traps, options.events.clone()),
            digest: policy.digest(components),
            notes,
            plugins,
        })
    }

    /// Configures each component.
    pub async fn start(
        self,
        config: &Config,
        options: &Options,
        state: &State,
    ) -> Result<Vec<Arc<LoadedInterceptor>>, LoadError> {
        let (layers, mut started) = (config.layers(), Vec::new());
        for (plugin, form) in self.plugins {
            let metadata = plugin.code.as_ref().map(|code| code.metadata.clone());
            let metadata = metadata.unwrap_or_default();
            let (runner, mut description) = match form {
                Form::Native(code) => (
                    Runner::Native(code, options.events.clone()),
                    describe_unasked(&plugin),
                ),
                Form::Skipped(description) => (Runner::Skipped, description),
                Form::Compiled { code, is_noted } => {
                    let (component, description) = (self.sandbox)
                        .load(&plugin, code, state, config.max_context_bytes)
                        .await
                        .map_err(|error| error.with_settings(&plugin.config.settings, &metadata))?;
                    if let Some(notes) = self.notes.as_ref().filter(|_| !is_noted) {
                        notes.started(&plugin, &description);
                    }
                    (Runner::Sandboxed(Arc::new(component)), description)
                }
            };
            if let Some(version) = &metadata.version {
                description.version = crate::text::printable(version).into_owned();
            }
            let layer = config.layer_of(&plugin.config);
            let (digest, size, signer) = (plugin.code)
                .map(|code| (Some(code.digest), code.size, code.signer))
                .unwrap_or_default();
            started.push(Arc::new(LoadedInterceptor {
                name: plugin.config.name.as_str().into(),
                info: InterceptorInfo {
                    config: plugin.config,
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
        Ok(started)
    }
}

impl Form {
    /// A component that acts only at other points is skipped only once it has been seen to start,
    /// so that a broken one still denies every step.
    fn of(
        plugin: &Plugin,
        compiler: &mut Compiler,
        options: &Options,
        notes: Option<&Notes>,
    ) -> Result<Self, LoadError> {
        let config = &plugin.config;
        if let Source::Native(code) = &config.source {
            return Ok(Self::Native(Arc::clone(code)));
        }
        let mut is_noted = false;
        if let Some(step) = &options.only_for {
            if !config.is_bound_to(step.tool.as_deref()) {
                return Ok(Self::Skipped(describe_unasked(plugin)));
            }
            match notes.and_then(|notes| notes.description(plugin)) {
                Some(noted) if !step.reaches(config, noted.points) => {
                    return Ok(Self::Skipped(noted));
                }
                noted => is_noted = noted.is_some(),
            }
        }
        let code = plugin.code.as_ref().expect("only native code has none");
        let code = (compiler.compile(&config.name, code)).map_err(|error| config.error(error))?;
        Ok(Self::Compiled { code, is_noted })
    }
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
