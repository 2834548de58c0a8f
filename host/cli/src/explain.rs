//! `hookcell explain`: why the policy does what it does with one step.

mod changes;
mod report;

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, bail};
use hookcell::Step;
use serde_json::value::RawValue;

use self::report::Report;
use crate::allow::Request;
use crate::policy::{self, Location};
use crate::rehearsal::{self, CALL_ID, PlaceFlags, Rehearsal};

const EXAMPLES: &str = "\
It judges under the policy that your agent runs under, as the first step of a session that starts in
this directory. It runs nothing, changes no state, logs nothing and asks nobody. The exit code is 0
if the step would go ahead, and 1 if it would be blocked or need approval.

Examples:
  hookcell explain 'git reset --hard'
  hookcell explain --read .env
  hookcell explain --tool mcp__bank__wire --args '{\"amount\": 900}'
  hookcell explain --text - < output.txt";

/// Show each guard's verdict on a command, a tool call or a text, and what would change it
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
#[command(group(clap::ArgGroup::new("what").required(true)))]
pub struct Args {
    /// The shell command, in single quotes or after `--`. With `-` it is read from stdin
    #[arg(group = "what")]
    command: Vec<String>,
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
}

impl Args {
    fn subject(&self) -> Result<Subject> {
        if self.args.is_some() && self.tool.is_none() {
            bail!("--args needs --tool");
        }
        if self.role.is_some() && self.text.is_none() {
            bail!("--as needs --text");
        }
        let (step, request) = if let Some(path) = self.read.as_ref().or(self.write.as_ref()) {
            let path = rehearsal::absolute(path)?;
            let step = match self.read {
                Some(_) => rehearsal::read_call(&path),
                None => rehearsal::write_call(&path),
            };
            (step, Some(Request::Path(path)))
        } else if let Some(tool) = &self.tool {
            let args = rehearsal::or_stdin(self.args.as_deref().unwrap_or("{}"))?;
            let args: &RawValue = serde_json::from_str(args.trim_start_matches('\u{feff}'))
                .context("--args is not JSON")?;
            if !args.get().starts_with('{') {
                bail!("--args must be a JSON object");
            }
            (
                Step::pre_tool_call(CALL_ID, tool, args),
                request_for(args.get()),
            )
        } else if let Some(text) = &self.text {
            let text = rehearsal::or_stdin(text)?;
            let step = match self.role.unwrap_or(Role::Result) {
                Role::Result => rehearsal::shell_result(&text),
                Role::Prompt => Step::input(text),
                Role::Answer => Step::output(text),
            };
            (step, None)
        } else {
            let command = rehearsal::command_of(&self.command)?;
            (
                rehearsal::shell_call(&command),
                Some(Request::Command(command)),
            )
        };
        Ok(Subject { step, request })
    }
}

/// A guess at what to allow for a call with these arguments. It is tried before it is offered.
fn request_for(args: &str) -> Option<Request> {
    let args: serde_json::Value = serde_json::from_str(args).ok()?;
    let text = |keys: &[&str]| keys.iter().find_map(|key| args[key].as_str());
    let path = || rehearsal::absolute(text(&["file_path", "path"])?.as_ref()).ok();
    let command = text(&["command", "cmd"]).map(|command| Request::Command(command.to_owned()));
    command.or_else(|| path().map(Request::Path))
}

pub fn run(args: Args, flags: &policy::Flags) -> Result<ExitCode> {
    let place = args.place.workplace()?;
    let location = args.place.location(flags)?;
    let report = explain(&Rehearsal { flags, place }, location, &args.subject()?)?;
    match args.json {
        true => writeln!(io::stdout(), "{}", serde_json::to_string(&report)?)?,
        false => write!(io::stdout(), "{report}")?,
    }
    Ok(ExitCode::from(u8::from(!report.goes_ahead)))
}

fn explain(rehearsal: &Rehearsal<'_>, location: Location, subject: &Subject) -> Result<Report> {
    let policy = rehearsal::read_policy(location)?;
    let judgement = rehearsal.judge_one(&policy.config, &subject.step)?;
    let changes = changes::find(rehearsal, &policy, subject, &judgement);
    Ok(Report::new(&policy, &rehearsal.place, &judgement, changes))
}
