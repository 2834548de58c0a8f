//! What can be wrong with a command, and what the agent is told.
//!
//! Messages reach records, so none quotes the command: a match is named by the words of its rule.

use std::borrow::Cow;

use hookcell_guest::Verdict;
use serde::Deserialize;
use shell::Unread;

/// A verdict's reason, and an entry of the `disable` setting.
#[derive(Clone, Copy, Deserialize, PartialEq, Eq)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    GitDiscardsWork,
    GitRewritesRemote,
    DeletesOutside,
    DeletesProject,
    DeletesRepository,
    WritesDisk,
    RunsDownload,
    WipesData,
    HookcellCommand,
    DisablesGuard,
    CommandListed,
    CommandUnreadable,
    CommandUnknown,
    ScriptUnknown,
    TargetUnknown,
}

impl Reason {
    fn as_str(self) -> &'static str {
        match self {
            Self::GitDiscardsWork => "git_discards_work",
            Self::GitRewritesRemote => "git_rewrites_remote",
            Self::DeletesOutside => "deletes_outside",
            Self::DeletesProject => "deletes_project",
            Self::DeletesRepository => "deletes_repository",
            Self::WritesDisk => "writes_disk",
            Self::RunsDownload => "runs_download",
            Self::WipesData => "wipes_data",
            Self::HookcellCommand => "hookcell_command",
            Self::DisablesGuard => "disables_guard",
            Self::CommandListed => "command_listed",
            Self::CommandUnreadable => "command_unreadable",
            Self::CommandUnknown => "command_unknown",
            Self::ScriptUnknown => "script_unknown",
            Self::TargetUnknown => "target_unknown",
        }
    }
}

/// The narrowest setting that lets a command through.
#[derive(Clone, Copy)]
pub enum Setting {
    Exemption,
    TempDirectories,
    /// No exemption can name it, as with a call that is too long.
    Disable,
    /// It is for a person to run.
    Person,
}

pub struct Hazard {
    pub reason: Reason,
    escalates: bool,
    /// What was matched. It is the subject of a sentence that `harm` ends.
    matched: Cow<'static, str>,
    harm: &'static str,
    instead: Cow<'static, str>,
    setting: Setting,
}

impl Hazard {
    /// A hazard that is denied, and that an exemption lets through.
    pub fn new(
        reason: Reason,
        matched: impl Into<Cow<'static, str>>,
        harm: &'static str,
        instead: impl Into<Cow<'static, str>>,
    ) -> Self {
        Self {
            reason,
            escalates: false,
            matched: matched.into(),
            harm,
            instead: instead.into(),
            setting: Setting::Exemption,
        }
    }

    /// The same, but a person may approve it.
    pub fn escalated(self) -> Self {
        self.escalated_if(true)
    }

    pub fn escalated_if(self, escalates: bool) -> Self {
        Self { escalates, ..self }
    }

    pub fn lifted_by(self, setting: Setting) -> Self {
        Self { setting, ..self }
    }

    pub fn unknown_target() -> Self {
        Self::new(
            Reason::TargetUnknown,
            "What this deletes or overwrites",
            "is known only at run time, so it could be anything",
            "Write the path out.",
        )
        .escalated()
    }

    /// The first that denies, or else the first.
    pub fn gravest(hazards: impl IntoIterator<Item = Self>) -> Option<Self> {
        hazards.into_iter().min_by_key(|it| it.escalates)
    }

    pub fn verdict(self) -> Verdict {
        let reason = self.reason.as_str();
        let allow = "The user can let it through with `hookcell allow`";
        let way_out = match self.setting {
            Setting::Exemption => format!("{allow}."),
            Setting::TempDirectories => {
                format!("{allow}, or add a directory above it to shell-guard's `temp_directories`.")
            }
            Setting::Disable => {
                format!("The user can add \"{reason}\" to shell-guard's `disable`.")
            }
            Setting::Person => "The user can run it in a terminal of their own.".into(),
        };
        let verdict = if self.escalates {
            Verdict::escalate(reason)
        } else {
            Verdict::deny(reason)
        };
        verdict.with_message(format!(
            "{} {}. {} {way_out}",
            self.matched, self.harm, self.instead
        ))
    }
}

impl From<Unread> for Hazard {
    fn from(unread: Unread) -> Self {
        let hazard = match unread {
            Unread::NoCommand => Self::new(
                Reason::CommandUnreadable,
                "This call of a shell tool",
                "has no command that can be checked",
                "Give it as text in `command`. If the tool takes it elsewhere, the policy needs a \
                 `[[tool]]` table.",
            ),
            Unread::Syntax => Self::new(
                Reason::CommandUnreadable,
                "This command",
                "is not valid Bash, so it cannot be checked",
                "Check its quotes and brackets.",
            ),
            Unread::Limit => Self::new(
                Reason::CommandUnreadable,
                "This command",
                "is too long or too deeply nested to check",
                "Split it up.",
            ),
            Unread::Name => Self::new(
                Reason::CommandUnknown,
                "The command's name",
                "is known only at run time, so it cannot be checked",
                "Write it out.",
            ),
            Unread::Script => Self::new(
                Reason::ScriptUnknown,
                "The inline script",
                "is known only at run time, so it cannot be checked",
                "Write it out, and pass values to it as arguments.",
            ),
            Unread::Download => Self::new(
                Reason::RunsDownload,
                "Running a download as a program",
                "gives code that nobody has read all of the user's rights",
                "Use a package manager, or save the file and read it before you run it.",
            ),
        };
        match unread {
            Unread::NoCommand | Unread::Limit => hazard.escalated().lifted_by(Setting::Disable),
            _ => hazard.escalated_if(unread != Unread::Download),
        }
    }
}
