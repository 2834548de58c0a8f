//! Downloads a plugin and its signatures into memory.

use anyhow::{Context, Result};
use hookcell::oci::{Digest, MAX_COMPONENT, Manifest, Package, Reference, Signature, Trust};
use indicatif::ProgressBar;
use oci_client::RegistryOperation;

use super::client::Client;
use super::component::Interface;
use super::network::Network;
use crate::terminal;

/// Room for years of key rotation. It keeps the check at each load short.
const MAX_SIGNATURES: usize = 32;
/// Scans and bills of materials are referrers too.
const MAX_REFERRERS: usize = 100;
/// A bundle with a certificate and a log entry has about 10 KiB.
const MAX_SIGNATURE_BYTES: usize = 256 << 10;

/// The plugin with the `pinned` digest, else the one that `reference` names today. Its signatures
/// are not checked yet.
pub fn package(
    network: &Network,
    reference: &Reference,
    pinned: Option<&Digest>,
    trust: &Trust,
) -> Result<Package> {
    let digest = pinned.or(reference.digest.as_ref());
    let version = digest.map(Digest::to_string).or(reference.tag.clone());
    let version = version.unwrap_or_default();
    network.run(async {
        let client = Client::connect(network, reference, RegistryOperation::Pull).await?;
        let manifest = client.manifest(&version).await?.with_context(|| match pinned {
            Some(_) => format!(
                "the registry no longer has the locked {version}: `hookcell pull --update` takes what it has now"
            ),
            None => format!("the registry has no {} at {version}", reference.repository),
        })?;
        let layer = Manifest::parse(&manifest)?.component()?.clone();
        let template = "{msg} {wide_bar} {bytes}/{total_bytes} {eta}";
        let bar = terminal::progress(Some(layer.size), template);
        bar.set_message(format!("Fetching {}", reference.name()));
        if bar.is_hidden() {
            let size = terminal::size(layer.size as usize);
            terminal::note(&format!("Fetching {reference} ({size})"));
        }
        let component = client.blob(&layer, MAX_COMPONENT, &bar).await?;
        let mut package = Package::new(manifest, component, digest)?;
        Interface::of(package.component())?;

        // Also without keys, so that adding one later needs no network.
        let failure = add_signatures(&client, &mut package).await;
        if let (Some(error), Err(_)) = (failure, trust.verify(&package, None)) {
            return Err(error.context("cannot fetch its signatures"));
        }
        Ok(package)
    })
}

/// Adds all that can be fetched, so that a broken one does not hide a good one, and returns the
/// first failure.
async fn add_signatures(client: &Client, package: &mut Package) -> Option<anyhow::Error> {
    let (digest, mut failure) = (package.digest().clone(), None);
    let mut places = match referrers(client, &digest).await {
        Ok(places) => places,
        Err(error) => {
            failure = Some(error);
            Vec::new()
        }
    };
    // Where cosign 2 puts them.
    places.insert(0, format!("sha256-{}.sig", digest.hex()));
    for place in places {
        let added = add_from(client, &place, &mut package.signatures).await;
        failure = failure.or(added.err());
    }
    failure
}

async fn referrers(client: &Client, digest: &Digest) -> Result<Vec<String>> {
    let Some(index) = client.referrers(digest).await? else {
        return Ok(Vec::new());
    };
    let mut all = Manifest::parse(&index)?.manifests;
    // The likely ones first, newest first. Cosign 3 may list its own under a wrong type.
    all.reverse();
    all.sort_by_key(|one| !(one.artifact_type.as_ref()).is_some_and(|kind| kind.contains("sig")));
    let digests = all.iter().map(|one| one.digest.to_string());
    Ok(digests.take(MAX_REFERRERS).collect())
}

async fn add_from(client: &Client, place: &str, signatures: &mut Vec<Signature>) -> Result<()> {
    let Some(manifest) = client.manifest(place).await? else {
        return Ok(());
    };
    let layers = Manifest::parse(&manifest)?.layers;
    let room = MAX_SIGNATURES - signatures.len();
    for layer in layers
        .iter()
        .rev()
        .filter(|it| Signature::may_be_in(it))
        .take(room)
    {
        let blob = client
            .blob(layer, MAX_SIGNATURE_BYTES, &ProgressBar::hidden())
            .await?;
        signatures.extend(Signature::read(layer, &blob));
    }
    Ok(())
}
