//! The Policy view's route: what runs where. It leaves out settings, which can hold secrets.

use axum::Json;
use hookcell::{InterceptorInfo, Layer, Point, ResolverConfig, Source};
use serde_json::{Value, json};

use super::server::Shared;
use crate::overview::{is_closed, profile_rule};

pub async fn show(state: Shared) -> Json<Value> {
    let (config, mut guards) = (state.host.config(), state.host.interceptors());
    let layers = config.layers();
    // A reload between the two calls above may have added a layer.
    guards.retain(|one| one.layer < layers.len());
    Json(json!({
        "digest": state.host.digest(),
        "warnings": config.warnings,
        "layers": Vec::from_iter(layers.iter().map(layer)),
        "guards": Vec::from_iter(guards.iter().map(guard)),
        "points": Point::ALL.map(|at| point(at, &layers, &guards)),
    }))
}

fn layer(layer: &Layer) -> Value {
    let resolver = layer.approval.resolver.as_ref().map(|it| match it {
        ResolverConfig::Terminal => "terminal",
        ResolverConfig::Command { .. } => "command",
        ResolverConfig::Deferred => "deferred",
        _ => "queue",
    });
    json!({"name": layer.name(), "mode": layer.mode, "resolver": resolver})
}

fn guard(guard: &InterceptorInfo) -> Value {
    let (config, grant) = (&guard.config, &guard.config.grant);
    let origin = match config.source {
        Source::Builtin(_) => "builtin",
        Source::File(_) => "file",
        Source::Oci { .. } => "registry",
        _ => "embedded",
    };
    json!({
        "name": config.name,
        "layer": guard.layer,
        "about": guard.metadata.description,
        "source": config.source.to_string(),
        "origin": origin,
        "version": guard.description.version,
        "sha256": guard.digest,
        "signer": guard.signer,
        "mode": config.mode,
        "on_error": config.on_error,
        "timeout_ms": config.timeout.as_millis() as u64,
        "tools": config.tools.as_ref().map(|tools| tools.as_written()),
        "grants": {
            "transform": grant.transform,
            "state": grant.state,
            "files": grant.files.as_ref().map(|dir| dir.display().to_string()),
            "http": Vec::from_iter(grant.http.iter().map(|one| one.origin.to_string())),
        },
    })
}

/// One pass for each layer that runs something at `point`.
fn point(point: Point, layers: &[Layer], guards: &[InterceptorInfo]) -> Value {
    let passes = layers.iter().enumerate().filter_map(|(index, layer)| {
        let running = (guards.iter()).filter(|one| one.layer == index && one.acts_at(point));
        let names = Vec::from_iter(running.map(|one| &one.config.name));
        let profile = layer.composition.at(point);
        (!names.is_empty()).then(|| {
            json!({
                "layer": index,
                "profile": profile.name(),
                "sequential": profile.is_sequential(),
                "rule": profile_rule(profile.name()),
                "guards": names,
            })
        })
    });
    let closed = is_closed(point, layers, guards);
    json!({"point": point, "closed": closed, "passes": Vec::from_iter(passes)})
}
