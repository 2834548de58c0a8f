//! Ends a login, here and at the authorization server (RFC 7009).

use reqwest::Url;

use super::discovery::{TIMEOUT, require_tls};
use super::file::Login;
use super::{Error, LoginFile};

/// What [`logout`] did.
pub enum LoggedOut {
    /// There was no login.
    Already,
    /// The login is deleted, and the authorization server has revoked it.
    Revoked,
    /// The login is deleted, but a copy of it would still work.
    Deleted,
}

/// Deletes the login to the server at `url`, and asks for it to be revoked.
///
/// # Errors
/// If its file cannot be deleted.
pub async fn logout(url: &Url) -> Result<LoggedOut, Error> {
    let file = LoginFile::of(url)?;
    let lock = file.lock().await?;
    let login = file.read()?;
    lock.remove()?;
    drop(lock);
    Ok(match login.filter(|login| login.token().is_ok()) {
        None => LoggedOut::Already,
        Some(login) => revoke(&login)
            .await
            .map_or(LoggedOut::Deleted, |()| LoggedOut::Revoked),
    })
}

async fn revoke(login: &Login) -> Option<()> {
    let endpoint = login.revocation_endpoint.as_ref()?;
    require_tls("the revocation endpoint", endpoint).ok()?;
    let (token, client) = (login.token().ok()?, &login.client);
    // Revoking a refresh token revokes the access tokens that came with it.
    let token = token.refresh_token.unwrap_or(token.access_token);
    let form = [("token", &token), ("client_id", &client.id)];
    let http = crate::http::client::client(&endpoint.parse().ok()?).ok()?;
    let attempts = match &client.secret {
        None => vec![http.post(endpoint).form(&form)],
        // A server takes the secret in one of these two places.
        Some(secret) => vec![
            http.post(endpoint)
                .form(&form)
                .basic_auth(&client.id, Some(secret)),
            http.post(endpoint)
                .form(&[form[0], form[1], ("client_secret", secret)]),
        ],
    };
    for request in attempts {
        if request
            .timeout(TIMEOUT)
            .send()
            .await
            .ok()?
            .status()
            .is_success()
        {
            return Some(());
        }
    }
    None
}
