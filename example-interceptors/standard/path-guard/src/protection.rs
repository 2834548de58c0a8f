//! What is protected, and from which uses.

use std::cell::LazyCell;

use hookcell_guest::{Result, Verdict};

use crate::path::{Path, Roots};
use crate::rule::{Fit, Rule};
use crate::settings::{OnViolation, Settings};
use crate::{defaults, entry, message};

/// What a call does to a path.
#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    Read,
    /// Also reads everything below it.
    ReadTree,
    Write,
    /// Also changes or removes everything below it.
    WriteTree,
    /// Changes its mode, owner or times, and neither shows nor changes what it holds.
    Attributes {
        recursive: bool,
    },
    /// Hands it to a program that is not known.
    Unknown,
    /// Reads it, and shows nothing of what it holds, as `ssh -i` and `wc` do.
    Use,
    /// Hands it to a program as that program's settings, which it may also change.
    Configure,
    /// Puts its variables into the environment.
    Load,
    /// Loads it, and prints the environment.
    Printed,
    /// Makes it if it is missing, and otherwise leaves what it holds.
    Create,
}

impl Access {
    fn only_reads(self) -> bool {
        matches!(
            self,
            Self::Read | Self::ReadTree | Self::Use | Self::Load | Self::Printed
        )
    }

    /// The same, of a directory and all that it holds.
    pub fn throughout(self) -> Self {
        match self {
            Self::Read => Self::ReadTree,
            Self::Write => Self::WriteTree,
            Self::Attributes { .. } => Self::Attributes { recursive: true },
            _ => self,
        }
    }
}

/// Whether an exemption covers a path.
#[derive(Clone, Copy, PartialEq)]
pub enum Exempt {
    No,
    /// It names a directory above it.
    ByDirectory,
    /// It names the path, or the command that uses it.
    Itself,
}

impl Exempt {
    /// Whoever lets the agent into a directory does not mean it to switch the guards off.
    fn lifts(self, reason: &str) -> bool {
        match reason {
            "hookcell_file" => false,
            "hook_settings" => self == Self::Itself,
            _ => self != Self::No,
        }
    }
}

/// Parsed on first use, since many calls name no path, or only read.
type BuiltIn = LazyCell<Vec<Rule>>;

pub struct Protection {
    action: OnViolation,
    allow_use: bool,
    pub allow_unreadable: bool,
    user_credentials: Vec<Rule>,
    credentials: BuiltIn,
    named_credentials: BuiltIn,
    no_credentials: BuiltIn,
    read_only_credentials: BuiltIn,
    host_files: Vec<Rule>,
    hook_settings: BuiltIn,
    user_read_only: Vec<Rule>,
    exempt: Vec<Rule>,
}

impl Protection {
    pub fn new(settings: &Settings) -> Result<Self> {
        let of_user = |key: &str, globs: &[String]| {
            let rules = globs.iter().map(|glob| entry::rules(glob));
            rules
                .collect::<Result<Vec<_>, _>>()
                .map(|rules| Vec::from_iter(rules.into_iter().flatten()))
                .map_err(|error| format!("`{key}`: {error}"))
        };
        let mut host_files = Vec::new();
        for (paths, is_prefix) in [
            (&settings.host.paths, false),
            (&settings.host.prefixes, true),
        ] {
            for path in paths {
                host_files.push(Rule::of_host(path, is_prefix)?);
            }
        }
        Ok(Self {
            action: settings.action,
            allow_use: settings.allow_use.unwrap_or(true),
            allow_unreadable: settings.allow_unreadable,
            host_files,
            hook_settings: LazyCell::new(|| built_in(defaults::HOOK_SETTINGS)),
            user_read_only: of_user("read_only", &settings.read_only)?,
            user_credentials: of_user("credentials", &settings.credentials)?,
            credentials: LazyCell::new(|| built_in(defaults::CREDENTIALS)),
            named_credentials: LazyCell::new(|| built_in(defaults::NAMED_CREDENTIALS)),
            no_credentials: LazyCell::new(|| built_in(defaults::NO_CREDENTIALS)),
            read_only_credentials: LazyCell::new(|| built_in(defaults::READ_ONLY_CREDENTIALS)),
            exempt: of_user("exempt", &settings.exempt)?,
        })
    }

    pub fn objection(
        &self,
        path: &Path,
        access: Access,
        roots: &Roots,
        exempt: Exempt,
    ) -> Option<Verdict> {
        if is_in(&self.exempt, path, roots) {
            return None;
        }
        let for_credentials = match exempt {
            Exempt::No => self.for_credentials(path, access, roots),
            _ => None,
        };
        for_credentials.or_else(|| self.for_read_only(path, access, roots, exempt))
    }

    fn for_credentials(&self, path: &Path, access: Access, roots: &Roots) -> Option<Verdict> {
        if matches!(access, Access::Attributes { .. }) {
            return None;
        }
        let named = || {
            let is_named = |rule: &&Rule| rule.matches(path, roots, false);
            Some((self.named_credentials.iter().find(is_named)?, Fit::Matches))
        };
        let (rule, fit) = (self.user_credentials.iter().chain(&*self.credentials))
            .find_map(|rule| Some((rule, reached(rule, path, access, roots)?)))
            .or_else(named)?;
        let is_harmless = is_in(&self.no_credentials, path, roots)
            || access.only_reads() && is_in(&self.read_only_credentials, path, roots)
            || path.is_env_file()
                && (access == Access::Create || access == Access::Write && roots.is_scratch(path));
        if is_built_in(rule) && is_harmless {
            return None;
        }
        let is_use = match access {
            Access::Use | Access::Configure => true,
            // A shell prints the lines of any other file in its errors.
            Access::Load => path.is_env_file() || !is_built_in(rule),
            _ => false,
        };
        let message = match is_use {
            true if self.allow_use => return None,
            true => message::credential_use(&rule.written),
            false => message::credential(&rule.written, access, fit == Fit::Above),
        };
        let verdict = self.action(path, fit, roots).verdict("credential_path");
        Some(verdict.with_message(message))
    }

    fn for_read_only(
        &self,
        path: &Path,
        access: Access,
        roots: &Roots,
        exempt: Exempt,
    ) -> Option<Verdict> {
        if access.only_reads() {
            return None;
        }
        let is_workflows =
            (path.0.last()).is_some_and(|it| *it.text == *defaults::WORKFLOW_DIRECTORY);
        let is_spared = |rule: &Rule| {
            is_workflows
                && is_built_in(rule)
                && rule.written.starts_with(defaults::WORKFLOW_DIRECTORY)
        };
        let lists = [
            (&self.host_files, "hookcell_file"),
            (&*self.hook_settings, "hook_settings"),
            (&self.user_read_only, "read_only_path"),
        ];
        let (rule, reason, fit) = (lists.into_iter())
            .filter(|(_, reason)| !exempt.lifts(reason))
            .flat_map(|(rules, reason)| rules.iter().map(move |rule| (rule, reason)))
            .filter(|(rule, _)| !is_spared(rule))
            .find_map(|(rule, reason)| Some((rule, reason, reached(rule, path, access, roots)?)))?;
        let is_certain = !matches!(access, Access::Unknown | Access::Configure);
        let action = if is_certain {
            self.action(path, fit, roots)
        } else {
            OnViolation::Escalate
        };
        let message = message::read_only(&rule.written, reason, is_certain);
        Some(action.verdict(reason).with_message(message))
    }

    /// A sweep through all of `~` or `/etc` seldom aims at what is protected there.
    fn action(&self, path: &Path, fit: Fit, roots: &Roots) -> OnViolation {
        if fit == Fit::Above && roots.is_broad(path) {
            OnViolation::Escalate
        } else {
            self.action
        }
    }
}

fn built_in(globs: &[&'static str]) -> Vec<Rule> {
    globs.iter().map(|glob| Rule::built_in(glob)).collect()
}

fn is_in(rules: &[Rule], path: &Path, roots: &Roots) -> bool {
    (rules.iter()).any(|rule| rule.matches(path, roots, false))
}

/// How the path stands to the rule, if the access reaches what the rule protects.
fn reached(rule: &Rule, path: &Path, access: Access, roots: &Roots) -> Option<Fit> {
    match access {
        Access::ReadTree | Access::WriteTree | Access::Attributes { recursive: true } => {
            Some(rule.fit(path, roots, true)).filter(|&fit| fit != Fit::Apart)
        }
        _ => rule.matches(path, roots, true).then_some(Fit::Matches),
    }
}

/// What the user protects stays protected, whatever it is called.
fn is_built_in(rule: &Rule) -> bool {
    matches!(rule.written, std::borrow::Cow::Borrowed(_))
}
