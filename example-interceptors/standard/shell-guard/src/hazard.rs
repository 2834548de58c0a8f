//! What can be wrong with a command, and what the agent is told. No message quotes the command.

use hookcell_guest::Verdict;
use shell::Unread;

#[derive(Clone, Copy)]
pub enum Hazard<'a> {
    /// With what to do instead.
    DiscardsWork(&'static str),
    /// With what to do instead.
    RewritesRemote(&'static str),
    DeletesOutside,
    WritesDisk,
    RunsDownload,
    OwnCommand,
    /// With the entry of the `deny` setting.
    Denied(&'a str),
    /// With the entry of the `escalate` setting.
    Escalated(&'a str),
    NoCommand,
    Unparsed,
    TooComplex,
    UnknownName,
    UnknownScript,
    UnknownTarget,
}

impl From<Unread> for Hazard<'_> {
    fn from(unread: Unread) -> Self {
        match unread {
            Unread::NoCommand => Self::NoCommand,
            Unread::Syntax => Self::Unparsed,
            Unread::Limit => Self::TooComplex,
            Unread::Name => Self::UnknownName,
            Unread::Script => Self::UnknownScript,
            Unread::Download => Self::RunsDownload,
        }
    }
}

impl Hazard<'_> {
    /// The first that denies, or else the first.
    pub fn gravest(hazards: impl IntoIterator<Item = Self>) -> Option<Self> {
        hazards.into_iter().min_by_key(|it| it.escalates())
    }

    fn escalates(self) -> bool {
        matches!(
            self,
            Self::Escalated(_)
                | Self::NoCommand
                | Self::Unparsed
                | Self::TooComplex
                | Self::UnknownName
                | Self::UnknownScript
                | Self::UnknownTarget
        )
    }

    pub fn verdict(self) -> Verdict {
        let (reason, message): (_, &str) = match self {
            Self::DiscardsWork(advice) => (
                "git_discards_work",
                &format!("This git command discards work. {advice}"),
            ),
            Self::RewritesRemote(advice) => (
                "git_rewrites_remote",
                &format!("This push can destroy commits on the remote. {advice}"),
            ),
            Self::DeletesOutside => (
                "deletes_outside",
                "This deletes a tree that is not the project's. Delete only below the project's \
                 root or a temp directory, or ask the user to do it.",
            ),
            Self::WritesDisk => (
                "writes_disk",
                "This writes to a disk device. Work on an image file, or ask the user to do it.",
            ),
            Self::RunsDownload => (
                "runs_download",
                "This runs code straight from the network. Use a package manager, or save the \
                 file and read it before you run it.",
            ),
            Self::OwnCommand => (
                "hookcell_command",
                "Only the user may answer approvals, or install or uninstall Hookcell. Tell them \
                 what you need.",
            ),
            Self::Denied(entry) => (
                "command_listed",
                &format!("The policy forbids `{entry}`. Find another way, or ask the user."),
            ),
            Self::Escalated(entry) => (
                "command_listed",
                &format!("The policy asks for approval of `{entry}`."),
            ),
            Self::NoCommand => (
                "command_unreadable",
                "This call of a shell tool has no command that can be checked. Give it as text in \
                 `command`. If the tool takes it elsewhere, the policy needs a `[[tool]]` table.",
            ),
            Self::Unparsed => (
                "command_unreadable",
                "This is not valid Bash, so it cannot be checked. Check its quotes and brackets.",
            ),
            Self::TooComplex => (
                "command_unreadable",
                "This command is too long or too deeply nested to check. Split it up.",
            ),
            Self::UnknownName => (
                "command_unknown",
                "The command's name is known only at run time. Write it out.",
            ),
            Self::UnknownScript => (
                "script_unknown",
                "The inline script is known only at run time. Write it out, and pass values to \
                 it as arguments.",
            ),
            Self::UnknownTarget => (
                "target_unknown",
                "What this deletes or overwrites is known only at run time. Write the path out.",
            ),
        };
        let verdict = if self.escalates() {
            Verdict::escalate(reason)
        } else {
            Verdict::deny(reason)
        };
        verdict.with_message(message)
    }
}
