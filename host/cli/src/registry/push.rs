//! `hookcell push`: publishes a component in the CNCF layout for Wasm.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result};
use hookcell::Metadata;
use hookcell::oci::{Digest, MAX_COMPONENT, Reference, WASM_LAYER};
use oci_client::RegistryOperation;
use oci_client::manifest::OCI_IMAGE_MEDIA_TYPE;
use serde_json::{Value, json};

use super::client::{Client, check_size};
use super::component::Interface;
use super::network::Network;
use crate::terminal;

const WASM_CONFIG: &str = "application/vnd.wasm.config.v0+json";

const EXAMPLES: &str = "\
It prints HOST/NAME@DIGEST, which is what `cosign sign` takes. It uses Docker's logins.

Examples:
  hookcell push my-guard/dist/my-guard.wasm oci://ghcr.io/acme/my-guard:1.0";

/// Publish a plugin to an OCI registry
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A component
    file: PathBuf,
    /// Where it goes: oci://HOST/NAME:TAG
    reference: Reference,
    #[command(flatten)]
    network: Network,
}

pub fn run(
    Args {
        file,
        reference,
        network,
    }: Args,
) -> Result<ExitCode> {
    let tag = reference
        .tag
        .as_ref()
        .filter(|_| reference.digest.is_none());
    let tag = tag.context("a digest comes from the contents: push to oci://HOST/NAME:TAG")?;
    let about_file = || file.display().to_string();
    let component = read(&file).with_context(about_file)?;
    let config = config(&component).with_context(about_file)?;
    let manifest = manifest(reference.name(), &component, &config).with_context(about_file)?;
    let (digest, size) = (Digest::of(&manifest), terminal::size(component.len()));

    let spinner = terminal::progress(None, "{spinner} {wide_msg}");
    spinner.set_message(format!("Pushing {reference} ({size})"));
    spinner.enable_steady_tick(Duration::from_millis(100));
    let pushed = network.run(async {
        let client = Client::connect(&network, &reference, RegistryOperation::Push).await?;
        client.put_blob(component).await?;
        client.put_blob(config).await?;
        client.put_manifest(tag, manifest).await
    });
    drop(spinner);
    pushed.with_context(|| reference.to_string())?;

    let pinned = format!("{}/{}@{digest}", reference.registry, reference.repository);
    writeln!(io::stdout(), "{pinned}")?;
    terminal::note(&format!(
        "Pushed {reference} ({size}). To sign it: cosign sign --key cosign.key {pinned}"
    ));
    Ok(ExitCode::SUCCESS)
}

fn read(path: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let mut file = File::open(path)?.take(MAX_COMPONENT as u64 + 1);
    file.read_to_end(&mut bytes)?;
    check_size("it", bytes.len() as u64, MAX_COMPONENT)?;
    Ok(bytes)
}

fn config(component: &[u8]) -> Result<Vec<u8>> {
    let Interface { imports, exports } = Interface::of(component)?;
    Ok(serde_json::to_vec(&json!({
        // A fixed time, so that the same file pushed again keeps its digest and its signatures.
        "created": "1970-01-01T00:00:00Z",
        "architecture": "wasm",
        "os": "wasip2",
        "layerDigests": [Digest::of(component)],
        "component": {"imports": imports, "exports": exports, "target": null},
    }))?)
}

fn manifest(name: &str, component: &[u8], config: &[u8]) -> Result<Vec<u8>> {
    let descriptor = |kind: &str, bytes: &[u8]| -> Value {
        json!({"mediaType": kind, "digest": Digest::of(bytes), "size": bytes.len()})
    };
    let mut layer = descriptor(WASM_LAYER, component);
    // `oras pull` saves only a layer that has a title.
    layer["annotations"] = json!({"org.opencontainers.image.title": format!("{name}.wasm")});
    let about = Metadata::read(component)?;
    let annotations = [
        ("description", about.description),
        ("version", about.version),
        ("licenses", about.license),
    ];
    let named = |(key, text): (&str, Option<String>)| {
        Some((format!("org.opencontainers.image.{key}"), text?))
    };
    Ok(serde_json::to_vec(&json!({
        "schemaVersion": 2,
        "mediaType": OCI_IMAGE_MEDIA_TYPE,
        "config": descriptor(WASM_CONFIG, config),
        "layers": [layer],
        "annotations": BTreeMap::from_iter(annotations.into_iter().filter_map(named)),
    }))?)
}
