//! The policy as data: its default profile, its digest and its files.

use std::fs;
use std::path::Path;
use std::time::Duration;

use hookcell::{
    ApprovalRequest, BoxError, Config, Host, OnApproval, Point, Profile, Resolution, Resolver,
    Step, async_trait,
};
use hookcell_tests::{builder, guest};
use serde_json::json;
use tempfile::tempdir;

use super::approvals::{asks, rewrites, rule};
use super::fixtures::{Heard, call, configure, load, rogue};

const PATH_GUARD: &str = "[[interceptor]]\nsource = 'builtin:path-guard'\n";

struct Approves;

#[async_trait]
impl Resolver for Approves {
    async fn resolve(&self, request: &ApprovalRequest) -> Result<Resolution, BoxError> {
        Ok(request.approve())
    }
}

async fn in_directory(directory: &Path, toml: &str) -> Host {
    let file = directory.join("hookcell.toml");
    fs::write(&file, toml).unwrap();
    builder(Config::from_file(file).unwrap())
        .load()
        .await
        .unwrap()
}

#[tokio::test]
async fn with_no_profile_named_an_approval_skips_no_later_guard() {
    let judge = async |later: String| {
        let host = configure(&(asks("first") + &later)).resolver(Approves);
        call(
            &host.load().await.unwrap().session("s"),
            "pay",
            json!({"card": "4242"}),
        )
        .await
    };
    let denied = judge(rule("later", "{ decision = 'deny', reason = 'never' }")).await;
    assert_eq!(denied.verdict().reason.as_deref(), Some("never"));
    let masked = judge(rewrites("later", "$target.card", "'****'")).await;
    assert_eq!(masked.record().composition, Profile::RunAll);
    assert_eq!(masked.into_target().unwrap().text(), r#"{"card":"****"}"#);
    assert_eq!(
        Config::from_dir("plugins").composition,
        Profile::RunAll.into()
    );
}

#[test]
fn on_approval_with_no_profile_named_selects_first_deny() {
    let composition = |toml| Config::from_toml(toml, "hookcell.toml").map(|one| one.composition);
    let resuming = Profile::FirstDeny {
        on_approval: OnApproval::Resume,
    };
    assert_eq!(
        composition("composition.on_approval = 'resume'").unwrap(),
        resuming.into()
    );
    let at_one = composition("composition.at.input.on_approval = 'resume'").unwrap();
    assert_eq!(
        (at_one.at(Point::Input), at_one.at(Point::Output)),
        (resuming, Profile::RunAll)
    );
    let contradictory =
        "composition.profile = 'sequential/run_all'\ncomposition.at.input.on_approval = 'resume'";
    assert!(composition(contradictory).is_err());
}

#[tokio::test]
async fn the_digest_changes_with_each_part_of_the_policy() {
    let of_the_host = [
        "",
        "mode = 'evaluate_only'",
        "identity = 'none'",
        "max_context_mb = 3",
        "composition.at.input.profile = 'parallel/strictest'",
        "approval.resolver = 'queue'",
        "approval = { resolver = 'command', command = ['approve', 'a'] }",
        "approval = { resolver = 'command', command = ['approve', 'b'] }",
        "approval.timeout_ms = 5",
        "approval.hide = ['$target.key']",
        "state.session_ttl_hours = 1",
    ];
    let of_the_interceptor = [
        "host_settings = true",
        "settings.id = 1234567890123456789",
        "settings.id = 1234567890123456788",
        "at = ['input']",
        "timeout_ms = 4000",
        "memory_mb = 64",
        "max_stores = 2",
        "state_mb = 2",
        "isolation = 'call'",
        "on_error = 'continue'",
        "grant.state = true",
        "grant.files = '.'",
        "grant.transform = false",
    ];
    let policies = (of_the_host
        .iter()
        .map(|key| format!("{key}\n{}", rogue("a", ""))))
    .chain(of_the_interceptor.iter().map(|key| rogue("a", key)))
    .chain([
        rogue("b", ""),
        "[[interceptor]]\nname = 'a'\nsource = 'builtin:allow'".into(),
    ]);
    let mut seen = std::collections::HashMap::new();
    for policy in policies {
        let digest = configure(&policy).one_shot().load().await.unwrap().digest();
        assert_eq!(seen.insert(digest, policy.clone()), None, "{policy}");
    }
}

#[tokio::test]
async fn the_digest_is_the_same_in_any_layout_directory_and_process() {
    let (here, there) = (tempdir().unwrap(), tempdir().unwrap());
    for dir in [&here, &there] {
        fs::create_dir(dir.path().join("lists")).unwrap();
        fs::copy(guest("rogue"), dir.path().join("a.wasm")).unwrap();
    }
    let resolver = "approval = { resolver = 'command', command = ['./approve'] }\n";
    let plain =
        "[[interceptor]]\nsource = 'a.wasm'\ngrant.files = 'lists'\nsettings = { a = 1, b = 2 }";
    let spelled_out = "# The same.\nmode = 'enforce'\naudit.path = 'log'\nstate.url = 'sqlite:db'\n\
        [[interceptor]]\nname = 'a'\nsource = './a.wasm'\ngrant.files = './lists/'\nsettings = { b = 2, a = 1 }";
    let digest = in_directory(here.path(), &format!("{resolver}{plain}"))
        .await
        .digest();
    let elsewhere = in_directory(there.path(), &format!("{resolver}{spelled_out}")).await;
    assert_eq!(elsewhere.digest(), digest);

    let in_a_hook = builder(Config::from_file(there.path().join("hookcell.toml")).unwrap())
        .across_processes()
        .max_approval_wait(Duration::from_millis(1234))
        .protect(["/etc/agent".into()]);
    assert_eq!(in_a_hook.load().await.unwrap().digest(), digest);
}

/// The files among `names` that an agent may write.
async fn writable<'a>(host: &Host, directory: &Path, names: &[&'a str]) -> Vec<&'a str> {
    let mut writable = Vec::new();
    for name in names {
        let args = json!({"file_path": directory.join(name), "content": ""});
        if call(&host.session("s"), "Write", args).await.proceeds() {
            writable.push(*name);
        }
    }
    writable
}

#[tokio::test]
async fn every_file_of_a_resolver_command_is_protected() {
    let dir = tempdir().unwrap();
    fs::create_dir(dir.path().join("desk")).unwrap();
    for name in [
        "approve.py",
        "rules.json",
        "desk/__main__.py",
        "ask",
        "notes.txt",
    ] {
        fs::write(dir.path().join(name), "").unwrap();
    }
    for (command, file) in [
        ("['python3', 'approve.py']", "approve.py"),
        ("['python3', 'not_written_yet.py']", "not_written_yet.py"),
        ("['python3', '-m', 'approve']", "approve.py"),
        ("['python3', '-m', 'desk']", "desk/__main__.py"),
        (
            "['sh', '-c', 'exec python3 ./approve.py --quiet']",
            "approve.py",
        ),
        ("['approver', '--rules=rules.json', '.']", "rules.json"),
        ("['./ask']", "ask"),
    ] {
        let toml =
            format!("approval = {{ resolver = 'command', command = {command} }}\n{PATH_GUARD}");
        let host = in_directory(dir.path(), &toml).await;
        let open = writable(&host, dir.path(), &[file, "hookcell.toml", "notes.txt"]).await;
        assert_eq!(open, ["notes.txt"], "{command}");
    }
}

#[tokio::test]
async fn a_named_declaration_is_protected_and_keeps_the_contracts_profile() {
    let dir = tempdir().unwrap();
    let declaration = json!({"declaration": "agent-hooks-declaration/1.0", "bindings": [
        {"id": "paths", "kind": "hookcell.wasm", "config": {"source": "builtin:path-guard"}}]});
    fs::write(dir.path().join("host.json"), declaration.to_string()).unwrap();
    let host = in_directory(dir.path(), "declaration = 'host.json'\naudit.path = 'log'").await;
    let names = ["host.json", "hookcell.toml", "log.1", "other.json"];
    assert_eq!(writable(&host, dir.path(), &names).await, ["other.json"]);
    let stopping = Profile::FirstDeny {
        on_approval: OnApproval::Stop,
    };
    assert_eq!(host.config().composition, stopping.into());
}

#[tokio::test]
async fn one_guards_shell_tools_are_shell_tools_for_every_guard() {
    let shell_guard =
        "[[interceptor]]\nsource = 'builtin:shell-guard'\nsettings.shell_tools = ['do_it']\n";
    let session = load(&format!("{PATH_GUARD}{shell_guard}"))
        .await
        .session("s");
    for (command, by) in [("cat .env", 0), ("git clean -fdx", 1)] {
        let outcome = call(&session, "do_it", json!({"command": command})).await;
        assert_eq!(outcome.record().decided_by, Some(by), "{command}");
    }
}

#[tokio::test]
async fn evaluate_only_goes_ahead_without_a_log_or_store_and_says_so() {
    let dir = tempdir().unwrap();
    fs::write(dir.path().join("file"), "").unwrap();
    for (key, value) in [("audit.path", "file/log"), ("state.url", "sqlite:file/db")] {
        let policy = |mode| {
            let toml = format!("mode = '{mode}'\n{key} = '{value}'\n{}", rogue("rogue", ""));
            builder(Config::from_toml(&toml, dir.path().join("hookcell.toml")).unwrap())
        };
        assert_eq!(policy("enforce").load().await.unwrap_err().key(), Some(key));

        let heard = Heard::default();
        let host = heard.listen(policy("evaluate_only")).load().await.unwrap();
        let outcome = host.session("s").emit(Step::output("hello")).await;
        assert!(outcome.verdict().permits());
        let faults = heard.take();
        assert!(
            faults
                .iter()
                .any(|line| line.starts_with("Fault") && line.contains(key)),
            "{faults:?}"
        );
    }
}
