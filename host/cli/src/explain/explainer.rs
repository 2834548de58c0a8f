//! `explain` for the console, whose steps come from a form and not from flags.

use std::path::Path;

use anyhow::{Context, Result, bail};
use hookcell_adapters::agents::hook::Workplace;
use hookcell_adapters::console::{Explain, Trial, TrialKind};
use serde_json::value::{RawValue, to_raw_value};

use super::{Role, Subject, report_on};
use crate::network::HttpFlag;
use crate::policy::{self, Location, Policy};
use crate::rehearsal::{self, PlaceFlags, Rehearsal};

/// Judges each trial under the policy as its files are by then, with no network.
pub struct Explainer {
    flags: policy::Flags,
    location: Location,
    place: Workplace,
    /// A hook adds the trusted policies of the repository, and a server does not.
    in_repository: bool,
}

impl Explainer {
    /// Under the policy of the user's agent.
    pub fn for_hook(flags: &policy::Flags, place: &PlaceFlags) -> Result<Self> {
        Ok(Self {
            flags: flags.clone(),
            location: place.location(flags)?,
            place: place.workplace()?,
            in_repository: true,
        })
    }

    /// Under the policy of `serve` or `gateway`.
    pub fn for_server(flags: &policy::Flags) -> Result<Self> {
        Ok(Self {
            flags: flags.clone(),
            location: flags.location()?,
            place: PlaceFlags::default().workplace()?,
            in_repository: false,
        })
    }

    /// The policy with all its layers.
    pub fn policy(&self) -> Result<Policy> {
        self.stacked(Policy::read(self.location.clone())?)
    }

    pub fn into_function(mut self) -> Box<Explain> {
        // What guests log can hold payload, which a server's own log must not.
        self.flags.verbose = false;
        Box::new(move |trial| self.explain(trial).map_err(|error| format!("{error:#}")))
    }

    fn rehearsal(&self) -> Rehearsal<'_> {
        Rehearsal {
            flags: &self.flags,
            place: self.place.clone(),
            http: HttpFlag::default(),
        }
    }

    fn stacked(&self, own: Policy) -> Result<Policy> {
        match self.in_repository {
            true => own.in_project(self.rehearsal().directories()),
            false => Ok(own),
        }
    }

    fn explain(&self, trial: Trial) -> Result<Box<RawValue>> {
        let subject = self.subject(trial)?;
        let own = Policy::read(self.location.clone()).context("the policy does not load")?;
        let policy = self.stacked(own.clone())?;
        let report = report_on(&self.rehearsal(), &own, &policy, &subject)?;
        Ok(to_raw_value(&report)?)
    }

    fn subject(&self, Trial { kind, text, tool }: Trial) -> Result<Subject> {
        let trimmed = text.trim();
        let path = || {
            let base = Path::new(&self.place.cwd);
            rehearsal::absolute(&hookcell::resolve_path(Path::new(trimmed), base)?)
        };
        Ok(match kind {
            TrialKind::Tool => {
                let tool = tool.filter(|name| !name.trim().is_empty());
                let tool = tool.context("name the tool")?;
                let args = if trimmed.is_empty() { "{}" } else { trimmed };
                Subject::call(tool.trim(), args, "the tool's input")?
            }
            _ if trimmed.is_empty() => bail!("there is nothing to try"),
            TrialKind::Command => Subject::command(trimmed.to_owned()),
            TrialKind::Read => Subject::file(path()?, rehearsal::read_call),
            TrialKind::Write => Subject::file(path()?, rehearsal::write_call),
            TrialKind::Result => Subject::text(&text, Role::Result),
            TrialKind::Prompt => Subject::text(&text, Role::Prompt),
            TrialKind::Answer => Subject::text(&text, Role::Answer),
        })
    }
}
