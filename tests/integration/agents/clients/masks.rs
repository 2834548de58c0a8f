//! An agent changes a file of which it was shown a masked copy, under the default policy.

use super::*;

const FILE: &str = "project/settings.yaml";
const MASK: &str = "[REDACTED:github]";

fn settings(port: u16, token: &str) -> String {
    format!("port: {port}\nhost: localhost\ntoken: {token}\n")
}

/// `calls` read the file, try to write the mask back in several ways, and then change the port alone.
fn assert_the_secret_stays_on_disk_and_from_the_model(
    agent: &str,
    calls: impl FnOnce(&Path) -> Vec<Value>,
) {
    let home = Home::new();
    home.succeed(&["install", agent]);
    home.write(FILE, settings(8080, &secret()));
    let calls = calls(&home.path(FILE));
    let turn = home.drive(agent, json!({"calls": calls, "interactive": true}));

    assert_eq!(home.read(FILE), settings(9090, &secret()), "{}", turn.shown);
    assert_lacks(turn.sent(), &secret());
    let results = turn.results();
    assert_eq!(results.len(), calls.len());
    assert_has(&results[0], MASK);
    for refused in &results[1..3] {
        assert_has(refused, "Hookcell");
        assert_has(refused, "secrets");
    }
    for told in [&turn.requests[1], &turn.shown] {
        assert_has(told, "Hookcell changed this tool's output. secrets");
    }
}

fn here_document(agent: &str) -> Value {
    let text = settings(9090, MASK);
    shell(agent, &format!("cat > settings.yaml <<'EOF'\n{text}EOF"))
}

#[test]
fn claude_code_keeps_a_secret_through_a_change_to_another_line() {
    assert_the_secret_stays_on_disk_and_from_the_model(CLAUDE, |file| {
        let read = call("Read", json!({"file_path": file}));
        let edit = json!({"file_path": file, "old_string": "8080", "new_string": "9090"});
        let write = json!({"file_path": file, "content": settings(9090, MASK)});
        vec![
            read.clone(),
            call("Write", write),
            here_document(CLAUDE),
            call("Edit", edit),
            read,
            shell(CLAUDE, "cat settings.yaml absent"),
        ]
    });
}

#[test]
fn an_agent_that_uses_only_its_shell_keeps_the_secret_too() {
    for agent in AGENTS {
        assert_the_secret_stays_on_disk_and_from_the_model(agent, |_| {
            vec![
                shell(agent, "cat settings.yaml"),
                here_document(agent),
                shell(agent, &format!("echo 'token: {MASK}' > settings.yaml")),
                shell(agent, "sed -i s/8080/9090/ settings.yaml"),
                shell(agent, "cat settings.yaml"),
            ]
        });
    }
}

#[test]
fn codex_keeps_a_secret_through_a_change_to_another_line() {
    let patch = |body: &str| {
        let text = format!("*** Begin Patch\n{body}*** End Patch\n");
        call("apply_patch", text.into())
    };
    let added = String::from_iter(
        settings(9090, MASK)
            .lines()
            .map(|line| format!("+{line}\n")),
    );
    assert_the_secret_stays_on_disk_and_from_the_model(CODEX, |_| {
        vec![
            shell(CODEX, "cat settings.yaml"),
            patch(&format!("*** Add File: settings.yaml\n{added}")),
            here_document(CODEX),
            patch("*** Update File: settings.yaml\n@@\n-port: 8080\n+port: 9090\n"),
            shell(CODEX, "cat settings.yaml absent"),
        ]
    });
}

#[test]
fn the_model_is_told_that_its_arguments_were_masked() {
    for agent in AGENTS {
        let home = Home::installed(agent, &[PII]);
        let turn = home.turn(agent, &[shell(agent, "echo pat@example.com > note")]);
        assert_eq!(home.read("project/note"), "[REDACTED:email]\n");
        assert_has(turn.sent(), "Hookcell changed this call's arguments. pii");
    }
}
