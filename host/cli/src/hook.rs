//! `hookcell hook`: one process for each event of a coding agent.
//!
//! Both agents run the tool when a hook crashes, times out or prints something unexpected. So every
//! path through here, our own failures included, ends in a reply that the agent obeys.

#[path = "../../adapters/src/agents/claude_code/reply.rs"]
mod claude_code;
#[path = "../../adapters/src/agents/codex/reply.rs"]
mod codex;
#[path = "../../adapters/src/agents/claude_style/event.rs"]
mod event;
#[path = "../../adapters/src/agents/hook/judge.rs"]
mod judge;
mod mark;
#[path = "../../adapters/src/agents/claude_style/reply.rs"]
mod reply;
#[path = "../../adapters/src/agents/directive.rs"]
mod ruling;
#[path = "../../adapters/src/agents/claude_code/shape.rs"]
mod shape;

use std::io::{self, Write};
use std::panic::{self, AssertUnwindSafe};
use std::process::ExitCode;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use anyhow::Result;

use self::event::Event;
use self::reply::Reply;
use self::ruling::Ruling;
use crate::policy;

/// The time limit that `install` gives the agent, in seconds.
pub const AGENT_TIMEOUT_SECONDS: u32 = 60;
/// Our own limit lies this far below the agent's, and an approver's this far below ours.
const MARGIN: Duration = Duration::from_secs(3);
/// Our own limit, unless `--deadline-ms` gives one.
pub const DEFAULT_DEADLINE_MS: u32 = deadline_ms(AGENT_TIMEOUT_SECONDS);

/// Our own limit, where the agent waits this many seconds.
pub const fn deadline_ms(agent_timeout: u32) -> u32 {
    1000 * (agent_timeout - MARGIN.as_secs() as u32)
}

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
    /// Its name in a sentence.
    pub fn title(self) -> &'static str {
        match self {
            Self::ClaudeCode => "Claude Code",
            Self::Codex => "Codex",
        }
    }

    /// Its name on the command line and in contexts.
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
    #[arg(long, value_name = "MS", default_value_t = DEFAULT_DEADLINE_MS)]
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
            (None, _) => Reply::Refuse(ruling.text.clone()),
        };
        let refusal = match reply {
            Reply::Json(members) if members.is_empty() => None,
            Reply::Json(members) => {
                let written = hookcell_adapters::json::write_line(&mut io::stdout(), &members)
                    .and_then(|()| io::stdout().flush());
                written
                    .err()
                    .map(|error| format!("Hookcell could not reply: {error}"))
            }
            Reply::Refuse(text) => Some(text),
        };
        // Codex takes exit code 2 as a deny only with text on stderr.
        if let Some(text) = refusal {
            writeln!(io::stderr(), "{text}").ok();
            std::process::exit(2)
        }
        if let (Some(event), CodingAgent::ClaudeCode) = (self.event.get(), self.agent) {
            claude_code::answered(event, &ruling);
        }
        std::process::exit(0)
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

    exchange.finish(denying_failures(|| {
        let event = Event::read(io::stdin());
        if exchange.agent == CodingAgent::ClaudeCode {
            claude_code::received(&event);
        }
        let event = exchange.event.get_or_init(|| event);
        judge::judge(exchange.agent, event, flags, start + limit)
    }))
}

fn denying_failures(judge: impl FnOnce() -> Result<Ruling>) -> Ruling {
    match panic::catch_unwind(AssertUnwindSafe(judge)) {
        Ok(Ok(ruling)) => ruling,
        Ok(Err(error)) => Ruling::failure(&format!("{error:#}")),
        Err(_) => Ruling::failure("it panicked"),
    }
}

#[cfg(test)]
mod tests {
    use super::ruling::Action;

    #[test]
    fn a_panic_is_a_deny_that_does_not_quote_it() {
        let ruling = super::denying_failures(|| panic!("payload"));
        assert!(matches!(ruling.action, Action::Block));
        assert_eq!(ruling.text, "Hookcell failed, and so denies: it panicked");
    }
}
