//! A long-lived host, in a process of its own so that no other test's memory is counted.

use std::io::{BufRead, BufReader, BufWriter};
use std::process::Stdio;

use super::*;

const SESSIONS: usize = 100_000;
/// Over 80,000 sessions this is 50 bytes each, less than any entry that could leak.
const BAR_KIB: u64 = 4096;

#[test]
fn memory_stays_flat_while_100_000_sessions_come_and_go() {
    let label = "settings.rules = [{ return = { decision = 'allow', result_labels = ['seen'] } }]";
    let home = Home::with_policy(&[
        &guest("scripted", &format!("at = ['input']\n{label}")),
        ALLOW,
    ]);
    let mut command = home.command(&["eval", "--config", home.path(POLICY_FILE).to_str().unwrap()]);
    let mut host = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut stdin = BufWriter::new(host.stdin.take().unwrap());
    let writer = std::thread::spawn(move || {
        for id in 0..SESSIONS {
            let steps = [
                hookcell::Step::input("hello"),
                hookcell::Step::agent_shutdown("completed"),
            ];
            for (number, step) in (0..).zip(steps) {
                let context =
                    step.into_context(&Default::default(), &id.to_string(), number, usize::MAX);
                writeln!(stdin, "{}", context.unwrap().json().text()).unwrap();
            }
        }
        stdin.into_inner().unwrap()
    });
    let mut lines = BufReader::new(host.stdout.take().unwrap()).lines();
    let mut resident_after = |sessions: usize| -> u64 {
        for _ in 0..2 * sessions {
            assert_has(lines.next().unwrap().unwrap(), "\"proceed\":true");
        }
        let status = fs::read_to_string(format!("/proc/{}/status", host.id())).unwrap();
        let mut words = status.split_once("VmRSS:").unwrap().1.split_whitespace();
        words.next().unwrap().parse().unwrap()
    };
    let (warm, end) = (
        resident_after(SESSIONS / 5),
        resident_after(SESSIONS / 5 * 4),
    );
    drop(writer.join().unwrap());
    assert!(host.wait().unwrap().success());
    assert!(end < warm + BAR_KIB, "from {warm} KiB to {end} KiB");
}
