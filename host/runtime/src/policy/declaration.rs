//! Host declarations (§7.7): a JSON document that resolves to a [`Config`].
//!
//! The contract fixes the order of the checks, so that a document gets the same class of refusal
//! on every host. `read` follows it.

mod binding;
mod consistency;
mod document;
mod registry;
mod shape;
mod wasm;

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use hookcell_core::{Identity, Json, JsonKind, JsonRef};

pub use self::binding::Binding;
pub use self::document::DECLARATION_VERSIONS;
use self::document::Document;
use self::registry::NamedResolver;
pub use self::registry::Registry;
use super::config::Config;
use super::declared::Declared;
use super::digest;
use super::interceptor::InterceptorConfig;
use crate::error::{LoadError, Place};
use crate::files;
use crate::files::MIB;
use crate::refusal::{Findings, Refusal, RefusalClass};

const MAX_BYTES: usize = MIB;
const MAX_DEPTH: usize = 32;

pub(super) fn read_file(path: &Path, registry: &Registry) -> Result<Config, LoadError> {
    let refuse = |why: &str| Refusal::single(RefusalClass::Unreadable, "", why).of(path);
    let bytes = files::open(path)
        .and_then(|file| files::read_regular(file, MAX_BYTES))
        .map_err(|error| refuse(&error.to_string()))?;
    match String::from_utf8(bytes) {
        Ok(text) if !text.starts_with('\u{feff}') => read(&text, path, registry),
        _ => Err(refuse("save it as UTF-8, without a byte-order mark")),
    }
}

pub(super) fn read(text: &str, path: &Path, registry: &Registry) -> Result<Config, LoadError> {
    let steps = || {
        let json = parse(text)?;
        let version = version(json.view())?;
        shape::check(json.view(), version)?;
        let document: Document = json.decode().expect("its shape was checked");
        let profile = consistency::check(&document)?;
        consistency::check_support(&document)?;

        let mut config = Config {
            mode: document.configuration.mode,
            composition: profile.into(),
            file: Some(path.to_owned()),
            ..Config::default()
        };
        let mut declared = references(&document, registry, &mut config)?;
        config.interceptors = bind(&document, registry, path)?;
        declared.seal = digest::seal(&config);
        config.declared = Some(Arc::new(declared));
        Ok(config)
    };
    steps().map_err(|refusal: Refusal| refusal.of(path))
}

fn parse(text: &str) -> Result<Json, Refusal> {
    fn depth(value: JsonRef<'_>) -> usize {
        let children = value.items().chain(value.members().map(|(_, child)| child));
        let nests = matches!(value.kind(), JsonKind::Array | JsonKind::Object);
        usize::from(nests) + children.map(depth).max().unwrap_or(0)
    }
    let refuse = |why: &str| Refusal::single(RefusalClass::Malformed, "", why);
    if text.len() > MAX_BYTES {
        return Err(refuse("it is over the limit of 1 MiB"));
    }
    let json = Json::parse(text).map_err(|error| {
        // That reader gives a line and a column.
        let located = serde_json::from_str::<serde::de::IgnoredAny>(text).err();
        refuse(&located.map_or_else(|| error.to_string(), |error| error.to_string()))
    })?;
    match json.view() {
        root if root.kind() != JsonKind::Object => Err(refuse("it must be one JSON object")),
        root if depth(root) > MAX_DEPTH => Err(refuse("it nests deeper than 32 levels")),
        _ => Ok(json),
    }
}

/// The document's place in [`DECLARATION_VERSIONS`]. Each minor version only adds members whose
/// defaults keep the earlier meaning, so filling those in is the whole migration.
fn version(root: JsonRef<'_>) -> Result<usize, Refusal> {
    let text = |key| root.get(key).map(JsonRef::as_str);
    let stated = text("declaration").flatten();
    let minor = DECLARATION_VERSIONS
        .iter()
        .position(|version| Some(*version) == stated.as_deref());
    let Some(minor) = minor else {
        let why = format!("must be {}", DECLARATION_VERSIONS.join(" or "));
        return Err(Refusal::single(
            RefusalClass::VersionUnsupported,
            "/declaration",
            why,
        ));
    };
    match text("spec").as_ref().map(Option::as_deref) {
        None | Some(Some("agent-hooks/0.0" | "agent-hooks/0.1")) => Ok(minor),
        _ => Err(Refusal::single(
            RefusalClass::SpecUnsupported,
            "/spec",
            "this host implements agent-hooks/0.1",
        )),
    }
}

/// Looks up the identity provider, the resolver and the redactor.
fn references(
    document: &Document,
    registry: &Registry,
    config: &mut Config,
) -> Result<Declared, Refusal> {
    let settings = &document.configuration;
    let mut missing = Findings::default();
    let mut find = |member: &str, found: bool| {
        let pointer = format!("/configuration/{member}");
        missing.unless(found, pointer, "nothing is registered under this name");
    };
    let mut declared = Declared {
        version: document.declaration.clone(),
        streams: document.surface.buffered_output == Some(false),
        ..Declared::default()
    };

    let identity = match &settings.identity_provider {
        Some(name) => registry.identities.get(name).cloned(),
        None => Some(Identity::none()),
    };
    find("identity_provider", identity.is_some());
    config.identity = identity.unwrap_or_default();

    if let Some(name) = &settings.approval.resolver {
        match registry.resolvers.get(name) {
            Some(NamedResolver::BuiltIn(resolver)) => {
                config.approval.resolver = Some(resolver.clone());
            }
            Some(NamedResolver::Own(resolver)) => declared.resolver = Some(Arc::clone(resolver)),
            None => find("approval/resolver", false),
        }
    }
    if let Some(name) = &settings.approval.redactor {
        declared.redactor = registry.redactors.get(name).cloned();
        find("approval/redactor", declared.redactor.is_some());
    }
    config.approval.timeout = milliseconds(settings.timeouts.approval());
    missing.refuse(RefusalClass::ReferenceUnresolved)?;
    Ok(declared)
}

fn bind(
    document: &Document,
    registry: &Registry,
    path: &Path,
) -> Result<Vec<InterceptorConfig>, Refusal> {
    let mut unknown = Findings::default();
    for (index, binding) in document.bindings.iter().enumerate() {
        let kinds = Vec::from_iter(registry.kinds.keys().map(String::as_str)).join(", ");
        unknown.unless(
            registry.kinds.contains_key(&binding.kind),
            format!("/bindings/{index}/kind"),
            format!("{} is none of this host's kinds: {kinds}", binding.kind),
        );
    }
    unknown.refuse(RefusalClass::KindUnknown)?;

    let mut interceptors = Vec::new();
    for (index, written) in document.bindings.iter().enumerate() {
        let pointer = format!("/bindings/{index}");
        let binding = Binding {
            id: &written.id,
            kind: &written.kind,
            config: written.config.view(),
            at: document.points_of(written),
            timeout: milliseconds(document.timeout_of(written)),
            on_error: (written.on_error).unwrap_or(document.configuration.failure.on_error),
            host: document.host.as_ref().map(Json::view),
            version: &document.declaration,
            path,
        };
        let resolved = registry
            .resolve(&binding)
            .map_err(|why| Refusal::single(RefusalClass::BindingRejected, &pointer, why))?;
        interceptors.push(InterceptorConfig {
            name: written.id.clone(),
            at: binding.at,
            timeout: binding.timeout,
            on_error: binding.on_error,
            place: Place::binding(path, pointer),
            ..resolved
        });
    }
    Ok(interceptors)
}

fn milliseconds(bound: Option<u64>) -> Duration {
    Duration::from_millis(bound.expect("an unbounded time was refused"))
}
