//! The `exemption` setting, which `hookcell allow` writes: one command, path or value that passes,
//! in one project or everywhere. Each is literal, so that it lets through no more than it shows.

use serde::Deserialize;
use shell::{Allowed, Path, Place};

use crate::text::with_tilde;

/// A guard's exemptions.
#[derive(Clone, Default, Deserialize)]
#[serde(transparent)]
pub struct Exemptions(Vec<Exemption>);

#[derive(Clone, Deserialize)]
#[serde(try_from = "Written")]
struct Exemption {
    /// The key that holds `text`.
    key: String,
    text: String,
    project: Option<String>,
}

#[derive(Deserialize)]
#[serde(
    deny_unknown_fields,
    expecting = "a table such as { command = \"…\", project = \"…\" }"
)]
struct Written {
    command: Option<String>,
    path: Option<String>,
    value: Option<String>,
    sha256: Option<String>,
    project: Option<String>,
    #[serde(rename = "note")]
    _note: Option<String>,
}

impl TryFrom<Written> for Exemption {
    type Error = String;

    fn try_from(written: Written) -> Result<Self, String> {
        let keys = [
            ("command", written.command),
            ("path", written.path),
            ("value", written.value),
            ("sha256", written.sha256.map(|it| it.to_ascii_lowercase())),
        ];
        let mut given = keys.into_iter().filter_map(|(key, it)| Some((key, it?)));
        let (Some((key, text)), None) = (given.next(), given.next()) else {
            return Err(
                "an `exemption` takes one of `command`, `path`, `value` and `sha256`".into(),
            );
        };
        let is_digest = text.len() == 64 && text.bytes().all(|it| it.is_ascii_hexdigit());
        let problem = match (key, written.project.as_deref()) {
            _ if text.trim().is_empty() => format!("`{key}` is empty"),
            (_, Some(project)) if !is_absolute(project) => {
                format!("the `project` `{project}` must start with `/` or `~/`")
            }
            ("sha256", _) if !is_digest => "`sha256` must be 64 hex digits".into(),
            ("path", None) if !is_absolute(&text) => {
                format!("the `path` `{text}` needs a `project`, or must start with `/` or `~/`")
            }
            _ => {
                let (key, project) = (key.to_owned(), written.project);
                return Ok(Self { key, text, project });
            }
        };
        Err(format!("`exemption`: {problem}"))
    }
}

fn is_absolute(path: &str) -> bool {
    let path = with_tilde(path);
    path.starts_with('/') || path.starts_with("~/") || path == "~"
}

impl Exemptions {
    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Checks that each has one of the keys that the guard takes.
    ///
    /// # Errors
    ///
    /// If one has another, and so would do nothing.
    pub fn check_keys(&self, keys: &[&str]) -> Result<(), String> {
        match self
            .0
            .iter()
            .position(|it| !keys.contains(&it.key.as_str()))
        {
            Some(index) => Err(format!(
                "`exemption[{index}]`: this guard takes `{}`, and no `{}`",
                keys.join("` or `"),
                self.0[index].key
            )),
            None => Ok(()),
        }
    }

    /// The commands that pass for an agent at this place.
    pub fn commands(&self, agent: &Place) -> Vec<Allowed> {
        let commands = self.in_force("command", agent).map(|(script, within)| {
            let script = script.to_owned();
            Allowed { script, within }
        });
        commands.collect()
    }

    /// The files and directories that pass.
    pub fn paths(&self, agent: &Place) -> Vec<Path> {
        let paths = self.in_force("path", agent).map(|(path, root)| match root {
            Some(root) => agent.at(root).resolve(path),
            None => agent.resolve(path),
        });
        paths.collect()
    }

    /// The values that pass.
    pub fn values(&self, agent: &Place) -> Vec<&str> {
        self.in_force("value", agent).map(|it| it.0).collect()
    }

    /// The SHA-256 digests of more such values, in lower-case hex.
    pub fn digests(&self, agent: &Place) -> Vec<&str> {
        self.in_force("sha256", agent).map(|it| it.0).collect()
    }

    /// The texts under `key` that hold at this place, each with its project's root if it has one.
    fn in_force(&self, key: &str, agent: &Place) -> impl Iterator<Item = (&str, Option<Path>)> {
        let holds_agent = |root: &Path| {
            let places = [agent.project(), agent.cwd()];
            places.iter().any(|it| it.below(root.as_str()).is_some())
        };
        let of_key = self.0.iter().filter(move |it| it.key == key);
        of_key.filter_map(move |it| {
            let root = it.project.as_deref().map(|root| agent.resolve(root));
            (root.as_ref().is_none_or(holds_agent)).then_some((it.text.as_str(), root))
        })
    }
}
