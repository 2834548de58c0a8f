//! One table of cases, `tests/cases/parity.toml`, gives one verdict at every adapter.
//!
//! To add an adapter, write a function that plays a [`Trial`]'s steps through it and returns
//! `step.compare(…)` for each, and list it below. The Python and npm packages read the table in their tests.

mod cases_file;
mod contexts;
mod copilot_cli;
mod gateway;
mod gemini_cli;
mod hook;
mod leaks;
mod library;
mod mcp;
mod mcp_client;
mod opencode;
mod replay;
mod step;
mod trial;

use mcp_client::Transport;
use step::Comparison;
use trial::Trial;

macro_rules! adapters {
    ($($name:ident => $driver:expr,)*) => {
        const ADAPTERS: &[&str] = &[$(stringify!($name),)* "python", "node"];
        $(#[test]
        fn $name() {
            assert_table_holds(stringify!($name), $driver);
        })*
    };
}

adapters! {
    claude_code_hook => |trial| hook::play(trial, "claude-code"),
    codex_hook => |trial| hook::play(trial, "codex"),
    copilot_cli_hook => copilot_cli::play,
    gemini_cli_hook => gemini_cli::play,
    opencode_hook => opencode::play,
    gateway => gateway::play,
    mcp => |trial| mcp::play(trial, Transport::Stdio),
    mcp_url => |trial| mcp::play(trial, Transport::Url),
    mcp_listen => |trial| mcp::play(trial, Transport::Listen),
    serve => contexts::play_serve,
    eval => contexts::play_eval,
    replay_of_a_chat => replay::play_chat,
    replay_of_a_transcript => replay::play_transcript,
    test_command => cases_file::play,
    rust => library::play,
}

fn assert_table_holds(adapter: &str, driver: fn(&Trial) -> Vec<Comparison>) {
    let mut wrong = Vec::new();
    for trial in Trial::all() {
        let name = &trial.case.name;
        let is_known = |excepted: &String| ADAPTERS.contains(&excepted.as_str());
        assert!(trial.case.except.keys().all(is_known), "{name}");
        if trial.case.except.contains_key(adapter) {
            continue;
        }
        let comparisons = driver(&trial);
        assert_eq!(comparisons.len(), trial.steps().len(), "{name}");
        for (index, comparison) in comparisons.into_iter().enumerate() {
            wrong.extend(
                comparison
                    .err()
                    .map(|why| format!("{name}, step {index}: {why}")),
            );
        }
    }
    assert!(wrong.is_empty(), "\n{}", wrong.join("\n"));
}
