//! Codex.

mod reply;
mod requirements;
mod route;
mod transcript;
mod trust;

use std::path::PathBuf;

use hookcell::Json;
use hookcell::audit::Action;
use serde_json::{Value, json};

use crate::agents::agent::CodingAgent;
use crate::agents::check::{Check, Invocation, Reaction, Sample};
use crate::agents::claude_style::settings::{HookSettings, Subscription};
use crate::agents::claude_style::{checks, event, samples};
use crate::agents::command::HookCommand;
use crate::agents::directive::Directive;
use crate::agents::event::HookEvent;
use crate::agents::payload::Payload;
use crate::agents::reply::Reply;
use crate::agents::route::Routing;
use crate::agents::servers::{ServerFormat, ServerSettings};
use crate::agents::settings::{
    Scope, SettingsDirectory, SettingsEdit, SettingsError, SettingsFile,
};
use crate::replay::transcript::entry::TranscriptFormat;

const DIRECTORY: SettingsDirectory = SettingsDirectory {
    variable: "CODEX_HOME",
    in_home: ".codex",
};
const SETTINGS: &str = "hooks.json";
const SYSTEM_SETTINGS: &str = "/etc/codex/hooks.json";

const SUBSCRIPTIONS: &[Subscription] = &[
    Subscription::guarding("SessionStart"),
    Subscription::guarding("UserPromptSubmit"),
    Subscription::guarding("PreToolUse"),
    Subscription::guarding("PostToolUse"),
    // With `onFailure`, Codex would loop at `Stop`, and would not run the hook at `SessionEnd`.
    Subscription::observing("Stop"),
    Subscription {
        // It warns of a longer timeout here, and cuts it to this.
        timeout_seconds: Some(3),
        ..Subscription::observing("SessionEnd")
    },
];

const TRUST_THE_HOOK: &str = "Codex silently skips a hook until you trust it, and again after each \
    change to it. Start Codex, enter /hooks, and trust each of Hookcell's entries.";
const TRUST_THE_OTHERS: &str = "Codex knows a hook by its place in the file: \
    see in /hooks that your others are still trusted.";

const GAPS: &[&str] = &[
    "A hook that you have not trusted is skipped silently, and any edit to it withdraws the trust.",
    "It cannot ask you, so with no resolver a liftable deny is a deny.",
];

pub struct Codex;

impl CodingAgent for Codex {
    fn name(&self) -> &'static str {
        "codex"
    }

    fn title(&self) -> &'static str {
        "Codex"
    }

    fn decode(&self, payload: &Payload) -> HookEvent {
        event::decode(payload)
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
        DIRECTORY.path_of(SETTINGS)
    }

    fn system_settings_path(&self) -> Option<PathBuf> {
        Some(SYSTEM_SETTINGS.into())
    }

    fn system_companion(
        &self,
        _file: &SettingsFile,
        installing: bool,
    ) -> Result<Option<(SettingsFile, SettingsEdit)>, SettingsError> {
        match installing {
            true => requirements::pin().map(Some),
            false => requirements::unpin().map(Some),
        }
    }

    fn moved_settings(&self) -> Vec<PathBuf> {
        DIRECTORY.moved(&[SETTINGS, trust::CONFIG])
    }

    fn add_hook(
        &self,
        file: &SettingsFile,
        command: &HookCommand,
    ) -> Result<SettingsEdit, SettingsError> {
        let settings = HookSettings::parse(self.name(), file)?;
        settings.install(SUBSCRIPTIONS, command)?;
        Ok(SettingsEdit {
            text: settings.text(),
            advice: Vec::from_iter((file.scope() == Scope::User).then_some(TRUST_THE_HOOK)),
        })
    }

    fn remove_hook(&self, file: &SettingsFile) -> Result<Option<SettingsEdit>, SettingsError> {
        let settings = HookSettings::parse(self.name(), file)?;
        let needs_trust = file.scope() == Scope::User;
        Ok(settings.uninstall().then(|| SettingsEdit {
            text: settings.text(),
            advice: Vec::from_iter(
                (needs_trust && settings.has_events()).then_some(TRUST_THE_OTHERS),
            ),
        }))
    }

    fn server_settings(&self) -> Option<ServerSettings> {
        Some(ServerSettings {
            user: DIRECTORY.path_of(trust::CONFIG).ok()?,
            project: ".codex/config.toml",
            format: ServerFormat::Toml,
        })
    }

    fn routing(&self) -> Option<&'static dyn Routing> {
        Some(&route::BaseUrl)
    }

    fn check_settings(&self, file: &SettingsFile) -> Result<Vec<Check>, SettingsError> {
        let settings = HookSettings::parse(self.name(), file)?;
        let mut found = checks::handlers(&settings, SUBSCRIPTIONS);
        if file.text().starts_with('\u{feff}') {
            let problem = "Codex ignores the file, since it starts with a byte order mark";
            found.push(checks::repaired_by_install(&settings, problem));
        }
        found.push(match file.scope() {
            Scope::User => trust::check(&settings),
            Scope::System => requirements::check(),
        });
        Ok(found)
    }

    fn invocation(&self, file: &SettingsFile, sample: Sample) -> Result<Invocation, SettingsError> {
        let settings = HookSettings::parse(self.name(), file)?;
        let response = |line: &str| json!(format!("{line}\n"));
        let mut invocation = samples::invocation(&settings, sample, response);
        // Codex runs hooks in the user's shell, whose start-up files can spoil a reply.
        if let Some(shell) = std::env::var_os("SHELL").filter(|shell| !shell.is_empty()) {
            invocation.shell = shell;
        }
        Ok(invocation)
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
