//! What a component imports and exports, and what it asks for once it has its settings.

use anyhow::{Context, Result, ensure};
use hookcell::{Config, Description, Grants, InterceptorConfig, Source};
use wasmparser::{Parser, Payload};

use crate::policy;

/// The names at the top level of a component.
#[derive(Default)]
pub struct Interface {
    pub imports: Vec<String>,
    pub exports: Vec<String>,
}

impl Interface {
    /// Fails unless `wasm` has the exports of an interceptor.
    pub fn of(wasm: &[u8]) -> Result<Self> {
        ensure!(
            Parser::is_component(wasm),
            "it is not a WebAssembly component: `hookcell build` makes one"
        );
        let found = Self::read(wasm).context("the component is damaged")?;
        let has = |name: &str| found.exports.iter().any(|export| export == name);
        ensure!(
            has("configure") && has("intercept"),
            "it is a component, but no Hookcell plugin: it lacks `configure` or `intercept`"
        );
        Ok(found)
    }

    fn read(wasm: &[u8]) -> Result<Self> {
        let (mut found, mut depth) = (Self::default(), 0);
        for payload in Parser::new(0).parse_all(wasm) {
            match payload? {
                Payload::Version { .. } => depth += 1,
                Payload::End(_) => depth -= 1,
                Payload::ComponentImportSection(section) if depth == 1 => {
                    for import in section {
                        found.imports.push(import?.name.name.to_owned());
                    }
                }
                Payload::ComponentExportSection(section) if depth == 1 => {
                    for export in section {
                        found.exports.push(export?.name.name.to_owned());
                    }
                }
                _ => {}
            }
        }
        Ok(found)
    }
}

/// What a plugin asks for.
pub struct Request {
    pub description: Description,
    /// It can use `grant.http`, but loads without.
    pub imports_http: bool,
}

impl Request {
    /// Starts `wasm` in the sandbox in place of `listed`, one of `policy`'s interceptors. That
    /// also compiles it, so that the first hook does not have to.
    pub fn of(
        wasm: &[u8],
        listed: &InterceptorConfig,
        policy: &Config,
        flags: &policy::Flags,
    ) -> Result<Self> {
        let (mut trial, empty) = (listed.clone(), tempfile::tempdir()?);
        trial.source = Source::Bytes(wasm.into());
        // It gets no context and cannot reach state while it starts, so this gives nothing away.
        trial.grant = Grants::default();
        trial.grant.state = true;
        trial.grant.files = (listed.grant.files.clone()).or_else(|| Some(empty.path().to_owned()));
        let mut config = Config::default();
        (config.interceptors, config.compile) = (vec![trial], policy.compile);

        let runtime = hookcell::executor::single_threaded()?;
        let host = runtime.block_on(flags.builder(config).one_shot().load());
        let host = host.map_err(|error| {
            let own_prefix = format!("{} ({}): ", listed.name, Source::Bytes([].into()));
            anyhow::anyhow!("{}", error.message().trim_start_matches(&own_prefix))
        })?;
        Ok(Self {
            description: host.interceptors().remove(0).description,
            imports_http: hookcell::imports_http(wasm),
        })
    }

    /// The names of the grants that it would use.
    pub fn grants(&self) -> Vec<&'static str> {
        let needs = self.description.needs;
        names([
            (needs.state, "state"),
            (needs.files, "files"),
            (needs.transform, "transform"),
            (self.imports_http, "http"),
        ])
    }

    /// The names of the grants without which it does not load, and which `given` lacks.
    pub fn lacking(&self, given: &Grants) -> Vec<&'static str> {
        let needs = self.description.needs;
        names([
            (needs.state && !given.state, "state"),
            (needs.files && given.files.is_none(), "files"),
            (needs.transform && !given.transform, "transform"),
        ])
    }
}

fn names<const N: usize>(all: [(bool, &'static str); N]) -> Vec<&'static str> {
    Vec::from_iter(
        all.into_iter()
            .filter_map(|(counts, name)| counts.then_some(name)),
    )
}
