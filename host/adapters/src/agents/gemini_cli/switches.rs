//! The settings and variables with which Gemini CLI's hooks are turned off.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::settings::{
    DIRECTORY, SETTINGS, SWITCHES, TRUST_VARIABLE, TRUSTED_FOLDERS, path_in, system_path, user_path,
};
use crate::agents::check::Check;
use crate::agents::claude_style::document::value;
use crate::agents::claude_style::settings::InstalledHook;
use crate::input::read_text;

/// Each settings file that applies here. A later one beats an earlier one, and lists are joined.
pub struct Layers(Vec<(PathBuf, Value)>);

impl Layers {
    pub fn read() -> Self {
        let defaults = path_in("GEMINI_CLI_SYSTEM_DEFAULTS_PATH")
            .unwrap_or_else(|| system_path().with_file_name("system-defaults.json"));
        let project = Path::new(DIRECTORY).join(SETTINGS);
        let paths = [defaults].into_iter().chain(user_path(SETTINGS));
        let with_value = |path: PathBuf| {
            let value = read(&path);
            (path, value)
        };
        Self(
            paths
                .chain([project, system_path()])
                .map(with_value)
                .collect(),
        )
    }

    /// The file that turns off the switch at `pointer`, if no later one turns it on.
    fn turned_off_in(&self, pointer: &str) -> Option<&Path> {
        let mut layers = self.0.iter().rev();
        let (path, value) = layers.find_map(|(path, all)| Some((path, all.pointer(pointer)?)))?;
        let is_word = |text: &str| text.eq_ignore_ascii_case("false");
        (*value == false || value.as_str().is_some_and(is_word)).then_some(path)
    }

    pub fn check_enabled(&self) -> Option<Check> {
        let path = self.turned_off_in("/hooksConfig/enabled")?.display();
        Some(Check::Problem(format!(
            "{SWITCHES}.enabled is false in {path}"
        )))
    }

    /// A hook with no name goes by its command.
    pub fn check_disabled(&self, hooks: &[InstalledHook]) -> Vec<Check> {
        let is_ours = |listed: &Value| {
            let mut names = hooks.iter().map(|hook| {
                let name = hook.handler["name"].as_str();
                name.filter(|name| !name.is_empty())
                    .unwrap_or(hook.command())
            });
            names.any(|name| *listed == name)
        };
        let disabling = self
            .0
            .iter()
            .filter(|(_, all)| match &all[SWITCHES]["disabled"] {
                Value::Array(listed) => listed.iter().any(is_ours),
                one => is_ours(one),
            });
        Vec::from_iter(disabling.map(|(path, _)| {
            let path = path.display();
            Check::Problem(format!("{SWITCHES}.disabled in {path} names the hook"))
        }))
    }

    pub fn check_trust(&self) -> Option<Check> {
        let is = |variable, value: &str| std::env::var(variable).is_ok_and(|it| it == value);
        let trusted = if is("GEMINI_RESTRICTED_MODE", "true") || is(TRUST_ALL, "false") {
            Some(false)
        } else if is(TRUST_ALL, "true") || self.turned_off_in(FOLDER_TRUST).is_some() {
            Some(true)
        } else {
            is_listed_as_trusted(&std::env::current_dir().ok()?)
        };
        match trusted {
            Some(true) => None,
            Some(false) => Some(Check::Problem(
                "Gemini CLI distrusts this folder, and so runs no hook in it".into(),
            )),
            None => Some(Check::Warning(
                "Gemini CLI runs no hook in this folder until you trust it".into(),
            )),
        }
    }
}

const TRUST_ALL: &str = "GEMINI_CLI_TRUST_WORKSPACE";
const FOLDER_TRUST: &str = "/security/folderTrust/enabled";

/// The longest rule that covers `folder` decides.
fn is_listed_as_trusted(folder: &Path) -> Option<bool> {
    let file = path_in(TRUST_VARIABLE).or_else(|| user_path(TRUSTED_FOLDERS).ok())?;
    let rules = read(&file);
    let covering = rules.as_object()?.iter().filter(|(path, level)| {
        let path = Path::new(path);
        let root = path.parent().filter(|_| **level == "TRUST_PARENT");
        (root.unwrap_or(path).canonicalize()).is_ok_and(|root| folder.starts_with(root))
    });
    let (_, level) = covering.max_by_key(|(path, _)| path.len())?;
    Some(*level != "DO_NOT_TRUST")
}

/// The hook's shell gets the variables of the nearest `.env`, and first runs the file in `BASH_ENV`.
pub fn check_env_file() -> Option<Check> {
    let here = std::env::current_dir().ok()?;
    let places = |folder: &Path| [folder.join(DIRECTORY).join(".env"), folder.join(".env")];
    let path = here.ancestors().flat_map(places).find(|it| it.is_file())?;
    let text = read_text(&path).ok()?;
    let mut set = text.lines().filter_map(|line| {
        let (name, _) = line.split_once(['=', ':'])?;
        Some(name.trim().trim_start_matches("export ").trim())
    });
    let problem = format!(
        "{} sets BASH_ENV, which can turn the hook off",
        path.display()
    );
    set.any(|name| name == "BASH_ENV")
        .then_some(Check::Problem(problem))
}

/// Null if the file is missing or broken. Gemini CLI reports a broken one itself, and does not start.
fn read(path: &Path) -> Value {
    read_text(path).map_or(Value::Null, |text| value(&text))
}
