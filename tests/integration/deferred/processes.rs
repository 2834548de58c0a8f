//! Questions across processes, replicas and restarts.

use std::path::Path;

use hookcell_tests::service::{Replica, Valkey, call};

use super::*;

fn directory(state: &str) -> TempDir {
    let dir = tempfile::tempdir().unwrap();
    let policy = format!(
        "{state}\napproval.resolver = 'deferred'\n{}",
        asks("finance")
    );
    fs::write(dir.path().join("hookcell.toml"), policy).unwrap();
    fs::write(dir.path().join("token"), "approver-0123456789").unwrap();
    dir
}

fn replica(dir: &TempDir) -> Replica {
    Replica::start(dir.path(), &["--approver-token-file", "token"])
}

fn try_refund(replica: &Replica, sequence: u64) -> Value {
    let context = call("s", sequence, "refund", &json!({"amount": 900}));
    replica.emit(&context).json()
}

/// Whether `hookcell approvals` succeeded, and all that it printed.
fn approvals(dir: &Path, args: &[&str]) -> (bool, String) {
    let mut command = hookcell_tests::hookcell(dir);
    let output = command
        .env("USER", "sam")
        .arg("approvals")
        .args(args)
        .output()
        .unwrap();
    let text = String::from_utf8([output.stdout, output.stderr].concat());
    (output.status.success(), text.unwrap())
}

fn on_each_store(test: impl Fn(&TempDir)) {
    let valkey = Valkey::start();
    test(&directory(&format!("state.url = '{}'", valkey.url())));
    test(&directory("state.url = 'sqlite:state.db'"));
    test(&directory(
        "# With no store named, it is the user's state file.",
    ));
}

#[test]
fn a_question_outlasts_its_asker_and_is_answered_on_another_replica() {
    on_each_store(|dir| {
        let asker = replica(dir);
        let asked = try_refund(&asker, 0);
        assert_eq!(asked["verdict"]["reason"], "approval_pending");
        // This kills it.
        drop(asker);

        let (restarted, other) = (replica(dir), replica(dir));
        let id = asked["question"].as_str().unwrap();
        assert_eq!(try_refund(&restarted, 1)["question"], id);
        let token = [("authorization", "Bearer approver-0123456789")];
        let path = format!("/v1/approvals/{id}/approve");
        assert_eq!(
            other
                .send("POST", &path, &token, r#"{"by": "dana"}"#)
                .status,
            204
        );
        let (is_taken, said) = approvals(dir.path(), &["reject", id]);
        assert!(!is_taken && said.contains("dana approved it"), "{said}");

        assert_eq!(try_refund(&restarted, 2)["proceed"], true);
        assert_eq!(try_refund(&other, 3)["proceed"], false);
    });
}

#[test]
fn of_racing_retries_one_passes_and_the_rest_share_one_question() {
    on_each_store(|dir| {
        let replicas = [replica(dir), replica(dir)];
        let race = || {
            std::thread::scope(|scope| {
                let both = replicas.iter().cycle().take(6);
                let tries = Vec::from_iter(both.map(|one| scope.spawn(|| try_refund(one, 0))));
                let outcomes = tries.into_iter().map(|one| one.join().unwrap());
                outcomes
                    .filter(|outcome| outcome["proceed"] == true)
                    .count()
            })
        };
        assert_eq!(race(), 0);
        for _ in 0..3 {
            let listed = approvals(dir.path(), &["list", "--json"]).1;
            assert_eq!(listed.lines().count(), 1, "{listed}");
            let question: Value = listed.parse().unwrap();
            assert!(approvals(dir.path(), &["approve", question["id"].as_str().unwrap()]).0);
            assert_eq!(race(), 1);
        }
    });
}

#[test]
fn the_log_names_the_user_unless_the_answer_gives_a_name() {
    let dir = directory("audit.path = 'audit.jsonl'");
    let replica = replica(&dir);
    for (flags, name) in [(&[][..], "sam"), (&["--by", "Dana K"][..], "Dana K")] {
        let asked = try_refund(&replica, 0);
        let args = [&["approve", asked["question"].as_str().unwrap()], flags].concat();
        assert!(approvals(dir.path(), &args).0);
        assert_eq!(try_refund(&replica, 1)["proceed"], true);
        let log = fs::read_to_string(dir.path().join("audit.jsonl")).unwrap();
        let line: Value = log.lines().last().unwrap().parse().unwrap();
        assert_eq!(line["approval"]["by"], name);
    }
}
