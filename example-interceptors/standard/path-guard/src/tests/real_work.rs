//! False alarms on the commands of real coding work.

use super::*;

const COMMANDS: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/../../../../shared/data/shell/agent-commands.jsonl"
);

#[test]
fn few_commands_of_real_work_are_stopped() {
    let Ok(lines) = std::fs::read_to_string(COMMANDS) else {
        assert!(std::env::var_os("CI").is_none(), "{COMMANDS} is missing");
        return eprintln!("skipped: {COMMANDS} is missing");
    };
    let mut guard = testing::load::<PathGuard>(json!({})).unwrap();
    let (mut all, mut stopped) = (0, Vec::new());
    // Every third hundred is kept aside, for `just pack-figures`.
    for (_, line) in (lines.lines().enumerate()).filter(|(index, _)| index / 100 % 3 != 2) {
        let sample: Value = line.parse().unwrap();
        let mut context = shell(sample["command"].clone());
        context["extensions"]["hookcell"]["cwd"] = sample["cwd"].clone();
        context["extensions"]["hookcell"]["home"] = "/home/dev".into();
        let verdict = guard.run(context).unwrap().verdict;
        all += 1;
        if verdict.decision() != Decision::Allow {
            stopped.push(format!("{:?}: {line:.300}", verdict.reason()));
        }
    }
    println!("stopped, of {all}: {stopped:#?}");
    assert!(stopped.len() * 500 <= all, "more than 0.2%");
}
