//! The replies that a case scripts for a plugin's requests. A case never uses the network.

use axum::body::Bytes;
use axum::http::header::CONTENT_TYPE;
use axum::http::{HeaderMap, HeaderName, HeaderValue, Request, Response, StatusCode, Uri};
use hookcell::Origin;
use serde::Deserialize;
use serde_json::Value;

use super::compare::Mismatch;

/// One `[[case.http]]` table.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ExchangeTable {
    url: Option<String>,
    method: Option<String>,
    request: Option<toml::Value>,
    status: Option<u16>,
    #[serde(default)]
    headers: std::collections::BTreeMap<String, String>,
    reply: Option<toml::Value>,
    reply_text: Option<String>,
    #[serde(default)]
    down: bool,
}

/// A request that a case expects, and its reply.
#[derive(Clone, Deserialize)]
#[serde(try_from = "ExchangeTable")]
pub(super) struct Exchange {
    url: Option<String>,
    method: Option<String>,
    request: Option<Value>,
    /// `None` for a service that is down.
    reply: Option<(StatusCode, HeaderMap, Bytes)>,
}

impl TryFrom<ExchangeTable> for Exchange {
    type Error = String;

    fn try_from(table: ExchangeTable) -> Result<Self, String> {
        let json = |value| super::value::json(value).map_err(|error| error.to_string());
        let mut headers = HeaderMap::new();
        let body = match (json(&table.reply)?, table.reply_text) {
            (Some(_), Some(_)) => return Err("give `reply` or `reply_text`, not both".into()),
            (Some(reply), None) => {
                headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
                Some(reply.to_string())
            }
            (None, text) => text,
        };
        for (name, value) in &table.headers {
            let header = HeaderName::try_from(name).ok().zip(value.parse().ok());
            let (name, value) = header.ok_or(format!("{name:?} is no valid header"))?;
            headers.insert(name, value);
        }
        if table.down && (body.is_some() || table.status.is_some() || !headers.is_empty()) {
            return Err("a service that is `down` gives no reply".into());
        }
        let status = StatusCode::from_u16(table.status.unwrap_or(200));
        let status = status.map_err(|error| error.to_string())?;
        let request = json(&table.request)?;
        Ok(Self {
            url: table.url.as_deref().map(normal_url).transpose()?,
            method: table.method,
            request: request.and_then(|json| serde_json::from_str(json.text()).ok()),
            reply: (!table.down).then(|| (status, headers, body.unwrap_or_default().into())),
        })
    }
}

/// `url` as the host spells it in a request.
fn normal_url(url: &str) -> Result<String, String> {
    let normal = || {
        let uri: Uri = url.parse().ok()?;
        let origin = format!("{}://{}", uri.scheme()?, uri.authority()?);
        let query = uri.query().map(|query| format!("?{query}"));
        let (origin, path) = (origin.parse::<Origin>().ok()?, uri.path());
        Some(format!("{origin}{path}{}", query.unwrap_or_default()))
    };
    normal().ok_or(format!("{url:?} is no http or https URL"))
}

impl Exchange {
    fn matches(&self, request: &Request<Bytes>) -> bool {
        let is_method = |method: &String| method.eq_ignore_ascii_case(request.method().as_str());
        let is_sent = |wanted| {
            serde_json::from_slice(request.body()).is_ok_and(|sent| includes(&sent, wanted))
        };
        (self.url.as_ref()).is_none_or(|url| *url == request.uri().to_string())
            && self.method.as_ref().is_none_or(is_method)
            && self.request.as_ref().is_none_or(is_sent)
    }

    fn describe(&self) -> String {
        let method = self.method.as_ref().map(|method| format!("{method} "));
        let url = self.url.as_ref().map(|url| format!(" to {url}"));
        let body = self.request.as_ref().map(|body| format!(" with {body}"));
        let [method, url, body] = [method, url, body].map(Option::unwrap_or_default);
        format!("a {method}request{url}{body}")
    }
}

/// Whether `sent` is `wanted`, apart from further members of its objects.
fn includes(sent: &Value, wanted: &Value) -> bool {
    match (sent, wanted) {
        (Value::Object(sent), Value::Object(wanted)) => (wanted.iter())
            .all(|(key, wanted)| sent.get(key).is_some_and(|sent| includes(sent, wanted))),
        (Value::Array(sent), Value::Array(wanted)) => {
            sent.len() == wanted.len() && sent.iter().zip(wanted).all(|(a, b)| includes(a, b))
        }
        (Value::Number(a), Value::Number(b)) if a.is_f64() || b.is_f64() => {
            a.as_f64() == b.as_f64()
        }
        _ => sent == wanted,
    }
}

/// The exchanges of the case that is running. Each answers one request.
#[derive(Default)]
pub(super) struct Script {
    unused: Vec<Exchange>,
    unexpected: Vec<String>,
    /// Takes the place of `unused` each time that it runs out.
    refill: Vec<Exchange>,
}

impl Script {
    pub fn new(exchanges: &[Exchange]) -> Self {
        Self {
            unused: exchanges.to_vec(),
            ..Self::default()
        }
    }

    /// For a case that is run many times over.
    pub fn repeating(exchanges: &[Exchange]) -> Self {
        Self {
            refill: exchanges.to_vec(),
            ..Self::default()
        }
    }

    pub fn answer(&mut self, request: &Request<Bytes>) -> Option<Response<Bytes>> {
        if self.unused.is_empty() {
            self.unused.clone_from(&self.refill);
        }
        let Some(index) = self.unused.iter().position(|one| one.matches(request)) else {
            let body = String::from_utf8_lossy(request.body());
            let body = &body[..body.floor_char_boundary(500)];
            let text = format!("{} {} {body}", request.method(), request.uri());
            self.unexpected.push(text);
            return None;
        };
        let (status, headers, body) = self.unused.remove(index).reply?;
        let mut response = Response::new(body);
        (*response.status_mut(), *response.headers_mut()) = (status, headers);
        Some(response)
    }

    /// The requests that had no reply, and the replies that had no request.
    pub fn finish(self) -> Vec<Mismatch> {
        let (mut unexpected, mut unused) = (self.unexpected.into_iter(), self.unused.iter());
        let pairs = std::iter::from_fn(|| match (unused.next(), unexpected.next()) {
            (None, None) => None,
            (wanted, sent) => Some(Mismatch::Detail {
                expected: wanted.map_or_else(
                    || "no request without a [[case.http]]".to_owned(),
                    Exchange::describe,
                ),
                got: sent.unwrap_or_else(|| "none".to_owned()),
            }),
        });
        pairs.collect()
    }
}
