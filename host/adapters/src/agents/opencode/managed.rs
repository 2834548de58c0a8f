//! The machine's settings. OpenCode looks for no plugins beside them, so they must list ours.

use hookcell::BoxError;
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstArray, CstInputValue, CstNode, CstRootNode};

use crate::agents::check::Check;
use crate::agents::json_layout::in_layout_of;
use crate::agents::settings::{SettingsEdit, SettingsError, SettingsFile};

pub const PLUGIN: &str = if cfg!(target_os = "macos") {
    "/Library/Application Support/opencode/hookcell.js"
} else {
    "/etc/opencode/hookcell.js"
};

const SETTINGS: &str = "opencode.json";
const KEY: &str = "plugin";
/// It counts from the settings file.
const ENTRY: &str = "./hookcell.js";
/// OpenCode would add the schema itself, and `uninstall` could then not tell that the file is ours.
const NEW_FILE: &str = r#"{
  "$schema": "https://opencode.ai/config.json",
  "plugin": ["./hookcell.js"]
}
"#;

/// The settings beside `plugin`, and the edit after which they list it, or do not.
pub fn edit(
    plugin: &SettingsFile,
    listed: bool,
) -> Result<(SettingsFile, SettingsEdit), SettingsError> {
    let file = SettingsFile::read_in(plugin.scope(), plugin.path().with_file_name(SETTINGS))?;
    let text = edited(file.text(), listed).map_err(|cause| file.unusable(cause))?;
    let advice = Vec::new();
    Ok((file, SettingsEdit { text, advice }))
}

pub fn check(plugin: &SettingsFile) -> Check {
    match edit(plugin, true) {
        Ok((file, edit)) if edit.text == file.text() => {
            Check::Passed(format!("The machine's {SETTINGS} lists the plugin"))
        }
        Ok(_) => Check::Problem(format!(
            "The machine's {SETTINGS} does not list the plugin, so OpenCode does not load it. \
             `hookcell install opencode --system` repairs this"
        )),
        Err(error) => Check::Problem(error.to_string()),
    }
}

fn edited(text: &str, listed: bool) -> Result<String, BoxError> {
    let body = text.trim_start_matches('\u{feff}');
    if body.trim().is_empty() {
        return Ok(if listed { NEW_FILE } else { text }.to_owned());
    } else if text == NEW_FILE && !listed {
        return Ok(String::new());
    }
    // OpenCode takes comments and trailing commas, and is otherwise strict.
    let options = ParseOptions {
        allow_loose_object_property_names: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        ..ParseOptions::default()
    };
    let document = CstRootNode::parse(body, &options)?;
    let top = document.object_value().ok_or("it is not a JSON object")?;
    // Of two equal keys, OpenCode takes the last.
    let is_key = |name: String| name == KEY;
    let mut members = top.properties().into_iter();
    let member = members.rfind(|it| {
        it.name()
            .is_some_and(|it| it.decoded_value().is_ok_and(is_key))
    });
    match member {
        Some(member) => {
            let list = member.array_value().ok_or("`plugin` is not a list")?;
            if set_listed(&list, listed) {
                member.remove();
            }
        }
        None if listed => drop(top.append(KEY, CstInputValue::Array(vec![ENTRY.into()]))),
        None => {}
    }
    let byte_order_mark = &text[..text.len() - body.len()];
    Ok(byte_order_mark.to_owned() + &in_layout_of(body, document.to_string()))
}

/// Says whether this has emptied the list.
fn set_listed(list: &CstArray, listed: bool) -> bool {
    let is_ours = |node: &CstNode| {
        let text = node.as_string_lit().and_then(|it| it.decoded_value().ok());
        text.is_some_and(|it| it == ENTRY || it.trim_start_matches("file://") == PLUGIN)
    };
    let ours = Vec::from_iter(list.elements().into_iter().filter(is_ours));
    match (listed, ours.is_empty()) {
        (true, true) => drop(list.append(ENTRY.into())),
        (false, false) => {
            ours.into_iter().for_each(CstNode::remove);
            return list.elements().is_empty();
        }
        _ => {}
    }
    false
}
