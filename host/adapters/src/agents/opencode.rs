//! OpenCode. It runs no commands as hooks, so a JavaScript plugin in its process starts ours.

mod event;
mod managed;
mod plugin;
mod reply;
mod samples;
mod transcript;

use std::path::PathBuf;

use hookcell::audit::Action;
use hookcell::{Json, Point};
use serde_json::Value;

use self::event::EventName;
use crate::agents::agent::CodingAgent;
use crate::agents::check::{Check, Invocation, Reaction, Sample};
use crate::agents::command::HookCommand;
use crate::agents::directive::Directive;
use crate::agents::event::HookEvent;
use crate::agents::payload::Payload;
use crate::agents::reply::Reply;
use crate::agents::settings::{
    Scope, SettingsDirectory, SettingsEdit, SettingsError, SettingsFile,
};
use crate::replay::transcript::entry::TranscriptFormat;

const DIRECTORY: SettingsDirectory = SettingsDirectory {
    variable: "XDG_CONFIG_HOME",
    in_home: ".config",
};
const PLUGIN: &str = "opencode/plugins/hookcell.js";

/// Where else in that directory a plugin can be added.
const PLUGIN_SOURCES: &[&str] = &[
    "opencode/plugin",
    "opencode/plugins",
    "opencode/config.json",
];

const GAPS: &[&str] = &[
    "`opencode --pure` and OPENCODE_PURE load no plugin, not even the machine's. \
     Another XDG_CONFIG_HOME leaves out yours.",
    "A plugin that does not parse is skipped silently: run `hookcell doctor` after any change to it.",
    "Other plugins, a project's too, run in the same process and can change a call after it was judged.",
    "It cannot ask you, so with no resolver a liftable deny is a deny.",
    "The interface shows an answer, and a command's output, while they arrive and before they are judged.",
    "Your own `!command` runs with no hook. Its output is judged, except in the request for a session's title.",
    "Images, PDFs and instruction files such as AGENTS.md are not looked into.",
    "What a permitted command goes on to do has no hook.",
    "Its sessions are in a database, so `hookcell log` cannot show a command, and `allow` needs it typed out.",
];

pub struct OpenCode;

impl CodingAgent for OpenCode {
    fn name(&self) -> &'static str {
        plugin::AGENT
    }

    fn title(&self) -> &'static str {
        "OpenCode"
    }

    fn decode(&self, payload: &Payload) -> HookEvent {
        event::decode(payload)
    }

    fn rewrites_at(&self, point: Point) -> bool {
        use Point::{Input, Output, PostToolCall, PreToolCall};
        matches!(point, Input | PreToolCall | PostToolCall | Output)
    }

    fn can_rewrite(&self, payload: &Payload, target: &Json) -> bool {
        reply::can_rewrite(EventName::of(payload), target)
    }

    fn encode(&self, payload: &Payload, directive: &Directive) -> Reply {
        reply::encode(EventName::of(payload), directive)
    }

    fn no_objection(&self) -> Reply {
        reply::allow()
    }

    fn action(&self, payload: &Payload, directive: &Directive) -> Action {
        reply::action(EventName::of(payload), directive)
    }

    fn settings_path(&self) -> Result<PathBuf, SettingsError> {
        DIRECTORY.path_of(PLUGIN)
    }

    fn system_settings_path(&self) -> Option<PathBuf> {
        Some(managed::PLUGIN.into())
    }

    fn has_own_file(&self) -> bool {
        true
    }

    fn moved_settings(&self) -> Vec<PathBuf> {
        let added = SettingsDirectory {
            variable: "OPENCODE_CONFIG_DIR",
            in_home: ".opencode",
        };
        let added = added.moved(&["plugin", "plugins"]);
        [DIRECTORY.moved(PLUGIN_SOURCES), added].concat()
    }

    fn add_hook(
        &self,
        file: &SettingsFile,
        command: &HookCommand,
    ) -> Result<SettingsEdit, SettingsError> {
        Ok(SettingsEdit {
            text: plugin::install(file, command)?,
            advice: Vec::new(),
        })
    }

    fn remove_hook(&self, file: &SettingsFile) -> Result<Option<SettingsEdit>, SettingsError> {
        Ok(plugin::is_installed(file)?.then(|| SettingsEdit {
            text: String::new(),
            advice: Vec::new(),
        }))
    }

    fn system_companion(
        &self,
        file: &SettingsFile,
        listed: bool,
    ) -> Result<Option<(SettingsFile, SettingsEdit)>, SettingsError> {
        managed::edit(file, listed).map(Some)
    }

    fn check_settings(&self, file: &SettingsFile) -> Result<Vec<Check>, SettingsError> {
        let mut checks = vec![plugin::check(file)];
        if file.scope() == Scope::System {
            checks.push(managed::check(file));
        }
        let pure = std::env::var("OPENCODE_PURE").unwrap_or_default();
        if matches!(&*pure.to_lowercase(), "1" | "true" | "yes" | "on" | "y") {
            let problem = "OPENCODE_PURE is set, so OpenCode loads no plugin. Unset it";
            checks.push(Check::Problem(problem.into()));
        }
        Ok(checks)
    }

    fn invocation(&self, file: &SettingsFile, sample: Sample) -> Result<Invocation, SettingsError> {
        Ok(samples::invocation(plugin::Hook::of(file), sample))
    }

    fn reaction(&self, _sample: Sample, reply: &Value) -> Reaction {
        samples::reaction(reply)
    }

    fn gaps(&self) -> Vec<&'static str> {
        GAPS.to_vec()
    }

    fn transcript_format(&self) -> Option<TranscriptFormat> {
        Some(transcript::FORMAT)
    }
}
