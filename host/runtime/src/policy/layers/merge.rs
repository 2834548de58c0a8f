//! The rule for each key of a layer.
//!
//! The structures are taken apart member by member here, so a new key does not compile until it has
//! a rule. Most keys need no limit, because they hold only for the layer's own pass.

use std::sync::Arc;

use hookcell_core::Mode;

use super::shared::{Part, Shared};
use crate::error::LoadError;
use crate::policy::approval::ApprovalConfig;
use crate::policy::compile::CompileLimits;
use crate::policy::config::Config;
use crate::policy::document::{QUEUE_IN_MEMORY, is_queue_in_memory};
use crate::policy::interceptor::{Grants, InterceptorConfig};
use crate::policy::layer::Layer;
use crate::policy::services::StateConfig;
use crate::tools::Tool;

/// One configuration from those of two or more files, highest first.
pub(super) fn merge(parts: Vec<Config>) -> Result<Config, LoadError> {
    let mut stack = Stack::default();
    for config in &parts {
        stack.add(&Part::new(config))?;
    }
    Ok(stack.finish(parts))
}

#[derive(Default)]
struct Stack {
    shared: Shared,
    layers: Vec<Layer>,
    interceptors: Vec<InterceptorConfig>,
    warnings: Vec<String>,
}

impl Stack {
    fn add(&mut self, part: &Part<'_>) -> Result<(), LoadError> {
        let Config {
            // These hold for the layer's own interceptors.
            file,
            mode,
            composition,
            approval,
            plugins,
            interceptors,
            tools,
            // These are checked against the higher layers when the policy is resolved.
            trusted_keys,
            exemptions,
            lower_layers,
            // There is one of each for all layers. `Shared::add` says who may set it.
            identity: _,
            identity_key_file: _,
            max_context_bytes: _,
            compile:
                CompileLimits {
                    time: _,
                    memory_bytes: _,
                },
            state:
                StateConfig {
                    url: _,
                    ca_file: _,
                    session_ttl: _,
                    keep_after_shutdown: _,
                },
            audit: _,
            default_audit: _,
            traces_endpoint: _,
            offline: _,
            // `chain` has followed this, and has refused a declaration.
            extends: _,
            declared: _,
            declaration_file: _,
            // No keys of the file.
            warnings,
            text: _,
            rehearsed: _,
            higher: _,
            watches: _,
            parts: _,
            origins: _,
        } = part.config;
        let above = self.layers.last();
        let has_guards = plugins.is_some() || !interceptors.is_empty();
        let layer = Layer {
            file: file.clone(),
            // A file that only names another and makes exemptions changes no mode.
            mode: above.filter(|_| !has_guards).map_or(*mode, |it| it.mode),
            composition: *composition,
            approval: self.approval(part, approval),
            tools: tools.clone(),
            plugins: plugins.clone(),
            trusted_keys: (trusted_keys.clone()).or_else(|| above?.trusted_keys.clone()),
            lower_layers: lower_layers.clone(),
            exemptions: exemptions.clone(),
            watches: false,
        };
        if !has_guards {
            self.check_without_guards(part, &layer)?;
        }
        self.shared.add(part)?;
        if has_guards && layer.mode == Mode::Enforce {
            self.shared.enforcing.push(layer.clone());
        }
        let index = self.layers.len();
        (self.interceptors).extend(interceptors.iter().map(|one| in_layer(one, index)));
        let own = warnings.iter().filter(|text| *text != QUEUE_IN_MEMORY);
        (self.warnings).extend(own.map(|text| format!("{}: {text}", layer.name())));
        self.layers.push(layer);
        Ok(())
    }

    /// A layer that names no resolver has that of the nearest enforcing layer above it. What any
    /// higher layer hides from approvers stays hidden.
    fn approval(&self, part: &Part<'_>, own: &ApprovalConfig) -> ApprovalConfig {
        let ApprovalConfig {
            resolver,
            timeout: _,
            hide,
            ask_in_agent: _,
            // A file can give these only beside a resolver, so they are inherited with it.
            answer_ttl: _,
            max_pending: _,
            webhook: _,
        } = own;
        let mut approval = own.clone();
        if let Some(above) = self.shared.enforcing.last().filter(|_| resolver.is_none()) {
            approval.resolver.clone_from(&above.approval.resolver);
            approval.answer_ttl = above.approval.answer_ttl;
            approval.max_pending = above.approval.max_pending;
            approval.webhook.clone_from(&above.approval.webhook);
            if !part.gives("approval.timeout_ms") {
                approval.timeout = above.approval.timeout;
            }
            if !part.gives("approval.ask_in_agent") {
                approval.ask_in_agent = above.approval.ask_in_agent;
            }
        }
        let hidden_above = self.layers.last().into_iter();
        let hidden_above = hidden_above.flat_map(|above| &above.approval.hide);
        (approval.hide).extend(hidden_above.filter(|path| !hide.contains(path)).cloned());
        approval
    }

    /// In a file without guards, a key that holds only for its own guards can only have been meant
    /// for the higher ones.
    fn check_without_guards(&mut self, part: &Part<'_>, layer: &Layer) -> Result<(), LoadError> {
        let own = part.config;
        let Some(above) = self.shared.enforcing.last() else {
            if part.gives("mode") && own.mode != layer.mode {
                self.warnings.push(format!(
                    "{}: mode has no effect: it holds only for this file's own interceptors, and there are none",
                    layer.name()
                ));
            }
            return Ok(());
        };
        let differences = [
            ("mode", own.mode != Mode::Enforce),
            ("composition", own.composition != above.composition),
            ("approval", layer.approval != above.approval),
            ("tool", own.tools.iter().any(Tool::is_ignored)),
        ];
        let mut differences = differences.into_iter();
        match differences.find(|(key, differs)| *differs && part.gives(key)) {
            Some((key, _)) => Err(part.place(key).error(format!(
                "this holds only for this file's own interceptors, and it has none. It cannot change those of {}: remove it, or make the change in that file",
                above.name()
            ))),
            None => Ok(()),
        }
    }

    fn finish(mut self, parts: Vec<Config>) -> Config {
        let enforces = self.layers.iter().any(|it| it.mode == Mode::Enforce);
        for layer in &mut self.layers {
            layer.watches = enforces && layer.mode == Mode::EvaluateOnly;
        }
        let state = &self.shared.config.state;
        if (self.layers.iter()).any(|layer| is_queue_in_memory(&layer.approval, state)) {
            self.warnings.push(QUEUE_IN_MEMORY.to_owned());
        }
        let lowest = self.layers.pop().expect("there are two or more");
        for one in &mut self.interceptors {
            one.layer = one.layer.filter(|index| *index < self.layers.len());
        }
        Config {
            mode: if enforces { Mode::Enforce } else { lowest.mode },
            file: lowest.file,
            composition: lowest.composition,
            approval: lowest.approval,
            tools: lowest.tools,
            plugins: lowest.plugins,
            trusted_keys: lowest.trusted_keys,
            lower_layers: lowest.lower_layers,
            exemptions: lowest.exemptions,
            watches: lowest.watches,
            higher: self.layers,
            interceptors: self.interceptors,
            warnings: self.warnings,
            parts: Arc::from(parts),
            ..self.shared.config
        }
    }
}

fn in_layer(interceptor: &InterceptorConfig, index: usize) -> InterceptorConfig {
    let InterceptorConfig {
        // It owns the state, so `names` keeps it apart from those of higher layers.
        name: _,
        written_name: _,
        // These bear on this interceptor alone.
        source: _,
        settings: _,
        host_settings: _,
        mode: _,
        at: _,
        tools: _,
        timeout: _,
        memory_bytes: _,
        max_stores: _,
        state_bytes: _,
        http_requests: _,
        http_bytes: _,
        isolation: _,
        on_error: _,
        sha256: _,
        grant:
            Grants {
                state: _,
                files: _,
                http: _,
                // The higher layers judge each rewrite.
                transform: _,
            },
        place: _,
        layer: _,
    } = interceptor;
    InterceptorConfig {
        layer: Some(index),
        ..interceptor.clone()
    }
}
