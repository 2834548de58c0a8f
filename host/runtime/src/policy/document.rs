//! The top level of `hookcell.toml`.

use std::path::PathBuf;

use hookcell_core::{Identity, Mode};
use schemars::JsonSchema;
use serde::Deserialize;
use toml::Spanned;

use super::approval::{ApprovalConfig, ApprovalTable, ResolverConfig};
use super::compile::CompileTable;
use super::composition::CompositionTable;
use super::config::Config;
use super::declaration::{self, Registry};
use super::exemption::{ExemptionTable, LowerLayers};
use super::interceptor_table::{InterceptorTable, mebibytes};
use super::services::{AuditTable, StateConfig, StateTable, StateUrl};
use super::toml_source::TomlSource;
use super::traces::TracesTable;
use super::trust::TrustTable;
use crate::error::LoadError;
use crate::files;
use crate::tools::Tool;

/// A shorter key could be guessed, and the records would then give the payload away after all.
const MIN_KEY: usize = 16;

const MAX_CONTEXT_MB: u32 = 256;

pub(super) const QUEUE_IN_MEMORY: &str = "the approval queue is in memory, where `hookcell approvals` cannot see it, except under `hook` and `mcp`: set state.url";

/// A Hookcell policy. Every key is optional, and paths are relative to the file.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = "hookcell.toml")]
pub(super) struct Document {
    /// Whether verdicts are acted on.
    #[serde(default)]
    mode: Mode,
    /// A directory of components. They run by name, before the listed interceptors.
    #[schemars(with = "Option<PathBuf>")]
    plugins: Option<Spanned<PathBuf>>,
    /// What names contexts in records: `jcs-sha256` (the default), `hmac-sha256-<key-id>` or
    /// `none`.
    #[schemars(with = "Option<String>", extend("examples" = ["jcs-sha256", "none"]))]
    identity: Option<Spanned<String>>,
    /// The key of a keyed identity: 16 characters or more.
    #[schemars(with = "Option<PathBuf>")]
    identity_key_file: Option<Spanned<PathBuf>>,
    /// A longer context is denied unread. The default is 96.
    #[schemars(with = "Option<u32>", range(min = 1, max = MAX_CONTEXT_MB))]
    max_context_mb: Option<Spanned<u32>>,
    /// How the verdicts of several interceptors become one.
    #[serde(default)]
    composition: CompositionTable,
    /// Who is asked about liftable denies, and what they see.
    #[serde(default)]
    approval: ApprovalTable,
    /// Where records are kept.
    audit: Option<AuditTable>,
    /// Where `serve`, `gateway` and `mcp` send OpenTelemetry spans.
    #[serde(default)]
    traces: TracesTable,
    /// What compiling one component may take.
    #[serde(default)]
    compile: CompileTable,
    /// Where counters, labels and the approval queue are kept.
    #[serde(default)]
    state: StateTable,
    /// Whose signature a plugin from a registry must have.
    #[serde(default)]
    trust: TrustTable,
    /// The interceptors, in the order in which they run.
    #[serde(default)]
    #[schemars(with = "Vec<InterceptorTable>")]
    interceptor: Vec<Spanned<InterceptorTable>>,
    /// Shell and file tools that the built-in catalogue lacks.
    #[serde(default)]
    tool: Vec<Tool>,
    /// The policy above this one. This file adds to it, and cannot loosen it.
    #[schemars(with = "Option<PathBuf>")]
    extends: Option<Spanned<PathBuf>>,
    /// Commands, paths and values that pass a guard of this file, or of one above it.
    #[serde(default)]
    #[schemars(with = "Vec<ExemptionTable>")]
    exemption: Vec<Spanned<ExemptionTable>>,
    /// What the policies that extend this one may do.
    #[serde(default)]
    lower_layers: LowerLayers,
    /// A host declaration that holds the policy.
    #[schemars(with = "Option<PathBuf>")]
    declaration: Option<Spanned<PathBuf>>,
}

/// Reads one file, and does not follow its `extends`.
pub(super) fn read(source: &TomlSource<'_>) -> Result<Config, LoadError> {
    let file: Document = source
        .parse()
        .map_err(|error| with_bracket_hint(source, error))?;
    let path = |path: &Option<Spanned<PathBuf>>, key| {
        path.as_ref()
            .map(|path| source.path_at(path, key))
            .transpose()
    };
    let mut config = Config {
        mode: file.mode,
        identity: identity(source, &file)?,
        tools: file.tool,
        trusted_keys: file.trust.resolve(source)?,
        compile: file.compile.resolve(),
        traces_endpoint: file.traces.resolve(source)?,
        plugins: path(&file.plugins, "plugins")?,
        approval: file.approval.resolve(source)?,
        default_audit: file.audit.as_ref().is_none_or(AuditTable::is_enabled),
        audit: file.audit.map_or(Ok(None), |table| table.resolve(source))?,
        state: file.state.resolve(source)?,
        identity_key_file: path(&file.identity_key_file, "identity_key_file")?,
        file: Some(source.path.to_owned()),
        lower_layers: file.lower_layers,
        text: source.text(),
        ..Config::default()
    };
    if let Some(higher) = &file.extends {
        config.extends = Some((
            source.path_at(higher, "extends")?,
            source.at(higher, "extends"),
        ));
    }
    for (index, table) in file.exemption.into_iter().enumerate() {
        let place = source.at(&table, format!("exemption[{index}]"));
        config
            .exemptions
            .push(table.into_inner().resolve(source, place)?);
    }
    config.composition = file.composition.resolve(source, &mut config.warnings)?;
    if let Some(path) = &file.declaration {
        config = declared(source, path, config)?;
    }
    if is_queue_in_memory(&config.approval, &config.state) {
        config.warnings.push(QUEUE_IN_MEMORY.to_owned());
    }
    if let Some(size) = &file.max_context_mb {
        config.max_context_bytes = mebibytes(source, size, "max_context_mb", MAX_CONTEXT_MB)?;
    }
    for (index, table) in file.interceptor.into_iter().enumerate() {
        if config.mode == Mode::EvaluateOnly && table.get_ref().mode == Some(Mode::Enforce) {
            config.warnings.push(format!(
                "interceptor[{index}].mode has no effect: the whole policy is evaluate_only. To enforce some interceptors, enforce the policy and give the others mode = \"evaluate_only\""
            ));
        }
        let place = source.at(&table, format!("interceptor[{index}]"));
        config
            .interceptors
            .push(table.into_inner().listed(source, place)?);
    }
    Ok(config)
}

pub(super) fn is_queue_in_memory(approval: &ApprovalConfig, state: &StateConfig) -> bool {
    approval.resolver == Some(ResolverConfig::Queue) && state.url == StateUrl::Memory
}

/// Names the usual slip of writing `[interceptor]` for `[[interceptor]]`.
fn with_bracket_hint(source: &TomlSource<'_>, error: LoadError) -> LoadError {
    let Some(key @ ("interceptor" | "tool" | "exemption")) = error.key() else {
        return error;
    };
    let written = source.parse::<toml::Table>().unwrap_or_default();
    if !written.get(key).is_some_and(toml::Value::is_table) {
        return error;
    }
    let hint = format!("write [[{key}]], with two brackets");
    error.reworded(hint)
}

/// A declaration has no members for state, tools and the audit log, so a file can add them to one.
fn declared(
    source: &TomlSource<'_>,
    path: &Spanned<PathBuf>,
    own: Config,
) -> Result<Config, LoadError> {
    let free = [
        "declaration",
        "state",
        "audit",
        "traces",
        "tool",
        "trust",
        "compile",
        "max_context_mb",
    ];
    let keys: toml::Table = source.parse()?;
    if let Some(key) = keys.keys().find(|key| !free.contains(&key.as_str())) {
        let why = format!(
            "the document governs `{key}`: only state, audit, traces, tool, trust, compile and max_context_mb can stand beside it"
        );
        return Err(source.at(path, "declaration").error(why));
    }
    let path = source.path_at(path, "declaration")?;
    let config = declaration::read_file(&path, &Registry::default())?;
    Ok(Config {
        state: own.state,
        audit: own.audit,
        default_audit: own.default_audit,
        tools: own.tools,
        trusted_keys: own.trusted_keys,
        compile: own.compile,
        traces_endpoint: own.traces_endpoint,
        file: own.file,
        declaration_file: Some(path),
        ..config
    })
}

fn identity(source: &TomlSource<'_>, file: &Document) -> Result<Identity, LoadError> {
    let unset = Spanned::new(0..0, "jcs-sha256".to_owned());
    let name = file.identity.as_ref().unwrap_or(&unset);
    let place = source.at(name, "identity");
    match (
        name.get_ref().strip_prefix("hmac-sha256-"),
        &file.identity_key_file,
    ) {
        (Some(key_id), Some(path)) => {
            let fail = |why: String| source.at(path, "identity_key_file").error(why);
            let key = files::read_text(std::fs::File::open(
                source.path_at(path, "identity_key_file")?,
            ))
            .map_err(fail)?;
            let key = key.trim_start_matches('\u{feff}').trim();
            if key.len() < MIN_KEY {
                return Err(fail(format!(
                    "the key needs {MIN_KEY} characters or more; make one with `openssl rand -hex 32`"
                )));
            }
            Identity::hmac_sha256(key_id, key.as_bytes()).map_err(|error| place.error(error))
        }
        (Some(_), None) => Err(place.error("a keyed provider needs `identity_key_file`")),
        (None, Some(path)) => Err(source
            .at(path, "identity_key_file")
            .error("this needs identity = \"hmac-sha256-<key-id>\"")),
        (None, None) => match name.get_ref().as_str() {
            "jcs-sha256" => Ok(Identity::jcs_sha256()),
            "none" => Ok(Identity::none()),
            _ => Err(place.error("the providers are jcs-sha256, hmac-sha256-<key-id> and none")),
        },
    }
}
