//! Several proxies, with one session id or without.

use std::collections::HashSet;
use std::process::Command;
use std::sync::Arc;

use tempfile::TempDir;

use super::rig::{Proxy, Rig, home, set_policy};
use super::*;

const AUDIT: &str = "audit.path = '~/audit.jsonl'\n";
const LABEL: &str = "{ decision = 'allow', result_labels = ['web'] }";
const TWO_CALLS: &str = "[[interceptor]]\nsource = 'builtin:budget'\ngrant.state = true\n\
                         settings.limit = [{ calls = 2 }]\n";

/// No mail may be sent once a web page has been read.
fn no_mail_after_web() -> String {
    rule("post_tool_call", "tool == 'fetch'", LABEL)
        + &rule("pre_tool_call", "tool == 'send' && 'web' in labels", DENY)
}

fn proxy(home: &Arc<TempDir>, name: &str, session: &str) -> Rig {
    Rig::at(Arc::clone(home), &["--name", name, "--session", session])
}

fn assert_does_not_start(home: &TempDir, command: &mut Command, cause: &str) {
    let mut proxy = Proxy::start(command.args(["--", "sh", "-c", "echo > started"]));
    proxy.says(cause);
    assert_eq!(proxy.ends(), Some(2));
    assert!(!home.path().join("started").exists());
}

fn assert_denied_at_startup(home: &TempDir, name: &str) {
    let mut command = hookcell_tests::hookcell(home.path());
    command.args(["mcp", "--name", name, "--session", "work"]);
    assert_does_not_start(home, &mut command, "Not today.");
}

#[track_caller]
fn assert_runs(rig: &mut Rig, tool: &str) {
    let response = rig.exchange(call(1, tool, json!({})), &text("ok"));
    assert_eq!(response["result"], text("ok"));
}

fn refusal(rig: &mut Rig, tool: &str) -> String {
    tool_error(&rig.refused(call(1, tool, json!({})))["result"]).to_owned()
}

fn end(mut rig: Rig) {
    rig.client().close();
    assert_eq!(rig.server.line(), None);
    rig.hang_up();
    assert_eq!(rig.proxy.ends(), Some(0));
}

fn records(home: &TempDir) -> Vec<Value> {
    let log = std::fs::read_to_string(home.path().join("audit.jsonl")).unwrap();
    let record = |line| serde_json::from_str::<Value>(line).unwrap()["record"].take();
    log.lines().map(record).collect()
}

#[test]
fn a_label_from_one_server_stops_another_of_the_same_session_only() {
    let home = Arc::new(home(&no_mail_after_web()));
    let (mut web, mut mail) = (proxy(&home, "web", "work"), proxy(&home, "mail", "work"));
    assert_runs(&mut mail, "send");
    assert_runs(&mut web, "fetch");
    assert!(refusal(&mut mail, "send").ends_with("Not today."));
    assert_runs(&mut proxy(&home, "mail", "play"), "send");
    assert_runs(&mut Rig::at(home, &["--name", "mail"]), "send");
}

#[test]
fn a_budget_is_spent_by_all_proxies_of_a_session() {
    let home = Arc::new(home(TWO_CALLS));
    let mut proxies = [proxy(&home, "web", "work"), proxy(&home, "mail", "work")];
    proxies.iter_mut().for_each(|rig| assert_runs(rig, "t"));
    for rig in &mut proxies {
        assert!(refusal(rig, "t").contains("budget_exceeded"));
    }
    assert_runs(&mut proxy(&home, "web", "play"), "t");
}

#[test]
fn the_variable_names_the_session_unless_the_flag_does() {
    let home = Arc::new(home(&no_mail_after_web()));
    let start = |flags| Rig::with_env(Arc::clone(&home), flags, &[("HOOKCELL_SESSION", "work")]);
    assert_runs(&mut proxy(&home, "web", "work"), "fetch");
    assert!(refusal(&mut start(&[]), "send").ends_with("Not today."));
    assert_runs(&mut start(&["--session", "play"]), "send");
}

#[test]
fn a_proxy_that_ends_or_restarts_leaves_the_session_and_its_numbering_whole() {
    let home = Arc::new(home(&format!("{AUDIT}{}", no_mail_after_web())));
    let (mut web, mut mail) = (proxy(&home, "web", "work"), proxy(&home, "mail", "work"));
    assert_runs(&mut web, "fetch");
    end(web);
    assert_runs(&mut mail, "list");
    let _web = proxy(&home, "web", "work");
    assert!(refusal(&mut mail, "send").ends_with("Not today."));

    let records = records(&home);
    assert_eq!(records.len(), 9);
    for (index, record) in records.iter().enumerate() {
        assert_eq!(record["session_id"], "work");
        assert_eq!(record["sequence"], index);
    }
}

#[test]
fn a_denied_startup_stops_its_own_server_and_no_other() {
    let policy = rule("agent_startup", "context.agent.id == 'shell'", DENY) + &no_mail_after_web();
    let home = Arc::new(home(&policy));
    let (mut web, mut mail) = (proxy(&home, "web", "work"), proxy(&home, "mail", "work"));
    web.ask(call(1, "fetch", json!({})));
    assert_denied_at_startup(&home, "shell");
    assert_eq!(
        web.answer(response(1, text("page")))["result"],
        text("page")
    );

    // The others have passed since, which is no help to it.
    assert_denied_at_startup(&home, "shell");
    assert_runs(&mut mail, "list");
    assert!(refusal(&mut mail, "send").contains("blocked by pre_tool_call"));
}

#[test]
fn a_running_server_that_may_no_longer_start_is_not_let_through_by_another() {
    let home = Arc::new(home(ALLOW));
    let (mut web, mut mail) = (proxy(&home, "web", "work"), proxy(&home, "mail", "work"));
    let change_policy = |policy: &str, rig: &Rig| {
        set_policy(&home, policy);
        rig.proxy.says("reloaded");
    };
    change_policy(
        &rule("agent_startup", "context.agent.id == 'mail'", DENY),
        &mail,
    );
    assert_denied_at_startup(&home, "mail");
    for _ in 0..2 {
        assert!(refusal(&mut mail, "send").contains("blocked by agent_startup"));
        assert_runs(&mut web, "fetch");
    }
    change_policy(ALLOW, &mail);
    assert_runs(&mut mail, "send");
}

#[test]
fn a_startup_sees_and_adds_the_labels_of_its_session() {
    let policy = format!(
        "{}[[interceptor.settings.rule]]\nwhen = \"point == 'agent_startup'\"\nverdict = {LABEL}\n",
        rule("agent_startup", "'web' in labels", DENY)
    );
    let home = Arc::new(home(&policy));
    let _web = proxy(&home, "web", "work");
    assert_denied_at_startup(&home, "mail");
}

#[test]
fn calls_of_one_session_have_distinct_ids() {
    // An approver is the one who gets to see a whole context.
    let approver = "resolver = 'command'\ncommand = ['sh', '-c', 'cat >> asked']";
    let ask = "{ decision = 'deny', reason = 'review', approval = {} }";
    let policy = format!(
        "[approval]\n{approver}\n{}",
        rule("pre_tool_call", "true", ask)
    );
    let home = Arc::new(home(&policy));
    for mut rig in [proxy(&home, "web", "work"), proxy(&home, "web", "work")] {
        refusal(&mut rig, "t");
        refusal(&mut rig, "t");
    }
    let asked = std::fs::read(home.path().join(".config/hookcell/asked")).unwrap();
    let questions = serde_json::Deserializer::from_slice(&asked).into_iter::<Value>();
    let ids = questions.map(|question| question.unwrap()["context"]["tool_call"]["id"].take());
    assert_eq!(HashSet::<Value>::from_iter(ids).len(), 4);
}

#[test]
fn each_proxy_has_its_own_directory_as_the_project() {
    let place = "context.extensions.hookcell";
    let moved = rule(
        "pre_tool_call",
        &format!("{place}.project != {place}.cwd"),
        DENY,
    );
    let first = home(&moved);
    let state = first.path().join("state").display().to_string();
    let env = [("XDG_STATE_HOME", &*state), ("HOOKCELL_SESSION", "work")];
    for mut rig in [first, home(&moved)].map(|home| Rig::with_env(home, &[], &env)) {
        assert_runs(&mut rig, "t");
    }
}

#[test]
fn a_proxy_with_no_id_leaves_no_state_behind() {
    let policy = format!("{TWO_CALLS}{}", no_mail_after_web());
    let home = Arc::new(home(&policy));
    let entries = || {
        let count = "import sqlite3\n\
                     print(*sqlite3.connect('state.db').execute('SELECT count(*) FROM entries').fetchone())";
        let mut python = Command::new("python3");
        python.current_dir(home.path().join(".local/state/hookcell"));
        let output = python.args(["-c", count]).output().unwrap();
        serde_json::from_slice::<u32>(&output.stdout).unwrap()
    };
    let mut rig = Rig::at(Arc::clone(&home), &[]);
    assert_runs(&mut rig, "fetch");
    assert_ne!(entries(), 0);
    end(rig);
    assert_eq!(entries(), 0);
}

#[test]
fn an_empty_or_overlong_id_is_an_error() {
    let (home, longest) = (home(ALLOW), "é".repeat(512));
    for id in [String::new(), format!("{longest}x")] {
        let cause = format!(
            "a session id has 1 to 1,024 bytes, and this one has {}",
            id.len()
        );
        let mut command = hookcell_tests::hookcell(home.path());
        command.args(["mcp", "--session", &id]);
        assert_does_not_start(&home, &mut command, &format!("--session: {cause}"));
        let mut command = hookcell_tests::hookcell(home.path());
        command.arg("mcp").env("HOOKCELL_SESSION", &id);
        assert_does_not_start(&home, &mut command, &format!("HOOKCELL_SESSION: {cause}"));
    }
    assert_runs(&mut Rig::at(home, &["--session", &longest]), "t");
}
