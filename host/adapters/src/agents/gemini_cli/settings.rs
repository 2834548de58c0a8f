//! Where Gemini CLI's settings are, and Hookcell's entries in them.

use std::path::PathBuf;

use jsonc_parser::cst::CstInputValue;

use crate::agents::claude_style::settings::{Dialect, HookSettings, InstalledHook, Subscription};
use crate::agents::command::HookCommand;
use crate::agents::settings::{Scope, SettingsEdit, SettingsError, SettingsFile};

pub const AGENT: &str = "gemini-cli";
pub const SETTINGS: &str = "settings.json";
pub const TRUSTED_FOLDERS: &str = "trustedFolders.json";
pub const DIRECTORY: &str = ".gemini";
/// Stands in for the home directory.
const HOME_VARIABLE: &str = "GEMINI_CLI_HOME";
const SYSTEM_VARIABLE: &str = "GEMINI_CLI_SYSTEM_SETTINGS_PATH";
pub const TRUST_VARIABLE: &str = "GEMINI_CLI_TRUSTED_FOLDERS_PATH";
const SYSTEM_SETTINGS: &str = match cfg!(target_os = "macos") {
    true => "/Library/Application Support/GeminiCli/settings.json",
    false => "/etc/gemini-cli/settings.json",
};

/// The object that holds the switches `enabled` and `disabled`.
pub const SWITCHES: &str = "hooksConfig";
/// An entry's description, by which `uninstall` knows that the switch is not the administrator's.
const WE_SET_THE_SWITCH: &str = "Hookcell. Its installation also set hooksConfig.enabled.";

pub const BYTE_ORDER_MARK: char = '\u{feff}';
pub const HAS_BYTE_ORDER_MARK: &str = "Gemini CLI does not start while its settings begin with a byte order mark. Save them without one";
const ONLY_IF_TRUSTED: &str = "Gemini CLI runs hooks only in a folder that you have trusted.";
const SWITCHED_OFF: &str = "hooksConfig in that file turns the hook off, so it will not run";

pub const SUBSCRIPTIONS: &[Subscription] = &[
    Subscription::observing("SessionStart"),
    Subscription::guarding("BeforeAgent"),
    Subscription::guarding("BeforeTool"),
    Subscription::guarding("AfterTool"),
    Subscription::guarding("AfterModel"),
    Subscription::observing("AfterAgent"),
    Subscription::observing("SessionEnd"),
];

pub fn path_in(variable: &str) -> Option<PathBuf> {
    let value = std::env::var_os(variable).filter(|path| !path.is_empty());
    std::path::absolute(value?).ok()
}

/// One of the user's files.
pub fn user_path(file: &str) -> Result<PathBuf, SettingsError> {
    let home = path_in(HOME_VARIABLE).or_else(std::env::home_dir);
    let home = home.ok_or(SettingsError::NoHome(HOME_VARIABLE))?;
    Ok(home.join(DIRECTORY).join(file))
}

pub fn system_path() -> PathBuf {
    path_in(SYSTEM_VARIABLE).unwrap_or_else(|| SYSTEM_SETTINGS.into())
}

pub fn moved() -> Vec<PathBuf> {
    let mut moved = Vec::from_iter(
        [SYSTEM_VARIABLE, TRUST_VARIABLE]
            .into_iter()
            .flat_map(path_in),
    );
    if path_in(HOME_VARIABLE).is_some() {
        moved.extend([SETTINGS, TRUSTED_FOLDERS].into_iter().flat_map(user_path));
    }
    moved
}

pub fn parse(file: &SettingsFile) -> Result<HookSettings<'_>, SettingsError> {
    HookSettings::parse_as(Dialect::Milliseconds, AGENT, file)
}

pub fn add_hook(file: &SettingsFile, command: &HookCommand) -> Result<SettingsEdit, SettingsError> {
    let settings = parse(file)?;
    let we_set_the_switch = settings.installed().iter().any(claims_the_switch);
    settings.install(SUBSCRIPTIONS, command)?;
    let hooks = settings.installed();
    let kept_name = hooks.iter().find_map(|hook| hook.handler["name"].as_str());
    let name = kept_name.map_or_else(|| new_name(file.scope()), Into::into);
    for hook in hooks
        .iter()
        .filter(|hook| !hook.handler["name"].is_string())
    {
        hook.set("name", &name);
    }
    if file.scope() == Scope::System && (switch_on(&settings)? || we_set_the_switch) {
        let for_tools = hooks.iter().filter(|hook| hook.event == "BeforeTool");
        for_tools.for_each(|hook| hook.set("description", WE_SET_THE_SWITCH));
    }

    let switches = &settings.value()[SWITCHES];
    let mut disabled = switches["disabled"].as_array().into_iter().flatten();
    let is_off = switches["enabled"] == false || disabled.any(|other| *other == name.as_str());
    let advice = [
        Some(ONLY_IF_TRUSTED),
        is_off.then_some(SWITCHED_OFF),
        (file.text().starts_with(BYTE_ORDER_MARK)).then_some(HAS_BYTE_ORDER_MARK),
    ];
    Ok(SettingsEdit {
        text: text(&settings),
        advice: advice.into_iter().flatten().collect(),
    })
}

pub fn remove_hook(file: &SettingsFile) -> Result<Option<SettingsEdit>, SettingsError> {
    let settings = parse(file)?;
    if settings.installed().iter().any(claims_the_switch) {
        forget_the_switch(&settings);
    }
    Ok(settings.uninstall().then(|| SettingsEdit {
        text: text(&settings),
        advice: Vec::new(),
    }))
}

/// A project can turn off any hook whose name it knows, the machine's too, and an entry of its own
/// with that name and command takes the hook's place. So the machine's name cannot be guessed.
fn new_name(scope: Scope) -> String {
    match scope {
        Scope::User => "hookcell".into(),
        Scope::System => format!(
            "hookcell-{}",
            &uuid::Uuid::new_v4().simple().to_string()[..12]
        ),
    }
}

/// Sets the switch that beats a user's or a project's `enabled: false`, unless the administrator has
/// set it either way. Says whether it did.
fn switch_on(settings: &HookSettings) -> Result<bool, SettingsError> {
    let switches = settings.root().object_value_or_create(SWITCHES);
    let not_an_object = || (settings.file).unusable(format!("`{SWITCHES}` is not an object"));
    let switches = switches.ok_or_else(not_an_object)?;
    let is_absent = switches.get("enabled").is_none();
    if is_absent {
        switches.append("enabled", CstInputValue::Bool(true));
    }
    Ok(is_absent)
}

fn claims_the_switch(hook: &InstalledHook) -> bool {
    hook.handler["description"] == WE_SET_THE_SWITCH
}

fn forget_the_switch(settings: &HookSettings) -> Option<()> {
    let switches = settings.root().object_value(SWITCHES)?;
    if settings.value()[SWITCHES]["enabled"] == true {
        switches.get("enabled")?.remove();
    }
    if switches.properties().is_empty() {
        settings.root().get(SWITCHES)?.remove();
    }
    Some(())
}

/// The edited text, with the file's byte order mark if it had one.
fn text(settings: &HookSettings) -> String {
    let mark = (settings.file.text().chars()).take_while(|&first| first == BYTE_ORDER_MARK);
    String::from_iter(mark) + &settings.text()
}
