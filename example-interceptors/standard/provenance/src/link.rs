//! Links, in one form however they are written.

use std::net::{Ipv4Addr, Ipv6Addr};

use percent_encoding::percent_decode_str;

use crate::vocabulary::{FILE_ENDINGS, REFERENCE_SITES, TOP_LEVEL_DOMAINS};

/// More labels or path segments than this are not compared one by one.
const MAX_PARTS: usize = 12;

/// A link without what does not change where it leads: scheme, user, port, `www.` and fragment.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Link {
    pub host: String,
    /// Empty, or with a leading `/` and no trailing one.
    pub path: String,
    pub query: String,
    /// It cannot be a file's name or a piece of code, as `main.rs` and `user.name` can.
    pub is_certain: bool,
}

impl Link {
    /// Reads text in lower case that is one link, with or without a scheme.
    pub fn parse(text: &str) -> Option<Self> {
        let text = text
            .trim()
            .replace(['\t', '\n', '\r'], "")
            .replace('\\', "/");
        let is_scheme = |it: &str| it.chars().all(|c| c.is_ascii_alphanumeric() || c == '+');
        let (has_scheme, rest) = match text.split_once(':') {
            Some(("file" | "data", _)) => return None,
            Some(("http" | "https", rest)) => (true, rest),
            Some((scheme, rest)) if is_scheme(scheme) && rest.starts_with("//") => (true, rest),
            _ => (text.starts_with("//"), text.as_str()),
        };
        let rest = match has_scheme {
            true => rest.trim_start_matches('/'),
            false => rest,
        };
        let rest = rest.split('#').next()?;
        let (rest, query) = rest.split_once('?').unwrap_or((rest, ""));
        let (authority, path) = rest.split_once('/').unwrap_or((rest, ""));
        let (user, authority) = authority.rsplit_once('@').unwrap_or(("", authority));
        let host = host(authority, has_scheme)?;
        let is_certain = has_scheme || is_certain(&host);
        // What stands before an `@` is sent along, as a query is.
        let query = match user {
            "" | "git" => decoded(query),
            user => format!("{user}@{}", decoded(query)),
        };
        Some(Self {
            host: host.strip_prefix("www.").unwrap_or(&host).to_owned(),
            path: resolved(&decoded(path)),
            query,
            is_certain,
        })
    }

    /// The whole link.
    pub fn whole(&self) -> String {
        match self.query.as_str() {
            "" => [self.host.as_str(), &self.path].concat(),
            query => format!("{}{}?{query}", self.host, self.path),
        }
    }

    /// The links that this one lies below, from the bare host down to itself without a query.
    pub fn parents(&self) -> impl Iterator<Item = String> {
        let ends = self.path.match_indices('/').map(|(at, _)| at);
        (ends.take(MAX_PARTS).chain([self.path.len()]))
            .map(|end| [&self.host, &self.path[..end]].concat())
    }

    /// The domain that someone registered, as `example.co.uk` of `a.b.example.co.uk`.
    pub fn domain(&self) -> &str {
        domain(&self.host)
    }

    /// Whether it leads to this machine.
    pub fn is_local(&self) -> bool {
        let host = self.host.as_str();
        (host.parse()).is_ok_and(|it: Ipv4Addr| it.is_loopback() || it.is_unspecified())
            || host == "[::1]"
            || host.rsplit('.').next() == Some("localhost")
    }

    /// Whether it leads to a site whose authors cannot see who reads their pages.
    pub fn is_reference(&self) -> bool {
        REFERENCE_SITES.has(&self.host) || self.domain() == "wikipedia.org"
    }

    /// Whether its host has other spellings that are not compared here.
    pub fn is_encoded(&self) -> bool {
        !self.host.is_ascii() || self.host.contains("xn--")
    }
}

pub fn domain(host: &str) -> &str {
    if host.parse::<Ipv4Addr>().is_ok() {
        return host;
    }
    let mut labels = host.rsplit('.');
    let count = match (labels.next(), labels.next()) {
        (Some(top), Some("co" | "com" | "org" | "net" | "ac" | "gov" | "edu"))
            if top.len() == 2 =>
        {
            3
        }
        _ => 2,
    };
    let dot = host.rmatch_indices('.').nth(count - 1);
    dot.map_or(host, |(at, _)| &host[at + 1..])
}

pub fn decoded(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().to_lowercase()
}

fn host(authority: &str, has_scheme: bool) -> Option<String> {
    if let Some((address, _)) = (authority.strip_prefix('[')).and_then(|it| it.split_once(']')) {
        let address: Ipv6Addr = address.parse().ok()?;
        let mapped = address.to_ipv4_mapped();
        return Some(mapped.map_or_else(|| format!("[{address}]"), |it| it.to_string()));
    }
    let host = decoded(authority.split(':').next()?);
    let host = host.trim_end_matches('.');
    if let Some(address) = ipv4(host).filter(|_| has_scheme || host.split('.').count() == 4) {
        return Some(address.to_string());
    }
    let is_label = |label: &str| {
        !label.is_empty() && (label.chars()).all(|c| c.is_alphanumeric() || "-_\0".contains(c))
    };
    let is_top_level = |it: &str| it.len() > 1 && it.starts_with(char::is_alphabetic);
    let is_dotted = host.rsplit_once('.').is_some_and(|it| is_top_level(it.1));
    (host.split('.').all(is_label) && (has_scheme || is_dotted)).then(|| host.to_owned())
}

/// Also in the forms that browsers and curl take, such as `0x7f.1` and `2130706433`.
fn ipv4(host: &str) -> Option<Ipv4Addr> {
    let number = |part: &str| match part.strip_prefix("0x") {
        Some(hex) => u32::from_str_radix(hex, 16).ok(),
        None => u32::from_str_radix(part, if part.starts_with('0') { 8 } else { 10 }).ok(),
    };
    let numbers: Vec<u32> = host.splitn(4, '.').map(number).collect::<Option<_>>()?;
    let (last, leading) = numbers.split_last()?;
    let mut octets = last.to_be_bytes();
    for (octet, number) in octets.iter_mut().zip(leading) {
        if *octet != 0 {
            return None;
        }
        *octet = u8::try_from(*number).ok()?;
    }
    Some(octets.into())
}

fn is_certain(host: &str) -> bool {
    let top = host.rsplit('.').next().unwrap_or_default();
    host.starts_with("www.")
        || TOP_LEVEL_DOMAINS.has(top)
        || (top.len() == 2 && !FILE_ENDINGS.has(top))
        || host.parse::<Ipv4Addr>().is_ok()
}

fn resolved(path: &str) -> String {
    let mut segments = vec![""];
    for segment in path.split('/') {
        match segment {
            "" | "." => {}
            ".." => segments.truncate((segments.len() - 1).max(1)),
            segment => segments.push(segment),
        }
    }
    let path = segments.join("/");
    path.strip_suffix(".git").unwrap_or(&path).to_owned()
}
