//! Gemini CLI.

mod checks;
mod event;
mod reply;
mod samples;
mod settings;
mod switches;
mod transcript;

use std::path::PathBuf;

use hookcell::audit::Action;
use hookcell::{Json, Point};
use serde_json::Value;

use self::event::EventName;
use crate::agents::agent::CodingAgent;
use crate::agents::check::{Check, Invocation, Reaction, Sample};
use crate::agents::claude_style;
use crate::agents::command::HookCommand;
use crate::agents::directive::Directive;
use crate::agents::event::{CallWithoutId, HookEvent};
use crate::agents::payload::Payload;
use crate::agents::reply::Reply;
use crate::agents::settings::{SettingsEdit, SettingsError, SettingsFile};
use crate::replay::transcript::entry::TranscriptFormat;

const GAPS: &[&str] = &[
    "In a folder that you have not trusted it runs no hook at all, not even a machine-wide one.",
    "`/hooks disable` and `hooksConfig.disabled` turn off any hook by its name. \
     `hooksConfig.enabled: false` turns off any but a machine-wide one.",
    "GEMINI_CLI_HOME and GEMINI_CLI_SYSTEM_SETTINGS_PATH move its settings. BASH_ENV, which a trusted project's .env can set, runs before the hook.",
    "If the hook's shell is killed, or the hook is frozen past its timeout, the step goes ahead.",
    "It cannot ask you, so with no resolver a liftable deny is a deny.",
    "An answer is judged piece by piece, so a value that spans two pieces is shown, with a warning afterwards.",
    "A tool that crashes or is cancelled, and a command that you run with `!`, fire no hook for their output.",
    "Model calls are not judged, and the gateway does not speak its API.",
];

pub struct GeminiCli;

impl CodingAgent for GeminiCli {
    fn name(&self) -> &'static str {
        settings::AGENT
    }

    fn title(&self) -> &'static str {
        "Gemini CLI"
    }

    fn decode(&self, payload: &Payload) -> HookEvent {
        event::decode(payload)
    }

    fn call_without_id<'a>(&self, payload: &'a Payload) -> Option<CallWithoutId<'a>> {
        event::call(payload)
    }

    fn is_preview(&self, payload: &Payload) -> bool {
        EventName::of(payload) == EventName::AfterModel
    }

    fn rewrites_at(&self, point: Point) -> bool {
        matches!(
            point,
            Point::PreToolCall | Point::PostToolCall | Point::Output
        )
    }

    fn can_rewrite(&self, payload: &Payload, target: &Json) -> bool {
        reply::can_rewrite(payload, target)
    }

    fn encode(&self, payload: &Payload, directive: &Directive) -> Reply {
        reply::encode(payload, directive)
    }

    fn action(&self, payload: &Payload, directive: &Directive) -> Action {
        reply::action(payload, directive)
    }

    fn settings_path(&self) -> Result<PathBuf, SettingsError> {
        settings::user_path(settings::SETTINGS)
    }

    fn system_settings_path(&self) -> Option<PathBuf> {
        Some(settings::system_path())
    }

    fn moved_settings(&self) -> Vec<PathBuf> {
        settings::moved()
    }

    fn add_hook(
        &self,
        file: &SettingsFile,
        command: &HookCommand,
    ) -> Result<SettingsEdit, SettingsError> {
        settings::add_hook(file, command)
    }

    fn remove_hook(&self, file: &SettingsFile) -> Result<Option<SettingsEdit>, SettingsError> {
        settings::remove_hook(file)
    }

    fn check_settings(&self, file: &SettingsFile) -> Result<Vec<Check>, SettingsError> {
        Ok(checks::all(&settings::parse(file)?))
    }

    fn invocation(&self, file: &SettingsFile, sample: Sample) -> Result<Invocation, SettingsError> {
        Ok(samples::invocation(&settings::parse(file)?, sample))
    }

    fn reaction(&self, sample: Sample, reply: &Value) -> Reaction {
        samples::reaction(sample, reply)
    }

    fn gaps(&self) -> Vec<&'static str> {
        [GAPS, claude_style::samples::GAPS].concat()
    }

    fn transcript_format(&self) -> Option<TranscriptFormat> {
        Some(transcript::FORMAT)
    }
}
