//! Pins Codex's `hooks` feature for the whole machine. Without the pin, a project's
//! `features.hooks = false` turns off the machine's hook too.

use serde_json::Value;

use crate::agents::check::Check;
use crate::agents::settings::{Scope, SettingsEdit, SettingsError, SettingsFile};

const REQUIREMENTS: &str = "/etc/codex/requirements.toml";
/// Another name for the table `features`. A file must not have both.
const OTHER_NAME: &str = "feature_requirements";
/// Ends each line that `install` adds, so that `uninstall` removes no line of the administrator's.
const MARK: &str = "# Added by hookcell install --system";

fn read() -> Result<(SettingsFile, Value), SettingsError> {
    let file = SettingsFile::read_in(Scope::System, REQUIREMENTS.into())?;
    let value = toml::from_str(file.text()).map_err(|error| file.unusable(error))?;
    Ok((file, value))
}

fn pinned(value: &Value) -> Option<bool> {
    value.get(OTHER_NAME).unwrap_or(&value["features"])["hooks"].as_bool()
}

pub fn check() -> Check {
    match read().map(|(_, value)| pinned(&value)) {
        Ok(Some(true)) => Check::Passed("No user or project can turn hooks off".into()),
        Ok(Some(false)) => Check::Problem(format!("features.hooks is false in {REQUIREMENTS}")),
        Ok(None) => Check::Problem(format!(
            "{REQUIREMENTS} lacks features.hooks = true, so a project can turn hooks off. \
             `hookcell install codex --system` repairs this"
        )),
        Err(error) => Check::Problem(error.to_string()),
    }
}

pub fn pin() -> Result<(SettingsFile, SettingsEdit), SettingsError> {
    let (file, value) = read()?;
    let text = match pinned(&value) {
        Some(true) => Some(file.text().to_owned()),
        None if value.get(OTHER_NAME).is_none() => with_pin(file.text()),
        _ => None,
    };
    let text = text.ok_or_else(|| file.unusable("set hooks = true among its features yourself"))?;
    let advice = Vec::new();
    Ok((file, SettingsEdit { text, advice }))
}

pub fn unpin() -> Result<(SettingsFile, SettingsEdit), SettingsError> {
    let (file, value) = read()?;
    // Our table's header stays if the administrator has since put other features under it.
    let is_alone = (value["features"].as_object()).is_some_and(|table| table.len() == 1);
    let is_ours =
        |line: &str| line.trim_end().ends_with(MARK) && (is_alone || !line.starts_with('['));
    let lines = file.text().split_inclusive('\n');
    let mut text = String::from_iter(lines.filter(|line| !is_ours(line)));
    if file.text().ends_with(MARK) {
        // The file had no line end of its own.
        text.truncate(text.trim_end_matches(['\r', '\n']).len());
    }
    let advice = Vec::new();
    Ok((file, SettingsEdit { text, advice }))
}

/// `None` if no added line can set the feature, as where `features` is an inline table.
fn with_pin(text: &str) -> Option<String> {
    let end = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let table = format!("[features] {MARK}{end}hooks = true {MARK}");
    let appended = match text.is_empty() || text.ends_with('\n') {
        true => format!("{text}{table}{end}"),
        false => format!("{text}{end}{table}"),
    };
    let inserted = text.match_indices("features").filter_map(|(at, _)| {
        let (before, after) = text.split_at(at + text[at..].find('\n')? + 1);
        let dotted = format!("{before}features.hooks = true {MARK}{end}{after}");
        Some([format!("{before}hooks = true {MARK}{end}{after}"), dotted])
    });
    let sets_it = |new: &String| {
        toml::from_str::<Value>(new).is_ok_and(|value| value["features"]["hooks"] == true)
    };
    [appended]
        .into_iter()
        .chain(inserted.flatten())
        .find(sets_it)
}
