//! Judges steps as the user's hook would, with no effect: for `explain` and `allow`.

use std::path::{Component, Path, PathBuf};
use std::sync::mpsc;

use anyhow::{Context, Result, bail};
use hookcell::{Config, Event, InterceptorConfig, Layer, Mode, Outcome, Step};
use hookcell_adapters::agents::hook::{self, Workplace};
use hookcell_adapters::agents::{self, CodingAgent, Effect};
use hookcell_adapters::history::Found;
use serde::Serialize;
use serde_json::json;

use crate::network::HttpFlag;
use crate::policy::{self, Location, Policy};
use crate::{agent, terminal};

/// The id of a call that no agent made.
pub const CALL_ID: &str = "rehearsal";

/// Who is taken to act, and where.
#[derive(Default, clap::Args)]
pub struct PlaceFlags {
    /// The agent whose policy counts [default: the first that has the hook]
    #[arg(long, value_parser = agent::parser())]
    agent: Option<&'static dyn CodingAgent>,
    /// The project's root, if it is another than the one that you are in
    #[arg(long, value_name = "DIR")]
    pub project: Option<PathBuf>,
}

impl PlaceFlags {
    /// The policy that the agent runs under, unless the flags name one.
    pub fn location(&self, flags: &policy::Flags) -> Result<Location> {
        match (Location::named(flags.paths()), self.agent) {
            (Some(named), _) => Ok(named),
            (None, Some(agent)) => {
                let mut installed = policy::installed().into_iter();
                let own = installed.find(|(other, _)| other.name() == agent.name());
                own.map_or_else(Location::of_user, |(_, location)| location)
            }
            (None, None) => Location::in_force(),
        }
    }

    /// An agent that was started here, or in the project that the flag names.
    pub fn workplace(&self) -> Result<Workplace> {
        let cwd = std::env::current_dir().context("cannot tell the working directory")?;
        let real = |dir: &PathBuf| {
            let root = dir.canonicalize().ok().filter(|root| root.is_dir());
            root.with_context(|| format!("--project: {} is no directory", terminal::path(dir)))
        };
        let project = self.project.as_ref().map(real).transpose()?;
        let elsewhere = project.as_ref().filter(|root| !cwd.starts_with(root));
        let installed = || Some(policy::installed().first()?.0);
        Ok(Workplace {
            agent: self.agent.or_else(installed).unwrap_or(agents::ALL[0]),
            cwd: text(elsewhere.unwrap_or(&cwd))?,
            project: project.as_deref().map(text).transpose()?,
        })
    }
}

/// Reads the policy, and says what a failure means for the agent.
pub fn read_policy(location: Location) -> Result<Policy> {
    Policy::read(location).context("the policy does not load, so the hook blocks every step")
}

/// What becomes of a step.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Fate {
    Passes,
    Rewritten,
    Asked,
    Blocked,
}

impl Fate {
    pub fn goes_ahead(self) -> bool {
        self <= Self::Rewritten
    }

    /// To follow "it would".
    pub fn words(self) -> &'static str {
        match self {
            Self::Passes => "pass",
            Self::Rewritten => "pass, rewritten",
            Self::Asked => "need a person's approval",
            Self::Blocked => "be blocked",
        }
    }
}

/// One step under one policy.
pub struct Judgement {
    pub outcome: Outcome,
    pub fate: Fate,
    /// Every interceptor of the policy, those from its plugin directory included.
    pub guards: Vec<InterceptorConfig>,
    /// What each interceptor logged, with its error text, after its name. It can hold payload.
    pub logs: Vec<(String, String)>,
}

impl Judgement {
    /// Whether no guard was asked about the step, since one failed at the start of its session.
    pub fn failed_at_startup(&self) -> bool {
        self.outcome.answers().is_empty() && !self.fate.goes_ahead() && !self.logs.is_empty()
    }
}

pub struct Rehearsal<'a> {
    pub flags: &'a policy::Flags,
    pub place: Workplace,
    pub http: HttpFlag,
}

impl Rehearsal<'_> {
    /// The same, for the agent and the place of a line of the log.
    pub fn at_line(self, Found { entry, recovered }: &Found) -> Self {
        let agent = entry.agent.as_deref().and_then(agents::named);
        let cwd = recovered.as_ref().and_then(|step| step.cwd.clone());
        let place = Workplace {
            agent: agent.unwrap_or(self.place.agent),
            cwd: cwd.or(entry.project.clone()).unwrap_or(self.place.cwd),
            project: entry.project.clone(),
        };
        Self { place, ..self }
    }

    /// Where the agent works.
    pub fn directories(&self) -> Vec<PathBuf> {
        let project = self.place.project.iter();
        project.chain([&self.place.cwd]).map(Into::into).collect()
    }

    /// `config` with the trusted policies of the repository below it.
    pub fn in_project(&self, config: Config) -> Result<Config> {
        let found = policy::project::below(config, &self.directories());
        Ok(found.map_err(policy::complete)?.config)
    }

    /// Judges each step in a session of its own, with empty state, no log and nobody to ask.
    pub fn judge(&self, config: &Config, steps: &[Step]) -> Result<Vec<Judgement>> {
        let (log, logged) = mpsc::channel();
        let builder = self
            .flags
            .builder(self.http.rehearsal(config.clone()))
            .one_shot();
        let builder = builder.on_event(move |event| {
            if let Event::GuestLog { name, text } = event {
                log.send((name.to_owned(), text.to_owned())).ok();
            }
        });
        let runtime = hookcell::executor::single_threaded()?;
        let host = runtime.block_on(builder.load()).map_err(policy::complete)?;
        let asks = |layer: &Layer| layer.approval.resolver.is_some() && layer.mode == Mode::Enforce;
        let has_resolver = config.layers().iter().any(asks);
        let judge = |step: &Step| {
            let (outcome, effect) =
                runtime.block_on(hook::rehearse(&host, &self.place, step.clone()));
            let fate = match effect {
                _ if has_resolver && outcome.verdict().is_liftable() => Fate::Asked,
                Effect::Pass => Fate::Passes,
                Effect::Rewrite(_) => Fate::Rewritten,
                Effect::Ask(_) => Fate::Asked,
                Effect::Block => Fate::Blocked,
            };
            let logs = logged.try_iter().collect();
            Judgement {
                outcome,
                fate,
                guards: Vec::from_iter(host.interceptors().into_iter().map(|one| one.config)),
                logs,
            }
        };
        Ok(steps.iter().map(judge).collect())
    }

    pub fn judge_one(&self, config: &Config, step: &Step) -> Result<Judgement> {
        Ok(self.judge(config, std::slice::from_ref(step))?.remove(0))
    }
}

/// An agent's call of its shell.
pub fn shell_call(command: &str) -> Step {
    Step::pre_tool_call(CALL_ID, "Bash", json!({"command": command}))
}

/// An agent's call that reads a file.
pub fn read_call(path: &str) -> Step {
    Step::pre_tool_call(CALL_ID, "Read", json!({"file_path": path}))
}

/// An agent's call that changes a file.
pub fn write_call(path: &str) -> Step {
    Step::pre_tool_call(CALL_ID, "Write", json!({"file_path": path, "content": ""}))
}

/// What a command printed.
pub fn shell_result(output: &str) -> Step {
    Step::post_tool_call(CALL_ID, "Bash", json!({"command": "true"}), output, false)
}

/// A command that was given in quotes, as separate words, or as `-` for standard input.
pub fn command_of(words: &[String]) -> Result<String> {
    let command = match words {
        [whole] => or_stdin(whole)?.trim().to_owned(),
        _ => shlex::try_join(words.iter().map(String::as_str))?,
    };
    if command.is_empty() {
        bail!("the command is empty");
    }
    Ok(command)
}

/// `value`, or all of standard input if it is `-`.
pub fn or_stdin(value: &str) -> Result<String> {
    match value {
        "-" => std::io::read_to_string(std::io::stdin()).context("cannot read standard input"),
        _ => Ok(value.to_owned()),
    }
}

/// `path` as guards see it: absolute, and with its links left as they are.
pub fn absolute(path: &Path) -> Result<String> {
    let mut whole = PathBuf::new();
    for part in std::path::absolute(hookcell::resolve_path(path, Path::new(""))?)?.components() {
        match part {
            Component::ParentDir => drop(whole.pop()),
            part => whole.push(part),
        }
    }
    text(&whole)
}

fn text(path: &Path) -> Result<String> {
    let text = path.to_str().map(str::to_owned);
    text.with_context(|| format!("{} is not UTF-8", terminal::path(path)))
}
