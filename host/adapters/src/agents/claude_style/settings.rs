//! An agent's settings file, edited in place so that all other text in it stays as it was.

use std::fs;
use std::io::{ErrorKind, Write};
use std::os::unix::fs::{MetadataExt, fchown};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use hookcell::{Json, JsonRef};
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstArray, CstInputValue, CstNode, CstObject, CstRootNode};
use serde_json::Value;

use super::entry::{self, Entry};
use crate::hook::CodingAgent;

pub struct Settings {
    agent: CodingAgent,
    path: PathBuf,
    original: String,
    document: CstRootNode,
}

/// One of Hookcell's entries: `{"hooks": {EVENT: [{"matcher", "hooks": [HANDLER]}]}}`.
pub struct Hook {
    pub event: String,
    /// The index of its group, and its own within that.
    pub place: (usize, usize),
    /// The group's matcher, if it has one.
    pub matcher: Option<String>,
    pub handler: Value,
    node: CstObject,
    group: CstObject,
}

impl Hook {
    /// Whether it runs for every tool.
    pub fn matches_all(&self) -> bool {
        matches!(self.matcher.as_deref(), None | Some("" | "*"))
    }
}

impl Settings {
    /// The user's own settings. A file that is missing or blank counts as `{}`.
    pub fn read(agent: CodingAgent) -> Result<Self> {
        let (variable, directory, file) = match agent {
            CodingAgent::ClaudeCode => ("CLAUDE_CONFIG_DIR", ".claude", "settings.json"),
            CodingAgent::Codex => ("CODEX_HOME", ".codex", "hooks.json"),
        };
        let chosen = std::env::var_os(variable).filter(|path| !path.is_empty());
        let directory = chosen
            .map(PathBuf::from)
            .or_else(|| Some(std::env::home_dir()?.join(directory)))
            .with_context(|| format!("there is no home directory: set {variable}"))?;
        Self::read_from(agent, &std::path::absolute(directory.join(file))?)
    }

    pub fn read_from(agent: CodingAgent, path: &Path) -> Result<Self> {
        let refusal = || format!("{} cannot be used, and is left as it is", path.display());
        let original = match hookcell_adapters::input::read_text(path) {
            Err(error) if error.kind() == ErrorKind::NotFound && !path.is_symlink() => {
                String::new()
            }
            read => read.with_context(refusal)?,
        };
        Ok(Self {
            agent,
            path: path.to_owned(),
            document: parse(&original).with_context(refusal)?,
            original,
        })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn original(&self) -> &str {
        &self.original
    }

    /// It has no byte order mark, since Codex ignores a file that has one.
    pub fn edited(&self) -> String {
        self.document.to_string()
    }

    pub fn disables_hooks(&self) -> bool {
        self.agent == CodingAgent::ClaudeCode && value(&self.document)["disableAllHooks"] == true
    }

    /// Whether it holds anyone's hooks.
    pub fn has_events(&self) -> bool {
        self.events().is_some()
    }

    fn events(&self) -> Option<CstObject> {
        self.document.object_value()?.object_value("hooks")
    }

    /// Hookcell's entries, in the file's order.
    pub fn hooks(&self) -> Vec<Hook> {
        let mut found = Vec::new();
        for event in self.events().iter().flat_map(CstObject::properties) {
            for (outer, group) in objects(event.array_value()) {
                for (inner, node) in objects(group.array_value("hooks")) {
                    let handler = value(&node);
                    if entry::is_ours(self.agent, handler["command"].as_str().unwrap_or("")) {
                        found.push(Hook {
                            event: event.decoded_name().unwrap_or_default(),
                            place: (outer, inner),
                            matcher: value(&group)["matcher"].as_str().map(Into::into),
                            handler,
                            node,
                            group: group.clone(),
                        });
                    }
                }
            }
        }
        found
    }

    /// Makes `entries` Hookcell's only ones. An entry that is there keeps its place, and a new one
    /// goes last, since Codex ties its trust in each hook to the hook's place.
    pub fn keep_only(&self, entries: &[Entry]) -> Result<()> {
        let mut old = self.hooks();
        for entry in entries {
            let usable = |hook: &Hook| hook.event == entry.event && hook.matches_all();
            match old.iter().position(usable).map(|index| old.remove(index)) {
                Some(hook) if hook.handler == written(entry.handler()) => {}
                Some(hook) => drop(hook.node.replace_with(entry.handler())),
                None => self.append(entry).with_context(|| {
                    let (path, event) = (self.path.display(), entry.event);
                    format!("{path} is left as it is, since its hooks.{event} cannot be a list")
                })?,
            }
        }
        for hook in old {
            self.remove(hook);
        }
        Ok(())
    }

    fn append(&self, entry: &Entry) -> Option<()> {
        let top = self.document.object_value()?;
        let events = top.object_value_or_create("hooks")?;
        let handlers = CstInputValue::Array(vec![entry.handler()]);
        let group = CstInputValue::Object(vec![("hooks".into(), handlers)]);
        events.array_value_or_create(entry.event)?.append(group);
        Some(())
    }

    /// Also removes whatever it leaves empty.
    fn remove(&self, hook: Hook) -> Option<()> {
        let events = self.events()?;
        hook.node.remove();
        if hook.group.array_value("hooks")?.elements().is_empty() {
            hook.group.remove();
        }
        if events.array_value(&hook.event)?.elements().is_empty() {
            events.get(&hook.event)?.remove();
        }
        if events.properties().is_empty() {
            self.document.object_value()?.get("hooks")?.remove();
        }
        Some(())
    }

    /// Says whether there was anything to write.
    pub fn save(&self) -> Result<bool> {
        let text = self.edited();
        if text == self.original {
            return Ok(false);
        }
        replace(&self.path, &text)
            .with_context(|| format!("cannot write {}", self.path.display()))?;
        Ok(true)
    }
}

fn parse(text: &str) -> Result<CstRootNode> {
    let text = text.trim_start_matches('\u{feff}');
    let text = if text.trim().is_empty() { "{}\n" } else { text };
    // The editor takes more than the agents do, and of two equal keys it sees the one that they drop.
    serde_json::from_str::<Value>(text)?;
    let json = Json::parse(text)?;
    let is_object = |value: JsonRef<'_>| value.kind() == hookcell::JsonKind::Object;
    ensure!(is_object(json.view()), "it is not a JSON object");
    ensure!(
        json.get("hooks").is_none_or(is_object),
        "`hooks` is not an object"
    );
    Ok(CstRootNode::parse(text, &ParseOptions::default())?)
}

fn objects(array: Option<CstArray>) -> impl Iterator<Item = (usize, CstObject)> {
    let elements: Vec<CstNode> = array.iter().flat_map(CstArray::elements).collect();
    let numbered = elements.into_iter().enumerate();
    numbered.filter_map(|(index, node)| Some((index, node.as_object()?)))
}

fn value(node: &impl ToString) -> Value {
    serde_json::from_str(&node.to_string()).unwrap_or_default()
}

fn written(input: CstInputValue) -> Value {
    let document = CstRootNode::parse("", &ParseOptions::default()).expect("an empty document");
    document.set_value(input);
    value(&document)
}

/// Renames a new file over the one that `path` leads to, so that a reader sees all of it or none.
fn replace(path: &Path, text: &str) -> Result<()> {
    let (path, old) = match path.canonicalize() {
        Ok(real) => (real.clone(), Some(real.metadata()?)),
        Err(error) if error.kind() == ErrorKind::NotFound => (path.to_owned(), None),
        Err(error) => bail!(error),
    };
    let directory = path.parent().context("it is in no directory")?;
    fs::create_dir_all(directory)?;
    let mut file = tempfile::NamedTempFile::new_in(directory)?;
    if let Some(old) = old {
        ensure!(!old.permissions().readonly(), "it is read-only");
        fchown(file.as_file(), Some(old.uid()), Some(old.gid()))?;
        file.as_file().set_permissions(old.permissions())?;
    }
    file.write_all(text.as_bytes())?;
    file.as_file().sync_all()?;
    file.persist(&path)?;
    Ok(())
}
