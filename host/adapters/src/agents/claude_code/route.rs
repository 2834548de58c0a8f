//! Claude Code's base URL: `env.ANTHROPIC_BASE_URL` in its settings, which beats the shell's variable.

use std::path::{Path, PathBuf};

use jsonc_parser::cst::{CstObject, CstObjectProp, CstRootNode};
use serde_json::Value;

use super::{DIRECTORY, PROJECT_SETTINGS, SETTINGS};
use crate::agents::check::Check;
use crate::agents::claude_style::document::{parse, value};
use crate::agents::route::{GatewayUrl, Route, Routing, Vendor, check_proxies, shown_url};
use crate::agents::settings::{SettingsEdit, SettingsError, SettingsFile};

const BASE_URL: &str = "ANTHROPIC_BASE_URL";
/// Records the route. JSON has no comments, and `env` is where any name is valid.
const GATEWAY: &str = "HOOKCELL_GATEWAY";
/// The user's own base URL keeps its place and its spelling, under this name.
const REPLACED: &str = "HOOKCELL_REPLACED_BASE_URL";
/// Says that `env` was there and empty, so that it is not removed with the route.
const EMPTY_ENV: &str = "HOOKCELL_ENV_WAS_EMPTY";

/// Each of these makes it call a cloud provider, at a base URL of that provider's own.
const OTHER_PROVIDERS: [&str; 6] = [
    "CLAUDE_CODE_USE_ANTHROPIC_AWS",
    "CLAUDE_CODE_USE_ANTHROPIC_GOOGLE_CLOUD",
    "CLAUDE_CODE_USE_BEDROCK",
    "CLAUDE_CODE_USE_FOUNDRY",
    "CLAUDE_CODE_USE_MANTLE",
    "CLAUDE_CODE_USE_VERTEX",
];

const PROXIES: &[&str] = &["HTTPS_PROXY", "HTTP_PROXY", "ALL_PROXY"];

const MANAGED_DIRECTORY: &str = if cfg!(target_os = "macos") {
    "/Library/Application Support/ClaudeCode"
} else {
    "/etc/claude-code"
};

const CLOSED_GAPS: &[&str] = &[
    if cfg!(target_os = "linux") {
        "A failed tool's output cannot be replaced, except that of a shell command which sets no exit \
         trap of its own. The turn is stopped, but your next prompt sends it."
    } else {
        "A failed command's output cannot be replaced. The turn is stopped, but your next prompt sends it."
    },
    "A file named with @ in a prompt reaches the model with no tool hook.",
    "When a command or you change a file that it has edited or searched with grep, the lines around \
     the change reach the model unmasked. In its sandbox and outside Linux, also after cat.",
    "Model calls have no hook, and the final answer is shown before it is judged.",
];

pub struct BaseUrl;

impl Routing for BaseUrl {
    fn vendor(&self) -> Vendor {
        Vendor {
            name: "anthropic",
            default_url: "https://api.anthropic.com",
        }
    }

    fn settings_path(&self) -> Result<PathBuf, SettingsError> {
        DIRECTORY.path_of(SETTINGS)
    }

    fn route(&self, file: &SettingsFile) -> Result<Option<Route>, SettingsError> {
        let env = value(&document(file)?)["env"].take();
        let gateway = env[GATEWAY].as_str().and_then(|url| url.parse().ok());
        Ok(gateway.map(|gateway: GatewayUrl| Route {
            replaced: env[REPLACED].as_str().map(Into::into),
            is_in_force: env[BASE_URL].as_str().is_some_and(|url| gateway.is(url)),
            gateway,
        }))
    }

    fn add_route(
        &self,
        file: &SettingsFile,
        gateway: &GatewayUrl,
    ) -> Result<SettingsEdit, SettingsError> {
        let document = document(file)?;
        let was_empty = env(&document).is_some_and(|env| env.properties().is_empty());
        let env = (document.object_value())
            .and_then(|top| top.object_value_or_create("env"))
            .ok_or_else(|| file.unusable("`env` is not an object"))?;
        // What is left of a record that was edited by hand would repeat a key.
        remove(&env, &[GATEWAY, EMPTY_ENV]);
        if let Some(own) = env.get(BASE_URL) {
            remove(&env, &[REPLACED]);
            rename(&own, REPLACED);
        }
        env.append(BASE_URL, gateway.to_string().into());
        env.append(GATEWAY, gateway.to_string().into());
        if was_empty {
            env.append(EMPTY_ENV, "1".into());
        }
        Ok(edit(&document))
    }

    fn remove_route(&self, file: &SettingsFile) -> Result<SettingsEdit, SettingsError> {
        let document = document(file)?;
        let (Some(route), Some(env)) = (self.route(file)?, env(&document)) else {
            return Ok(edit(&document));
        };
        if route.is_in_force {
            remove(&env, &[BASE_URL]);
        }
        if let (Some(own), None) = (env.get(REPLACED), env.get(BASE_URL)) {
            rename(&own, BASE_URL);
        }
        let was_empty = env.get(EMPTY_ENV).is_some();
        remove(&env, &[GATEWAY, REPLACED, EMPTY_ENV]);
        if let Some(top) = document.object_value()
            && env.properties().is_empty()
            && !was_empty
        {
            remove(&top, &["env"]);
        }
        Ok(edit(&document))
    }

    fn inherited_url(&self) -> Option<String> {
        std::env::var(BASE_URL).ok()
    }

    fn overrides(&self, file: &SettingsFile, gateway: &GatewayUrl) -> Vec<Check> {
        let layers = layers(file.path());
        // Where a variable gets its value, and that value.
        let setting = |name: &str| {
            let in_file = layers.iter().find_map(|(path, env)| {
                let text = env.get(name)?.to_string().trim_matches('"').to_owned();
                Some((path.display().to_string(), text))
            });
            in_file.or_else(|| Some(("your environment".into(), std::env::var(name).ok()?)))
        };
        let is_on = |text: &str| ["1", "true", "yes", "on"].contains(&&*text.trim().to_lowercase());
        let providers = OTHER_PROVIDERS.into_iter().filter_map(|name| {
            let (place, _) = setting(name).filter(|(_, text)| is_on(text))?;
            Some(format!("{name} is set in {place}"))
        });
        let elsewhere = setting(BASE_URL).filter(|(_, url)| !gateway.is(url));
        let elsewhere =
            elsewhere.map(|(place, url)| format!("{BASE_URL} is {} in {place}", shown_url(&url)));
        providers
            .chain(elsewhere)
            .map(|cause| Check::Problem(format!("{cause}, so model calls go past the gateway")))
            .chain(check_proxies(gateway, PROXIES, |name| {
                Some(setting(name)?.1)
            }))
            .collect()
    }

    fn closed_gaps(&self) -> &'static [&'static str] {
        CLOSED_GAPS
    }
}

/// The `env` of each settings file that applies here, strongest first.
fn layers(user: &Path) -> Vec<(PathBuf, Value)> {
    let managed = Path::new(MANAGED_DIRECTORY);
    let drop_ins = managed.join("managed-settings.d").read_dir();
    let mut drop_ins = Vec::from_iter(drop_ins.into_iter().flatten().flatten().map(|at| at.path()));
    drop_ins.retain(|path| path.extension().is_some_and(|end| end == "json"));
    drop_ins.sort();
    let weakest_first = [user.to_owned()]
        .into_iter()
        .chain(PROJECT_SETTINGS.map(PathBuf::from))
        .chain([managed.join("managed-settings.json")])
        .chain(drop_ins);
    let read = |path: PathBuf| {
        let file = SettingsFile::read(path.clone()).ok()?;
        let text = file.text().trim_start_matches('\u{feff}');
        let mut settings: serde_json::Map<_, _> = serde_json::from_str(text).ok()?;
        Some((path, settings.remove("env")?))
    };
    weakest_first.rev().filter_map(read).collect()
}

fn document(file: &SettingsFile) -> Result<CstRootNode, SettingsError> {
    parse(file.text()).map_err(|cause| file.unusable(cause))
}

fn env(document: &CstRootNode) -> Option<CstObject> {
    document.object_value()?.object_value("env")
}

fn remove(object: &CstObject, names: &[&str]) {
    let members = names.iter().filter_map(|name| object.get(name));
    members.for_each(CstObjectProp::remove);
}

fn rename(member: &CstObjectProp, name: &str) {
    if let Some(key) = member.name().and_then(|key| key.as_string_lit()) {
        key.set_raw_value(format!("\"{name}\""));
    }
}

fn edit(document: &CstRootNode) -> SettingsEdit {
    SettingsEdit {
        text: document.to_string(),
        advice: Vec::new(),
    }
}
