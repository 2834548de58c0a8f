//! Finds the login that Docker has for a registry.

use std::io::ErrorKind;

use anyhow::{Context, Result, anyhow, bail, ensure};
use docker_credential::{CredentialRetrievalError, DockerCredential};
use hookcell::oci::Reference;
use oci_client::RegistryOperation;
use oci_client::secrets::RegistryAuth;
use reqwest::Url;
use reqwest::header::WWW_AUTHENTICATE;
use serde_json::Value;

use super::network;
use crate::terminal;

/// Where a registry sends its clients for a token.
struct TokenService {
    realm: Url,
    name: String,
}

/// What to present to the registry at `host`.
pub async fn find(
    http: &reqwest::Client,
    reference: &Reference,
    host: &str,
    operation: RegistryOperation,
) -> Result<RegistryAuth> {
    let scheme = if reference.is_loopback() {
        "http"
    } else {
        "https"
    };
    let answer = http.get(format!("{scheme}://{host}/v2/")).send().await?;
    // This is also so after a redirect to another host, which must not say where the login goes.
    let challenge = answer.headers().get(WWW_AUTHENTICATE);
    let Some(challenge) = challenge.filter(|_| !answer.status().is_redirection()) else {
        return Ok(RegistryAuth::Anonymous);
    };
    let registry = reference.registry.clone();
    let credential = match tokio::task::spawn_blocking(move || stored(&registry)).await? {
        Ok(Some(credential)) => credential,
        Ok(None) => return Ok(RegistryAuth::Anonymous),
        // A public plugin needs no login.
        Err(error) => {
            terminal::warn(&format!("going on without Docker's login: {error:#}"));
            return Ok(RegistryAuth::Anonymous);
        }
    };
    let service = token_service(challenge.to_str().unwrap_or_default());
    if let Some(TokenService { realm, .. }) = &service {
        ensure!(
            realm.scheme() == "https" || reference.is_loopback(),
            "the registry wants the login sent in clear, to {realm}"
        );
    }
    match (credential, service) {
        (DockerCredential::UsernamePassword(name, password), _) => {
            Ok(RegistryAuth::Basic(name, password))
        }
        (DockerCredential::IdentityToken(token), Some(service)) => {
            let actions = match operation {
                RegistryOperation::Pull => "pull",
                RegistryOperation::Push => "pull,push",
            };
            let scope = format!("repository:{}:{actions}", reference.repository);
            exchange(http, service, &token, &scope).await
        }
        (DockerCredential::IdentityToken(_), None) => Ok(RegistryAuth::Anonymous),
    }
}

fn stored(registry: &str) -> Result<Option<DockerCredential>> {
    let Some(path) = network::docker_directory().map(|home| home.join("config.json")) else {
        return Ok(None);
    };
    let text = match std::fs::read_to_string(&path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        text => text.with_context(|| path.display().to_string())?,
    };
    let server = match registry {
        "docker.io" | "index.docker.io" | "registry-1.docker.io" => "https://index.docker.io/v1/",
        other => other,
    };
    let json = text.trim_start_matches('\u{feff}').as_bytes();
    match docker_credential::get_credential_from_reader(json, server) {
        Ok(credential) => Ok(Some(credential)),
        Err(CredentialRetrievalError::NoCredentialConfigured) => Ok(None),
        Err(CredentialRetrievalError::HelperFailure {
            helper,
            stdout,
            stderr,
        }) => {
            if stdout.contains("credentials not found") {
                return Ok(None);
            }
            // Its standard output is where a secret would be.
            bail!("{helper} failed: {}", terminal::fit(stderr.trim(), 200))
        }
        Err(error) => Err(anyhow!("{}: {error}", path.display())),
    }
}

fn token_service(header: &str) -> Option<TokenService> {
    let mut challenges = http_auth::ChallengeParser::new(header).flatten();
    let bearer = challenges.find(|one| one.scheme.eq_ignore_ascii_case("bearer"))?;
    let parameter = |name: &str| {
        let found = bearer
            .params
            .iter()
            .rfind(|(key, _)| key.eq_ignore_ascii_case(name));
        found.map(|(_, value)| value.to_unescaped())
    };
    Some(TokenService {
        realm: parameter("realm")?.parse().ok()?,
        name: parameter("service").unwrap_or_default(),
    })
}

/// Trades an OAuth refresh token, as `az acr login` stores one, for an access token.
async fn exchange(
    http: &reqwest::Client,
    service: TokenService,
    token: &str,
    scope: &str,
) -> Result<RegistryAuth> {
    let form = [
        ("grant_type", "refresh_token"),
        ("client_id", "hookcell"),
        ("refresh_token", token),
        ("service", service.name.as_str()),
        ("scope", scope),
    ];
    let answer = http.post(service.realm).form(&form).send().await?;
    let status = answer.status();
    ensure!(
        status.is_success(),
        "the registry refused Docker's identity token ({status}): log in again"
    );
    let body: Value = serde_json::from_slice(&answer.bytes().await?).unwrap_or_default();
    let token = body["access_token"].as_str().or(body["token"].as_str());
    let token = token.filter(|token| token.bytes().all(|byte| byte.is_ascii_graphic()));
    let token = token.context("the registry's token service gave no token")?;
    Ok(RegistryAuth::Bearer(token.to_owned()))
}
