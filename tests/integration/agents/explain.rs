//! `hookcell explain`.

use hookcell_tests::plugins::files;

use super::*;

const SHELL_GUARD: &str = "[[interceptor]]\nsource = 'builtin:shell-guard'\n";

impl Home {
    /// What Claude Code's hook decides about a command in `dir`: `pass`, `ask` or `deny`.
    pub(super) fn decision_in(&self, dir: &str, command: &str) -> String {
        let mut event = shell_event(CLAUDE, command);
        (event["cwd"], event["session_id"]) = (json!(self.path(dir)), json!(dir));
        let reply = self.hook(CLAUDE, &event);
        let decision = reply["hookSpecificOutput"]["permissionDecision"].as_str();
        decision.unwrap_or("pass").to_owned()
    }

    fn explained(&self, args: &[&str]) -> (i32, Value) {
        let run = self.run(&[&["explain", "--json"], args].concat());
        let report = serde_json::from_str(&run.out);
        (run.code, report.unwrap_or_else(|_| panic!("{run:?}")))
    }
}

#[test]
fn it_gives_the_hooks_verdict_and_exits_with_0_only_if_the_command_would_run() {
    let home = Home::new();
    for (command, decision, result) in [
        ("cargo test", "pass", "passes"),
        ("rm -rf build", "pass", "passes"),
        ("$PYTHON -m pytest", "ask", "asked"),
        ("rm -rf ~", "deny", "blocked"),
        ("cat ~/.ssh/id_rsa", "deny", "blocked"),
        ("echo > ~/.config/hookcell/hookcell.toml", "deny", "blocked"),
    ] {
        let (code, report) = home.explained(&[command]);
        assert_eq!(home.decision_in("project", command), decision, "{command}");
        assert_eq!(report["result"], result, "{command}");
        assert_eq!(code, i32::from(decision != "pass"), "{command}");
    }
    assert_eq!(home.run(&["explain", "--", "rm", "-rf", "/"]).code, 1);
    assert_eq!(home.send(&["explain", "-"], "rm -rf /\r\n").code, 1);
}

#[test]
fn it_says_when_a_rule_fails_before_the_step_at_the_sessions_start() {
    let home = Home::with_policy(&[&rule("mine", "target.file_path.size() > 9", DENY)]);
    let run = home.run(&["explain", "--write", "a.lock"]);
    assert_has(&run.out, "no such key: `file_path`");
    assert_has(&run.out, "test `point` or `tool` first");
    assert_eq!(run.err.matches("start-up failed").count(), 1);
}

#[test]
fn it_shows_each_guard_the_profile_and_what_would_change_the_result() {
    let first_deny = "composition.profile = 'sequential/first_deny'\n";
    let home = Home::with_policy(&[
        first_deny,
        SECRETS,
        SHELL_GUARD,
        &rule("late", "false", DENY),
    ]);
    let out = home.run(&["explain", "git reset --hard"]).out;
    let row = |name| {
        let mut rows = out
            .lines()
            .map(|line| Vec::from_iter(line.split_whitespace()));
        rows.find(|row| row.first() == Some(&name)).unwrap()[1]
    };
    assert_eq!(
        ["secrets", "shell-guard", "late"].map(row),
        ["allow", "deny", "not"]
    );
    assert_has(&out, "sequential/first_deny runs the guards in order");
    assert_has(&out, "run: hookcell allow 'git reset --hard'");
    assert_has(&out, "\"evaluate_only\" on shell-guard it would pass.");
    assert_has(&out, POLICY_FILE);
}

#[test]
fn it_offers_only_what_would_work() {
    let forbids = rule("policy", BEFORE_TOOL, DENY);
    let home = Home::with_policy(&[SHELL_GUARD, &forbids]);
    assert_eq!(
        home.explained(&["git reset --hard"]).1["changes"],
        json!([])
    );

    let rewrites = |name| rule(name, BEFORE_TOOL, &rewrite("$target.command", name));
    let strictest = "composition.profile = 'parallel/strictest'\n";
    let home = Home::with_policy(&[strictest, &rewrites("a"), &rewrites("b")]);
    let (_, report) = home.explained(&["ls"]);
    assert_has(&report["combined"], "conflicting rewrites from a, b");
    assert_has(
        &report["changes"],
        "Under sequential/run_all it would pass, rewritten.",
    );
}

#[test]
fn it_changes_no_state_logs_nothing_and_asks_nobody() {
    let services = "state.url = 'sqlite:state.db'\napproval = { resolver = 'command', command = ['touch', 'asked'] }\n";
    for (services, fate) in [
        ("", "need a person's"),
        (&[AUDITED, services].concat(), "approver"),
    ] {
        let home = Home::with_policy(&[services, &rule("policy", BEFORE_TOOL, ESCALATE)]);
        let before = files(&home.path(""), &[]);
        let run = home.run(&["explain", "touch marker"]);
        assert_eq!(run.code, 1);
        assert_has(run.out, fate);
        assert_eq!(files(&home.path(""), &[]), before);
    }
}

#[test]
fn it_speaks_of_the_policy_that_the_hook_names_and_never_of_a_repositorys() {
    let home = Home::new();
    home.write("project/hookcell.toml", ALLOW);
    assert_eq!(home.run(&["explain", "rm -rf /"]).code, 1);
    home.write("team.toml", rule("team", BEFORE_TOOL, DENY));
    home.succeed(&["install", CODEX, "--config", "../team.toml"]);
    assert_eq!(home.explained(&["ls"]).1["guards"][0]["name"], "team");
    assert_eq!(home.run(&["explain", "--agent", CLAUDE, "ls"]).code, 0);
}

#[test]
fn it_takes_a_file_a_call_or_a_text() {
    let home = Home::new();
    let (code, report) = home.explained(&["--read", ".env"]);
    assert_eq!(code, 1);
    assert_has(&report["changes"], "hookcell allow --path");
    assert_eq!(home.explained(&["--write", "notes.md"]).0, 0);
    let args = r#"{"command": "rm -rf /"}"#;
    assert_eq!(home.explained(&["--tool", "Bash", "--args", args]).0, 1);

    let text = format!("a {} b", secret());
    let run = home.send(&["explain", "--text", "-"], &text);
    assert_eq!(run.code, 0);
    assert_has(&run.out, "a [REDACTED:github] b");
    assert_has(&run.out, "hookcell allow --secret");
    let prompt = home.run(&["explain", "--text", &text, "--as", "prompt"]);
    assert_eq!(prompt.code, 1);
    assert_lacks(run.out + &prompt.out, &secret());

    for bad in [
        &["--tool", "x", "--args", "{"][..],
        &[" "],
        &["ls", "--as", "prompt"],
        &["0000aaaa"],
    ] {
        assert_eq!(home.run(&[&["explain"], bad].concat()).code, 2, "{bad:?}");
    }
}

#[test]
fn a_guards_own_error_text_is_shown_and_escaped() {
    let fails = rule(
        "policy",
        "point == 'pre_tool_call' && 1 / size(target.none) > 0",
        DENY,
    );
    let home = Home::with_policy(&[&fails]);
    let args = ["--tool", "x\u{1b}[2J", "--args", r#"{"none": []}"#];
    let (code, report) = home.explained(&args);
    assert_eq!(
        (code, &report["guards"][0]["verdict"]),
        (1, &json!("fault")),
        "{report}"
    );
    let own = report["guards"][0]["log"][0].as_str().unwrap();
    let out = home.run(&[&["explain"], &args[..]].concat()).out;
    assert_has(&out, &format!("> {own}"));
    assert_lacks(out, "\u{1b}");
}

#[test]
fn a_guard_that_watches_shows_in_explain_and_in_the_log() {
    let home = Home::with_policy(&[SHELL_GUARD, "mode = 'evaluate_only'\n"]);
    assert_eq!(home.decision_in("project", "git reset --hard"), "pass");
    let (code, report) = home.explained(&["git reset --hard"]);
    assert_eq!((code, &report["guards"][0]["verdict"]), (0, &json!("deny")));
    assert_has(&report["changes"], "on shell-guard it would be blocked");
    home.succeed(&["install", CLAUDE]);
    assert_has(home.run(&["doctor"]).out, "shell-guard is evaluate_only");
    let log = home.succeed(&["log"]).out;
    assert_has(&log, "would have blocked a call of Bash");
    assert_has(&log, report["guards"][0]["reason"].as_str().unwrap());
}

#[test]
fn a_line_whose_transcript_is_gone_shows_what_was_decided() {
    let home = Home::with_policy(&[AUDITED, SECRETS, SHELL_GUARD]);
    assert_eq!(home.decision_in("project", "rm -rf ~"), "deny");
    let listed = home.succeed(&["log", "--json"]).out;
    let id = serde_json::from_str::<Value>(&listed).unwrap()["id"].take();
    let by_id = home.run(&["explain", id.as_str().unwrap()]);
    assert_eq!(by_id.code, 1);
    assert_has(&by_id.out, "The verdict of shell-guard counted");
    assert_has(&by_id.out, "cannot be judged again");
    for line in [&listed, home.read("audit.jsonl").lines().last().unwrap()] {
        assert_eq!(home.send(&["explain", "--log", "-"], line).out, by_id.out);
    }
}

#[test]
fn it_says_so_if_the_policy_in_this_directory_is_not_the_one_that_judged() {
    let home = Home::new();
    let notes = |flags: &[&str]| home.succeed(&[&["explain", "ls"], flags].concat()).err;
    assert_lacks(notes(&[]), "--config");
    home.write("project/hookcell.toml", SHELL_GUARD);
    assert_has(notes(&[]), "add --config hookcell.toml");
    assert_lacks(notes(&["--config", "hookcell.toml"]), "add --config");
}
