//! `hookcell allow`: lets a command, a path or a made-up secret through from now on.

mod document;
mod exemption;
mod plan;
mod policy_file;

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, bail};
use hookcell::{Step, printable};
use hookcell_adapters::history;

pub use self::exemption::Request;
use self::exemption::{Exemption, Kind};
use self::plan::Plan;
use self::policy_file::PolicyFile;
use crate::policy::{self, Location};
use crate::rehearsal::{self, PlaceFlags, Rehearsal};
use crate::terminal::{self, Table};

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
    let mut rehearsal = Rehearsal { flags, place };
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
        _ => args.request()?,
    };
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

/// Whether `step` would go ahead here once `request` was allowed. It writes nothing.
pub fn would_work(
    rehearsal: &Rehearsal<'_>,
    location: &Location,
    request: &Request,
    step: &Step,
) -> bool {
    let attempt = || {
        let file = PolicyFile::read(location)?;
        let plan = Plan::make(rehearsal, &file, request, Some(&project_of(rehearsal)))?;
        let Plan::Write { text, .. } = plan else {
            return anyhow::Ok(false);
        };
        let judgement = rehearsal.judge_one(&file.config(&text)?, step)?;
        Ok(judgement.fate.goes_ahead())
    };
    attempt().unwrap_or(false)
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

fn holds_home(dir: &Path) -> bool {
    let home = std::env::home_dir().and_then(|home| home.canonicalize().ok());
    home.is_some_and(|home| home.starts_with(dir))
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
    let (text, guards) = match Plan::make(rehearsal, file, request, project)? {
        Plan::Write { text, guards } => (text, guards),
        Plan::Needless => {
            writeln!(out, "Nothing was changed: it already passes {scope}.")?;
            if matches!(request, Request::Command(word) if !word.contains(' ')) {
                terminal::note("If you meant a file or a value, use --path or --secret.");
            }
            return Ok(Some(ExitCode::SUCCESS));
        }
        Plan::Refused { objections, advice } => {
            terminal::note("Nothing was changed, since it would still not pass.");
            for objection in objections {
                terminal::note(&format!("  {objection}"));
            }
            terminal::note(advice);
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
    let entry = request.exemption(project).to_toml().to_string();
    for guard in guards {
        let line = format!("  {guard}: settings.exemption = [{entry}]");
        writeln!(out, "{}", printable(&line))?;
    }
    if project.is_some_and(|root| holds_home(Path::new(root))) {
        terminal::warn("that directory holds your home, and so every project in it");
    }
    terminal::note(
        "It counts from the agent's next step. To take it back, add --undo to this command.",
    );
    Ok(Some(ExitCode::SUCCESS))
}

/// `None` if the file has changed since it was read.
fn undo(file: &PolicyFile, request: &Request, project: Option<&str>) -> Result<Option<ExitCode>> {
    let mut document = file.document()?;
    let all = document.exemptions();
    let number = match request {
        Request::Command(digits) => digits.parse::<usize>().ok(),
        _ => None,
    };
    let wanted = request.exemption(project);
    let found = match number {
        Some(number) => all.get(number.wrapping_sub(1)),
        None => all.iter().find(|(one, _)| one.is_same(&wanted)),
    };
    let Some((found, guards)) = found else {
        let what = match number {
            Some(number) => format!("there is no number {number}"),
            None => format!("that is not among what is allowed {}", scope(project)),
        };
        terminal::note(&format!(
            "Nothing was changed: {what}. `hookcell allow --list` gives a number for --undo."
        ));
        return Ok(Some(ExitCode::FAILURE));
    };
    document.remove(|one| one.is_same(found));
    let text = document.to_string();
    file.config(&text).context("nothing was changed")?;
    if !file.write(text)? {
        return Ok(None);
    }
    let mut out = io::stdout();
    writeln!(out, "Removed from {}:", file.name())?;
    for guard in guards {
        let (kind, what, scope) = (kind(found), shown(found), scope(found.project.as_deref()));
        writeln!(out, "  {}: the {kind} {what}, {scope}", printable(guard))?;
    }
    Ok(Some(ExitCode::SUCCESS))
}

fn list(file: &PolicyFile) -> Result<ExitCode> {
    let all = file.document()?.exemptions();
    if all.is_empty() {
        terminal::note(&format!("Nothing is allowed in {}.", file.name()));
        return Ok(ExitCode::SUCCESS);
    }
    let mut table = Table::new(["#", "Where", "Guards", "Kind", "What"]).numbers(0..1);
    for (number, (one, guards)) in (1..).zip(all) {
        table.row([
            format!("{number}"),
            printable(one.project.as_deref().unwrap_or("everywhere")).into_owned(),
            printable(&guards.join(", ")).into_owned(),
            kind(&one).to_owned(),
            shown(&one),
        ]);
    }
    write!(io::stdout(), "{table}")?;
    terminal::note(&format!("These are in {}.", file.name()));
    Ok(ExitCode::SUCCESS)
}

fn kind(exemption: &Exemption) -> &'static str {
    match exemption.kind {
        Kind::Command => "command",
        Kind::Path => "path",
        Kind::Value | Kind::Sha256 => "secret",
    }
}

/// What it lets through, escaped. A secret shows as the start of its digest.
fn shown(exemption: &Exemption) -> String {
    let what = match exemption.digest() {
        Some(digest) => format!("sha256:{digest:.12}"),
        None => exemption.text.clone(),
    };
    let note = exemption.note.as_ref().map(|note| format!(" ({note})"));
    printable(&(what + &note.unwrap_or_default())).into_owned()
}
