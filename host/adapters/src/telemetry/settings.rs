//! Where spans go, from the policy and the `OTEL_*` variables.
//!
//! The SDK itself reads the variables for headers, the resource, the sampler and the queue.

use std::time::Duration;

use hookcell::printable;
use reqwest::Url;
use tracing::warn;

const TRACES_PATH: &str = "/v1/traces";
// The defaults in OpenTelemetry's specification.
const DEFAULT_ENDPOINT: &str = "http://localhost:4318";
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10);

/// A collector, and how to reach it.
#[derive(Debug)]
pub struct Destination {
    pub url: Url,
    /// For one request.
    pub timeout: Duration,
    /// False if the environment's headers, which may hold a key, were meant for another collector.
    pub takes_headers: bool,
}

impl Destination {
    /// `None` if tracing is off. The policy's endpoint comes first, since a repository's settings can
    /// choose an MCP server's environment. An error says why nothing can be exported.
    pub fn find(policy_endpoint: Option<&str>) -> Result<Option<Self>, String> {
        if is_switched_off() {
            return Ok(None);
        }
        let (url, takes_headers) = match (policy_endpoint, environment_url()) {
            (None, Ok(None)) => return Ok(None),
            (None, Err(why)) => return Err(why),
            (None, Ok(Some(url))) => {
                check_protocol()?;
                (url, true)
            }
            (Some(endpoint), other) => {
                let url = with_traces_path(parse("traces.endpoint", endpoint)?);
                let agrees = other.is_ok_and(|it| it.is_none_or(|it| it.origin() == url.origin()));
                if !agrees {
                    warn!(
                        "traces go to the policy's traces.endpoint, so the endpoint and headers in OTEL_EXPORTER_OTLP_* are not used"
                    );
                }
                (url, agrees)
            }
        };
        check_sampler();
        let millis = otlp_variable("TIMEOUT").and_then(|(_, text)| text.parse().ok());
        let millis = millis.filter(|millis| *millis > 0);
        Ok(Some(Self {
            url,
            timeout: millis.map_or(DEFAULT_TIMEOUT, Duration::from_millis),
            takes_headers,
        }))
    }
}

/// An empty variable counts as unset.
pub fn variable(name: &str) -> Option<String> {
    let value = std::env::var_os(name)?.to_string_lossy().trim().to_owned();
    (!value.is_empty()).then_some(value)
}

/// The name and value of the exporter's variable for traces, else of that for all signals.
fn otlp_variable(suffix: &str) -> Option<(String, String)> {
    ["TRACES_", ""].into_iter().find_map(|signal| {
        let name = format!("OTEL_EXPORTER_OTLP_{signal}{suffix}");
        variable(&name).map(|value| (name, value))
    })
}

/// Whether `OTEL_TRACES_EXPORTER` lists `exporter`. `None` if it is unset.
fn lists_exporter(exporter: &str) -> Option<bool> {
    let list = variable("OTEL_TRACES_EXPORTER")?;
    Some((list.split(',')).any(|one| one.trim().eq_ignore_ascii_case(exporter)))
}

fn is_switched_off() -> bool {
    variable("OTEL_SDK_DISABLED").is_some_and(|value| value.eq_ignore_ascii_case("true"))
        || lists_exporter("none") == Some(true)
}

fn environment_url() -> Result<Option<Url>, String> {
    let (name, text) = match (lists_exporter("otlp"), otlp_variable("ENDPOINT")) {
        (Some(false), _) => return Err("OTEL_TRACES_EXPORTER must be otlp or none".to_owned()),
        (_, Some(given)) => given,
        (Some(true), None) => ("the default".to_owned(), DEFAULT_ENDPOINT.to_owned()),
        (None, None) => return Ok(None),
    };
    let url = parse(&name, &text)?;
    let is_whole = name.contains("TRACES");
    Ok(Some(if is_whole { url } else { with_traces_path(url) }))
}

/// The error leaves the text out, since a URL may hold a key.
fn parse(name: &str, text: &str) -> Result<Url, String> {
    let url = Url::parse(text).ok();
    url.filter(|url| matches!(url.scheme(), "http" | "https"))
        .ok_or_else(|| format!("{name} must be an http or https URL, such as {DEFAULT_ENDPOINT}"))
}

/// People often paste the whole URL where its base belongs, so the path is not added twice.
fn with_traces_path(mut url: Url) -> Url {
    let base = url.path().trim_end_matches('/');
    let path = [base.trim_end_matches(TRACES_PATH), TRACES_PATH].concat();
    url.set_path(&path);
    url
}

fn check_protocol() -> Result<(), String> {
    let Some((name, protocol)) = otlp_variable("PROTOCOL") else {
        return Ok(());
    };
    let unsupported = format!(
        "{name} is {}, and only http/protobuf is supported",
        printable(&protocol)
    );
    match protocol.to_ascii_lowercase().as_str() {
        "http/protobuf" => {}
        // Both encodings share a port and a path.
        "http/json" => warn!("{unsupported}: spans are sent in that form"),
        _ => {
            return Err(format!(
                "{unsupported}: set that, with the collector's HTTP port, which is usually 4318"
            ));
        }
    }
    Ok(())
}

/// The SDK falls back in silence to keeping every trace.
fn check_sampler() {
    let Some(sampler) = variable("OTEL_TRACES_SAMPLER") else {
        return;
    };
    match sampler.strip_prefix("parentbased_").unwrap_or(&sampler) {
        "always_on" | "always_off" => {}
        "traceidratio" => {
            if variable("OTEL_TRACES_SAMPLER_ARG").is_some_and(|it| it.parse::<f64>().is_err()) {
                warn!("OTEL_TRACES_SAMPLER_ARG must be a number from 0 to 1, so 1 is used");
            }
        }
        _ => warn!(
            "OTEL_TRACES_SAMPLER is {}, which is not supported, so parentbased_always_on is used",
            printable(&sampler)
        ),
    }
}
