//! Sends an agent's model calls through `hookcell gateway`, by its base URL.

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;

use reqwest::Url;

use crate::agents::check::Check;
use crate::agents::settings::{SettingsEdit, SettingsError, SettingsFile};

/// How one agent is given a base URL.
///
/// The settings themselves record the route and the URL that it replaced, so that both survive
/// when the file is copied to another machine.
pub trait Routing: Sync {
    /// The API that the agent speaks.
    fn vendor(&self) -> Vendor;

    /// The user's file that holds the base URL, whether or not it exists.
    ///
    /// # Errors
    /// If the environment does not say where that is.
    fn settings_path(&self) -> Result<PathBuf, SettingsError>;

    /// The route that `file` records.
    ///
    /// # Errors
    /// If it records one, and is not in the agent's format.
    fn route(&self, file: &SettingsFile) -> Result<Option<Route>, SettingsError>;

    /// The edit that routes the agent through `gateway`. `file` must record no route.
    ///
    /// # Errors
    /// If the file is not in the agent's format, or its provider cannot be routed.
    fn add_route(
        &self,
        file: &SettingsFile,
        gateway: &GatewayUrl,
    ) -> Result<SettingsEdit, SettingsError>;

    /// The edit that undoes [`Self::add_route`]. A base URL that the user has set since then stays.
    ///
    /// # Errors
    /// If the file is not in the agent's format.
    fn remove_route(&self, file: &SettingsFile) -> Result<SettingsEdit, SettingsError>;

    /// The base URL that the agent would take from its environment if `file` had none.
    fn inherited_url(&self) -> Option<String> {
        None
    }

    /// Whatever would send the agent past `gateway`, although `file` routes it there.
    fn overrides(&self, file: &SettingsFile, gateway: &GatewayUrl) -> Vec<Check>;

    /// What its hooks cannot cover and a gateway can, as sentences for the user.
    fn closed_gaps(&self) -> &'static [&'static str];
}

/// Whose API an agent speaks.
#[derive(Clone, Copy)]
pub struct Vendor {
    /// The gateway's flag for this upstream, and its name in the health check.
    pub name: &'static str,
    /// Where the agent goes when it has no base URL.
    pub default_url: &'static str,
}

/// A route that `install` has recorded.
pub struct Route {
    /// Where it leads.
    pub gateway: GatewayUrl,
    /// The base URL that the file had before.
    pub replaced: Option<String>,
    /// Whether the file still sends the agent there. The user may have edited it since.
    pub is_in_force: bool,
}

impl Route {
    /// The user's own base URL, which the agent would call without this route.
    pub fn own_url(&self, routing: &dyn Routing) -> Option<String> {
        let url = self.replaced.clone().or_else(|| routing.inherited_url());
        url.filter(|url| !url.is_empty() && !self.gateway.is(url))
    }
}

/// Where a gateway listens: a URL with no `/v1` and no slash at its end.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GatewayUrl(Url);

impl GatewayUrl {
    /// The address for `hookcell gateway --listen`, if the gateway runs on this machine.
    pub fn local_address(&self) -> Option<String> {
        let host = match self.0.host_str()? {
            "localhost" => "127.0.0.1",
            host => host,
        };
        let address = format!("{host}:{}", self.0.port_or_known_default()?);
        let is_local = address
            .parse::<std::net::SocketAddr>()
            .ok()?
            .ip()
            .is_loopback();
        is_local.then_some(address)
    }

    /// Whether the agent's key would cross a network in the clear.
    pub fn is_exposed(&self) -> bool {
        self.0.scheme() == "http" && self.local_address().is_none()
    }

    /// Whether an agent's base URL leads here.
    pub(crate) fn is(&self, base_url: &str) -> bool {
        // `localhost` and `127.0.0.1` are one address.
        let place = |it: &Self| Some((it.local_address()?, it.0.path().to_owned()));
        let is_same =
            |other: Self| other == *self || place(&other).is_some_and(|it| Some(it) == place(self));
        base_url.parse().is_ok_and(is_same)
    }

    pub(crate) fn url(&self) -> &Url {
        &self.0
    }
}

impl FromStr for GatewayUrl {
    type Err = &'static str;

    /// Also takes the address as `--listen` does, and the URL as OpenAI's clients do.
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.trim();
        let scheme = if text.contains("://") { "" } else { "http://" };
        let mut url = Url::parse(&format!("{scheme}{text}"))
            .ok()
            .filter(|url| matches!(url.scheme(), "http" | "https"))
            .filter(|_| scheme.is_empty() || text.contains(':'))
            .ok_or("give the URL that the gateway prints, such as http://127.0.0.1:8485")?;
        let has_login = !url.username().is_empty() || url.password().is_some();
        if has_login || url.query().is_some() || url.fragment().is_some() {
            return Err("a gateway's URL has no login, query or fragment");
        }
        let path = url.path().trim_end_matches('/').to_owned();
        url.set_path(path.strip_suffix("/v1").unwrap_or(&path));
        Ok(Self(url))
    }
}

impl fmt::Display for GatewayUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0.as_str().trim_end_matches('/'))
    }
}

/// The problem, if a proxy would get the calls that are meant for a gateway on this machine: agents
/// make no exception for loopback. `proxies` are the variables that the agent obeys for plain HTTP,
/// and `variable` gives a value as the agent sees it.
pub(crate) fn check_proxies(
    gateway: &GatewayUrl,
    proxies: &[&str],
    variable: impl Fn(&str) -> Option<String>,
) -> Option<Check> {
    gateway.local_address()?;
    let host = gateway.0.host_str()?.trim_matches(['[', ']']);
    let in_either_case = |name: &str| {
        let values = [variable(name), variable(&name.to_lowercase())];
        Vec::from_iter(values.into_iter().flatten().filter(|text| !text.is_empty()))
    };
    let proxy = proxies
        .iter()
        .find(|name| !in_either_case(name).is_empty())?;
    let exempts = |list: &String| list == "*" || list.split(',').any(|item| item.trim() == host);
    // Agents differ in which of the two spellings wins.
    let lists = in_either_case("NO_PROXY");
    (lists.is_empty() || !lists.iter().all(exempts)).then(|| {
        Check::Problem(format!(
            "{proxy} is set, so model calls go to that proxy and not to the gateway. Add {host} to NO_PROXY"
        ))
    })
}

/// A user's base URL without its login and query, which may hold a key.
pub fn shown_url(base_url: &str) -> String {
    let Some(mut url) = Url::parse(base_url).ok().filter(Url::has_host) else {
        return "a value that is no URL".to_owned();
    };
    url.set_username("").and(url.set_password(None)).ok();
    url.set_query(None);
    url.as_str().trim_end_matches('/').to_owned()
}
