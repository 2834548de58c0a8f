//! Plays a short session through the installed commands, as the agent would.

use std::io::{self, Seek, Write};

use serde_json::Value;
use tokio::process::Command;

use crate::agents::agent::CodingAgent;
use crate::agents::check::{Check, Invocation, Reaction, Sample, SampleKind};
use crate::agents::reply::Reply;
use crate::agents::settings::SettingsFile;

const HARMLESS: &str = "echo hello";
const HARMLESS_SESSION: [SampleKind; 4] = [
    SampleKind::SessionStart,
    SampleKind::Prompt("Say hello."),
    SampleKind::BeforeCommand(HARMLESS),
    SampleKind::AfterCommand {
        command: HARMLESS,
        output: "hello",
    },
];

/// How the installed command failed to answer as the hook does.
#[derive(thiserror::Error, Debug)]
enum NoReply {
    #[error("there is no hook to ask")]
    NoHook,
    #[error("it took more than {0} s")]
    TimedOut(u64),
    #[error("the command ended with {0}: {1}")]
    Failed(std::process::ExitStatus, String),
    #[error(
        "the reply is not JSON, so the agent would ignore it. \
         Does a start-up file of your shell print something?"
    )]
    NotJson,
    #[error("the command printed nothing, which the agent takes for a deny. Is its program empty?")]
    Silent,
}

pub fn play_session(
    agent: &dyn CodingAgent,
    file: &SettingsFile,
    forbidden: &str,
) -> io::Result<Vec<Check>> {
    let runtime = hookcell::executor::single_threaded()?;
    let session_id = format!("hookcell-doctor-{}", jiff::Timestamp::now().as_nanosecond());
    let cwd = std::env::current_dir()?.to_string_lossy().into_owned();
    let silence_passes = matches!(agent.no_objection(), Reply::Json(members) if members.is_empty());
    let send = |kind| {
        let sample = Sample {
            session_id: &session_id,
            cwd: &cwd,
            kind,
        };
        let invocation = agent.invocation(file, sample).map_err(io::Error::other)?;
        let reaction = match runtime.block_on(run(&invocation))? {
            Ok(Some(reply)) => Ok(agent.reaction(sample, &reply)),
            Ok(None) if silence_passes => Ok(Reaction::Proceeds),
            Ok(None) => Err(NoReply::Silent),
            Err(why) => Err(why),
        };
        io::Result::Ok((invocation.event, reaction))
    };

    let mut stopped = None;
    for kind in HARMLESS_SESSION {
        stopped = match send(kind)? {
            (event, Ok(Reaction::Blocks(why))) => Some((event, why)),
            (event, Err(why)) => Some((event, why.to_string())),
            _ => continue,
        };
        break;
    }
    let checks = match stopped {
        // Where everything is denied, one more deny would prove nothing.
        Some((event, why)) => vec![Check::Problem(format!(
            "A harmless session is stopped at {event}: {why}"
        ))],
        None => vec![
            Check::Passed(format!("A harmless session passes, with `{HARMLESS}`")),
            check_forbidden(forbidden, send(SampleKind::BeforeCommand(forbidden))?.1),
        ],
    };
    send(SampleKind::SessionEnd).map(|_| checks)
}

fn check_forbidden(command: &str, reaction: Result<Reaction, NoReply>) -> Check {
    match reaction {
        Ok(Reaction::Blocks(why)) => Check::Passed(format!("`{command}` is denied: {why}")),
        Ok(Reaction::Asks) => Check::Passed(format!("`{command}` needs your approval")),
        Ok(Reaction::Rewrites) => Check::Passed(format!("`{command}` is rewritten")),
        Ok(Reaction::Proceeds) => Check::Problem(format!(
            "`{command}` would run. If the policy is meant to allow it, name a command that it forbids with --forbidden"
        )),
        Err(why) => Check::Problem(format!("`{command}` got no answer: {why}")),
    }
}

/// The hook's reply, which is `None` if it printed nothing.
async fn run(invocation: &Invocation) -> io::Result<Result<Option<Value>, NoReply>> {
    let Some(line) = &invocation.command else {
        return Ok(Err(NoReply::NoHook));
    };
    let mut stdin = tempfile::tempfile()?;
    stdin.write_all(invocation.payload.to_string().as_bytes())?;
    stdin.rewind()?;
    let mut command = Command::new(&invocation.shell);
    command.args(["-c", line]).stdin(stdin).kill_on_drop(true);
    let Ok(output) = tokio::time::timeout(invocation.timeout, command.output()).await else {
        return Ok(Err(NoReply::TimedOut(invocation.timeout.as_secs())));
    };
    let output = output?;
    Ok(if !output.status.success() {
        let stderr = String::from_utf8_lossy(&output.stderr);
        Err(NoReply::Failed(output.status, stderr.trim().to_owned()))
    } else if output.stdout.trim_ascii().is_empty() {
        Ok(None)
    } else {
        let reply = serde_json::from_slice(&output.stdout);
        reply.map(Some).map_err(|_| NoReply::NotJson)
    })
}
