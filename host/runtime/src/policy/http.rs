//! `grant.http`: the origins that an interceptor may call.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;

use http::HeaderName;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::value::MapAccessDeserializer;
use serde::de::{self, Deserializer, MapAccess, Visitor};
use serde::{Deserialize, Serialize, Serializer};
use url::{Host, Url};

/// A scheme, a host and a port. Two spellings of one origin are equal.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
pub struct Origin(#[schemars(with = "String")] Url);

/// Why a text is no [`Origin`].
#[derive(Debug, thiserror::Error)]
#[error("{0}, as in \"https://api.example.com\" or \"http://localhost:8181\"")]
pub struct OriginError(&'static str);

impl Origin {
    /// Whether calls to it use TLS.
    #[doc(hidden)]
    pub fn is_encrypted(&self) -> bool {
        self.0.scheme() == "https"
    }

    /// Whether it is `localhost` or a loopback address.
    #[doc(hidden)]
    pub fn is_local(&self) -> bool {
        match self.0.host() {
            Some(Host::Domain(name)) => name == "localhost" || name.ends_with(".localhost"),
            Some(Host::Ipv4(address)) => address.is_loopback(),
            Some(Host::Ipv6(address)) => address.is_loopback(),
            None => false,
        }
    }

    /// The origin that a link on this one leads to.
    pub(crate) fn follow(&self, link: &str) -> Option<Self> {
        let origin = self.0.join(link).ok()?.origin();
        origin.ascii_serialization().parse().ok()
    }
}

impl FromStr for Origin {
    type Err = OriginError;

    fn from_str(text: &str) -> Result<Self, OriginError> {
        let url = Url::parse(text).ok();
        let url = url.filter(|url| matches!(url.scheme(), "http" | "https"));
        let url = url.ok_or(OriginError("give a scheme, a host and perhaps a port"))?;
        let problem = if url.host_str().is_some_and(|host| host.contains('*')) {
            "there are no wildcards: list each origin"
        } else if !url.username().is_empty() || url.password().is_some() {
            "credentials belong in `headers`: give only the origin"
        } else if url.path() != "/" || url.query().is_some() || url.fragment().is_some() {
            "a grant covers a whole origin: leave out the path"
        } else {
            return Ok(Self(url));
        };
        Err(OriginError(problem))
    }
}

impl TryFrom<String> for Origin {
    type Error = OriginError;

    fn try_from(text: String) -> Result<Self, OriginError> {
        text.parse()
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0.as_str().trim_end_matches('/'))
    }
}

impl Serialize for Origin {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// One origin that an interceptor may call. Payload can leave through it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct HttpGrant {
    /// Where requests may go.
    pub origin: Origin,
    /// What the host adds to each request, by the header's name.
    pub headers: BTreeMap<String, HttpHeader>,
    /// Whether its name may resolve to a private or loopback address.
    pub private: bool,
    /// The certificate authorities to trust for it, in PEM, in place of the system's.
    pub ca_file: Option<PathBuf>,
}

/// A header whose value the interceptor never sees. It has one of `env` and `file`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct HttpHeader {
    /// The environment variable that holds the value.
    pub env: Option<String>,
    /// The file that holds the value.
    pub file: Option<PathBuf>,
    /// Goes before the value, such as "Bearer ".
    pub prefix: String,
}

impl HttpGrant {
    /// A grant of `origin`, with no headers.
    pub fn new(origin: Origin) -> Self {
        Self {
            origin,
            headers: BTreeMap::new(),
            private: false,
            ca_file: None,
        }
    }

    pub(super) fn files(&self) -> impl Iterator<Item = &PathBuf> {
        let of_headers = self.headers.values().flat_map(|header| &header.file);
        of_headers.chain(&self.ca_file)
    }

    pub(super) fn files_mut(&mut self) -> impl Iterator<Item = &mut PathBuf> {
        let of_headers = self
            .headers
            .values_mut()
            .flat_map(|header| &mut header.file);
        of_headers.chain(&mut self.ca_file)
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct HttpGrantTable {
    /// Where requests may go, such as `https://api.example.com`.
    origin: Origin,
    /// What the host adds to each request, by the header's name.
    #[serde(default)]
    #[schemars(with = "BTreeMap<String, HttpHeader>")]
    headers: BTreeMap<String, HeaderTable>,
    /// Lets its name resolve to a private or loopback address.
    #[serde(default)]
    private: bool,
    /// The certificate authorities to trust for it, in PEM, in place of the system's.
    ca_file: Option<PathBuf>,
}

/// Serde's own error for a string in place of the table would quote it, and it is likely a key.
struct HeaderTable(HttpHeader);

impl<'de> Deserialize<'de> for HeaderTable {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let header = HttpHeader::deserialize(deserializer).ok();
        let header = header.filter(|header| header.env.is_some() != header.file.is_some());
        header.map(Self).ok_or(de::Error::custom(
            "write { env = \"NAME\" } or { file = \"PATH\" }, with an optional `prefix`",
        ))
    }
}

/// Whether the client writes this header itself.
fn frames_the_request(name: &HeaderName) -> bool {
    name == http::header::CONTENT_LENGTH
        || wasmtime_wasi_http::DEFAULT_FORBIDDEN_HEADERS.contains(name)
}

impl<'de> Deserialize<'de> for HttpGrant {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(GrantVisitor)
    }
}

struct GrantVisitor;

impl<'de> Visitor<'de> for GrantVisitor {
    type Value = HttpGrant;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an origin, or a table with `origin`")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<HttpGrant, E> {
        text.parse().map(HttpGrant::new).map_err(E::custom)
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<HttpGrant, A::Error> {
        let table = HttpGrantTable::deserialize(MapAccessDeserializer::new(map))?;
        let mut headers = BTreeMap::new();
        for (written, HeaderTable(header)) in table.headers {
            let name = HeaderName::from_str(&written).ok();
            let name = name.filter(|name| !frames_the_request(name));
            if name.is_none_or(|name| headers.insert(name.to_string(), header).is_some()) {
                return Err(de::Error::custom(format!(
                    "{written:?} is no header that can be attached, or is given twice"
                )));
            }
        }
        Ok(HttpGrant {
            origin: table.origin,
            headers,
            private: table.private,
            ca_file: table.ca_file,
        })
    }
}

impl JsonSchema for HttpGrant {
    fn schema_name() -> Cow<'static, str> {
        "HttpGrant".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        json_schema!({"anyOf": [{"type": "string"}, HttpGrantTable::json_schema(generator)]})
    }
}
