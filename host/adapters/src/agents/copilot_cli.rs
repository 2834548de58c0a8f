//! GitHub Copilot CLI.

mod arguments;
mod checks;
mod event;
mod reply;
mod samples;
mod session_state;
mod settings;
mod transcript;

use std::path::PathBuf;

use hookcell::audit::Action;
use hookcell::{Json, Point};
use serde_json::Value;

use self::event::EventName;
pub use self::event::is_from_copilot;
use self::settings::HookFile;
use crate::agents::agent::CodingAgent;
use crate::agents::check::{Check, Invocation, Reaction, Sample};
use crate::agents::command::HookCommand;
use crate::agents::directive::Directive;
use crate::agents::event::{CallWithoutId, HookEvent};
use crate::agents::payload::Payload;
use crate::agents::reply::Reply;
use crate::agents::servers::{ServerFormat, ServerSettings};
use crate::agents::settings::{SettingsDirectory, SettingsEdit, SettingsError, SettingsFile};
use crate::handover::McpCall;
use crate::replay::transcript::entry::TranscriptFormat;

const NAME: &str = "copilot-cli";
const DIRECTORY: SettingsDirectory = SettingsDirectory {
    variable: "COPILOT_HOME",
    in_home: ".copilot",
};
const HOOKS: &str = "hooks/hookcell.json";
const SETTINGS: &str = "settings.json";
const SERVERS: &str = "mcp-config.json";
const SYSTEM_HOOKS: &str = "/etc/github-copilot/policy.d/hookcell.json";

const GAPS: &[&str] = &[
    "A trusted project's disableAllHooks, your disabledHooks, another COPILOT_HOME and a managed \
     allowManagedHooksOnly each turn your hook off. The hook of `install --system` stays on.",
    "If the hook's process is frozen past its timeout, or a wrapper of yours prints to stdout, the step goes ahead.",
    "A failed tool's error cannot be replaced, and reaches the model. `install --mcp` closes this \
     for MCP tools. A shell command's output is replaced whatever its exit code.",
    "A hook that runs after this one, such as a project's, can change a call or its result again.",
    "Model calls have no hook, and the final answer is shown before it is judged.",
    "What a permitted command goes on to do has no hook.",
];

pub struct CopilotCli;

impl CodingAgent for CopilotCli {
    fn name(&self) -> &'static str {
        NAME
    }

    fn title(&self) -> &'static str {
        "Copilot CLI"
    }

    fn prepare(&self, payload: &mut Payload, _precheck: &dyn Fn() -> Option<String>) {
        event::complete(payload);
    }

    fn decode(&self, payload: &Payload) -> HookEvent {
        HookEvent {
            mcp_call: mcp_call(payload),
            ..event::decode(payload)
        }
    }

    fn call_without_id<'a>(&self, payload: &'a Payload) -> Option<CallWithoutId<'a>> {
        event::call(payload)
    }

    fn event_id(&self, payload: &Payload) -> Option<String> {
        event::id(payload)
    }

    fn rewrites_at(&self, point: Point) -> bool {
        matches!(
            point,
            Point::Input | Point::PreToolCall | Point::PostToolCall
        )
    }

    fn can_rewrite(&self, payload: &Payload, target: &Json) -> bool {
        reply::replacement(payload, target).is_some()
    }

    /// A question about an MCP tool goes where the proxy's questions go.
    fn can_ask(&self, payload: &Payload) -> bool {
        EventName::of(payload) == EventName::PreToolUse && mcp_call(payload).is_none()
    }

    fn encode(&self, payload: &Payload, directive: &Directive) -> Reply {
        reply::encode(payload, directive)
    }

    fn action(&self, payload: &Payload, directive: &Directive) -> Action {
        reply::action(payload, directive)
    }

    fn settings_path(&self) -> Result<PathBuf, SettingsError> {
        DIRECTORY.path_of(HOOKS)
    }

    fn system_settings_path(&self) -> Option<PathBuf> {
        Some(SYSTEM_HOOKS.into())
    }

    fn has_own_file(&self) -> bool {
        true
    }

    fn moved_settings(&self) -> Vec<PathBuf> {
        DIRECTORY.moved(&[HOOKS, SETTINGS])
    }

    fn add_hook(
        &self,
        file: &SettingsFile,
        command: &HookCommand,
    ) -> Result<SettingsEdit, SettingsError> {
        let hooks = HookFile::parse(file)?;
        hooks.install(command)?;
        Ok(hooks.edit())
    }

    fn remove_hook(&self, file: &SettingsFile) -> Result<Option<SettingsEdit>, SettingsError> {
        let hooks = HookFile::parse(file)?;
        Ok(hooks.uninstall().then(|| hooks.edit()))
    }

    fn server_settings(&self) -> Option<ServerSettings> {
        Some(ServerSettings {
            user: DIRECTORY.path_of(SERVERS).ok()?,
            project: ".mcp.json",
            format: ServerFormat::Json,
        })
    }

    fn check_settings(&self, file: &SettingsFile) -> Result<Vec<Check>, SettingsError> {
        Ok(checks::all(&HookFile::parse(file)?))
    }

    fn invocation(&self, file: &SettingsFile, sample: Sample) -> Result<Invocation, SettingsError> {
        Ok(samples::invocation(&HookFile::parse(file)?, sample))
    }

    fn reaction(&self, sample: Sample, reply: &Value) -> Reaction {
        samples::reaction(sample, reply)
    }

    fn gaps(&self) -> Vec<&'static str> {
        GAPS.to_vec()
    }

    fn transcript_format(&self) -> Option<TranscriptFormat> {
        Some(transcript::FORMAT)
    }
}

/// An MCP tool is named `SERVER-TOOL`, and either part may hold a dash. So the user's list of servers,
/// which has every one that `install --mcp` wraps, says where the name is split.
fn mcp_call(payload: &Payload) -> Option<McpCall> {
    let name = event::tool_name(payload).filter(|name| name.contains('-'))?;
    let file = SettingsFile::read(DIRECTORY.path_of(SERVERS).ok()?).ok()?;
    let servers = ServerFormat::Json.list(&file).ok()?;
    let splits = servers.iter().filter_map(|server| {
        let tool = name.strip_prefix(&server.title)?.strip_prefix('-')?;
        Some((&server.title, tool))
    });
    let (server, tool) = splits.max_by_key(|(server, _)| server.len())?;
    Some(McpCall::new(None, server, tool))
}
