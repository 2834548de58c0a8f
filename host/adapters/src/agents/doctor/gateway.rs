//! Finds out whether an agent's model calls really pass a gateway.

use std::time::Duration;

use reqwest::{Client, StatusCode};
use serde::Deserialize;

use crate::agents::agent::CodingAgent;
use crate::agents::check::Check;
use crate::agents::route::{GatewayUrl, Route, Routing, shown_url};
use crate::agents::settings::SettingsFile;
use crate::http::client::{cause, client};

const TIMEOUT: Duration = Duration::from_secs(10);
/// A gateway's health check is far shorter. Another server's reply may have no end.
const MAX_REPLY_BYTES: usize = 4096;

#[derive(Deserialize)]
struct Health {
    policy: String,
    upstreams: Vec<String>,
    #[serde(skip)]
    needs_token: bool,
}

/// Checks the route that `file` records: that nothing overrides it, and that a gateway answers there.
pub fn check_route(
    agent: &dyn CodingAgent,
    routing: &dyn Routing,
    file: &SettingsFile,
    route: &Route,
) -> Vec<Check> {
    let (gateway, name) = (&route.gateway, agent.name());
    if !route.is_in_force {
        return vec![Check::Problem(format!(
            "{} no longer sends model calls to the gateway. `hookcell install {name} --gateway {gateway}` \
             repairs that, and `hookcell uninstall {name} --gateway` drops the route",
            file.path().display()
        ))];
    }
    let mut found = routing.overrides(file, gateway);
    if gateway.is_exposed() {
        found.push(Check::Warning(format!(
            "{gateway} is plain HTTP to another machine, so your key and prompts travel unencrypted"
        )));
    }
    let vendor = routing.vendor().name;
    let start = start_command(routing, route);
    found.push(match ask_and_wait(gateway) {
        Err(error) => Check::Problem(format!(
            "No gateway answers at {gateway}, so model calls fail: {error}. Start one with `{start}`"
        )),
        Ok(None) => Check::Problem(format!(
            "What answers at {gateway} is not `hookcell gateway`, and it would get your key and prompts"
        )),
        Ok(Some(health)) if !health.upstreams.iter().any(|name| name == vendor) => {
            Check::Problem(format!("The gateway at {gateway} was started without --{vendor}"))
        }
        Ok(Some(health)) if health.needs_token => Check::Warning(format!(
            "The gateway at {gateway} answers, and needs its token: see that {} sends it as the header x-hookcell-token",
            agent.title()
        )),
        Ok(Some(health)) => Check::Passed(format!(
            "The gateway at {gateway} answers, with the policy {}",
            health.policy
        )),
    });
    found
}

/// The command that starts a gateway for this route, in front of where the agent went before.
pub fn start_command(routing: &dyn Routing, route: &Route) -> String {
    let earlier = route.own_url(routing);
    let vendor = routing.vendor();
    let upstream = earlier.map_or(vendor.default_url.to_owned(), |url| shown_url(&url));
    let address = route.gateway.local_address();
    format!(
        "hookcell gateway --listen {} --{} {}",
        address.as_deref().unwrap_or("ADDRESS"),
        vendor.name,
        shlex::try_quote(&upstream).unwrap_or_default()
    )
}

fn ask_and_wait(gateway: &GatewayUrl) -> Result<Option<Health>, String> {
    let runtime = hookcell::executor::single_threaded().map_err(|error| error.to_string())?;
    let client = client(gateway.url()).map_err(|error| error.to_string())?;
    runtime.block_on(ask(&client, gateway)).map_err(cause)
}

/// The gateway's health, or `None` if another server answers.
async fn ask(client: &Client, gateway: &GatewayUrl) -> reqwest::Result<Option<Health>> {
    let get = |path: &str| {
        client
            .get(format!("{gateway}/{path}"))
            .timeout(TIMEOUT)
            .send()
    };
    let mut reply = get("healthz").await?;
    let mut body = Vec::new();
    while body.len() < MAX_REPLY_BYTES
        && let Some(chunk) = reply.chunk().await?
    {
        body.extend_from_slice(&chunk);
    }
    let Ok(health) = serde_json::from_slice(&body) else {
        return Ok(None);
    };
    let needs_token = get("metrics").await?.status() == StatusCode::UNAUTHORIZED;
    Ok(Some(Health {
        needs_token,
        ..health
    }))
}
