//! What a request's headers say of who sent it.

use std::net::IpAddr;

use axum::http::HeaderMap;
use axum::http::header::{AUTHORIZATION, CONTENT_TYPE, HOST, ORIGIN};
use axum::http::uri::Authority;

/// Whether a server that is not for browsers must refuse it. A token makes any `Host` safe.
pub fn may_be_from_browser(headers: &HeaderMap, needs_token: bool) -> bool {
    is_from_web_page(headers) || !(needs_token || is_for_loopback(headers))
}

/// Whether a browser sent it on behalf of a page, and not for an address that the user typed.
pub fn is_from_web_page(headers: &HeaderMap) -> bool {
    let site = headers.get("sec-fetch-site");
    headers.contains_key(ORIGIN) || site.is_some_and(|site| site != "none")
}

/// Whether `Host` is loopback or absent. A page whose own name has been pointed at loopback (DNS
/// rebinding) still sends that name.
pub fn is_for_loopback(headers: &HeaderMap) -> bool {
    headers.get(HOST).is_none_or(|host| {
        Authority::try_from(host.as_bytes()).is_ok_and(|authority| is_loopback(authority.host()))
    })
}

pub(super) fn is_loopback(host: &str) -> bool {
    let address = host.trim_matches(['[', ']']).parse::<IpAddr>();
    host.eq_ignore_ascii_case("localhost")
        || address.is_ok_and(|address| address.to_canonical().is_loopback())
}

/// Whether `Content-Type` is JSON or absent. An HTML form always sends another type.
pub fn is_json_or_untyped(headers: &HeaderMap) -> bool {
    headers.get(CONTENT_TYPE).is_none_or(|value| {
        let media = value.to_str().ok().and_then(|text| text.split(';').next());
        media.is_some_and(|media| media.trim().eq_ignore_ascii_case("application/json"))
    })
}

/// The token in `X-Hookcell-Token`, for a server whose clients need `Authorization` for another use.
pub fn hookcell_token(headers: &HeaderMap) -> Option<&str> {
    headers.get("x-hookcell-token")?.to_str().ok()
}

/// What follows `Authorization: Bearer`.
pub fn bearer(headers: &HeaderMap) -> Option<&str> {
    let (scheme, token) = headers.get(AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.trim())
}
