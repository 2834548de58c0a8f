//! Codex's base URL: `openai_base_url` in `config.toml`, or the `base_url` of the provider that the
//! file selects. Codex ignores these keys in a project's settings, and ignores `$OPENAI_BASE_URL`.

use std::ops::Range;
use std::path::{Path, PathBuf};

use hookcell::BoxError;
use serde::{Deserialize, Serialize};
use toml::de::DeTable;

use super::DIRECTORY;
use super::trust::CONFIG;
use crate::agents::check::Check;
use crate::agents::route::{GatewayUrl, Route, Routing, Vendor, check_proxies};
use crate::agents::settings::{SettingsEdit, SettingsError, SettingsFile};
use crate::agents::splice::{Splice, spliced};
use crate::agents::toml_text::parse;

const BUILT_IN_PROVIDER: &str = "openai";
const BUILT_IN_KEY: &str = "openai_base_url";
/// Starts the comment that records the route, on the line above the base URL.
const MARK: &str = "# For `hookcell uninstall`: ";
/// An administrator's settings, which beat the user's.
const MANAGED: &str = "/etc/codex/managed_config.toml";
const PROXIES: &[&str] = &["HTTP_PROXY", "ALL_PROXY"];

const CHATGPT: &str = "if you sign in to Codex with ChatGPT, the gateway's upstream is \
    --openai https://chatgpt.com/backend-api/codex";

const CLOSED_GAPS: &[&str] = &[
    "The output of a command that is still running reaches the model with no hook.",
    "What is typed into a running command (write_stdin) fires no hook.",
    "Model calls have no hook, and the final answer is shown before it is judged.",
];

#[derive(Deserialize, Serialize)]
struct Record {
    gateway: String,
    provider: String,
    /// The earlier value as it was written, quotes included.
    #[serde(skip_serializing_if = "Option::is_none")]
    replaced: Option<String>,
}

pub struct BaseUrl;

impl Routing for BaseUrl {
    fn vendor(&self) -> Vendor {
        Vendor {
            name: "openai",
            default_url: "https://api.openai.com/v1",
        }
    }

    fn settings_path(&self) -> Result<PathBuf, SettingsError> {
        DIRECTORY.path_of(CONFIG)
    }

    fn route(&self, file: &SettingsFile) -> Result<Option<Route>, SettingsError> {
        let Some((_, record, gateway)) = record(file.text()) else {
            return Ok(None);
        };
        let config = parse(file.text()).map_err(|cause| file.unusable(cause))?;
        let unquoted =
            |literal: String| String::deserialize(literal.parse::<toml::Value>().ok()?).ok();
        Ok(Some(Route {
            replaced: record.replaced.and_then(unquoted),
            is_in_force: leads_to(&[&config], &gateway),
            gateway,
        }))
    }

    fn add_route(
        &self,
        file: &SettingsFile,
        gateway: &GatewayUrl,
    ) -> Result<SettingsEdit, SettingsError> {
        add(file.text(), gateway).map_err(|cause| file.unusable(cause))
    }

    fn remove_route(&self, file: &SettingsFile) -> Result<SettingsEdit, SettingsError> {
        Ok(SettingsEdit {
            text: remove(file.text()).map_err(|cause| file.unusable(cause))?,
            advice: Vec::new(),
        })
    }

    fn overrides(&self, file: &SettingsFile, gateway: &GatewayUrl) -> Vec<Check> {
        let Ok(config) = parse(file.text()) else {
            return Vec::new();
        };
        let diverts = |path: &Path| {
            let text = std::fs::read_to_string(path).unwrap_or_default();
            parse(&text).is_ok_and(|layer| !leads_to(&[&layer, &config], gateway))
        };
        let siblings = file.path().with_file_name("").read_dir();
        let profiles = siblings.into_iter().flatten().flatten().filter_map(|entry| {
            let name = entry.file_name().into_string().ok()?;
            let profile = name.strip_suffix(".config.toml")?;
            diverts(&entry.path()).then(|| {
                Check::Warning(format!(
                    "Under --profile {profile}, model calls go past the gateway: {name} selects another provider or base URL"
                ))
            })
        });
        let managed = diverts(MANAGED.as_ref()).then(|| {
            Check::Problem(format!(
                "{MANAGED} selects another provider or base URL, so model calls go past the gateway"
            ))
        });
        let proxy = check_proxies(gateway, PROXIES, |name| std::env::var(name).ok());
        managed.into_iter().chain(proxy).chain(profiles).collect()
    }

    fn closed_gaps(&self) -> &'static [&'static str] {
        CLOSED_GAPS
    }
}

fn add(text: &str, gateway: &GatewayUrl) -> Result<SettingsEdit, BoxError> {
    let config = parse(text)?;
    let provider = provider(&[&config]);
    let earlier = base_url(&config, provider).map(|(span, _)| span);
    let record = serde_json::to_string(&Record {
        gateway: gateway.to_string(),
        provider: provider.to_owned(),
        replaced: earlier.clone().map(|span| text[span].to_owned()),
    })?;
    let line_break = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let comment = format!("{MARK}{record}{line_break}");
    let url = format!("\"{gateway}/v1\"");
    let is_default = earlier.is_none();
    let splices = match earlier {
        Some(span) => {
            let at = lines_of(text, &span).start;
            vec![(at..at, comment), (span, url)]
        }
        None if provider == BUILT_IN_PROVIDER => {
            // Editors look for a `#:schema` line at the very top.
            let start = lines_of(text, &(0..0)).start;
            let directives = text[start..].split_inclusive('\n');
            let directives =
                directives.take_while(|line| line.starts_with("#:") && line.ends_with('\n'));
            let at = start + directives.map(str::len).sum::<usize>();
            vec![(
                at..at,
                format!("{comment}{BUILT_IN_KEY} = {url}{line_break}"),
            )]
        }
        None => {
            let advice = "give it the URL that Codex calls now, then install again";
            return Err(format!("`model_providers.{provider}` has no `base_url`: {advice}").into());
        }
    };
    let text = spliced(text, splices);
    parse(&text).map_err(|_| "the base URL cannot be changed: put it on a line of its own")?;
    Ok(SettingsEdit {
        text,
        advice: Vec::from_iter(is_default.then_some(CHATGPT)),
    })
}

fn remove(text: &str) -> Result<String, BoxError> {
    let Some((comment, record, gateway)) = record(text) else {
        return Ok(text.to_owned());
    };
    let config = parse(text)?;
    let ours = base_url(&config, &record.provider).filter(|(_, url)| gateway.is(url));
    let restoring = ours.map(|(span, _)| match record.replaced {
        Some(literal) => (span, literal),
        None => (lines_of(text, &span), String::new()),
    });
    let splices: Vec<Splice> = restoring
        .into_iter()
        .chain([(comment, String::new())])
        .collect();
    Ok(spliced(text, splices))
}

/// The line of the comment that records a route, and what it says.
fn record(text: &str) -> Option<(Range<usize>, Record, GatewayUrl)> {
    let at = text.find(MARK)?;
    let line = lines_of(text, &(at..at));
    let record: Record =
        serde_json::from_str(text[line.clone()].trim().strip_prefix(MARK)?).ok()?;
    let gateway = record.gateway.parse().ok()?;
    Some((line, record, gateway))
}

/// The whole lines that `span` touches, without the file's byte order mark.
fn lines_of(text: &str, span: &Range<usize>) -> Range<usize> {
    let first = text.len() - text.trim_start_matches('\u{feff}').len();
    let start = text[..span.start].rfind('\n').map_or(first, |at| at + 1);
    let end = text[span.end..].find('\n');
    start..end.map_or(text.len(), |at| span.end + at + 1)
}

/// Whether these layers of settings, strongest first, send Codex to the gateway.
fn leads_to(layers: &[&DeTable], gateway: &GatewayUrl) -> bool {
    let provider = provider(layers);
    let url = layers.iter().find_map(|layer| base_url(layer, provider));
    url.is_some_and(|(_, url)| gateway.is(url))
}

fn provider<'a>(layers: &[&'a DeTable]) -> &'a str {
    let selected = (layers.iter()).find_map(|layer| string(layer, &["model_provider"]));
    selected.map_or(BUILT_IN_PROVIDER, |(_, name)| name)
}

fn base_url<'a>(config: &'a DeTable, provider: &str) -> Option<(Range<usize>, &'a str)> {
    match provider {
        BUILT_IN_PROVIDER => string(config, &[BUILT_IN_KEY]),
        _ => string(config, &["model_providers", provider, "base_url"]),
    }
}

/// The string under these keys, and where it is written.
fn string<'a>(table: &'a DeTable, keys: &[&str]) -> Option<(Range<usize>, &'a str)> {
    let (key, rest) = keys.split_first()?;
    let value = table.get(*key)?;
    match rest {
        [] => Some((value.span(), value.get_ref().as_str()?)),
        _ => string(value.get_ref().as_table()?, rest),
    }
}
