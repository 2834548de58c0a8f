//! `hookcell allow`: lets a command, a path or a made-up secret through from now on.

mod document;
mod exemption;
mod listing;
mod plan;
mod policy_file;

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, bail};
use hookcell::{Step, printable};
use hookcell_adapters::history;

pub use self::document::Document;
pub use self::exemption::Request;
pub use self::listing::describe;
use self::listing::{list, undo};
use self::plan::Plan;
pub use self::plan::forbids;
pub use self::policy_file::PolicyFile;
use crate::network::HttpFlag;
use crate::policy::project::holds_home;
use crate::policy::{self, Location};
use crate::rehearsal::{self, PlaceFlags, Rehearsal};
use crate::terminal;

const EXAMPLES: &str = "\
It edits the policy that your agent runs under, and only if the thing then passes. The project is
the Git repository that you are in, else this directory. The exit code is 1 if a guard still objects,
or if there is nothing to undo.

Examples:
  hookcell allow '$PYTHON -m pytest'
  hookcell allow --everywhere 'git clean -fdx'
  hookcell allow 3fa9c2d1                        An id from `hookcell log`
  hookcell allow --path .env.test
  hookcell allow --secret -                      Read a made-up value from stdin
  hookcell allow --list
  hookcell allow --undo '$PYTHON -m pytest'";

/// Let a command, a path or a made-up secret through, in this project or everywhere
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
#[command(group(clap::ArgGroup::new("what").required(true)))]
pub struct Args {
    /// The shell command, in single quotes or after `--`. With `-` it is read from stdin. Or the id
    /// of a call in `hookcell log`
    #[arg(group = "what")]
    command: Vec<String>,
    /// A file, or a directory and all below it, to be read and changed
    #[arg(long, group = "what")]
    path: Option<PathBuf>,
    /// A made-up value that is taken for a secret. Only its SHA-256 is written
    #[arg(long, group = "what", value_name = "VALUE", allow_hyphen_values = true)]
    secret: Option<String>,
    /// Show all that is allowed, with a number for each
    #[arg(long, group = "what", conflicts_with_all = ["undo", "everywhere"])]
    list: bool,
    /// Take back what was allowed: give the same arguments again, or its number in --list
    #[arg(long)]
    undo: bool,
    /// In every project
    #[arg(long, conflicts_with = "project")]
    everywhere: bool,
    #[command(flatten)]
    place: PlaceFlags,
    #[command(flatten)]
    http: HttpFlag,
}

impl Args {
    fn request(&self) -> Result<Request> {
        Ok(match (&self.path, &self.secret) {
            (Some(path), _) => Request::Path(rehearsal::absolute(path)?),
            (_, Some(value)) => match rehearsal::or_stdin(value)?.trim() {
                "" => bail!("the secret is empty"),
                value => Request::Secret(value.to_owned()),
            },
            _ => Request::Command(rehearsal::command_of(&self.command)?),
        })
    }
}

pub fn run(args: Args, flags: &policy::Flags) -> Result<ExitCode> {
    let location = args.place.location(flags)?;
    if args.list {
        return list(&PolicyFile::read(&location)?);
    }
    let place = args.place.workplace()?;
    let mut rehearsal = Rehearsal {
        flags,
        place,
        http: args.http,
    };
    let request = match args.command.as_slice() {
        [id] if history::is_id(id) => {
            let config = rehearsal::read_policy(location.clone())?.config;
            let found = history::find(&config, id).map_err(anyhow::Error::msg)?;
            if args.place.project.is_none() {
                rehearsal = rehearsal.at_line(&found);
            }
            Request::for_line(&found).context(
                "that line is about no command or file that a transcript still has: give it yourself",
            )?
        }
        _ if args.undo => args.request()?,
        _ => meant(&rehearsal, &location, args.request()?)?,
    };
    if let (false, Ok(policy)) = (args.undo, rehearsal::read_policy(location.clone())) {
        args.http.warn(&policy.config);
    }
    let project = (!args.everywhere).then(|| project_of(&rehearsal));
    // Another `allow` may write between our reading and our writing. Then we start again.
    loop {
        let file = PolicyFile::read(&location)?;
        let done = match args.undo {
            true => undo(&file, &request, project.as_deref())?,
            false => add(&rehearsal, &file, &request, project.as_deref())?,
        };
        if let Some(code) = done {
            return Ok(code);
        }
    }
}

/// A lone word that is given as a command is a secret if it looks like one, and a file if it could
/// be run but not read.
fn meant(rehearsal: &Rehearsal<'_>, location: &Location, request: Request) -> Result<Request> {
    let Some(word) = request.lone_word() else {
        return Ok(request);
    };
    if plan::holds_a_secret(rehearsal, word)? {
        return Ok(Request::Secret(word.to_owned()));
    }
    let Ok(path) = rehearsal::absolute(Path::new(word)) else {
        return Ok(request);
    };
    let file = PolicyFile::read(location)?;
    let config = rehearsal.in_project(file.config(&file.document()?.to_string())?)?;
    let steps = [rehearsal::shell_call(word), rehearsal::read_call(&path)];
    let judged = rehearsal.judge(&config, &steps)?;
    let is_file = judged[0].fate.goes_ahead() && !judged[1].fate.goes_ahead();
    Ok(if is_file {
        Request::Path(path)
    } else {
        request
    })
}

/// Whether `step` would go ahead here once `request` was allowed. It writes nothing. The error has a
/// sentence on each layer that stands in the way.
pub fn would_work(
    rehearsal: &Rehearsal<'_>,
    location: &Location,
    request: &Request,
    step: &Step,
) -> Result<(), Vec<String>> {
    let attempt = || {
        let file = PolicyFile::read(location)?;
        let plan = Plan::make(rehearsal, &file, request, Some(&project_of(rehearsal)))?;
        anyhow::Ok(match plan {
            Plan::Write { text, .. } => {
                let config = rehearsal.in_project(file.config(&text)?)?;
                let passes = rehearsal.judge_one(&config, step)?.fate.goes_ahead();
                passes.then_some(()).ok_or_else(Vec::new)
            }
            Plan::Refused { forbidden, .. } => Err(forbidden),
            Plan::Needless => Err(Vec::new()),
        })
    };
    attempt().unwrap_or(Err(Vec::new()))
}

/// The project that was named, else the repository around the working directory, else that directory.
fn project_of(rehearsal: &Rehearsal<'_>) -> String {
    let cwd = Path::new(&rehearsal.place.cwd);
    // A home directory that is a repository of dotfiles is no project.
    let mut candidates = cwd.ancestors().take_while(|dir| !holds_home(dir));
    let root = candidates.find(|dir| dir.join(".git").exists());
    let found = || root.unwrap_or(cwd).to_string_lossy().into_owned();
    rehearsal.place.project.clone().unwrap_or_else(found)
}

fn scope(project: Option<&str>) -> String {
    project.map_or("everywhere".to_owned(), |root| {
        format!("in {}", printable(root))
    })
}

/// `None` if the file has changed since it was read.
fn add(
    rehearsal: &Rehearsal<'_>,
    file: &PolicyFile,
    request: &Request,
    project: Option<&str>,
) -> Result<Option<ExitCode>> {
    let (mut out, scope) = (io::stdout(), scope(project));
    let (text, added) = match Plan::make(rehearsal, file, request, project)? {
        Plan::Write { text, added } => (text, added),
        Plan::Needless => {
            writeln!(out, "Nothing was changed: it already passes {scope}.")?;
            if request.lone_word().is_some() {
                terminal::note("If you meant a file or a value, use --path or --secret.");
            }
            return Ok(Some(ExitCode::SUCCESS));
        }
        Plan::Refused {
            objections,
            forbidden,
            advice,
        } => {
            terminal::note("Nothing was changed, since it would still not pass.");
            for objection in objections {
                terminal::note(&format!("  {objection}"));
            }
            forbidden.iter().for_each(|why| terminal::note(why));
            if forbidden.is_empty() {
                terminal::note(advice);
            }
            return Ok(Some(ExitCode::FAILURE));
        }
    };
    if !file.write(text)? {
        return Ok(None);
    }
    let name = file.name();
    match file.is_new() {
        true => writeln!(
            out,
            "Allowed {scope}. Made {name} with the default guards, and added:"
        )?,
        false => writeln!(out, "Allowed {scope}. Added to {name}:")?,
    }
    for line in added {
        writeln!(out, "  {}", printable(&line))?;
    }
    if project.is_some_and(|root| holds_home(Path::new(root))) {
        terminal::warn("that directory holds your home, and so every project in it");
    }
    if matches!(request, Request::Path(path) if holds_home(Path::new(path))) {
        terminal::warn("that path holds your home, and so all of your credentials");
    }
    terminal::note(
        "It counts from the agent's next step. To take it back, add --undo to this command.",
    );
    Ok(Some(ExitCode::SUCCESS))
}
