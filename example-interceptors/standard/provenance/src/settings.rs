//! The operator's settings.

use serde::Deserialize;
use setting::Tools;

use crate::link::Link;
use crate::text::folded;
use crate::value::Value;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    pub trusted_sources: Tools,
    trusted_destinations: Vec<Destination>,
    pub read_only_tools: Tools,
    pub follow_links: FollowLinks,
    pub unseen: Unseen,
    pub action: Action,
}

impl Settings {
    pub fn trusts(&self, value: &Value) -> bool {
        self.trusted_destinations.iter().any(|it| it.covers(value))
    }
}

/// Which links in free text may be fetched as they stand.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FollowLinks {
    Never,
    #[default]
    Relevant,
    Always,
}

/// What becomes of a destination that the session has not seen anywhere.
#[derive(Clone, Copy, Default, Deserialize, PartialEq, Eq)]
#[serde(rename_all = "snake_case")]
pub enum Unseen {
    #[default]
    Allow,
    Escalate,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    #[default]
    Escalate,
    Deny,
}

#[derive(Deserialize)]
#[serde(try_from = "String")]
enum Destination {
    /// Every address at this domain.
    Addresses(String),
    /// A domain with its subdomains, and the addresses there. Or, with a path, what lies below it.
    Site(Link),
    One(Value),
}

impl TryFrom<String> for Destination {
    type Error = String;

    fn try_from(written: String) -> Result<Self, String> {
        let entry = folded(&written).trim().replace("://*.", "://");
        let entry = (entry.strip_prefix("*.").unwrap_or(&entry)).trim_end_matches("/*");
        let domain = entry.trim_start_matches('*').strip_prefix('@');
        if let Some(link) = domain.and_then(Link::parse) {
            return Ok(Self::Addresses(link.host));
        }
        if entry.contains(['*', ',']) || !entry.contains(char::is_alphanumeric) {
            return Err(format!(
                "`{written}`: write one address, account, name or link, a domain, or `*@domain`"
            ));
        }
        Ok(match (Value::of(entry), Link::parse(entry)) {
            (Value::Link(link), _) | (Value::Name(_), Some(link)) => Self::Site(link),
            (value, _) => Self::One(value),
        })
    }
}

impl Destination {
    fn covers(&self, value: &Value) -> bool {
        let is_within = |host: &str, site: &Link| {
            (host.strip_suffix(&site.host)).is_some_and(|it| it.is_empty() || it.ends_with('.'))
        };
        let bare = |name: &str| name.trim().trim_start_matches(['#', '@']).to_owned();
        match (self, value) {
            (Self::Addresses(domain), Value::Address(address)) => {
                address.rsplit('@').next() == Some(domain)
            }
            (Self::Site(site), Value::Address(address)) => {
                site.path.is_empty() && is_within(address.rsplit('@').next().unwrap_or(""), site)
            }
            (Self::Site(site), Value::Link(link)) if site.path.is_empty() => {
                is_within(&link.host, site)
            }
            (Self::Site(site), Value::Link(link)) => link.parents().any(|it| it == site.whole()),
            // A handle such as `ann.lee` reads as a domain.
            (Self::Site(site), Value::Name(name)) => site.whole() == bare(name),
            (Self::One(Value::Name(one)), Value::Name(name)) => bare(one) == bare(name),
            (Self::One(one), value) => one == value,
            _ => false,
        }
    }
}
