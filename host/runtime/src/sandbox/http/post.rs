//! A request of the host's own, to a URL that the operator gave.

use bytes::Bytes;
use futures_util::future::BoxFuture;
use hookcell_core::BoxError;
use http::Request;
use http::header::{CONTENT_TYPE, USER_AGENT};
use url::{Position, Url};

use super::client::Client;
use crate::policy::HttpGrant;

/// Fails unless the reply's status is a success. No error quotes the URL's path.
pub(crate) fn post_json(url: Url, body: String) -> BoxFuture<'static, Result<(), BoxError>> {
    Box::pin(async move {
        let mut grant = HttpGrant::new(url.origin().ascii_serialization().parse()?);
        grant.private = true;
        let request = Request::post(&url[..Position::AfterQuery])
            .header(CONTENT_TYPE, "application/json")
            .header(USER_AGENT, "hookcell")
            .body(Bytes::from(body))?;
        let client = Client::new(&grant, None)?;
        match client.send(request).await?.status() {
            status if status.is_success() => Ok(()),
            status => Err(format!("it answered {status}").into()),
        }
    })
}
