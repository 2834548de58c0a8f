//! The credential of a proxy that signs in as itself, with a client's id and secret.

use axum::http::{HeaderMap, StatusCode};
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use reqwest::Url;
use rmcp::transport::auth::ClientCredentialsConfig;
use tokio::sync::Mutex;

use super::Error;
use super::discovery::{self, Authority};
use super::token::Token;
use crate::mcp::{Credential, CredentialError};

/// OAuth's client credentials grant. The first token is fetched when the server asks for one,
/// and none is stored.
pub struct ClientCredentials {
    resource: Url,
    id: String,
    secret: String,
    scopes: Vec<String>,
    headers: HeaderMap,
    granted: Mutex<Option<Granted>>,
}

struct Granted {
    token: Token,
    /// The refusal from which the authorization server was found.
    challenge: String,
}

impl ClientCredentials {
    /// With no `scopes`, they are those that the server asks for. Each request also gets `headers`.
    pub fn new(
        url: &Url,
        id: String,
        secret: String,
        scopes: Vec<String>,
        headers: HeaderMap,
    ) -> Self {
        Self {
            resource: discovery::resource(url),
            id,
            secret,
            scopes,
            headers,
            granted: Mutex::default(),
        }
    }

    async fn fetch(&self, challenge: &str) -> Result<Granted, Error> {
        let token = self.exchange(challenge).await;
        Ok(Granted {
            token: token.map_err(|error| error.for_client([self.secret.as_str()]))?,
            challenge: challenge.to_owned(),
        })
    }

    async fn exchange(&self, challenge: &str) -> Result<Token, Error> {
        let mut manager = Authority::discover(&self.resource, Some(challenge))
            .await?
            .manager;
        let mut scopes = self.scopes.clone();
        if scopes.is_empty() {
            scopes = manager.select_initial_scopes(&[]).await;
            // This grant has no refresh token.
            scopes.retain(|scope| scope != "offline_access");
        }
        let config = ClientCredentialsConfig::ClientSecret {
            client_id: self.id.clone(),
            client_secret: self.secret.clone(),
            scopes,
            resource: Some(self.resource.to_string()),
        };
        manager.validate_client_credentials_metadata(&config)?;
        manager.configure_client_credentials(&config)?;
        Token::of(&manager.exchange_client_credentials(&config).await?, None)
    }
}

impl Credential for ClientCredentials {
    fn headers(&self) -> BoxFuture<'_, Result<HeaderMap, CredentialError>> {
        async move {
            let mut granted = self.granted.lock().await;
            let Some(granted) = granted.as_mut() else {
                return Ok(self.headers.clone());
            };
            // The old token may still work. If it does not, `renew` says why there is no other.
            if granted.token.is_due()
                && let Ok(new) = self.fetch(&granted.challenge).await
            {
                *granted = new;
            }
            Ok(granted.token.added_to(&self.headers)?)
        }
        .boxed()
    }

    fn renew<'a>(
        &'a self,
        sent: &'a HeaderMap,
        status: StatusCode,
        challenge: Option<&'a str>,
    ) -> BoxFuture<'a, Result<bool, CredentialError>> {
        async move {
            if status != StatusCode::UNAUTHORIZED {
                return Ok(false);
            }
            let mut granted = self.granted.lock().await;
            if granted.as_ref().is_none_or(|it| it.token.is_in(sent)) {
                *granted = Some(self.fetch(challenge.unwrap_or_default()).await?);
            }
            Ok(true)
        }
        .boxed()
    }
}
