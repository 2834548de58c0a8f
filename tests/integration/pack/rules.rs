use std::collections::BTreeMap;

use hookcell::Step;
use hookcell_tests::accuracy::builtin;
use serde::Serialize;
use serde_json::{Value, json};

/// Whether `when` holds of a tool's result, within 32 MiB of memory. The deadline is for
/// a busy machine: work that is quadratic, or a pattern compiled for each row, takes far longer.
async fn holds(when: &str, result: &Value) -> bool {
    holds_with("memory_mb = 32\ntimeout_ms = 60000", when, result).await
}

async fn holds_with(keys: &str, when: &str, result: impl Serialize) -> bool {
    let keys = format!(
        "{keys}\n[[interceptor.settings.rule]]\nwhen = '''{when} '''\n\
         verdict = {{ decision = 'deny', reason = 'held' }}"
    );
    let host = builtin("rules", &keys).await;
    let step = Step::post_tool_call("1", "query", json!({}), result, false);
    let outcome = host.session("session").emit(step).await;
    let reason = outcome.verdict().reason.as_deref();
    assert!(matches!(reason, None | Some("held")), "{when}: {reason:?}");
    !outcome.proceeds()
}

#[tokio::test]
async fn a_pattern_is_read_as_re2_reads_it() {
    let when = r#"target.matches("[`&&$]")"#;
    assert!(holds(when, &json!("echo $HOME")).await);
    assert!(!holds(when, &json!("echo home")).await);
}

#[tokio::test]
async fn a_pattern_is_compiled_once_for_all_rows() {
    let mut rows = vec!["nobody"; 50_000];
    rows.push("a@b");
    let result = json!({"rows": rows, "pattern": r"^\pL{1,64}@"});
    for pattern in [r"r'[\w.+-]{1,64}@'", r"r'^\pL{1,64}@'", "target.pattern"] {
        let when = format!("target.rows.exists_one(r, r.matches({pattern}))");
        assert!(holds(&when, &result).await, "{when}");
    }
}

#[tokio::test]
async fn a_rule_reckons_with_times_in_a_named_zone() {
    let when = "(timestamp(target.start) + duration(target.length)).getHours('Europe/Paris') >= 18
        && timestamp(context.timestamp) > timestamp('2020-01-01T00:00:00Z')";
    let meeting = |start| json!({"start": start, "length": "1h30m"});
    assert!(holds(when, &meeting("2024-07-01T14:30:00Z")).await);
    assert!(!holds(when, &meeting("2024-01-01T14:30:00Z")).await);
}

#[tokio::test]
async fn many_objects_take_little_more_memory_than_their_text() {
    let mut rows = vec![json!({"": 0}); 360_000];
    rows.push(json!({"x": 1}));
    let when = "size(target.rows) == 360001 && target.rows.exists(r, r.x == 1)
        && size(target.rows.filter(r, !has(r.x))) == 360000";
    assert!(holds(when, &json!({"rows": rows})).await);
}

#[tokio::test]
async fn a_look_up_inside_a_loop_does_not_scan_again() {
    let names: Vec<_> = (0..90_000).map(|n| format!("n{n}")).collect();
    let positions: Value = (0..)
        .zip(&names)
        .map(|(n, name)| (name, json!(n)))
        .collect();
    let when = "target.all(t, t.positions.all(name,
        t.names[t.positions[name]] == name && size(t.names) == size(t.positions)))";
    assert!(holds(when, &json!([{"names": names, "positions": positions}])).await);
}

#[tokio::test]
#[ignore = "slow; `just rules-full-size` runs it"]
async fn a_result_of_32_mib_fits_the_default_deadline_and_128_mib() {
    const BYTES: usize = 32 << 20;
    let small = "size(target.rows) > 4e6 && !target.rows.exists(r, r.x == 1)";
    let ordinary = r"target.rows.filter(r, r.mail.matches(r'^[\w.+-]{1,64}@')).all(r, r.id > 0)";
    let text = r"!target.rows[0].text.matches(r'(?i)\bpassword\b')";
    for (when, row) in [
        (small, json!({"x": 0})),
        (ordinary, json!({"id": 7, "mail": "ann@example.org"})),
        (text, json!({"text": "a line\n".repeat(BYTES / 8 - 2)})),
    ] {
        let rows = vec![&row; BYTES / (row.to_string().len() + 1)];
        assert!(holds_with("memory_mb = 128", when, BTreeMap::from([("rows", rows)])).await);
    }
}
