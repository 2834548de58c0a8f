//! The page's files, and the headers that confine it.

use std::borrow::Cow;

use axum::extract::Path;
use axum::http::HeaderValue;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Redirect, Response};

use super::refusal::Refusal;

const CONTENT_SECURITY_POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; \
    connect-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'none'; \
    frame-ancestors 'none'";

const HEADERS: [(&str, &str); 7] = [
    ("content-security-policy", CONTENT_SECURITY_POLICY),
    ("x-frame-options", "DENY"),
    ("x-content-type-options", "nosniff"),
    ("cross-origin-opener-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
    ("referrer-policy", "same-origin"),
    // Questions hold payload, which must not reach the browser's cache on disk.
    ("cache-control", "no-store"),
];

pub async fn html() -> Response {
    let built = include_bytes!("../../console/dist/index.html");
    file("index.html", "text/html; charset=utf-8", built)
}

pub async fn script() -> Response {
    let built = include_bytes!("../../console/dist/console.js");
    file("console.js", "text/javascript; charset=utf-8", built)
}

pub async fn styles() -> Response {
    let built = include_bytes!("../../console/dist/console.css");
    file("console.css", "text/css; charset=utf-8", built)
}

/// A debug build prefers the file in `$HOOKCELL_CONSOLE_DIR`, so that work on the page needs no
/// compiler.
fn file(name: &str, media_type: &'static str, built: &'static [u8]) -> Response {
    let directory = std::env::var_os("HOOKCELL_CONSOLE_DIR").filter(|_| cfg!(debug_assertions));
    let fresh = directory.and_then(|dir| std::fs::read(std::path::Path::new(&dir).join(name)).ok());
    let bytes = fresh.map_or(Cow::Borrowed(built), Cow::Owned);
    ([(CONTENT_TYPE, media_type)], bytes).into_response()
}

/// A link to one question, for chat programs that drop a URL's fragment.
pub async fn question(Path(id): Path<String>) -> Result<Redirect, Refusal> {
    match id.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
        true => Ok(Redirect::to(&format!("../#/approvals/{id}"))),
        false => Err(Refusal::not_found("That is not the id of a question.")),
    }
}

/// The middleware of every response.
pub async fn confine(mut response: Response) -> Response {
    for (name, value) in HEADERS {
        let value = HeaderValue::from_static(value);
        response.headers_mut().insert(name, value);
    }
    response
}
