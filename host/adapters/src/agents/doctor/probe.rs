//! Plays a short session through the installed commands, as the agent would.

use std::ffi::OsStr;
use std::io::{Seek, Write};
use std::time::Duration;

use anyhow::Result;
use serde_json::{Value, json};
use tokio::process::Command;

use super::Finding;
use crate::hook::{AGENT_TIMEOUT_SECONDS, CodingAgent};
use crate::install::settings::Hook;

const HARMLESS: &str = "echo hello";

/// What the agent would make of a reply.
enum Answer {
    /// The action goes ahead, perhaps rewritten.
    Proceeds {
        rewritten: bool,
    },
    Asks,
    Objects(String),
    /// The command did not answer as the hook does.
    Broken(String),
}

pub fn check(agent: CodingAgent, hooks: &[Hook], forbidden: &str) -> Result<Vec<Finding>> {
    let runtime = hookcell::executor::single_threaded()?;
    let session = format!("hookcell-doctor-{}", jiff::Timestamp::now().as_nanosecond());
    let cwd = std::env::current_dir()?;
    // Codex runs hooks in the user's shell, whose start-up files can spoil a reply.
    let shell =
        std::env::var_os("SHELL").filter(|shell| agent == CodingAgent::Codex && !shell.is_empty());
    let shell = shell.unwrap_or("/bin/sh".into());
    let send = |name: &str, mut event: Value| {
        let Some(hook) = hooks.iter().find(|hook| hook.event == name) else {
            return Ok(Answer::Broken("there is no hook to ask".into()));
        };
        event["hook_event_name"] = name.into();
        event["session_id"] = session.as_str().into();
        event["cwd"] = cwd.to_string_lossy().into();
        runtime.block_on(ask(&shell, hook, &event))
    };
    let call = |command: &str| json!({"tool_name": "Bash", "tool_use_id": "1", "tool_input": {"command": command}});
    let mut result = call(HARMLESS);
    result["tool_response"] = match agent {
        CodingAgent::ClaudeCode => json!({"stdout": "hello", "stderr": "", "interrupted": false}),
        CodingAgent::Codex => json!("hello\n"),
    };

    let mut harmless = Ok(format!("A harmless session passes, with `{HARMLESS}`"));
    for (name, event) in [
        ("SessionStart", json!({"source": "startup"})),
        ("UserPromptSubmit", json!({"prompt": "Say hello."})),
        ("PreToolUse", call(HARMLESS)),
        ("PostToolUse", result),
    ] {
        if let Answer::Objects(why) | Answer::Broken(why) = send(name, event)? {
            harmless = Err(format!("A harmless session is stopped at {name}: {why}"));
            break;
        }
    }
    let mut findings = vec![harmless];
    // Where everything is denied, one more deny would prove nothing.
    if findings[0].is_ok() {
        findings.push(match send("PreToolUse", call(forbidden))? {
            Answer::Objects(why) => Ok(format!("`{forbidden}` is denied: {why}")),
            Answer::Asks => Ok(format!("`{forbidden}` needs your approval")),
            Answer::Proceeds { rewritten: true } => Ok(format!("`{forbidden}` is rewritten")),
            Answer::Proceeds { rewritten: false } => Err(format!(
                "`{forbidden}` would run. If the policy is meant to allow it, name a command that it forbids with --forbidden"
            )),
            Answer::Broken(why) => Err(format!("`{forbidden}` got no answer: {why}")),
        });
    }
    send("SessionEnd", json!({"reason": "other"}))?;
    Ok(findings)
}

async fn ask(shell: &OsStr, hook: &Hook, event: &Value) -> Result<Answer> {
    let mut stdin = tempfile::tempfile()?;
    stdin.write_all(event.to_string().as_bytes())?;
    stdin.rewind()?;
    let line = hook.handler["command"].as_str().unwrap_or_default();
    let mut command = Command::new(shell);
    command.args(["-c", line]).stdin(stdin).kill_on_drop(true);
    let seconds = hook.handler["timeout"].as_u64();
    let seconds = seconds.unwrap_or(AGENT_TIMEOUT_SECONDS.into());
    let Ok(output) = tokio::time::timeout(Duration::from_secs(seconds), command.output()).await
    else {
        return Ok(Answer::Broken(format!("it took more than {seconds} s")));
    };
    let output = output?;
    if !output.status.success() {
        let said = String::from_utf8_lossy(&output.stderr);
        let why = format!("the command ended with {}: {}", output.status, said.trim());
        return Ok(Answer::Broken(why));
    }
    if output.stdout.trim_ascii().is_empty() {
        return Ok(Answer::Proceeds { rewritten: false });
    }
    Ok(match serde_json::from_slice(&output.stdout) {
        Ok(reply) => read(&hook.event, &reply),
        Err(_) => Answer::Broken("the reply is not JSON, so the agent would ignore it. Does a start-up file of your shell print something?".into()),
    })
}

fn read(event: &str, reply: &Value) -> Answer {
    let specific = &reply["hookSpecificOutput"];
    let objects = |text: &Value| Answer::Objects(text.as_str().unwrap_or_default().into());
    match specific["permissionDecision"].as_str() {
        Some("deny") => objects(&specific["permissionDecisionReason"]),
        Some("ask") => Answer::Asks,
        // With no word to the user, a block after the tool is Codex's form of a rewrite.
        _ if reply["decision"] == "block"
            && (event != "PostToolUse" || reply["systemMessage"].is_string()) =>
        {
            objects(&reply["reason"])
        }
        _ if event == "SessionStart" => objects(&reply["systemMessage"]),
        _ => Answer::Proceeds {
            rewritten: specific.get("updatedInput").is_some(),
        },
    }
}
