//! The name of a plugin in a registry.

use std::fmt;
use std::net::{IpAddr, Ipv6Addr};
use std::str::FromStr;

use super::digest::Digest;
use super::error::OciError;

const SCHEME: &str = "oci://";

/// `oci://HOST/NAME:TAG`, `oci://HOST/NAME@sha256:DIGEST`, or both. With neither, the tag is `latest`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Reference {
    /// The host in lower case, with its port if it has one.
    pub registry: String,
    /// The path on that host.
    pub repository: String,
    /// It is ignored beside a digest.
    pub tag: Option<String>,
    /// That of the manifest.
    pub digest: Option<Digest>,
}

impl Reference {
    /// Whether `text` is meant as a reference, and not as a path.
    pub fn is_meant(text: &str) -> bool {
        without_scheme(text).is_some()
    }

    /// The last part of the repository.
    pub fn name(&self) -> &str {
        self.repository.rsplit('/').next().unwrap_or_default()
    }

    /// Whether the registry is on this machine.
    pub fn is_loopback(&self) -> bool {
        let (host, _) = split_port(&self.registry);
        let address = host.trim_matches(['[', ']']).parse::<IpAddr>();
        host == "localhost" || address.is_ok_and(|address| address.is_loopback())
    }
}

fn without_scheme(text: &str) -> Option<&str> {
    let (scheme, rest) = text.trim().split_at_checked(SCHEME.len())?;
    scheme.eq_ignore_ascii_case(SCHEME).then_some(rest)
}

fn split_port(registry: &str) -> (&str, Option<&str>) {
    match registry.rsplit_once(':') {
        Some((host, port)) if !registry.ends_with(']') => (host, Some(port)),
        _ => (registry, None),
    }
}

fn is_registry(text: &str) -> bool {
    let (host, port) = split_port(text);
    let fits = match host.strip_prefix('[').and_then(|it| it.strip_suffix(']')) {
        Some(address) => address.parse::<Ipv6Addr>().is_ok(),
        None => is_word(host),
    };
    fits && port.is_none_or(|port| is_word(port) && port.parse::<u16>().is_ok())
}

/// Lower-case letters and digits, with separators only between them.
fn is_word(text: &str) -> bool {
    let is_plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
    text.starts_with(is_plain)
        && text.ends_with(is_plain)
        && text.chars().all(|c| is_plain(c) || "._-".contains(c))
}

fn is_tag(text: &str) -> bool {
    (1..=128).contains(&text.len())
        && !text.starts_with(['.', '-'])
        && (text.chars()).all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
}

impl FromStr for Reference {
    type Err = OciError;

    fn from_str(text: &str) -> Result<Self, OciError> {
        let bad = OciError::Reference;
        let rest = without_scheme(text).ok_or(bad("it does not start with oci://"))?;
        let (registry, rest) = rest
            .split_once('/')
            .ok_or(bad("it lacks a host or a name"))?;
        let registry = registry.to_ascii_lowercase();
        if !is_registry(&registry) {
            return Err(bad(
                "the host is not a name or address with an optional port",
            ));
        }
        let (rest, digest) = match rest.split_once('@') {
            Some((rest, digest)) => {
                let digest = Digest::parse(digest);
                let why = "a digest is `sha256:` and 64 hex digits";
                (rest, Some(digest.ok_or(bad(why))?))
            }
            None => (rest, None),
        };
        let (repository, tag) = match rest.split_once(':') {
            Some((repository, tag)) => (repository, Some(tag)),
            None => (rest, digest.is_none().then_some("latest")),
        };
        if repository.len() > 255 || !repository.split('/').all(is_word) {
            return Err(bad(
                "a name has lower-case letters and digits, with . _ - or / between them",
            ));
        }
        if !tag.is_none_or(is_tag) {
            return Err(bad("a tag has 1 to 128 letters, digits, and . _ -"));
        }
        Ok(Self {
            registry,
            repository: repository.to_owned(),
            tag: tag.map(str::to_owned),
            digest,
        })
    }
}

impl fmt::Display for Reference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{SCHEME}{}/{}", self.registry, self.repository)?;
        if let Some(tag) = &self.tag {
            write!(f, ":{tag}")?;
        }
        if let Some(digest) = &self.digest {
            write!(f, "@{digest}")?;
        }
        Ok(())
    }
}
