//! `log` and `replay` on the transcripts that the real clients write.

use super::*;

/// Runs a turn with a masked output and a command that is not let through.
fn after_a_turn(agent: &str) -> Home {
    let home = Home::new();
    home.succeed(&["install", agent]);
    home.write("project/note", format!("token: {}\n", secret()));
    let commands = ["true", "cat note", "$PYTHON -m pytest"];
    home.turn(agent, &commands.map(|command| shell(agent, command)));

    let incidents = home.incidents(&[]);
    assert_eq!(incidents.len(), 2, "{incidents:?}");
    assert_eq!(
        incidents[0]["summary"],
        "masked the output of a call of Bash"
    );
    assert_eq!(incidents[0]["command"], "cat note");
    assert_eq!(incidents[1]["command"], "$PYTHON -m pytest");
    assert_lacks(home.read(DEFAULT_LOG), "pytest");
    assert_has(
        home.succeed(&["log"]).out,
        "    cat note\n    secrets (secret_masked): Masked: github.\n",
    );
    home
}

fn replay(home: &Home, flags: &[&str]) -> Run {
    let line = home
        .logged()
        .into_iter()
        .find(|line| line["tool"] == "Bash");
    let transcript = line.unwrap()["transcript"].take();
    home.succeed(&[&["replay", transcript.as_str().unwrap()], flags].concat())
}

#[test]
fn claude_code_keeps_only_the_mask_and_a_blocked_prompt() {
    let home = after_a_turn(CLAUDE);
    let report = replay(&home, &["--json"]).reply();
    assert_eq!(report["recorded_masks"]["kinds"], json!({"github": 1}));
    assert_eq!(report["unread_calls"], 0);
    assert_has(
        replay(&home, &[]).out,
        "1 tool result masked before being recorded",
    );

    home.drive(CLAUDE, json!({"prompt": format!("Use {}", secret())}));
    let blocked = home.incidents(&[]).pop().unwrap();
    assert_eq!(blocked["summary"], "blocked a prompt");
    assert_eq!(blocked["command"], "Use [REDACTED:github]");
}

#[test]
fn codex_keeps_the_original_so_that_replay_masks_it_again() {
    let report = replay(&after_a_turn(CODEX), &["--json"]).reply();
    assert_eq!(
        report["points"]["post_tool_call"]["transform"], 1,
        "{report}"
    );
}
