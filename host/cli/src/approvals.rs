//! `hookcell approvals`: the approver's side of the queue.

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::{Context, Result, bail};
use console::style;
use hookcell::{
    ApprovalChoice, ApprovalEnding, ApprovalQueue, Json, PendingApproval, QueueError, StateUrl,
    describe_request, printable,
};

use crate::{policy, terminal};

const EXAMPLES: &str = r#"Give it the same configuration as the host that is asking.

Examples:
  hookcell approvals list
  hookcell approvals approve 3f9c01ab72 --by dana
  hookcell approvals approve 3f9c01ab72 --pick 1
  hookcell approvals approve 3f9c01ab72 --path '$target.amount' --value 100
  hookcell approvals reject 3f9c01ab72 --message 'Refund to the original card'"#;

/// Answer the questions in the approval queue
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(subcommand)]
    command: ApprovalsCommand,
    /// Who answers, for the audit log [default: your user name]
    #[arg(long, global = true, value_name = "NAME")]
    by: Option<String>,
}

#[derive(clap::Subcommand)]
enum ApprovalsCommand {
    /// Show each waiting action, and what approving it would overrule
    List {
        /// Print one line of JSON for each
        #[arg(long)]
        json: bool,
    },
    /// Let an action go ahead
    Approve {
        /// Its id, from `list`
        id: String,
        /// Apply the proposed rewrite with this number
        #[arg(long, value_name = "N", conflicts_with = "value")]
        pick: Option<usize>,
        /// Put this JSON in the target
        #[arg(long, value_name = "JSON", value_parser = |text: &str| Json::parse(text))]
        value: Option<Json>,
        /// Where in the target the value goes
        #[arg(long, default_value = "$target", requires = "value")]
        path: String,
    },
    /// Leave an action denied
    Reject {
        /// Its id, from `list`
        id: String,
        /// What the agent is told
        #[arg(long, value_name = "TEXT")]
        message: Option<String>,
    },
}

pub fn run(args: Args, flags: &policy::Flags) -> Result<ExitCode> {
    let mut policy = flags.policy_of_records()?;
    // Hooks and deferred questions use that file when the configuration names no place.
    let defers = policy.config.defers_questions();
    if policy.config.state.url == StateUrl::Memory
        && let Some(file) =
            hookcell::directories::state_file().filter(|file| defers || file.exists())
    {
        policy.config.state.url = StateUrl::Sqlite(file);
    }
    if policy.config.state.url == StateUrl::Memory {
        bail!(
            "{} keeps its state in memory, where no other process can see the queue: set state.url = \"sqlite:state.db\"",
            policy.origin
        );
    }
    let runtime = hookcell::executor::single_threaded()?;
    let queue = ApprovalQueue::open(&policy.config).map_err(policy::complete)?;
    let place = format!("in {}, under {}", policy.config.state.url, policy.origin);
    let (id, choice, done) = match args.command {
        ApprovalsCommand::List { json } => {
            return list(&runtime.block_on(queue.list())?, json, &place);
        }
        ApprovalsCommand::Reject { id, message } => {
            (id, ApprovalChoice::Reject(message), "Rejected")
        }
        ApprovalsCommand::Approve {
            id,
            pick,
            value,
            path,
        } => {
            let own = value.map(|value| ApprovalChoice::Replace { path, value });
            (
                id,
                own.or(pick.map(ApprovalChoice::Pick))
                    .unwrap_or(ApprovalChoice::Approve),
                "Approved",
            )
        }
    };
    let by = args.by.unwrap_or_else(hookcell::user_name);
    let answered = runtime.block_on(queue.answer_by(&id, choice, &by));
    if matches!(answered, Err(QueueError::NotWaiting))
        && let Ok(Some(ending)) = runtime.block_on(queue.ending(&id))
    {
        bail!(
            "no such approval is waiting: {}",
            printable(&describe(ending))
        );
    }
    answered.context(place)?;
    writeln!(io::stdout(), "{done} {}", printable(&id))?;
    Ok(ExitCode::SUCCESS)
}

fn describe(ending: ApprovalEnding) -> String {
    let (verb, by, at) = match ending {
        ApprovalEnding::Approved { by, at } => ("approved", by, at),
        ApprovalEnding::Rejected { by, at } => ("rejected", by, at),
        _ => return "it expired, or its asker gave up".to_owned(),
    };
    format!("{} {verb} it at {at}", by.as_deref().unwrap_or("someone"))
}

fn list(waiting: &[PendingApproval], json: bool, place: &str) -> Result<ExitCode> {
    let mut out = io::stdout().lock();
    for pending in waiting {
        if json {
            hookcell_adapters::json::write_line(&mut out, pending)?;
        } else {
            let (id, until) = (
                style(printable(&pending.id)).bold(),
                printable(&pending.expires_at),
            );
            writeln!(
                out,
                "{id}, open until {until}\n{}\n",
                describe_request(&pending.request)
            )?;
        }
    }
    if waiting.is_empty() && !json {
        terminal::note(&format!("Nothing is waiting {place}."));
    }
    Ok(ExitCode::SUCCESS)
}
