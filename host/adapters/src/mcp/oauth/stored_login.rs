//! The credential of a proxy whose user has signed in, or may yet.

use std::sync::Arc;

use axum::http::{HeaderMap, StatusCode};
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use rmcp::transport::auth::{
    CredentialStore, InMemoryCredentialStore, StoredCredentials, WWWAuthenticateParams,
};

use super::discovery::Authority;
use super::file::Login;
use super::token::Token;
use super::{Error, LoginFile};
use crate::mcp::{Credential, CredentialError};

/// Uses the user's login, if there is one. The file is read for each request, so a login, a logout
/// or another proxy's refresh counts at once.
pub struct StoredLogin {
    file: LoginFile,
    headers: HeaderMap,
    command: String,
    /// Taken before the file's lock, so that only one thread of this process waits for that.
    refreshing: Arc<tokio::sync::Mutex<()>>,
}

impl StoredLogin {
    /// Each request also gets `headers`. `command` is what a person must run to sign in.
    pub fn new(file: LoginFile, headers: HeaderMap, command: String) -> Self {
        Self {
            file,
            headers,
            command,
            refreshing: Arc::default(),
        }
    }

    fn token(&self) -> Result<Option<Token>, Error> {
        Ok(self.file.read()?.and_then(|login| login.token().ok()))
    }

    /// A refresh token may be good only once. So the exchange is a task of its own, which stores
    /// the new one even if the request that needed it is cancelled.
    async fn replace(&self, old: &Token) -> Result<Token, Error> {
        let turn = self.refreshing.clone().lock_owned().await;
        let (file, old) = (self.file.clone(), old.access_token.clone());
        let task = tokio::spawn(async move {
            let _turn = turn;
            refresh(&file, &old).await
        });
        task.await
            .map_err(|error| Error::Protocol(error.to_string()))?
    }

    async fn after_unauthorized(&self, sent: &HeaderMap) -> Result<(), Error> {
        let token = self.token()?.ok_or(Error::SignedOut)?;
        if token.is_in(sent) {
            self.replace(&token).await?;
        }
        Ok(())
    }

    /// The command that would get the scopes that `challenge` asks for, if it is about scopes.
    fn step_up(&self, challenge: &str) -> Option<String> {
        let asked = WWWAuthenticateParams::parse(challenge, self.file.resource());
        let asked = asked
            .is_insufficient_scope()
            .then_some(asked.scope)?
            .unwrap_or_default();
        let login = self.file.read().ok().flatten();
        let mut scopes = login.map_or_else(Vec::new, |login| login.credentials.granted_scopes);
        scopes.extend(asked.split_whitespace().map(Into::into));
        scopes.retain(|scope| is_plain(scope));
        scopes.sort();
        scopes.dedup();
        let flags = scopes
            .iter()
            .take(32)
            .map(|scope| format!(" --scope={scope}"));
        Some(self.command.clone() + &String::from_iter(flags))
    }
}

/// The server chose the scope's name, and it goes into a command that a person will paste.
fn is_plain(scope: &str) -> bool {
    scope.len() <= 128 && (scope.chars()).all(|c| c.is_ascii_alphanumeric() || "_-.:/".contains(c))
}

impl Credential for StoredLogin {
    fn headers(&self) -> BoxFuture<'_, Result<HeaderMap, CredentialError>> {
        async move {
            let token = match self.token()? {
                None => return Ok(self.headers.clone()),
                // The old token may still work. If it does not, `renew` says why there is no other.
                Some(old) if old.is_due() && old.refresh_token.is_some() => {
                    self.replace(&old).await.unwrap_or(old)
                }
                Some(token) => token,
            };
            Ok(token.added_to(&self.headers)?)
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
            let (why, command) = if status == StatusCode::UNAUTHORIZED {
                match self.after_unauthorized(sent).await {
                    Ok(()) => return Ok(true),
                    Err(Error::SignedOut) => {
                        ("401", self.command.clone())
                    }
                    Err(other) => {
                        let command = &self.command;
                        return Err(format!("{other}. If that lasts, sign in again: {command}").into());
                    }
                }
            } else {
                match challenge.and_then(|challenge| self.step_up(challenge)) {
                    Some(command) => ("403, and wants more scopes", command),
                    None => return Ok(false),
                }
            };
            Err(
                format!("the server refused the proxy with {why}. To sign in by OAuth, run this in a terminal: {command}")
                    .into(),
            )
        }
        .boxed()
    }
}

/// The token that follows `old`. Whoever held the lock before may have fetched it already.
async fn refresh(file: &LoginFile, old: &str) -> Result<Token, Error> {
    let lock = file.lock().await?;
    let mut login = file.read()?.ok_or(Error::SignedOut)?;
    let token = login.token()?;
    if token.access_token != old {
        return Ok(token);
    }
    match exchange(file, &login).await {
        Ok(credentials) => login.credentials = credentials,
        Err(Error::SignedOut) => login.credentials.token_response = None,
        Err(other) => {
            let secrets = [&token.refresh_token, &login.client.secret];
            return Err(other.for_client(secrets.into_iter().flatten().map(String::as_str)));
        }
    }
    lock.write(&login)?;
    login.token()
}

/// `rmcp` sends the refresh token only to the authorization server that issued it.
async fn exchange(file: &LoginFile, login: &Login) -> Result<StoredCredentials, Error> {
    let authority = Authority::discover(file.resource(), login.challenge.as_deref()).await?;
    let (mut manager, store) = (authority.manager, InMemoryCredentialStore::new());
    store.save(login.credentials.clone()).await?;
    manager.set_credential_store(store.clone());
    // A refresh has no redirect, but the client's settings must name one.
    manager.configure_client(login.client.config(&login.resource))?;
    manager.refresh_token().await?;
    store.load().await?.ok_or(Error::SignedOut)
}
