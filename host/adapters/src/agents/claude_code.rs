//! Claude Code.

mod cursor;
mod exit_trap;
mod reply;
mod route;
mod sender;
mod shape;
mod transcript;

use std::path::{Path, PathBuf};

use hookcell::Json;
use hookcell::audit::Action;
use serde_json::{Value, json};

use self::sender::Sender;
use crate::agents::agent::CodingAgent;
use crate::agents::check::{Check, Invocation, Reaction, Sample};
use crate::agents::claude_style::event::{self, EventName};
use crate::agents::claude_style::settings::{HookSettings, Subscription};
use crate::agents::claude_style::{checks, samples};
use crate::agents::command::HookCommand;
use crate::agents::copilot_cli::CopilotCli;
use crate::agents::directive::{Directive, Effect};
use crate::agents::event::{CallWithoutId, Exposure, HookEvent};
use crate::agents::payload::{EventError, Payload};
use crate::agents::reply::Reply;
use crate::agents::route::Routing;
use crate::agents::servers::{ServerFormat, ServerSettings};
use crate::agents::settings::{
    Scope, SettingsDirectory, SettingsEdit, SettingsError, SettingsFile,
};
use crate::replay::transcript::entry::TranscriptFormat;

const DIRECTORY: SettingsDirectory = SettingsDirectory {
    variable: "CLAUDE_CONFIG_DIR",
    in_home: ".claude",
};
const SETTINGS: &str = "settings.json";
const SERVERS: &str = ".claude.json";
/// It also reads these, in the project that it runs in.
const PROJECT_SETTINGS: [&str; 2] = [".claude/settings.json", ".claude/settings.local.json"];
const MANAGED_SETTINGS: &str = match cfg!(target_os = "macos") {
    true => "/Library/Application Support/ClaudeCode/managed-settings.json",
    false => "/etc/claude-code/managed-settings.json",
};
const DISABLE_ALL_HOOKS: &str = "disableAllHooks";
const MANAGED_HOOKS_ONLY: &str = "allowManagedHooksOnly";

const SUBSCRIPTIONS: &[Subscription] = &[
    Subscription::guarding("SessionStart"),
    Subscription::guarding("UserPromptSubmit"),
    Subscription::guarding("PreToolUse"),
    Subscription::guarding("PostToolUse"),
    Subscription::guarding("PostToolUseFailure"),
    Subscription::guarding("PostToolBatch"),
    Subscription::observing("Stop"),
    Subscription::observing("SessionEnd"),
];

const GAPS: &[&str] = &[
    "A project's settings can name another base URL, and turn off any hook but a machine-wide one.",
];

pub struct ClaudeCode;

impl CodingAgent for ClaudeCode {
    fn name(&self) -> &'static str {
        "claude-code"
    }

    fn title(&self) -> &'static str {
        "Claude Code"
    }

    fn sender(&self, payload: &Payload) -> &'static str {
        match Sender::of(payload) {
            Sender::ClaudeCode | Sender::Unknown => self.name(),
            Sender::CopilotCli => CopilotCli.name(),
            Sender::Cursor => cursor::NAME,
        }
    }

    fn decode(&self, payload: &Payload) -> HookEvent {
        match Sender::of(payload) {
            Sender::ClaudeCode => decode(payload),
            Sender::CopilotCli => CopilotCli.decode(payload),
            Sender::Cursor => cursor::decode(payload),
            Sender::Unknown => HookEvent {
                step: Err(EventError::UnknownKind),
                ..event::decode(payload)
            },
        }
    }

    fn event_id(&self, payload: &Payload) -> Option<String> {
        (Sender::of(payload) == Sender::CopilotCli).then(|| CopilotCli.event_id(payload))?
    }

    fn call_without_id<'a>(&self, payload: &'a Payload) -> Option<CallWithoutId<'a>> {
        (Sender::of(payload) == Sender::CopilotCli).then(|| CopilotCli.call_without_id(payload))?
    }

    fn can_rewrite(&self, payload: &Payload, target: &Json) -> bool {
        match Sender::of(payload) {
            Sender::ClaudeCode => reply::can_rewrite(payload, target),
            Sender::CopilotCli => CopilotCli.can_rewrite(payload, target),
            Sender::Cursor => cursor::can_rewrite(payload, target),
            Sender::Unknown => false,
        }
    }

    fn can_ask(&self, payload: &Payload) -> bool {
        match Sender::of(payload) {
            // A question about an MCP tool goes where the proxy's questions go.
            Sender::ClaudeCode => {
                EventName::of(payload) == EventName::PreToolUse
                    && !event::tool_name(payload).starts_with("mcp__")
            }
            Sender::CopilotCli => CopilotCli.can_ask(payload),
            Sender::Cursor | Sender::Unknown => false,
        }
    }

    fn prepare(&self, payload: &mut Payload, precheck: &dyn Fn() -> Option<String>) {
        match Sender::of(payload) {
            Sender::ClaudeCode => exit_trap::prepare(payload, precheck),
            Sender::CopilotCli => CopilotCli.prepare(payload, precheck),
            Sender::Cursor | Sender::Unknown => {}
        }
    }

    fn encode(&self, payload: &Payload, directive: &Directive) -> Reply {
        match (Sender::of(payload), &directive.effect) {
            (Sender::ClaudeCode, _) => reply::encode(payload, directive),
            (Sender::CopilotCli, _) => CopilotCli.encode(payload, directive),
            (Sender::Cursor, _) => cursor::encode(payload, directive),
            (Sender::Unknown, Effect::Pass) => Reply::silent(),
            // More agents obey exit code 2 than any one form of JSON.
            (Sender::Unknown, _) => Reply::Refuse(directive.blocked_message()),
        }
    }

    fn action(&self, payload: &Payload, directive: &Directive) -> Action {
        match Sender::of(payload) {
            Sender::ClaudeCode => reply::action(payload, directive),
            Sender::CopilotCli => CopilotCli.action(payload, directive),
            Sender::Cursor => cursor::action(payload, directive),
            Sender::Unknown => Action::Blocked,
        }
    }

    fn settings_path(&self) -> Result<PathBuf, SettingsError> {
        DIRECTORY.path_of(SETTINGS)
    }

    fn system_settings_path(&self) -> Option<PathBuf> {
        Some(MANAGED_SETTINGS.into())
    }

    fn moved_settings(&self) -> Vec<PathBuf> {
        DIRECTORY.moved(&[SETTINGS, SERVERS])
    }

    fn add_hook(
        &self,
        file: &SettingsFile,
        command: &HookCommand,
    ) -> Result<SettingsEdit, SettingsError> {
        let settings = HookSettings::parse(self.name(), file)?;
        settings.install(SUBSCRIPTIONS, command)?;
        let disabled = settings
            .is_set(DISABLE_ALL_HOOKS)
            .then_some("disableAllHooks is set in that file, so the hook will not run");
        Ok(SettingsEdit {
            text: settings.text(),
            advice: Vec::from_iter(disabled),
        })
    }

    fn remove_hook(&self, file: &SettingsFile) -> Result<Option<SettingsEdit>, SettingsError> {
        let settings = HookSettings::parse(self.name(), file)?;
        Ok(settings.uninstall().then(|| SettingsEdit {
            text: settings.text(),
            advice: Vec::new(),
        }))
    }

    fn server_settings(&self) -> Option<ServerSettings> {
        // It is beside the agent's directory, unless the variable has moved that.
        let beside = || Some(std::env::home_dir()?.join(SERVERS));
        Some(ServerSettings {
            user: DIRECTORY.moved(&[SERVERS]).pop().or_else(beside)?,
            project: ".mcp.json",
            format: ServerFormat::Json,
        })
    }

    fn routing(&self) -> Option<&'static dyn Routing> {
        Some(&route::BaseUrl)
    }

    fn check_settings(&self, file: &SettingsFile) -> Result<Vec<Check>, SettingsError> {
        let mut found = checks::handlers(&HookSettings::parse(self.name(), file)?, SUBSCRIPTIONS);
        // Only the managed settings can turn a managed hook off.
        let mut switches = vec![(file.path(), DISABLE_ALL_HOOKS)];
        if file.scope() == Scope::User {
            switches.extend(PROJECT_SETTINGS.map(|path| (Path::new(path), DISABLE_ALL_HOOKS)));
            let managed = Path::new(MANAGED_SETTINGS);
            switches.extend([(managed, DISABLE_ALL_HOOKS), (managed, MANAGED_HOOKS_ONLY)]);
        }
        for (path, key) in switches {
            let is_set = |file| Ok(HookSettings::parse(self.name(), &file)?.is_set(key));
            if SettingsFile::read(path.into())
                .and_then(is_set)
                .unwrap_or(false)
            {
                let problem = format!("{key} is set in {}", path.display());
                found.push(Check::Problem(problem));
            }
        }
        Ok(found)
    }

    fn invocation(&self, file: &SettingsFile, sample: Sample) -> Result<Invocation, SettingsError> {
        let settings = HookSettings::parse(self.name(), file)?;
        let response = |line: &str| json!({"stdout": line, "stderr": "", "interrupted": false});
        Ok(samples::invocation(&settings, sample, response))
    }

    fn reaction(&self, sample: Sample, reply: &Value) -> Reaction {
        samples::reaction(sample, reply)
    }

    fn gaps(&self) -> Vec<&'static str> {
        [GAPS, samples::GAPS].concat()
    }

    fn transcript_format(&self) -> Option<TranscriptFormat> {
        Some(transcript::FORMAT)
    }
}

/// An event that Claude Code itself has sent.
fn decode(payload: &Payload) -> HookEvent {
    // The event's `cwd` follows a `cd`, and this variable stays where the session began.
    let project = std::env::var("CLAUDE_PROJECT_DIR").ok();
    let event = event::decode(payload);
    HookEvent {
        transcript: match (&event.transcript, &event.subagent) {
            (Some(session), Some(subagent)) => Some(transcript::of_subagent(session, subagent)),
            (session, _) => session.clone(),
        },
        project: project.filter(|path| Path::new(path).is_absolute()),
        exposure: match EventName::of(payload) {
            // If the hook dies here, the original output is sent, whatever `onFailure` says.
            EventName::PostToolUse => Some(Exposure::UntilReplied),
            EventName::PostToolUseFailure => Some(Exposure::UnlessAllowed),
            EventName::PostToolBatch => Some(Exposure::AboutToSend),
            _ => None,
        },
        ..event
    }
}
