//! `replay` on what the real client exported.

use super::*;

#[test]
fn an_exported_session_gives_the_steps_that_the_plugin_would_send() {
    let home = Home::with_policy(&[&rule("no", "tool == 'read'", DENY)]);
    let export = hookcell_tests::root().join("tests/cases/hook-events/opencode/export.json");
    let policy = home.path(POLICY_FILE);
    let [export, policy] = [&export, &policy].map(|path| path.to_str().unwrap());
    let run = home.run(&[
        "replay",
        export,
        "--config",
        policy,
        "--records",
        "records.jsonl",
    ]);
    let records = home.read("project/records.jsonl");
    let count = |point: &str| {
        records
            .matches(&format!("\"interception_point\":\"{point}\""))
            .count()
    };
    // An attached file, a command, a read that failed, and a task.
    assert_eq!(count("pre_tool_call"), 4, "{run:?}");
    assert_eq!((count("input"), count("output")), (1, 1));
    assert_has(&run.out, "forbidden");
    assert_lacks(run.out + &run.err, "not read");
}
