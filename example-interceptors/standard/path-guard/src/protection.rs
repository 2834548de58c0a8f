//! What is protected, and from which uses.

use hookcell_guest::{Result, Verdict};

use crate::defaults;
use crate::path::{Path, Roots};
use crate::rule::{Fit, Rule};
use crate::settings::{OnViolation, Settings};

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
}

impl Access {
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

pub struct Protection {
    action: OnViolation,
    credentials: Vec<Rule>,
    no_credentials: Vec<Rule>,
    read_only_credentials: Vec<Rule>,
    /// With the reason that each gives.
    read_only: Vec<(Rule, &'static str)>,
    exempt: Vec<Rule>,
}

impl Protection {
    pub fn new(settings: &Settings) -> Result<Self> {
        let built_in =
            |globs: &[&'static str]| Vec::from_iter(globs.iter().map(|glob| Rule::built_in(glob)));
        let of_user = |key: &str, globs: &[String]| {
            let rules = globs.iter().map(|glob| Rule::of_user(glob));
            rules
                .collect::<Result<Vec<_>, _>>()
                .map_err(|error| format!("`{key}`: {error}"))
        };
        let mut read_only = Vec::new();
        for (paths, is_prefix) in [
            (&settings.host.paths, false),
            (&settings.host.prefixes, true),
        ] {
            for path in paths {
                read_only.push((Rule::of_host(path, is_prefix)?, "hookcell_file"));
            }
        }
        for (rules, reason) in [
            (built_in(defaults::HOOK_SETTINGS), "hook_settings"),
            (of_user("read_only", &settings.read_only)?, "read_only_path"),
        ] {
            read_only.extend(rules.into_iter().map(|rule| (rule, reason)));
        }
        let mut credentials = of_user("credentials", &settings.credentials)?;
        credentials.extend(built_in(defaults::CREDENTIALS));
        Ok(Self {
            action: settings.action,
            credentials,
            no_credentials: built_in(defaults::NO_CREDENTIALS),
            read_only_credentials: built_in(defaults::READ_ONLY_CREDENTIALS),
            read_only,
            exempt: of_user("exempt", &settings.exempt)?,
        })
    }

    /// Messages name the rule and never the path, which is payload.
    pub fn objection(&self, path: &Path, access: Access, roots: &Roots) -> Option<Verdict> {
        use Access::{Attributes, Read, ReadTree, Unknown, WriteTree};

        let is_in = |rules: &[Rule]| {
            rules
                .iter()
                .any(|rule| rule.fit(path, roots, false) == Fit::Matches)
        };
        if is_in(&self.exempt) {
            return None;
        }
        let least = match access {
            ReadTree | WriteTree | Attributes { recursive: true } => Fit::Above,
            _ => Fit::Matches,
        };
        let hits = |rule: &Rule| rule.fit(path, roots, true) >= least;
        // A sweep through all of `~` or `/etc` seldom aims at what is protected there.
        let is_sweep = least == Fit::Above && roots.is_broad(path);
        let action = |rule: &Rule| match rule.fit(path, roots, true) {
            Fit::Above if is_sweep => OnViolation::Escalate,
            _ => self.action,
        };
        let only_reads = matches!(access, Read | ReadTree);

        if !matches!(access, Attributes { .. })
            && let Some(rule) = self.credentials.iter().find(|rule| hits(rule))
            && !(is_built_in(rule)
                && (is_in(&self.no_credentials)
                    || only_reads && is_in(&self.read_only_credentials)))
        {
            return Some(action(rule).verdict("credential_path").with_message(format!(
                "This reaches credentials (`{}`). Name only the files that you need, use an \
                 example file, or ask the user to do this step.",
                rule.written
            )));
        }
        if only_reads {
            return None;
        }
        let (rule, reason) = self.read_only.iter().find(|(rule, _)| hits(rule))?;
        let (action, verb) = match access {
            Unknown => (OnViolation::Escalate, "may change"),
            _ => (action(rule), "would change"),
        };
        Some(action.verdict(reason).with_message(format!(
            "This {verb} a protected file. You may read it; tell the user what should change in `{}`.",
            rule.written
        )))
    }
}

/// What the user protects stays protected, whatever it is called.
fn is_built_in(rule: &Rule) -> bool {
    matches!(rule.written, std::borrow::Cow::Borrowed(_))
}
