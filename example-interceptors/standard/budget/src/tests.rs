use std::time::Duration;

use hookcell_guest::testing::{self, Harness, tool_call};
use hookcell_guest::{Decision, Value, json};

use crate::{Budget, digest};

fn load(settings: Value) -> Harness<Budget> {
    testing::load(settings).unwrap()
}

/// Calls the tool named by each letter, and gives the letters of those that were allowed.
fn allowed(budget: &mut Harness<Budget>, session: &str, tools: &str) -> String {
    let passes = |tool: &char| {
        let mut context = tool_call(&tool.to_string(), json!({}));
        context["session"]["id"] = session.into();
        budget.run(context).unwrap().verdict.decision() == Decision::Allow
    };
    tools.chars().filter(passes).collect()
}

#[test]
fn the_tools_of_a_limit_share_its_calls_within_a_session() {
    let mut budget = load(json!({"limit": [{"tools": ["a", "[bc]"], "calls": 3}]}));
    assert_eq!(allowed(&mut budget, "1", "abdcabcd"), "abdcd");
    assert_eq!(allowed(&mut budget, "2", "aaaa"), "aaa");
}

#[test]
fn each_tool_gets_its_own_count_on_request() {
    let mut budget = load(json!({"limit": [{"each_tool": true, "calls": 2}]}));
    assert_eq!(allowed(&mut budget, "1", "aaabbb"), "aabb");
}

#[test]
fn a_global_window_spans_sessions_and_refused_calls_do_not_extend_it() {
    let mut budget =
        load(json!({"limit": [{"calls": 2, "window_seconds": 10, "scope": "global"}]}));
    assert_eq!(allowed(&mut budget, "1", "a"), "a");
    budget.advance(Duration::from_secs(9));
    assert_eq!(allowed(&mut budget, "2", "bcd"), "b");
    budget.advance(Duration::from_secs(2));
    assert_eq!(allowed(&mut budget, "2", "efg"), "ef");
}

#[test]
fn a_refused_call_uses_up_nothing_else() {
    let mut budget = load(json!({
        "limit": [{"calls": 3, "tools": ["a"]}, {"calls": 4, "window_seconds": 10}],
        "repeat": {"calls": 2},
    }));
    assert_eq!(allowed(&mut budget, "1", "bbbbbccaaaaa"), "bbcc");
    budget.advance(Duration::from_secs(11));
    assert_eq!(allowed(&mut budget, "1", "caaabaa"), "aaba");
}

#[test]
fn another_call_ends_a_run_of_repeats() {
    let mut budget = load(json!({"repeat": {"calls": 2, "except": ["p"]}}));
    assert_eq!(allowed(&mut budget, "1", "aaaabaapppa"), "aabaappp");
}

#[test]
fn looking_further_back_stops_a_cycle() {
    let mut budget = load(json!({"repeat": {"calls": 2, "among_last": 4}}));
    assert_eq!(allowed(&mut budget, "1", "abababab"), "abab");
}

#[test]
fn equal_arguments_have_one_digest_and_others_their_own() {
    let of = |arguments| digest::of_call("tool", arguments).unwrap();
    assert_eq!(
        of(r#"{"a":1,"b":{"c":[2],"d":"x"}}"#),
        of(r#"{ "b": {"d": "\u0078", "c": [2.0]}, "a": 1 }"#)
    );
    let different = [
        "[1,2]",
        "[2,1]",
        "[[1],2]",
        "[12]",
        r#"["1",2]"#,
        r#"{"a":"b"}"#,
        r#"{"b":"a"}"#,
        "{}",
        "[]",
    ];
    assert_eq!(
        std::collections::BTreeSet::from(different.map(of)).len(),
        different.len()
    );
}

#[test]
fn the_action_and_the_reason_follow_the_settings() {
    let mut budget = load(json!({
        "action": "escalate", "limit": [{"tools": ["b"], "calls": 0}], "repeat": {"calls": 1},
    }));
    assert_eq!(allowed(&mut budget, "session", "a"), "a");
    for (tool, reason) in [("a", "repeated_call"), ("b", "budget_exceeded")] {
        let verdict = budget.run(tool_call(tool, json!({}))).unwrap().verdict;
        assert_eq!(
            (verdict.decision(), verdict.reason()),
            (Decision::Escalate, Some(reason))
        );
    }
}

#[test]
fn bad_settings_stop_start_up() {
    for (settings, problem) in [
        (json!({}), "nothing is limited"),
        (json!({"limit": [{"call": 1}]}), "`call`"),
        (json!({"limit": [{"calls": -1}]}), "limit[0].calls"),
        (
            json!({"limit": [{"calls": 1, "tools": []}]}),
            "`tools` is empty",
        ),
        (json!({"limit": [{"calls": 1, "tools": ["[a"]}]}), "`[a`"),
        (
            json!({"limit": [{"calls": 1, "window_seconds": 0}]}),
            "window_seconds",
        ),
        (
            json!({"limit": [{"calls": 1, "scope": "global"}]}),
            "never reset",
        ),
        (
            json!({"limit": [{"calls": 1}, {"calls": 2}]}),
            "the same as `limit[0]`",
        ),
        (json!({"repeat": {"calls": 3, "among_last": 2}}), "at least"),
        (json!({"repeat": {"calls": 501}}), "at most"),
    ] {
        let error = testing::load::<Budget>(settings).err().unwrap().to_string();
        assert!(error.contains(problem), "{error}");
    }
}

#[test]
fn a_tool_entry_counts_what_was_meant_or_is_refused() {
    let load = |entry| testing::load::<Budget>(json!({"limit": [{"calls": 0, "tools": [entry]}]}));
    for (entry, counted, neighbour) in [
        ("bash ", "Bash", "BashOutput"),
        ("{Edit,Write}", "Write", "Read"),
        ("mcp__web", "mcp__web__fetch", "mcp__webhooks__send"),
        ("github.*", "github.search", "github"),
    ] {
        for (tool, is_stopped) in [(counted, true), (neighbour, false)] {
            let outcome = load(entry)
                .unwrap()
                .run(testing::tool_call(tool, json!({})));
            assert_eq!(
                outcome.unwrap().verdict.reason().is_some(),
                is_stopped,
                "{tool}"
            );
        }
    }
    for entry in [
        "",
        "Edit|Write",
        "Edit, Write",
        "mcp__web__.*",
        "Bash(git:*)",
        "^Bash$",
        "[a",
    ] {
        let error = load(entry).err().expect(entry).to_string();
        assert!(error.contains(&format!("`{entry}`")), "{error}");
    }
    let all_excepted = json!({"repeat": {"calls": 3, "except": ["*"]}});
    assert!(testing::load::<Budget>(all_excepted).is_err());
}
