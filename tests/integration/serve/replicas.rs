//! Replicas that share one Valkey.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use hookcell_tests::service::Valkey;

use super::*;

fn sharing(valkey: &Valkey, policy: &str) -> TempDir {
    directory(&format!("state.url = '{}'\n{policy}", valkey.url()))
}

#[test]
fn two_replicas_allow_exactly_100_of_1000_overlapping_calls() {
    let valkey = Valkey::start();
    let budget = "[[interceptor]]\nsource = 'builtin:budget'\ngrant.state = true\ntimeout_ms = 60000\n\
                  settings.limit = [{ calls = 100 }]";
    let dir = sharing(&valkey, budget);
    let replicas = [start(&dir, &[]), start(&dir, &[])];
    let verdicts: Vec<Value> = std::thread::scope(|scope| {
        let client = |index: u64| {
            let replica = &replicas[index as usize % 2];
            let emit = move |turn| {
                replica
                    .emit(&call("s", index * 20 + turn, "ls", &json!({})))
                    .json()
            };
            scope.spawn(move || Vec::from_iter((0..20).map(emit)))
        };
        let clients: Vec<_> = (0..50).map(client).collect();
        clients
            .into_iter()
            .flat_map(|client| client.join().unwrap())
            .collect()
    });
    let allowed = verdicts.iter().filter(|answer| answer["proceed"] == true);
    assert_eq!((allowed.count(), verdicts.len()), (100, 1000));
    assert!(!json!(verdicts).to_string().contains("host_error"));
}

#[test]
fn labels_and_approvals_cross_from_one_replica_to_the_other() {
    let valkey = Valkey::start();
    let rules = "[[interceptor]]\nsource = 'builtin:rules'\nsettings.rule = [
        { when = 'tool == \"fetch\"', verdict = { decision = 'allow', result_labels = ['web'] } },
        { when = '\"web\" in context.extensions.hookcell.source_labels', verdict = { decision = 'deny', reason = 'tainted', approval = {} } },
    ]";
    let dir = sharing(&valkey, &format!("{QUEUE}{rules}"));
    let [one, other] = [start(&dir, &[]), start(&dir, &[])];
    assert_eq!(
        other.emit(&call("s", 0, "fetch", &json!({}))).json()["proceed"],
        true
    );
    std::thread::scope(|scope| {
        let waiting = scope.spawn(|| one.emit(&call("s", 1, "send", &json!({}))).json());
        let question = next_question(&other);
        assert_eq!(question["request"]["verdict"]["reason"], "tainted");
        assert_eq!(answer(&other, &question, "approve", "").status, 204);
        let outcome = waiting.join().unwrap();
        assert_eq!(
            (&outcome["proceed"], &outcome["record"]["resolved_by"]),
            (&json!(true), &json!("approval"))
        );
    });
}

#[test]
fn a_connection_that_goes_silent_is_replaced() {
    let (valkey, relay) = (Valkey::start(), TcpListener::bind("127.0.0.1:0").unwrap());
    let address = valkey.url().rsplit('@').next().unwrap().to_owned();
    let url = valkey
        .url()
        .replace(&address, &relay.local_addr().unwrap().to_string());
    let silenced = Arc::new(AtomicBool::new(false));
    let flag = Arc::clone(&silenced);
    std::thread::spawn(move || {
        for (index, client) in relay.incoming().enumerate() {
            let (mut client, mut server) = (client.unwrap(), TcpStream::connect(&address).unwrap());
            let mut back = (server.try_clone().unwrap(), client.try_clone().unwrap());
            std::thread::spawn(move || std::io::copy(&mut back.0, &mut back.1));
            let (flag, mut bytes) = (Arc::clone(&flag), [0; 4096]);
            std::thread::spawn(move || {
                while let Ok(count @ 1..) = client.read(&mut bytes) {
                    if index > 0 || !flag.load(Ordering::SeqCst) {
                        server.write_all(&bytes[..count]).ok();
                    }
                }
            });
        }
    });
    let dir = directory(&format!("state.url = '{url}'\n{ALLOW}"));
    let replica = start(&dir, &[]);
    let proceeds = || replica.emit(&call("s", 0, "ls", &json!({}))).json()["proceed"] == true;
    assert!(proceeds());
    silenced.store(true, Ordering::SeqCst);
    assert!(proceeds() || proceeds());
}

#[test]
fn calls_are_denied_while_the_server_is_down_and_work_when_it_returns() {
    let mut valkey = Valkey::start();
    valkey.stop();
    let dir = sharing(&valkey, ALLOW);
    let replica = start(&dir, &[]);
    let state = || {
        let outcome = replica.emit(&call("s", 0, "ls", &json!({}))).json();
        (
            outcome["proceed"] == true,
            replica.get("/readyz").status,
            replica.get("/healthz").status,
        )
    };
    for _ in 0..2 {
        assert_eq!([state(), state()], [(false, 503, 200); 2]);
        valkey.resume();
        eventually("the connection", || {
            (replica.get("/readyz").status == 200).then_some(())
        });
        assert_eq!(state(), (true, 200, 200));
        valkey.stop();
    }
    let check = hookcell_tests::hookcell(dir.path())
        .arg("check")
        .output()
        .unwrap();
    let shown = format!("{}{check:?}", replica.log());
    assert!(
        shown.contains("the state store cannot be used") && !shown.contains(Valkey::PASSWORD),
        "{shown}"
    );
}
