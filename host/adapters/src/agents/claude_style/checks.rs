//! Whether the agent will run the hook at every event, and wait for it.

use std::path::Path;

use anyhow::{Context, Result};
use hookcell::Json;
use serde_json::json;
use sha2::{Digest, Sha256};

use super::Finding;
use crate::hook::{self, CodingAgent};
use crate::install::entry::{self, Entry};
use crate::install::settings::{Hook, Settings};

pub fn check(agent: CodingAgent, settings: &Settings) -> Vec<Finding> {
    let hooks = settings.hooks();
    let cure = format!("`hookcell install {}` repairs this", agent.name());
    let faults = entry::all(agent, "", hook::AGENT_TIMEOUT_SECONDS)
        .into_iter()
        .filter_map(|entry| Some((entry.event, fault(&entry, &hooks)?)));
    let mut findings: Vec<Finding> = faults
        .map(|(event, fault)| Err(format!("At {event} the hook {fault}. {cure}")))
        .collect();
    if findings.is_empty() {
        findings.push(Ok("The hook is set at every event".into()));
    }
    match agent {
        CodingAgent::ClaudeCode => findings.extend(switched_off(settings)),
        CodingAgent::Codex => {
            if settings.original().starts_with('\u{feff}') {
                let problem = "Codex ignores the file, since it starts with a byte order mark";
                findings.push(Err(format!("{problem}. {cure}")));
            }
            findings.push(trust(settings).unwrap_or_else(|error| Err(format!("{error:#}"))));
        }
    }
    findings
}

fn fault(entry: &Entry, hooks: &[Hook]) -> Option<&'static str> {
    let found: Vec<_> = hooks
        .iter()
        .filter(|hook| hook.event == entry.event)
        .collect();
    let hook = match found[..] {
        [] => return Some("is missing"),
        [hook] => hook,
        _ => return Some("is set more than once"),
    };
    let handler = &hook.handler;
    let deadline = deadline_ms(handler["command"].as_str().unwrap_or_default());
    let waits = handler["timeout"]
        .as_f64()
        .is_some_and(|seconds| seconds * 1e3 > deadline.into());
    if !hook.matches_all() || handler.get("if").is_some() {
        Some("runs only for some calls")
    } else if handler["async"] == true {
        Some("is async, so its answer is ignored")
    } else if entry.fails_closed && handler["onFailure"] != "block" {
        Some("lacks \"onFailure\": \"block\", so a crash would let the action through")
    } else if !entry.fails_closed && handler["onFailure"] == "block" {
        Some("has an onFailure, which does harm there")
    } else if entry.fails_closed && !waits {
        Some("needs a timeout above its own deadline")
    } else {
        None
    }
}

fn deadline_ms(command: &str) -> u32 {
    let words = shlex::split(command).unwrap_or_default();
    let mut words = words.iter().flat_map(|word| word.splitn(2, '='));
    let given = words
        .find(|word| *word == "--deadline-ms")
        .and(words.next());
    given
        .and_then(|text| text.parse().ok())
        .unwrap_or(hook::DEFAULT_DEADLINE_MS)
}

/// Claude Code also reads the settings of the project that it runs in.
fn switched_off(settings: &Settings) -> Vec<Finding> {
    let project = [".claude/settings.json", ".claude/settings.local.json"]
        .map(|path| Settings::read_from(CodingAgent::ClaudeCode, Path::new(path)));
    let all = project.iter().flatten().chain([settings]);
    all.filter(|settings| settings.disables_hooks())
        .map(|settings| {
            Err(format!(
                "disableAllHooks is set in {}",
                settings.path().display()
            ))
        })
        .collect()
}

/// Codex keeps its trust in `config.toml`, as a digest of each entry under the entry's place.
fn trust(settings: &Settings) -> Result<Finding> {
    let file = settings.path().with_file_name("config.toml");
    let text = match std::fs::read_to_string(&file) {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(String::new()),
        read => read,
    };
    let config: serde_json::Value = text
        .map_err(anyhow::Error::from)
        .and_then(|text| Ok(toml::from_str(&text)?))
        .with_context(|| format!("cannot read {}", file.display()))?;
    if config["features"]["hooks"] == false {
        return Ok(Err(format!(
            "features.hooks is false in {}",
            file.display()
        )));
    }
    let directory = settings.path().parent().context("no directory")?;
    let spellings = [
        settings.path(),
        &directory.canonicalize()?.join("hooks.json"),
    ]
    .map(Path::to_owned);
    let mut skipped = Vec::new();
    for hook in settings.hooks() {
        let (event, (group, index)) = (snake_case(&hook.event), hook.place);
        let digest = digest(&event, &hook)?;
        let trusted = spellings.iter().any(|path| {
            let key = format!("{}:{event}:{group}:{index}", path.display());
            let state = &config["hooks"]["state"][key];
            state["trusted_hash"] == digest && state["enabled"] != false
        });
        if !trusted {
            skipped.push(hook.event);
        }
    }
    Ok(if skipped.is_empty() {
        Ok("Codex trusts the hook".into())
    } else {
        Err(format!(
            "Codex skips the hook at {}. Start Codex, enter /hooks, and trust and enable each entry",
            skipped.join(", ")
        ))
    })
}

fn digest(event: &str, hook: &Hook) -> Result<String> {
    let mut handler = hook.handler.clone();
    handler["async"] = (handler["async"] == true).into();
    let mut identity = json!({"event_name": event, "hooks": [handler]});
    if let Some(matcher) = &hook.matcher {
        identity["matcher"] = matcher.as_str().into();
    }
    let text = Json::of(&identity)?.view().canonical();
    Ok(format!("sha256:{}", hex::encode(Sha256::digest(text))))
}

fn snake_case(name: &str) -> String {
    let mut snake = String::new();
    for letter in name.chars() {
        if letter.is_ascii_uppercase() && !snake.is_empty() {
            snake.push('_');
        }
        snake.push(letter.to_ascii_lowercase());
    }
    snake
}
