//! The flags of `hookcell mcp` that name a remote server, and sign in to it.
//!
//! A secret may have been put where it does not belong, so no message here repeats a value.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use hookcell_adapters::input::read_text;
use reqwest::Url;
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};

use crate::{policy, terminal};

/// The headers that the proxy sets itself, besides those that start with `mcp-`.
const RESERVED: [&str; 8] = [
    "accept",
    "accept-encoding",
    "connection",
    "content-encoding",
    "content-length",
    "content-type",
    "last-event-id",
    "transfer-encoding",
];

#[derive(clap::Args)]
#[command(next_help_heading = "A remote server")]
#[group(id = "remote", conflicts_with = "server")]
pub struct Flags {
    /// Guard the Streamable HTTP server at this URL, in place of a command
    #[arg(long)]
    url: Option<String>,
    /// As --url, with the URL in this environment variable
    #[arg(long, value_name = "VARIABLE", conflicts_with = "url")]
    url_env: Option<String>,
    /// Send the server the headers in this file, one `Name: value` on each line
    #[arg(long, value_name = "FILE", value_parser = policy::path_parser())]
    header_file: Option<PathBuf>,
    /// Send the server a header whose value is in this environment variable; may be repeated
    #[arg(long, value_name = "NAME=VARIABLE")]
    header_env: Vec<String>,
    /// As --header-env, but send no header if the variable is unset or empty
    #[arg(long, value_name = "NAME=VARIABLE")]
    optional_header_env: Vec<String>,
    /// Send the server the bearer token that is in this environment variable
    #[arg(long, value_name = "VARIABLE")]
    bearer_env: Option<String>,
}

impl Flags {
    /// `None` if the server is a command.
    pub fn url_and_headers(&self) -> Result<Option<(Url, HeaderMap)>> {
        let url = match (&self.url, &self.url_env) {
            (Some(url), _) => url.clone(),
            (None, Some(name)) => variable(name).context("--url-env")?,
            (None, None) => return Ok(None),
        };
        Ok(Some((parse_url(&url)?, self.headers()?)))
    }

    fn headers(&self) -> Result<HeaderMap> {
        let mut headers = HeaderMap::new();
        if let Some(file) = &self.header_file {
            let name = terminal::path(file);
            let text = read_text(file).with_context(|| format!("cannot read {name}"))?;
            let text = text.trim_start_matches('\u{feff}');
            for (number, line) in (1..).zip(text.lines().map(str::trim)) {
                if !line.is_empty() && !line.starts_with('#') {
                    add_line(&mut headers, line)
                        .with_context(|| format!("{name}, line {number}"))?;
                }
            }
            ensure!(!headers.is_empty(), "{name} holds no header");
        }
        for pair in &self.header_env {
            add_variable(&mut headers, pair).context("--header-env")?;
        }
        for pair in &self.optional_header_env {
            let is_unset = |(_, name)| variable(name).unwrap_or_default().trim().is_empty();
            if !pair.split_once('=').is_some_and(is_unset) {
                add_variable(&mut headers, pair).context("--optional-header-env")?;
            }
        }
        if let Some(name) = &self.bearer_env {
            let token = variable(name).context("--bearer-env")?;
            add(
                &mut headers,
                "authorization",
                &format!("Bearer {}", token.trim()),
            )?;
        }
        Ok(headers)
    }
}

pub fn parse_url(text: &str) -> Result<Url> {
    let url = Url::parse(text).ok();
    let url = (url.filter(|url| matches!(url.scheme(), "http" | "https")))
        .context("--url must be a URL that starts with https:// or http://")?;
    ensure!(
        url.username().is_empty() && url.password().is_none(),
        "--url must hold no user or password: give a header with --header-file or --header-env"
    );
    Ok(url)
}

fn add_line(headers: &mut HeaderMap, line: &str) -> Result<()> {
    let (name, value) = (line.split_once(':'))
        .context("write `Name: value`, as in `Authorization: Bearer <token>`")?;
    add(headers, name, value)
}

fn add_variable(headers: &mut HeaderMap, pair: &str) -> Result<()> {
    let (header, name) =
        (pair.split_once('=')).context("write NAME=VARIABLE, as in Authorization=TRACKER_AUTH")?;
    // The variable's name is never shown, since it may be the secret itself.
    let header = HeaderName::try_from(header.trim()).context("that is no header's name")?;
    let value = variable(name).with_context(|| format!("for {header}"))?;
    add(headers, header.as_str(), &value)
}

pub fn variable(name: &str) -> Result<String> {
    let value = std::env::var(name).ok();
    value.context("it names no variable that is set: give the name, with no `$`")
}

fn add(headers: &mut HeaderMap, name: &str, value: &str) -> Result<()> {
    let name = HeaderName::try_from(name.trim()).context("that is no header's name")?;
    let is_reserved = RESERVED.contains(&name.as_str()) || name.as_str().starts_with("mcp-");
    ensure!(!is_reserved, "the proxy sets {name} itself");
    let mut value = (HeaderValue::try_from(value.trim()))
        .with_context(|| format!("the value of {name} has a control character"))?;
    ensure!(!value.is_empty(), "the value of {name} is empty");
    value.set_sensitive(true);
    let earlier = headers.insert(&name, value);
    ensure!(earlier.is_none(), "{name} is given twice");
    Ok(())
}
