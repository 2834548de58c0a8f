//! Runs every step of `docs/teams.md`, with an agent at work in between.

use super::*;

fn blocks(language: &str) -> Vec<String> {
    let page = fs::read_to_string(hookcell_tests::root().join("docs/teams.md")).unwrap();
    let fence = format!("```{language}\n");
    let block = |rest: &str| rest.split("```").next().unwrap().to_owned();
    page.split(&fence).skip(1).map(block).collect()
}

/// Runs a block in a shell on a terminal, and gives what it printed. The namespace makes us root.
#[track_caller]
fn follow(machine: &Machine, block: &str) -> String {
    let functions = r#"sudo() { "$@"; }; hookcell() { "$0" "$@"; }"#;
    let script = format!("{functions}\n{block}");
    let shell = wrapped(&["sh", "-ec", &script], &machine.0.command(&[]));
    let run = at_terminal(&machine.0.on_machine(&shell), "y");
    assert_eq!(run.code, 0, "{block}\n{}", run.out);
    run.out
}

fn transcript(command: &str) -> String {
    let call =
        json!({"type": "tool_use", "id": "1", "name": "Bash", "input": {"command": command}});
    let message = json!({"role": "assistant", "content": [call]});
    json!({"type": "assistant", "sessionId": "s1", "cwd": "/home/ann/shop", "message": message})
        .to_string()
}

#[test]
fn the_page_takes_a_team_from_watching_to_enforcing() {
    const APPLY: &str = "terraform apply";
    const RESET: &str = "git reset --hard";
    let machine = Machine(Home::new());
    let (home, policies) = (&machine.0, blocks("toml"));
    let [try_out, deploy, watch, compare, enforce, exempt, trust] = &blocks("sh")[..] else {
        panic!("a step of the page is not tested");
    };
    home.write("project/company.toml", &policies[0]);
    home.write(".claude/projects/shop/s1.jsonl", transcript(APPLY));
    assert_has(follow(&machine, try_out), "applied_by_ci");

    assert_has(follow(&machine, deploy), "/etc/hookcell/hookcell.toml");
    assert!(home.path("etc/claude-code").is_dir());
    assert_eq!(machine.hook(&["--system"], APPLY), Value::Null);
    assert_has(follow(&machine, watch), "applied_by_ci");

    let compared =
        follow(&machine, compare).replace(&home.path("").display().to_string(), "/home/ann/");
    for line in blocks("text")[0].lines() {
        assert_has(&compared, line);
    }
    follow(&machine, enforce);
    decided(&machine.hook(&["--system"], APPLY), "deny");

    assert_has(machine.hook(&["--system"], RESET), "shell-guard");
    follow(&machine, exempt);
    assert_eq!(machine.hook(&["--system"], RESET), Value::Null);
    let refused = machine.run(&["allow", "--path", ".env"]);
    assert_has(refused.err, "/etc/hookcell/hookcell.toml does not let");

    home.write(PROJECT_FILE, &policies[1]);
    assert_lacks(
        machine.hook(&["--system"], "npm publish"),
        "permissionDecision",
    );
    follow(&machine, trust);
    decided(&machine.hook(&["--system"], "npm publish"), "deny");
}
