//! The cases that the host's tests also run, here without the host.

use hookcell_guest::{Value, json};

use super::{answer, at, bash, judge};

#[test]
fn every_labelled_command_gets_its_answer() {
    let cases = include_str!("../../../../../tests/cases/shell.jsonl");
    for line in cases.lines() {
        let case: Value = line.parse().unwrap();
        let command = case["command"].as_str().unwrap();
        let answer = answer(&judge(
            json!({}),
            at("/home/pat/shop", "/home/pat", bash(command)),
        ));
        assert_eq!(
            answer.split(' ').next(),
            case["expect"].as_str(),
            "{command}"
        );
    }
}
