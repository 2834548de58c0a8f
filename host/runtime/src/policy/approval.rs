//! The `[approval]` table.

use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use hookcell_core::{Json, TargetPath};
use schemars::JsonSchema;
use serde::Deserialize;
use toml::Spanned;
use url::Url;

use super::toml_source::{Positive, TomlSource};
use crate::error::LoadError;

/// A question that is asked in the evening is still open the next working day.
const DEFERRED_TIMEOUT: Duration = Duration::from_hours(24);
/// Where `hookcell console` listens, unless it is told otherwise.
const DEFAULT_LINK: &str = "http://127.0.0.1:8486/approvals/{id}";

/// Who is asked about liftable denies, and what they see.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ApprovalConfig {
    /// With none, a liftable deny stands.
    pub resolver: Option<ResolverConfig>,
    /// How long an approver has. It also bounds an embedder's resolver.
    pub timeout: Duration,
    /// What the approver is not shown: `$target` paths, or JSON pointers into the context.
    pub hide: Vec<String>,
    /// Leaves a question to the agent's own prompt where there is one, and the rest to the resolver.
    pub ask_in_agent: bool,
    /// How long the answer to a deferred question holds. With none, as long as `timeout`.
    pub answer_ttl: Option<Duration>,
    /// How many deferred questions of one session may wait at once.
    pub max_pending: usize,
    /// Is told of each new question in the queue.
    pub webhook: Option<WebhookConfig>,
}

/// Where new questions are announced.
#[derive(Clone, PartialEq, Eq)]
pub struct WebhookConfig {
    pub(crate) url: Url,
    /// Where to answer, with `{id}` for the question's id.
    pub(crate) link: String,
}

impl WebhookConfig {
    /// The part of its URL that may be shown. The path is often a secret.
    pub fn origin(&self) -> String {
        self.url.origin().ascii_serialization()
    }
}

impl fmt::Debug for WebhookConfig {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("WebhookConfig")
            .field(&self.origin())
            .finish()
    }
}

impl Default for ApprovalConfig {
    fn default() -> Self {
        Self {
            resolver: None,
            timeout: Duration::from_mins(1),
            hide: Vec::new(),
            ask_in_agent: false,
            answer_ttl: None,
            // More than a person will read, and few enough to stop an agent in a loop.
            max_pending: 20,
            webhook: None,
        }
    }
}

/// A built-in resolver.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ResolverConfig {
    /// Asks on the process's terminal.
    Terminal,
    /// Runs a program, with no shell: the request on its stdin, the resolution on its stdout.
    Command {
        /// A path, or a name to look up in `PATH`.
        program: PathBuf,
        /// Its arguments.
        arguments: Vec<String>,
        /// Where it runs.
        directory: PathBuf,
    },
    /// Waits in the state store for an answer through [`ApprovalQueue`](crate::ApprovalQueue).
    Queue,
    /// Denies at once and leaves the question in that queue. After a yes, a retry goes ahead once.
    Deferred,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum ResolverName {
    /// Asks on the process's terminal.
    Terminal,
    /// Runs the program in `command`.
    Command,
    /// Waits for an answer from `hookcell approvals`.
    Queue,
    /// Denies at once and leaves the question in the queue. After a yes, a retry goes ahead once.
    Deferred,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct ApprovalTable {
    /// Who is asked. With none, a liftable deny stands.
    #[schemars(with = "Option<ResolverName>")]
    resolver: Option<Spanned<ResolverName>>,
    /// The program of the `command` resolver, and its arguments.
    #[schemars(with = "Option<Vec<String>>")]
    command: Option<Spanned<Vec<String>>>,
    /// How long an approver has. The default is 60000, and a day for a deferred question.
    timeout_ms: Option<Positive>,
    /// What the approver is not shown: `$target` paths, or JSON pointers into the context.
    #[serde(default)]
    #[schemars(with = "Vec<String>")]
    hide: Vec<Spanned<String>>,
    /// Leaves questions about Claude Code's own tools to its prompt. The resolver gets the rest.
    #[serde(default)]
    ask_in_agent: bool,
    /// How long the answer to a deferred question holds. The default is `timeout_ms`.
    #[schemars(with = "Option<Positive>")]
    answer_ttl_ms: Option<Spanned<Positive>>,
    /// How many deferred questions of one session may wait at once. The default is 20.
    #[schemars(with = "Option<Positive>")]
    max_pending: Option<Spanned<Positive>>,
    /// A URL that is told of each new question in the queue. It gets a link, and no payload.
    #[schemars(with = "Option<String>")]
    webhook: Option<Spanned<String>>,
    /// The link in that announcement: the console's address, or any URL with `{id}` in it.
    #[schemars(with = "Option<String>")]
    link: Option<Spanned<String>>,
}

impl ApprovalTable {
    pub fn resolve(self, source: &TomlSource<'_>) -> Result<ApprovalConfig, LoadError> {
        let resolver = match (
            self.resolver.as_ref().map(|name| (name, *name.get_ref())),
            &self.command,
        ) {
            (Some((_, ResolverName::Command)), Some(words)) => Some(command(source, words)?),
            (Some((name, ResolverName::Command)), None) => {
                return Err(source
                    .at(name, "approval.resolver")
                    .error("add `command = [\"./program\", …]`"));
            }
            (_, Some(words)) => {
                return Err(source
                    .at(words, "approval.command")
                    .error("this needs resolver = \"command\""));
            }
            (Some((_, ResolverName::Terminal)), None) => Some(ResolverConfig::Terminal),
            (Some((_, ResolverName::Queue)), None) => Some(ResolverConfig::Queue),
            (Some((_, ResolverName::Deferred)), None) => Some(ResolverConfig::Deferred),
            (None, None) => None,
        };
        let mut config = ApprovalConfig {
            resolver,
            ask_in_agent: self.ask_in_agent,
            webhook: self.webhook(source)?,
            ..ApprovalConfig::default()
        };
        if self.names(ResolverName::Deferred) {
            config.timeout = DEFERRED_TIMEOUT;
        }
        if let Some(ms) = self.if_deferred(
            source,
            self.answer_ttl_ms.as_ref(),
            "approval.answer_ttl_ms",
        )? {
            config.answer_ttl = Some(Duration::from_millis(ms.into()));
        }
        if let Some(most) =
            self.if_deferred(source, self.max_pending.as_ref(), "approval.max_pending")?
        {
            config.max_pending = most as usize;
        }
        if let Some(ms) = self.timeout_ms {
            config.timeout = Duration::from_millis(ms.0.into());
        }
        for path in self.hide {
            hidden_pointer(path.get_ref())
                .map_err(|error| source.at(&path, "approval.hide").error(error))?;
            config.hide.push(path.into_inner());
        }
        Ok(config)
    }

    fn names(&self, resolver: ResolverName) -> bool {
        self.resolver.as_ref().map(Spanned::get_ref) == Some(&resolver)
    }

    /// The value of a key that only deferred questions have.
    fn if_deferred(
        &self,
        source: &TomlSource<'_>,
        value: Option<&Spanned<Positive>>,
        key: &'static str,
    ) -> Result<Option<u32>, LoadError> {
        match value {
            Some(value) if !self.names(ResolverName::Deferred) => Err(source
                .at(value, key)
                .error("this needs resolver = \"deferred\"")),
            _ => Ok(value.map(|value| value.get_ref().0)),
        }
    }

    fn webhook(&self, source: &TomlSource<'_>) -> Result<Option<WebhookConfig>, LoadError> {
        let url = match (&self.webhook, &self.link) {
            (Some(url), _) => url,
            (None, Some(link)) => {
                return Err(source
                    .at(link, "approval.link")
                    .error("this needs a `webhook`"));
            }
            (None, None) => return Ok(None),
        };
        let place = source.at(url, "approval.webhook");
        if !self.names(ResolverName::Deferred) && !self.names(ResolverName::Queue) {
            return Err(place.error("this needs resolver = \"deferred\" or \"queue\""));
        }
        let url = web_url(url.get_ref()).map_err(|why| place.error(why))?;
        let link = match &self.link {
            Some(link) => link_template(link.get_ref().trim())
                .map_err(|why| source.at(link, "approval.link").error(why))?,
            None => DEFAULT_LINK.to_owned(),
        };
        Ok(Some(WebhookConfig { url, link }))
    }
}

fn web_url(text: &str) -> Result<Url, &'static str> {
    let url = Url::parse(text).ok();
    let url = url.filter(|url| matches!(url.scheme(), "http" | "https"));
    let url = url.ok_or("give a URL that starts with https:// or http://")?;
    match url.username().is_empty() && url.password().is_none() {
        true => Ok(url),
        false => Err("give a URL with no user name or password"),
    }
}

/// A link without `{id}` is a console's address.
fn link_template(link: &str) -> Result<String, &'static str> {
    web_url(link)?;
    Ok(match link.contains("{id}") {
        true => link.to_owned(),
        false => format!("{}/approvals/{{id}}", link.trim_end_matches('/')),
    })
}

/// An entry of `approval.hide`, as a JSON pointer into the context.
pub(crate) fn hidden_pointer(entry: &str) -> Result<String, &'static str> {
    if entry.starts_with('/') && Json::null().view().pointer(entry).is_ok() {
        return Ok(entry.to_owned());
    }
    let path: TargetPath = entry.parse().map_err(|_| "give a path such as $target.password, or a JSON pointer such as /tool_call/args/password")?;
    Ok(path.to_pointer())
}

/// The program runs beside the file, never in the agent's working directory.
fn command(
    source: &TomlSource<'_>,
    words: &Spanned<Vec<String>>,
) -> Result<ResolverConfig, LoadError> {
    let place = source.at(words, "approval.command");
    let (program, arguments) = words
        .get_ref()
        .split_first()
        .ok_or_else(|| place.error("name a program"))?;
    let absolute = |path: &str| {
        let path = source.resolve(path, place.clone())?;
        std::path::absolute(path).map_err(|error| place.error(error))
    };
    Ok(ResolverConfig::Command {
        program: if program.contains('/') {
            absolute(program)?
        } else {
            program.into()
        },
        arguments: arguments.to_vec(),
        directory: absolute(".")?,
    })
}
