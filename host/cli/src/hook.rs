//! `hookcell hook`: one process for each event of a coding agent.
//!
//! Both agents run the tool when a hook crashes, times out or prints something unexpected. So every
//! path through here, our own failures included, ends in a reply that the agent obeys.

mod claude_code;
mod codex;
mod event;
mod reply;
mod shape;
pub mod view;

use std::io::{self, Read, Write};
use std::panic::{self, AssertUnwindSafe};
use std::process::ExitCode;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use hookcell::{Agent, Event as HostEvent, printable};

use self::event::Event;
use self::reply::{Reply, Ruling};
use crate::policy;

/// The time limit that `install` gives the agent, in seconds.
pub const AGENT_TIMEOUT_SECONDS: u64 = 60;
/// Our own limit lies this far below the agent's, and an approver's this far below ours.
pub const MARGIN: Duration = Duration::from_secs(3);
/// Far above any context limit, so that even an output that is too large can be withheld.
const MAX_EVENT: u64 = 512 << 20;

const EXAMPLES: &str = "\
`hookcell install` sets this up. It reads --config, else ~/.config/hookcell/hookcell.toml, else the
built-in policy, and never a file in the agent's working directory.

Example:
  hookcell hook claude-code < event.json";

/// A coding agent that has hooks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum CodingAgent {
    ClaudeCode,
    Codex,
}

impl CodingAgent {
    pub fn name(self) -> &'static str {
        match self {
            Self::ClaudeCode => "claude-code",
            Self::Codex => "codex",
        }
    }
}

/// Answer one hook event of a coding agent, from stdin
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    agent: CodingAgent,
    /// Deny after this long. Keep it below the hook's timeout in the agent's settings
    #[arg(long, value_name = "MS", default_value_t = 1000 * (AGENT_TIMEOUT_SECONDS - MARGIN.as_secs()) as u32)]
    deadline_ms: u32,
}

/// What the main thread shares with the one that watches the deadline.
struct Exchange {
    agent: CodingAgent,
    event: OnceLock<Event>,
    /// Held by whichever replies, until the process ends.
    turn: Mutex<()>,
}

impl Exchange {
    fn finish(&self, ruling: Ruling) -> ! {
        let _turn = self.turn.lock();
        let reply = match (self.event.get(), self.agent) {
            (Some(event), CodingAgent::ClaudeCode) => claude_code::reply(event, &ruling),
            (Some(event), CodingAgent::Codex) => codex::reply(event, &ruling),
            (None, _) => Reply::Refuse(ruling.text),
        };
        let refusal = match reply {
            Reply::Json(members) if members.is_empty() => None,
            Reply::Json(members) => {
                let written = crate::terminal::json_line(&mut io::stdout(), &members)
                    .and_then(|()| io::stdout().flush());
                written
                    .err()
                    .map(|error| format!("Hookcell could not reply: {error}"))
            }
            Reply::Refuse(text) => Some(text),
        };
        // Codex takes exit code 2 as a deny only with text on stderr.
        let code = refusal.map_or(0, |text| writeln!(io::stderr(), "{text}").map_or(2, |()| 2));
        std::process::exit(code)
    }
}

pub fn run(args: Args, flags: &policy::Flags) -> Result<ExitCode> {
    let (start, limit) = (
        Instant::now(),
        Duration::from_millis(args.deadline_ms.into()),
    );
    let exchange = Arc::new(Exchange {
        agent: args.agent,
        event: OnceLock::new(),
        turn: Mutex::new(()),
    });
    // A thread, since reading and compiling block, and no timer would fire meanwhile.
    let watched = Arc::clone(&exchange);
    std::thread::Builder::new().spawn(move || {
        std::thread::sleep(limit);
        watched.finish(Ruling::failure(&format!(
            "it took longer than {} ms",
            limit.as_millis()
        )))
    })?;

    let ruling =
        match panic::catch_unwind(AssertUnwindSafe(|| judge(&exchange, flags, start + limit))) {
            Ok(Ok(ruling)) => ruling,
            Ok(Err(error)) => Ruling::failure(&format!("{error:#}")),
            Err(_) => Ruling::failure("it panicked"),
        };
    exchange.finish(ruling)
}

fn judge(exchange: &Exchange, flags: &policy::Flags, deadline: Instant) -> Result<Ruling> {
    let mut text = String::new();
    io::stdin()
        .take(MAX_EVENT)
        .read_to_string(&mut text)
        .context("the event cannot be read")?;
    ensure!(
        (text.len() as u64) < MAX_EVENT,
        "the event is larger than {} MiB",
        MAX_EVENT >> 20
    );
    let event = Event::parse(&text)?;
    let event = exchange.event.get_or_init(|| event);
    let Some(step) = event.step()? else {
        return Ok(Ruling::default());
    };

    let mut config = policy::across_processes(flags.user_policy()?.config)?;
    let left = deadline.saturating_duration_since(Instant::now());
    config.approval.timeout = config.approval.timeout.min(left - MARGIN.min(left / 4));
    let faults = Arc::new(Mutex::new(Vec::new()));
    let heard = Arc::clone(&faults);
    let builder = flags
        .builder(config)
        .one_shot()
        .annotator(view::annotate)
        .on_event(move |event| {
            if let (HostEvent::Fault { text }, Ok(mut faults)) = (event, heard.lock()) {
                faults.push(printable(text).into_owned());
            }
        });

    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()?;
    let host = runtime.block_on(builder.load()).map_err(policy::complete)?;
    let name = exchange.agent.name();
    let session = host.stored_session(Agent::new(name, name), event.session_id()?);
    let outcome = runtime.block_on(async {
        let outcome = session.emit_adapted(step).await;
        // Lets a question that ran out of time take itself off the queue.
        if outcome.record().resolved_by.is_some() {
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
        outcome
    });
    let ruling = Ruling::of(
        &outcome,
        &faults
            .lock()
            .map(|faults| faults.clone())
            .unwrap_or_default(),
    );
    // The process is about to end, and taking stores and threads apart would only delay the agent.
    std::mem::forget((session, host, runtime));
    Ok(ruling)
}
