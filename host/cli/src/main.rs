//! The `hookcell` command. Each subcommand is a module with its `Args` and a `run`.

mod agent;
mod allow;
mod approvals;
mod audit;
mod author;
mod check;
mod completions;
mod console;
mod demo;
mod doctor;
mod eval;
mod explain;
mod gateway;
mod hook;
mod init;
mod inspect;
mod install;
mod log;
mod logging;
mod mcp;
mod network;
mod policy;
mod registry;
mod rehearsal;
mod replay;
mod schema;
mod serve;
mod server;
mod settings_schema;
mod signals;
mod terminal;
mod test;
mod trust;
#[cfg(test)]
mod usage;

use std::process::ExitCode;

use anyhow::Result;
use clap::{Parser, Subcommand};

/// Sandboxed guardrails for AI agents
#[derive(Parser)]
#[command(name = "hookcell", version, max_term_width = 100, after_help = EXAMPLES)]
struct Cli<C: Subcommand = Command> {
    #[command(subcommand)]
    command: C,
    #[command(flatten)]
    policy: policy::Flags,
}

const EXAMPLES: &str = "\
Getting started:
  hookcell demo                  See the four profiles decide
  hookcell install claude-code   Guard a coding agent with the built-in policy
  hookcell init                  Write a hookcell.toml
  hookcell replay chats.jsonl    Try it on recorded conversations";

#[derive(Subcommand)]
enum Command {
    Demo(demo::Args),
    Init(init::Args),
    Check(check::Args),
    Eval(eval::Args),
    Replay(replay::Args),
    New(author::new::Args),
    Build(author::build::Args),
    Test(test::Args),
    Inspect(inspect::Args),
    Push(registry::push::Args),
    Add(registry::add::Args),
    Pull(registry::pull::Args),
    Install(install::Args),
    Uninstall(install::UninstallArgs),
    Doctor(doctor::Args),
    Explain(explain::Args),
    Allow(allow::Args),
    Trust(trust::Args),
    Hook(hook::Args),
    Mcp(Box<mcp::Args>),
    Gateway(gateway::Args),
    Serve(serve::Args),
    Log(log::Args),
    Approvals(approvals::Args),
    Console(console::Args),
    Audit(audit::Args),
    Schema(schema::Args),
    Completions(completions::Args),
}

/// A hook runs for each step of an agent, so it is spared the building of every other command's flags.
#[derive(Subcommand)]
enum HookAlone {
    Hook(hook::Args),
}

/// glibc gives freed memory back to the kernel once that is twice the largest block that it has seen
/// freed. Each large request would then fault in all its pages anew, so this shows it a large block.
fn keep_freed_memory() {
    drop(std::hint::black_box(Vec::<u8>::with_capacity(4 << 20)));
}

fn main() -> ExitCode {
    keep_freed_memory();
    let is_hook = std::env::args_os()
        .nth(1)
        .is_some_and(|first| first == "hook");
    let result = if is_hook { run_hook() } else { run_any() };
    result.unwrap_or_else(|error| {
        terminal::error(&error);
        ExitCode::from(2)
    })
}

fn run_hook() -> Result<ExitCode> {
    let Cli { command, policy } = Cli::parse();
    let HookAlone::Hook(args) = command;
    hook::run(args, &policy)
}

/// Not inlined, or a hook would touch every page of its large stack frame.
#[inline(never)]
fn run_any() -> Result<ExitCode> {
    let Cli { command, policy } = Cli::parse();
    match command {
        Command::Demo(args) => demo::run(args, &policy),
        Command::Init(args) => init::run(args, &policy),
        Command::Check(args) => check::run(args, &policy),
        Command::Eval(args) => eval::run(args, &policy),
        Command::Replay(args) => replay::run(args, &policy),
        Command::New(args) => author::new::run(args),
        Command::Build(args) => author::build::run(args, &policy),
        Command::Test(args) => test::run(args, &policy),
        Command::Inspect(args) => inspect::run(args, &policy),
        Command::Push(args) => registry::push::run(args),
        Command::Add(args) => registry::add::run(args, &policy),
        Command::Pull(args) => registry::pull::run(args, &policy),
        Command::Install(args) => install::run(args, &policy),
        Command::Uninstall(args) => install::undo(args),
        Command::Doctor(args) => doctor::run(args, &policy),
        Command::Explain(args) => explain::run(args, &policy),
        Command::Allow(args) => allow::run(args, &policy),
        Command::Trust(args) => trust::run(args, &policy),
        Command::Hook(args) => hook::run(args, &policy),
        Command::Mcp(args) => mcp::run(*args, &policy),
        Command::Gateway(args) => gateway::run(args, &policy),
        Command::Serve(args) => serve::run(args, &policy),
        Command::Log(args) => log::run(args, &policy),
        Command::Approvals(args) => approvals::run(args, &policy),
        Command::Console(args) => console::run(args, &policy),
        Command::Audit(args) => audit::run(args, &policy),
        Command::Schema(args) => schema::run(args),
        Command::Completions(args) => completions::run(args),
    }
}
