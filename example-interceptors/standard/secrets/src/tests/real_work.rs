//! False alarms on public data that holds no secret.

use hookcell_guest::Value;

use super::mask;

const DATA: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../../../shared/data");

fn read(file: &str) -> String {
    std::fs::read_to_string(format!("{DATA}/{file}")).unwrap_or_else(|_| {
        assert!(std::env::var_os("CI").is_none(), "{DATA}/{file} is missing");
        eprintln!("skipped: {DATA}/{file} is missing");
        String::new()
    })
}

#[test]
fn commands_of_real_work_stay_as_they_are() {
    let lines = read("shell/agent-commands.jsonl");
    // Every third hundred is kept aside, for `just pack-figures`.
    for (_, line) in (lines.lines().enumerate()).filter(|(index, _)| index / 100 % 3 != 2) {
        let sample: Value = line.parse().unwrap();
        assert_eq!(mask(sample["command"].as_str().unwrap()), None);
    }
}

#[test]
fn one_liners_and_a_lock_file_stay_as_they_are() {
    for line in read("shell/commands.txt").lines() {
        assert_eq!(mask(line), None);
    }
    assert_eq!(mask(include_str!("../../../Cargo.lock")), None);
}
