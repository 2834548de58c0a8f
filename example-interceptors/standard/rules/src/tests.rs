mod check;
mod commands;
mod driver;
mod json;
mod language;
mod mistakes;
mod patterns;
mod time;

use hookcell_guest::testing::{self, tool_call, tool_result};
use hookcell_guest::{Decision, Interceptor, Need, Point, Result, json};

use crate::tests::check::holds;
use crate::{Rules, Settings};

#[test]
fn the_first_rule_that_holds_answers() -> Result<()> {
    let mut rules = testing::load::<Rules>(json!({"rule": [
        {"when": "tool in ['search', 'read']", "verdict": {"decision": "allow"}},
        {"when": "tool == 'pay'", "verdict": {"decision": "deny", "approval": {}}},
        {"verdict": {"decision": "deny"}},
    ]}))?;
    for (tool, expected) in [
        ("read", Decision::Allow),
        ("pay", Decision::Escalate),
        ("rm", Decision::Deny),
    ] {
        assert_eq!(
            rules.run(tool_call(tool, json!({})))?.verdict.decision(),
            expected
        );
    }
    Ok(())
}

#[test]
fn it_has_work_before_a_model_call_only_if_a_rule_can_hold_there() -> Result<()> {
    for (when, has_work) in [
        ("point == 'pre_tool_call' && target.amount > 1", false),
        ("target.amount > 1 && tool != 'pay'", true),
        ("target.amount > 1 && tool == 'pay'", false),
        ("commands.exists(c, c.program == 'rm')", false),
        ("commands.all(c, c.program == 'ls')", true),
        ("point == 'input' || size(target) > 6", true),
        ("point != 'input'", true),
        ("!(point == 'pre_model_call')", false),
        ("'private' in labels", true),
    ] {
        let rule = json!({"when": when, "verdict": {"decision": "deny"}});
        let rules = Rules::new(Settings { rule: vec![rule] })?;
        assert_eq!(rules.has_work_at(Point::PreModelCall), has_work, "{when}");
    }
    Ok(())
}

#[test]
fn numbers_compare_across_types() -> Result<()> {
    for when in [
        "target.amount > 100",
        "target.amount > 100.0",
        "100 < target['amount']",
    ] {
        for (amount, expected) in [
            (json!(150), true),
            (json!(150.5), true),
            (json!(u64::MAX), true),
            (json!(100), false),
            (json!(99.5), false),
            (json!(-1), false),
        ] {
            assert_eq!(
                holds(when, tool_call("pay", json!({"amount": amount})))?,
                expected,
                "{when}, {amount}"
            );
        }
    }
    Ok(())
}

#[test]
fn expressions_read_every_variable() -> Result<()> {
    let args = json!({"n": 2, "x": 2.0, "to": "a@b.org", "items": [{"n": 1}], "none": null});
    for when in [
        "point == 'pre_tool_call' && tool == 'send' && labels == []",
        "context.session.id == 'session' && context['sequence'] == 0",
        "target.n + 1 == 3 && target.x == 2 && target.x in [1, 2] && target.none == null",
        "has(target.to) && !has(target.cc) && target.to.matches('@b[.]org$')",
        "target.items.all(target, target.n == 1) && target.items[0].n == 1",
        "type(target.to) == string && target.items.map(i, i.n).exists(n, n < target.n)",
        "size(tool) == tool.size() && tool.startsWith('s') && optional.of(int('1')).hasValue()",
        "target.?cc.orValue('') == ''",
    ] {
        assert!(holds(when, tool_call("send", args.clone()))?, "{when}");
    }
    assert!(holds(
        "tool == ''",
        testing::context(Point::Output, json!({}))
    )?);
    Ok(())
}

#[test]
fn an_expression_that_cannot_be_evaluated_fails() {
    for when in [
        "target.missing > 1",
        "target.text > 1",
        "target.text",
        "nothing(1)",
    ] {
        let error = holds(when, tool_call("tool", json!({"text": "a"}))).unwrap_err();
        assert!(error.to_string().starts_with("rule 1: "), "{when}: {error}");
    }
}

#[test]
fn a_part_that_is_not_reached_is_not_read() -> Result<()> {
    assert!(!holds(
        "tool == 'pay' && target.amount > 1",
        tool_result("read", json!("text"))
    )?);
    Ok(())
}

#[test]
fn a_bad_rule_stops_start_up_with_its_number() {
    let allow = json!({"decision": "allow"});
    for (rule, problem) in [
        (json!({"when": "tool ==", "verdict": allow}), "`when`"),
        (json!({"when": "", "verdict": allow}), "`when`"),
        (json!({"when": "tol == 'a'", "verdict": allow}), "`tol`"),
        (
            json!({"when": "sise(tool) > 1", "verdict": allow}),
            "function `sise`",
        ),
        (
            json!({"when": "labels.all(l, l.startswith('a'))", "verdict": allow}),
            "function `startswith`",
        ),
        (json!({"if": "true", "verdict": allow}), "`if`"),
        (json!({"when": "true"}), "`verdict`"),
        (json!({"verdict": {"decision": "block"}}), "`block`"),
        (
            json!({"verdict": {"decision": "deny", "reason": "host_error:x"}}),
            "reserved",
        ),
        (
            json!({"verdict": {"decision": "transform", "transform": {"path": "a"}}}),
            "$target",
        ),
    ] {
        let loaded = testing::load::<Rules>(json!({"rule": [{"verdict": allow}, rule]}));
        let error = loaded.err().unwrap().to_string();
        assert!(
            error.starts_with("rule 2: ") && error.contains(problem),
            "{error}"
        );
    }
}

#[test]
fn only_a_transforming_rule_needs_the_grant() -> Result<()> {
    assert!(!testing::load::<Rules>(json!({}))?.needs(Need::Transform));
    let verdict = json!({"decision": "transform", "transform": {"path": "$target.n", "value": 5}});
    let mut rules = testing::load::<Rules>(json!({"rule": [{"verdict": verdict}]}))?;
    assert_eq!(
        rules.run(tool_call("list", json!({"n": 9})))?.target,
        json!({"n": 5})
    );
    Ok(())
}

#[test]
fn a_label_from_one_rule_reaches_another() -> Result<()> {
    let mut rules = testing::load::<Rules>(json!({"rule": [
        {"when": "tool == 'fetch'", "verdict": {"decision": "allow", "result_labels": ["untrusted"]}},
        {"when": "'untrusted' in labels", "verdict": {"decision": "deny", "approval": {}}},
    ]}))?;
    assert_eq!(
        rules.run(tool_call("send", json!({})))?.verdict.decision(),
        Decision::Allow
    );
    rules.run(tool_result("fetch", json!("page")))?;
    assert_eq!(
        rules.run(tool_call("send", json!({})))?.verdict.decision(),
        Decision::Escalate
    );
    Ok(())
}

#[test]
fn strings_gives_every_string_at_any_depth_and_no_key() -> Result<()> {
    let target = json!({"a": ["x", {"b\":": [["y\":\n"]], "c": 1}, null], "d": "", "e": {}});
    check::assert_hold(
        &target,
        &[
            r#"strings(target) == ['x', 'y":\n', '']"#,
            "target.strings().exists(s, s.startsWith('y')) && !('a' in strings(target))",
            "size(strings(target.a)) == 2 && strings(target.a)[0] == 'x'",
            "strings(target.d) == [''] && strings(target.e) == [] && strings(7) == []",
            "size(strings([target.a, {'k': tool}, target.?d])) == 4",
        ],
    );
    assert!(holds(
        "'text' in strings(target)",
        tool_result("read", json!("text"))
    )?);
    Ok(())
}
