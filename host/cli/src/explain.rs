//! `hookcell explain`: why the policy does what it does with one step.

mod changes;
mod explainer;
mod logged;
mod report;

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, bail};
use hookcell::Step;
use hookcell_adapters::{history, json};
use serde_json::value::RawValue;

pub use self::explainer::Explainer;
use self::logged::Logged;
use self::report::Report;
use crate::allow::Request;
use crate::log::Masker;
use crate::network::HttpFlag;
use crate::policy::{self, Policy};
use crate::rehearsal::{self, CALL_ID, PlaceFlags, Rehearsal};
use crate::terminal;

const EXAMPLES: &str = "\
It judges under the policy that your agent runs under, as the first step of a session that starts in
this directory. It runs nothing, changes no state, logs nothing and asks nobody. The exit code is 0
if the step would go ahead, and 1 if it would be blocked or need approval.

Examples:
  hookcell explain 'git reset --hard'
  hookcell explain 3fa9c2d1                      An id from `hookcell log`
  hookcell explain --read .env
  hookcell explain --tool mcp__bank__wire --args '{\"amount\": 900}'
  hookcell explain --text - < output.txt";

/// Show each guard's verdict on a command, a call, a text or a line of the log, and what would change it
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
#[command(group(clap::ArgGroup::new("what").required(true)))]
pub struct Args {
    /// The shell command, in single quotes or after `--`. With `-` it is read from stdin
    #[arg(group = "what")]
    command: Vec<String>,
    /// A line of the log: its id, which may also stand alone, or its JSON, or `-` for stdin
    #[arg(long, group = "what", value_name = "LINE")]
    log: Option<String>,
    /// Reading this file
    #[arg(long, group = "what", value_name = "PATH")]
    read: Option<PathBuf>,
    /// Changing this file
    #[arg(long, group = "what", value_name = "PATH")]
    write: Option<PathBuf>,
    /// A call of this tool
    #[arg(long, group = "what", value_name = "NAME")]
    tool: Option<String>,
    /// The call's arguments, or `-` for stdin [default: {}]
    #[arg(long, value_name = "JSON")]
    args: Option<String>,
    /// A text, or `-` for stdin
    #[arg(long, group = "what", allow_hyphen_values = true)]
    text: Option<String>,
    /// What the text is [default: result]
    #[arg(long = "as", value_name = "ROLE")]
    role: Option<Role>,
    #[command(flatten)]
    place: PlaceFlags,
    #[command(flatten)]
    http: HttpFlag,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Role {
    /// What a command printed
    Result,
    /// What you send to the agent
    Prompt,
    /// The agent's last message of a turn
    Answer,
}

/// A step to explain.
struct Subject {
    step: Step,
    /// What `hookcell allow` would be asked for.
    request: Option<Request>,
    /// The id of its line in the log, if the hint must name that to keep a secret off the screen.
    id: Option<String>,
}

impl Subject {
    fn new(step: Step, request: Option<Request>) -> Self {
        let id = None;
        Self { step, request, id }
    }

    fn command(command: String) -> Self {
        let step = rehearsal::shell_call(&command);
        Self::new(step, Some(Request::Command(command)))
    }

    fn file(path: String, call: fn(&str) -> Step) -> Self {
        Self::new(call(&path), Some(Request::Path(path)))
    }

    /// `origin` is what an error calls `args`.
    fn call(tool: &str, args: &str, origin: &str) -> Result<Self> {
        let args: &RawValue = serde_json::from_str(args.trim_start_matches('\u{feff}'))
            .with_context(|| format!("{origin} is not JSON"))?;
        if !args.get().starts_with('{') {
            bail!("{origin} must be a JSON object");
        }
        let step = Step::pre_tool_call(CALL_ID, tool, args);
        Ok(Self::new(step, Request::for_call(args.get())))
    }

    fn text(text: &str, role: Role) -> Self {
        let step = match role {
            Role::Result => rehearsal::shell_result(text),
            Role::Prompt => Step::input(text),
            Role::Answer => Step::output(text),
        };
        Self::new(step, None)
    }
}

impl Args {
    fn subject(&self) -> Result<Subject> {
        if self.args.is_some() && self.tool.is_none() {
            bail!("--args needs --tool");
        }
        if self.role.is_some() && self.text.is_none() {
            bail!("--as needs --text");
        }
        Ok(if let Some(path) = &self.read {
            Subject::file(rehearsal::absolute(path)?, rehearsal::read_call)
        } else if let Some(path) = &self.write {
            Subject::file(rehearsal::absolute(path)?, rehearsal::write_call)
        } else if let Some(tool) = &self.tool {
            let args = rehearsal::or_stdin(self.args.as_deref().unwrap_or("{}"))?;
            Subject::call(tool, &args, "--args")?
        } else if let Some(text) = &self.text {
            let role = self.role.unwrap_or(Role::Result);
            Subject::text(&rehearsal::or_stdin(text)?, role)
        } else {
            Subject::command(rehearsal::command_of(&self.command)?)
        })
    }
}

pub fn run(args: Args, flags: &policy::Flags) -> Result<ExitCode> {
    let place = args.place.workplace()?;
    let policy = rehearsal::read_policy(args.place.location(flags)?)?;
    let rehearsal = Rehearsal {
        flags,
        place,
        http: args.http,
    };
    args.http.warn(&policy.config);
    let line = match (&args.log, args.command.as_slice()) {
        (Some(line), _) => Some(rehearsal::or_stdin(line)?),
        (None, [word]) if history::is_id(word) => Some(word.clone()),
        _ => None,
    };
    let goes_ahead = match line {
        Some(line) => explain_line(rehearsal, &policy, &line, args.json)?,
        None => {
            let report = explain(&rehearsal, &policy, &args.subject()?)?;
            match args.json {
                true => json::write_line(&mut io::stdout(), &report)?,
                false => write!(io::stdout(), "{report}")?,
            }
            report.goes_ahead
        }
    };
    Ok(ExitCode::from(u8::from(!goes_ahead)))
}

fn explain(rehearsal: &Rehearsal<'_>, own: &Policy, subject: &Subject) -> Result<Report> {
    let policy = own.clone().in_project(rehearsal.directories())?;
    if !rehearsal.flags.given() && leaves_out_file_here(&policy) {
        let name = policy::FILE_NAME;
        terminal::note(&format!(
            "Your agent does not run under ./{name}. To try that file, add --config {name}."
        ));
    }
    report_on(rehearsal, own, &policy, subject)
}

fn leaves_out_file_here(policy: &Policy) -> bool {
    let layers = policy.config.layers();
    let mut files = layers
        .iter()
        .filter_map(|it| it.file.as_ref()?.canonicalize().ok());
    let here = Path::new(policy::FILE_NAME).canonicalize();
    here.is_ok_and(|here| !files.any(|file| file == here))
}

/// `own` is `policy` without the layers of repositories.
fn report_on(
    rehearsal: &Rehearsal<'_>,
    own: &Policy,
    policy: &Policy,
    subject: &Subject,
) -> Result<Report> {
    let judgement = rehearsal.judge_one(&policy.config, &subject.step)?;
    let changes = changes::find(rehearsal, &own.config, policy, subject, &judgement);
    Ok(Report::new(policy, &rehearsal.place, &judgement, changes))
}

/// Shows what was decided, and judges the step again if the agent's transcript still has it.
/// Returns whether it would go ahead now, or else whether it did.
fn explain_line(
    rehearsal: Rehearsal<'_>,
    policy: &Policy,
    line: &str,
    as_json: bool,
) -> Result<bool> {
    let found = logged::find(&policy.config, line)?;
    let (rehearsal, masker) = (rehearsal.at_line(&found), Masker::new(&policy.config));
    let again = |step| {
        let request = Request::for_line(&found);
        let is_plain = |request: &Request| match request {
            Request::Command(text) | Request::Path(text) => masker.show(text) == *text,
            Request::Secret(_) => false,
        };
        let id = (!request.as_ref().is_some_and(is_plain)).then(|| found.entry.id.clone());
        explain(&rehearsal, policy, &Subject { step, request, id })
    };
    let now = found.step().map(again).transpose()?;
    let (then, mut out) = (Logged::new(&found, &masker), io::stdout());
    match &now {
        _ if as_json => json::write_line(&mut out, &serde_json::json!({"then": then, "now": now}))?,
        Some(now) => write!(
            out,
            "{then}\nJudged again, under the policy as it is now:\n{now}"
        )?,
        None => writeln!(
            out,
            "{then}\nIt cannot be judged again: the log holds no payload, and no transcript has this step."
        )?,
    }
    Ok(now.map_or(then.went_ahead(), |now| now.goes_ahead))
}
