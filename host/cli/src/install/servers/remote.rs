//! Whether a server with a URL would still work behind the proxy.
//!
//! An agent that signs in by OAuth keeps its tokens to itself, and its settings do not say that it
//! does. So the server is asked, unless the settings or a login of ours settle the matter.

use hookcell_adapters::agents::servers::RemoteRoute;
use hookcell_adapters::mcp::oauth::{self, LoginFile, SignIn};
use reqwest::Url;

use crate::mcp::{login_command, parse_url};

/// Why the server must be left as it is, if it must.
pub async fn obstacle(server: &RemoteRoute) -> Option<String> {
    let has_authorization =
        (server.headers.iter()).any(|name| name.eq_ignore_ascii_case("authorization"));
    // The agent expands a variable, and we cannot. One in the query does not change the server.
    let (address, has_query) = match server.url.split_once('?') {
        Some((address, _)) => (address, true),
        None => (server.url.as_str(), false),
    };
    if address.contains("${") {
        let why = "its URL holds a variable, so it cannot be asked whether it needs a sign-in";
        return (!has_authorization).then(|| why.into());
    }
    let url = match parse_url(address) {
        Ok(url) => url,
        Err(error) => return Some(error.to_string()),
    };
    if has_authorization {
        return None;
    }
    let has_own_key = has_query || !server.headers.is_empty();
    missing_login(&url, has_own_key)
        .await
        .unwrap_or_else(|error| {
            Some(format!(
                "it is not known whether it needs a sign-in, since {error}"
            ))
        })
}

async fn missing_login(url: &Url, has_own_key: bool) -> Result<Option<String>, oauth::Error> {
    let file = LoginFile::of(url)?;
    if file.is_signed_in() {
        return Ok(None);
    }
    Ok(match oauth::sign_in_of(url).await? {
        SignIn::None => None,
        SignIn::Other if has_own_key => None,
        SignIn::OAuth | SignIn::Other => Some(format!(
            "the proxy cannot use the agent's sign-in. Run `{}`, and install again",
            login_command(&file)
        )),
    })
}
