//! A person's sign-in: the authorization code flow, with PKCE.

use std::time::Duration;

use axum::http::HeaderMap;
use reqwest::Url;
use rmcp::transport::auth::{AuthorizationCallback, CredentialStore, InMemoryCredentialStore};
use tokio::sync::mpsc;

use super::discovery::{self, Authority, require_tls};
use super::file::Login;
use super::redirect::{Redirect, parameter};
use super::{Client, Error, LoginFile};

const PATIENCE_MINUTES: u64 = 10;

/// The scope for which many authorization servers keep their refresh tokens.
const OFFLINE: &str = "offline_access";

/// How to sign in.
pub struct LoginOptions {
    /// A client that is registered already. With none, the last login's is used if it had one,
    /// and otherwise a new one is registered.
    pub client: Option<Client>,
    /// Where the browser returns. With none, that is a free port.
    pub redirect: Option<String>,
    /// With none, they are those that the server asks for, and those of the last login.
    pub scopes: Vec<String>,
    /// The operator's headers for the MCP server. The authorization server gets none of them.
    pub headers: HeaderMap,
}

/// Signs in to the server at `url`, and stores the login. `show` gets the page that the person
/// must visit. If their browser is on another machine, `pasted` gives the URL at which it ended.
///
/// # Errors
/// If no token was granted or it cannot be stored. An earlier login then stays as it was.
pub async fn login(
    url: &Url,
    options: LoginOptions,
    show: impl FnOnce(&str),
    pasted: mpsc::Receiver<String>,
) -> Result<LoginFile, Error> {
    let file = LoginFile::of(url)?;
    require_tls("the server's URL", url.as_str())?;
    let challenge = discovery::challenge(url, &options.headers).await?;
    let mut authority = Authority::discover(file.resource(), challenge.as_deref()).await?;
    require_tls(
        "the authorization endpoint",
        &authority.metadata.authorization_endpoint,
    )?;
    let store = InMemoryCredentialStore::new();
    authority.manager.set_credential_store(store.clone());

    let (known, known_redirect) = match options.client {
        Some(client) => (Some(client), None),
        None => earlier_client(&file, &authority)?.unzip(),
    };
    let redirect = Redirect::listen(options.redirect.or(known_redirect).as_deref()).await?;
    let registered_redirect = known.is_some().then(|| redirect.url.clone());
    let granted = file.read()?.map(|login| login.credentials.granted_scopes);
    let scopes = scopes(&authority, options.scopes, granted.unwrap_or_default()).await;
    let scopes = Vec::from_iter(scopes.iter().map(String::as_str));
    let client = configure(&mut authority, known, &redirect.url, &scopes).await?;

    let page = authority.manager.get_authorization_url(&scopes).await?;
    let state = Url::parse(&page)
        .ok()
        .and_then(|page| parameter(&page, "state"));
    let state = state.ok_or_else(|| Error::Protocol("the sign-in has no state".into()))?;
    show(&page);
    let patience = Duration::from_secs(PATIENCE_MINUTES * 60);
    let returned = tokio::time::timeout(patience, redirect.wait(&state, pasted)).await;
    let returned = returned.map_err(|_| Error::TimedOut(PATIENCE_MINUTES))??;
    let grant = AuthorizationCallback::from_redirect_url(returned.as_str())?;
    (authority.manager)
        .exchange_code_for_token_with_issuer(&grant.code, &state, grant.issuer.as_deref())
        .await?;

    let revocation = authority
        .metadata
        .additional_fields
        .get("revocation_endpoint");
    let login = Login {
        resource: file.resource().to_string(),
        challenge,
        client,
        registered_redirect,
        revocation_endpoint: revocation.and_then(|url| url.as_str()).map(Into::into),
        credentials: store.load().await?.ok_or(Error::SignedOut)?,
    };
    file.lock().await?.write(&login)?;
    Ok(file)
}

/// The last login's own client and redirect URL, unless the authorization server is now another.
fn earlier_client(
    file: &LoginFile,
    authority: &Authority,
) -> Result<Option<(Client, String)>, Error> {
    let metadata = &authority.metadata;
    let issuer = metadata.issuer.as_ref().unwrap_or(&metadata.token_endpoint);
    let earlier = file.read()?;
    let earlier = earlier.filter(|login| login.credentials.issuer.as_ref() == Some(issuer));
    Ok(earlier.and_then(|login| Some((login.client, login.registered_redirect?))))
}

/// `granted` are those of the last login.
async fn scopes(
    authority: &Authority,
    mut given: Vec<String>,
    mut granted: Vec<String>,
) -> Vec<String> {
    if given.is_empty() {
        let mut asked = authority.manager.select_initial_scopes(&[]).await;
        granted.retain(|scope| !asked.contains(scope));
        asked.append(&mut granted);
        return asked;
    }
    let mut supported = authority.metadata.scopes_supported.iter().flatten();
    if supported.any(|it| it == OFFLINE) && !given.iter().any(|it| it == OFFLINE) {
        given.push(OFFLINE.into());
    }
    given
}

/// Makes the manager act as the `known` client, or as one that it registers.
async fn configure(
    authority: &mut Authority,
    known: Option<Client>,
    redirect: &str,
    scopes: &[&str],
) -> Result<Client, Error> {
    if let Some(client) = known {
        authority
            .manager
            .configure_client(client.config(redirect))?;
        return Ok(client);
    }
    let endpoint = authority.metadata.registration_endpoint.as_ref();
    require_tls(
        "the registration endpoint",
        endpoint.ok_or(Error::NoRegistration)?,
    )?;
    let registered = authority
        .manager
        .register_client("Hookcell", redirect, scopes)
        .await?;
    Ok(Client {
        id: registered.client_id,
        secret: registered.client_secret,
    })
}
