//! One repository of a registry, after logging in.

use anyhow::{Context, Result, anyhow, ensure};
use futures_util::TryStreamExt;
use hookcell::oci::{Descriptor, Digest, Reference};
use indicatif::ProgressBar;
use oci_client::RegistryOperation;
use oci_client::errors::{DigestError, OciDistributionError, OciErrorCode};
use oci_client::manifest::{
    IMAGE_MANIFEST_LIST_MEDIA_TYPE, IMAGE_MANIFEST_MEDIA_TYPE, OCI_IMAGE_INDEX_MEDIA_TYPE,
    OCI_IMAGE_MEDIA_TYPE,
};
use oci_client::secrets::RegistryAuth;
use reqwest::header::HeaderValue;

use super::login;
use super::network::{self, Network};
use crate::terminal;

/// What the distribution specification expects every registry to take.
const MAX_MANIFEST: usize = 4 << 20;

const MANIFEST_TYPES: [&str; 4] = [
    OCI_IMAGE_MEDIA_TYPE,
    OCI_IMAGE_INDEX_MEDIA_TYPE,
    IMAGE_MANIFEST_MEDIA_TYPE,
    IMAGE_MANIFEST_LIST_MEDIA_TYPE,
];

pub struct Client {
    oci: oci_client::Client,
    repository: oci_client::Reference,
    auth: RegistryAuth,
}

impl Client {
    pub async fn connect(
        network: &Network,
        reference: &Reference,
        operation: RegistryOperation,
    ) -> Result<Self> {
        let mut config = network.config(reference)?;
        // It would also end an upload that is going well.
        config.read_timeout =
            matches!(operation, RegistryOperation::Pull).then_some(network::READ_TIMEOUT);
        let http = network::login_client(&config)?;
        let (registry, name) = (reference.registry.clone(), reference.repository.clone());
        let repository = oci_client::Reference::with_tag(registry, name, "latest".to_owned());
        let auth = login::find(&http, reference, repository.resolve_registry(), operation).await;
        let client = Self {
            auth: auth.map_err(with_advice)?,
            oci: config.try_into()?,
            repository,
        };
        let login = client.oci.auth(&client.repository, &client.auth, operation);
        login.await.map_err(|error| client.explain(error))?;
        Ok(client)
    }

    fn at(&self, version: &str) -> oci_client::Reference {
        let (registry, name) = (self.repository.registry(), self.repository.repository());
        match Digest::parse(version) {
            Some(_) => self.repository.clone_with_digest(version.to_owned()),
            None => oci_client::Reference::with_tag(registry.into(), name.into(), version.into()),
        }
    }

    /// The manifest at a tag or a digest, if there is one.
    pub async fn manifest(&self, version: &str) -> Result<Option<Vec<u8>>> {
        let at = self.at(version);
        match self
            .oci
            .pull_manifest_raw(&at, &self.auth, &MANIFEST_TYPES)
            .await
        {
            Ok((bytes, _)) => {
                check_size("its manifest", bytes.len() as u64, MAX_MANIFEST)?;
                Ok(Some(bytes.to_vec()))
            }
            Err(error) if is_absent(&error) => Ok(None),
            Err(error) => Err(self.explain(error)),
        }
    }

    /// An index of the manifests that refer to `digest`, if there is one.
    pub async fn referrers(&self, digest: &Digest) -> Result<Option<Vec<u8>>> {
        match self
            .oci
            .pull_referrers(&self.at(&digest.to_string()), None)
            .await
        {
            Ok(index) if !index.manifests.is_empty() => Ok(Some(serde_json::to_vec(&index)?)),
            // The library turns to this tag only on a 404, and not every registry answers so.
            _ => self.manifest(&format!("sha256-{}", digest.hex())).await,
        }
    }

    /// A blob that has its descriptor's digest, and at most `limit` bytes.
    pub async fn blob(
        &self,
        layer: &Descriptor,
        limit: usize,
        bar: &ProgressBar,
    ) -> Result<Vec<u8>> {
        check_size("its layer", layer.size, limit)?;
        // By its digest alone, so that no URL in the descriptor is visited.
        let digest = layer.digest.to_string();
        let answer = self.oci.pull_blob_stream(&self.repository, digest.as_str());
        let mut stream = answer.await.map_err(|error| self.explain(error))?.stream;
        let mut bytes = Vec::with_capacity(layer.size as usize);
        while let Some(chunk) = stream.try_next().await.map_err(broken_download)? {
            ensure!(
                (bytes.len() + chunk.len()) as u64 <= layer.size,
                "the registry sent more than the {} bytes that the manifest gives as its size",
                layer.size
            );
            bytes.extend_from_slice(&chunk);
            bar.inc(chunk.len() as u64);
        }
        Ok(bytes)
    }

    pub async fn put_blob(&self, bytes: Vec<u8>) -> Result<()> {
        let digest = Digest::of(&bytes).to_string();
        if let Ok(true) = self.oci.blob_exists(&self.repository, &digest).await {
            return Ok(());
        }
        let upload = self.oci.push_blob(&self.repository, bytes, &digest);
        upload.await.map(drop).map_err(|error| self.explain(error))
    }

    pub async fn put_manifest(&self, tag: &str, bytes: Vec<u8>) -> Result<()> {
        let (at, kind) = (self.at(tag), HeaderValue::from_static(OCI_IMAGE_MEDIA_TYPE));
        let upload = self.oci.push_manifest_raw(&at, bytes, kind);
        upload.await.map(drop).map_err(|error| self.explain(error))
    }

    fn explain(&self, error: OciDistributionError) -> anyhow::Error {
        let registry = self.repository.registry();
        match error {
            error if is_unauthorized(&error) => match self.auth {
                RegistryAuth::Anonymous => anyhow!(
                    "{registry} wants a login, or has no such repository: run `docker login {registry}` or `oras login {registry}`"
                ),
                _ => anyhow!(
                    "{registry} refused your login for this repository: check the name, or run `docker login {registry}` again"
                ),
            },
            OciDistributionError::DigestError(error) => changed(&error),
            // The URL of a redirect may hold a token.
            OciDistributionError::RequestError(error) => with_advice(error.without_url().into()),
            OciDistributionError::ServerError { code, message, .. } => {
                anyhow!(
                    "{registry} answered {code}: {}",
                    terminal::fit(message.trim(), 200)
                )
            }
            OciDistributionError::RegistryError { envelope, .. } => {
                anyhow!(
                    "{registry} answered: {}",
                    terminal::fit(&envelope.to_string(), 200)
                )
            }
            error => anyhow!("{}", terminal::fit(&error.to_string(), 300)),
        }
    }
}

pub fn check_size(what: &str, size: u64, limit: usize) -> Result<()> {
    let shown = terminal::size(limit);
    (size <= limit as u64)
        .then_some(())
        .with_context(|| format!("{what} is over the limit of {shown}"))
}

fn changed(error: &DigestError) -> anyhow::Error {
    anyhow!("what the registry sent has been changed, and does not match its digest: {error}")
}

fn broken_download(error: std::io::Error) -> anyhow::Error {
    if let Some(error) = error.get_ref().and_then(|inner| inner.downcast_ref()) {
        return changed(error);
    }
    let cause = match error.downcast::<reqwest::Error>() {
        Ok(error) => anyhow!(error.without_url()),
        Err(error) => anyhow!(error),
    };
    cause.context("the download broke off")
}

fn with_advice(error: anyhow::Error) -> anyhow::Error {
    let Some(request) = error.downcast_ref::<reqwest::Error>() else {
        return error;
    };
    let cause = error.root_cause().to_string();
    // The TLS library's error is wrapped so that only its text can be reached.
    if cause.contains("UnknownIssuer") {
        anyhow!("the registry's certificate is from an unknown CA: name that with --ca-file")
    } else if request.is_timeout() {
        anyhow!("the registry did not answer in time")
    } else {
        anyhow!("cannot reach the registry: {cause}")
    }
}

fn is_absent(error: &OciDistributionError) -> bool {
    use OciErrorCode::{ManifestUnknown, NameUnknown, NotFound};
    match error {
        OciDistributionError::ServerError { code, .. } => *code == 404,
        OciDistributionError::RegistryError { envelope, .. } => (envelope.errors.iter())
            .any(|one| matches!(one.code, ManifestUnknown | NameUnknown | NotFound)),
        _ => false,
    }
}

fn is_unauthorized(error: &OciDistributionError) -> bool {
    match error {
        OciDistributionError::AuthenticationFailure(_)
        | OciDistributionError::UnauthorizedError { .. } => true,
        OciDistributionError::ServerError { code, .. } => matches!(code, 401 | 403),
        OciDistributionError::RegistryError { envelope, .. } => (envelope.errors.iter())
            .any(|one| matches!(one.code, OciErrorCode::Denied | OciErrorCode::Unauthorized)),
        _ => false,
    }
}
