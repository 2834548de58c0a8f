//! The user's own patterns.

use hookcell_guest::testing::{self, Harness, tool_call, tool_result};
use hookcell_guest::{Decision, Value, json};
use regex_automata::meta::Regex;
use regex_automata::util::syntax;

use crate::Secrets;

const HOSTS: &str = r"(?i)\b[a-z0-9.-]+\.corp\.example\b";

fn guard(regex: &str) -> Harness<Secrets> {
    testing::load(json!({"pattern": [{"kind": "own", "regex": regex}]})).unwrap()
}

fn masked(guard: &mut Harness<Secrets>, text: &str) -> Value {
    guard.run(tool_result("read", json!(text))).unwrap().target
}

#[test]
fn a_match_is_masked_whole_and_its_neighbours_are_not() {
    for (regex, text, expected) in [
        (HOSTS, "ssh a@DB-1.eu.corp.example:22", "ssh a@#:22"),
        (
            HOSTS,
            "é a.corp.example b.corp.examples",
            "é # b.corp.examples",
        ),
        (
            HOSTS,
            r#"{"url": "https:\/\/a.corp.example\/"}"#,
            r#"{"url": "https:\/\/#\/"}"#,
        ),
        ("^id \\d+$\n", "id 1\r\nid 2 x\nid 3", "#\r\nid 2 x\n#"),
        ("Müller .", "Müller é!", "#!"),
        (r"(?u)\p{Greek}+", "a αβ", "a #"),
        ("[A-Z]{8}", "ABCDEFGH [REDACTED:own]", "# #"),
    ] {
        let expected = expected.replace('#', "[REDACTED:own]");
        assert_eq!(masked(&mut guard(regex), text), expected, "{regex}");
    }
}

#[test]
fn a_match_stops_a_call_unless_it_is_only_masked_or_exempt() {
    let pattern = json!({"kind": "host", "regex": HOSTS});
    let only_masked = json!({"kind": "host", "regex": HOSTS, "mask_only": true});
    let exemption = json!({"value": "db.corp.example"});
    for (settings, decision) in [
        (json!({"pattern": [pattern]}), Decision::Escalate),
        (json!({"pattern": [only_masked]}), Decision::Allow),
        (
            json!({"pattern": [pattern], "exemption": [exemption]}),
            Decision::Allow,
        ),
    ] {
        let call = tool_call("search", json!({"query": "db.corp.example is down"}));
        let outcome = testing::load::<Secrets>(settings).unwrap().run(call);
        assert_eq!(outcome.unwrap().verdict.decision(), decision);
    }
}

#[test]
fn matches_are_those_of_the_library() {
    let pieces = [
        "a", "b+", "[ab]", "(a|ab)", ".", "c*", "a?", r"\b", "^", "$", "|b", ".*?",
    ];
    let mut random = fastrand::Rng::with_seed(1);
    let config = syntax::Config::new()
        .unicode(false)
        .utf8(false)
        .multi_line(true);
    let mut compared = 0;
    for _ in 0..300 {
        let regex = String::from_iter((0..3).map(|_| random.choice(pieces).unwrap()));
        let settings = json!({"pattern": [{"kind": "own", "regex": regex}]});
        let Ok(mut guard) = testing::load::<Secrets>(settings) else {
            continue;
        };
        let reference = Regex::builder().syntax(config).build(&regex).unwrap();
        let text = String::from_iter((0..14).map(|_| {
            random
                .choice("aabbc \n".chars().collect::<Vec<_>>())
                .unwrap()
        }));
        let mut expected = text.clone();
        for found in Vec::from_iter(reference.find_iter(&text)).iter().rev() {
            expected.replace_range(found.range(), "[REDACTED:own]");
        }
        assert_eq!(masked(&mut guard, &text), expected, "{regex} on {text:?}");
        compared += 1;
    }
    assert!(compared > 200, "{compared}");
}

/// In quadratic time, neither would end.
#[test]
fn a_pattern_that_looks_far_ahead_reads_a_long_text() {
    let text = "a ".repeat(100_000);
    assert_eq!(
        masked(&mut guard("a.*z|a"), &text),
        "[REDACTED:own] ".repeat(100_000)
    );
    assert_eq!(masked(&mut guard("(a+ ?)+z"), &text), text);
}

#[test]
fn a_pattern_that_would_not_do_what_was_meant_is_refused() {
    for (kind, regex, problem) in [
        ("Internal host", "a", "`kind` must be"),
        ("host", "*.corp.example", "repetition"),
        ("host", "(a", "unclosed group"),
        ("host", "a(?=b)", "look-around"),
        ("host", "[a-z]*", "empty text"),
        ("host", "a[b&&c]", "can match nothing"),
        ("host", "\u{8}corp", "single quotes"),
        ("host", "/corp/i", "without slashes"),
        ("host", "(a{1000}){1000}", "too large"),
    ] {
        let settings = json!({"pattern": [{"kind": kind, "regex": regex}]});
        let error = testing::load::<Secrets>(settings)
            .err()
            .unwrap()
            .to_string();
        assert!(
            error.contains(problem) && error.contains("pattern[0]"),
            "{error}"
        );
    }
    let hosts = Vec::from_iter((0..1000).map(|it| format!(r"h{it}x\.corp\.example")));
    assert_eq!(
        masked(&mut guard(&hosts.join("|")), "h999x.corp.example"),
        "[REDACTED:own]"
    );
}
