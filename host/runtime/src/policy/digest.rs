//! One description of what decides verdicts, for the policy's digest and a declaration's seal.
//!
//! The structures are taken apart member by member here, so a new member does not compile until
//! someone has decided whether it counts.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use hookcell_core::{Json, Mode};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::approval::{ApprovalConfig, ResolverConfig};
use super::config::Config;
use super::http::HttpGrant;
use super::interceptor::{Grants, InterceptorConfig};
use super::layer::Layer;
use super::services::StateConfig;
use crate::oci::Trust;

/// The digest of a policy whose interceptors have this code. It is the same however the policy is
/// laid out, wherever its directory is, and whichever process loads it.
pub(super) fn digest<'a>(
    config: &Config,
    trust: &[Trust],
    interceptors: impl Iterator<Item = (&'a InterceptorConfig, Option<&'a str>)>,
) -> String {
    let layers = config.layers();
    let base_of = |layer: &Layer| layer.file.as_deref().and_then(Path::parent).map(absolute);
    let bases = Vec::from_iter(layers.iter().map(base_of));
    // An inherited resolver is given from the directory of the layer that names it.
    let approval_of = |layer: &Layer| {
        let same = |other: &Layer| other.approval.resolver == layer.approval.resolver;
        let origin = layers.iter().position(same).unwrap_or(0);
        approval(&layer.approval, bases[origin].as_deref())
    };
    let lowest = config.higher.len();
    let (governed, free) = settings(config, approval_of(&layers[lowest]));
    let (mut each, mut their_layers) = (Vec::new(), Vec::new());
    for (one, code) in interceptors {
        let layer = config.layer_of(one);
        each.push(json!([code, interceptor(one, bases[layer].as_deref())]));
        their_layers.push(layer);
    }
    let declares_streams = config.declared.as_ref().is_some_and(|one| one.streams);
    let mut parts = vec![governed, free, json!(declares_streams), each.into()];
    // Left out if there are none, so that the digests in stored logs still name their policies.
    parts.extend(keys(&trust[lowest]));
    if lowest > 0 {
        let each = layers.iter().zip(trust);
        let each = each.map(|(one, trust)| json!([layer(one), approval_of(one), keys(trust)]));
        parts.push(json!({"layers": [Vec::from_iter(each), their_layers]}));
    }
    hash(&parts.into())
}

fn keys(trust: &Trust) -> Option<Value> {
    let fingerprints = trust.keys()?.iter().map(|key| &key.fingerprint);
    Some(json!(BTreeSet::from_iter(fingerprints)))
}

fn layer(layer: &Layer) -> Value {
    let Layer {
        mode,
        composition,
        tools,
        // The caller counts these.
        approval: _,
        trusted_keys: _,
        // These count through the interceptors and settings that they lead to.
        plugins: _,
        exemptions: _,
        lower_layers: _,
        watches: _,
        file: _,
    } = layer;
    json!([mode, composition, tools])
}

/// The digest of all that a host declaration governs, before any component is read.
pub(super) fn seal(config: &Config) -> String {
    let (governed, _) = settings(config, approval(&config.approval, None));
    let each = (config.interceptors.iter())
        .map(|one| json!([one.source.to_string(), one.sha256, interceptor(one, None)]));
    hash(&json!([
        governed,
        config.plugins.is_some(),
        Vec::from_iter(each)
    ]))
}

/// The settings that a declaration governs, and those that it leaves free.
fn settings(config: &Config, [resolver, timeout, hide]: [Value; 3]) -> (Value, Value) {
    let Config {
        mode,
        composition,
        identity,
        max_context_bytes,
        tools,
        // The caller counts these.
        approval: _,
        higher: _,
        watches: _,
        // Where state and records are kept decides no verdict.
        state:
            StateConfig {
                session_ttl,
                url: _,
                ca_file: _,
                keep_after_shutdown: _,
            },
        audit: _,
        default_audit: _,
        traces_endpoint: _,
        // A component that is over these limits does not load at all.
        compile: _,
        // These count through the interceptors and settings that they lead to.
        plugins: _,
        trusted_keys: _,
        interceptors: _,
        declared: _,
        rehearsed: _,
        extends: _,
        exemptions: _,
        lower_layers: _,
        // A dry run is of the same policy.
        offline: _,
        file: _,
        declaration_file: _,
        identity_key_file: _,
        warnings: _,
        text: _,
        parts: _,
        origins: _,
    } = config;
    (
        json!([mode, composition, identity.name(), resolver, timeout, hide]),
        json!([max_context_bytes, tools, session_ttl]),
    )
}

fn approval(config: &ApprovalConfig, base: Option<&Path>) -> [Value; 3] {
    let ApprovalConfig {
        resolver,
        timeout,
        hide,
        ask_in_agent,
        answer_ttl,
        max_pending,
        // It decides no verdict.
        webhook: _,
    } = config;
    let resolver = resolver.as_ref().map(|resolver| match resolver {
        ResolverConfig::Terminal => json!("terminal"),
        ResolverConfig::Queue => json!("queue"),
        ResolverConfig::Deferred => json!({"deferred": [answer_ttl, max_pending]}),
        ResolverConfig::Command {
            program,
            arguments,
            directory,
        } => {
            // A bare name is looked up in PATH, and has no place of its own.
            let base_of_program = base.filter(|_| program.is_absolute());
            json!([
                portable(program, base_of_program),
                arguments,
                portable(directory, base)
            ])
        }
    });
    let resolver = match ask_in_agent {
        true => Some(json!({"after_agent": resolver})),
        false => resolver,
    };
    [json!(resolver), json!(timeout), json!(hide)]
}

fn interceptor(config: &InterceptorConfig, base: Option<&Path>) -> Value {
    let InterceptorConfig {
        name,
        settings,
        host_settings,
        mode,
        at,
        tools,
        timeout,
        memory_bytes,
        max_stores,
        state_bytes,
        http_requests,
        http_bytes,
        isolation,
        on_error,
        grant:
            Grants {
                state,
                files,
                transform,
                http,
            },
        // The caller names the code.
        source: _,
        sha256: _,
        place: _,
        layer: _,
        written_name: _,
    } = config;
    // The canonical form would round an integer of more than 53 bits.
    let settings = settings.quote_wide_integers().view().canonical();
    let files = files.as_deref().map(|directory| portable(directory, base));
    let mut parts = vec![
        json!([name, settings, host_settings, at, isolation, on_error]),
        json!([timeout, memory_bytes, max_stores, state_bytes]),
        json!([state, files, transform]),
    ];
    // Left out at their defaults, so that the digests in stored logs still name their policies.
    parts.extend((*mode != Mode::Enforce).then(|| json!(mode)));
    parts.extend((tools.as_ref()).map(|tools| json!({"tools": tools.normalized()})));
    if !http.is_empty() {
        // Where each header's value comes from counts, and the value does not.
        let mut grants = http.clone();
        for path in grants.iter_mut().flat_map(HttpGrant::files_mut) {
            *path = portable(path, base).into();
        }
        grants.sort_by_key(|grant| grant.origin.to_string());
        parts.push(json!({"http": [grants, http_requests, http_bytes]}));
    }
    parts.into()
}

/// `path` from the policy's directory, if it lies in there.
fn portable(path: &Path, base: Option<&Path>) -> String {
    let Some(base) = base else {
        return path.to_string_lossy().into_owned();
    };
    let path = absolute(path);
    let within = path.strip_prefix(base).unwrap_or(&path);
    within.to_string_lossy().into_owned()
}

/// Links stay as they are: a mount that is updated gets a new target each time.
fn absolute(path: &Path) -> PathBuf {
    std::path::absolute(Path::new(".").join(path)).unwrap_or_else(|_| path.to_owned())
}

fn hash(description: &Value) -> String {
    let json = Json::of(description).expect("names, numbers and text");
    format!(
        "sha256:{}",
        hex::encode(Sha256::digest(json.view().canonical()))
    )
}
