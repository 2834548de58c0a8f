use hookcell_guest::json;

use crate::pattern::Pattern;
use crate::tests::check::{assert_fail, assert_hold, assert_refused};

#[test]
fn a_pattern_means_what_it_does_in_re2() {
    // The pattern, a text that it matches, and one that it does not.
    for (pattern, hit, miss) in [
        ("[`&&$]", "$", "a"),
        ("[a~~b]", "~", "c"),
        ("[+--]", ",", "a"),
        ("^[a[b]]$", "[]", "b"),
        ("[]a]", "]", "b"),
        (r"[\d-z]", "-", "y"),
        ("[[:^alpha:]]", "é", "a"),
        (r"\d", "3", "\u{663}"),
        (r"\W", "é", "_"),
        (r"\s", "\x0c", "\x0b\u{a0}"),
        (r"\brm\b", "érmé", "arm"),
        (r"^\Q.*\E+$", ".**", "ab"),
        (r"\Q(a", "(a", "a"),
        (r"\101\0", "A\0", "A0"),
        (r"\x41\x{e9}", "Aé", "Ae"),
        (r"\<b\>", "<b>", "b"),
        (r"\b{start}", "a{start}", "a"),
        ("^a{,2}$", "a{,2}", "aa"),
        ("^a{1, 2}$", "a{1, 2}", "aa"),
        ("${HOME}|{x", "{x", "${HOME}"),
        ("^a{2,3}?$", "aaa", "aaaa"),
        ("a$", "a", "a\n"),
        ("(?m)a$", "a\nb", "a\rb"),
        ("(?s:a.)b.", "a\nbc", "a\nb\n"),
        ("(a(?i)b|c)d", "Cd", "CD"),
        ("(?i)[^k]", "a", "kK\u{212a}"),
        (r"(?P<word>\p{Greek}\PL)", "α1", "αa"),
        (r"\pC", "\0", "\u{378}"),
    ] {
        assert_hold(
            &json!({"pattern": pattern, "hit": hit, "miss": miss}),
            &[
                &format!("target.hit.matches(r'{pattern}') && !matches(target.miss, r'{pattern}')"),
                "target.hit.matches(target.pattern) && !target.miss.matches(target.pattern)",
            ],
        );
    }
}

#[test]
fn a_bad_pattern_is_refused_at_load_or_fails_when_it_is_computed() {
    let bad = r"( ) [a [z-a] [a-\d] [[:vowel:]] * a** a++ a{2}{3} a{3,2} \ \1 \8 \Z \e \C \u0041
        \x{d800} \x{+41} [\b] (?x)a (?u)a (?R)a (?i-)a (?=a) (?<!a) (?P<>a) \p{Alphabetic} \p{greek}
        \p{Grek} \p{Cn} \p{sc=Greek}";
    for pattern in bad.split_whitespace() {
        let literal = format!("false && tool.matches({})", json!(pattern));
        assert_refused("the pattern has", &[&literal]);
        assert_fail(&json!({"p": pattern}), &["tool.matches(target.p)"]);
    }
}

#[test]
fn a_pattern_compiles_at_each_limit_and_is_refused_beyond_it() {
    let nested = |depth| format!("{}a{}", "(".repeat(depth), ")".repeat(depth));
    let long = |length| "a".repeat(length);
    let anchored = |length: usize| format!("^{}", long(length - 1));
    for (at, beyond, hit) in [
        ("^a{1000}".into(), "^a{1001}".into(), long(1000)),
        ("^(a{10}){100}".into(), "^(a{10}){101}".into(), long(1000)),
        (r"^\pL{255}".into(), r"^\pL{300}".into(), long(255)),
        (nested(250), nested(251), long(1)),
        (anchored(100_000), anchored(100_001), long(100_000)),
    ] {
        assert!(Pattern::parse(&at).unwrap().is_match(&hit).unwrap());
        assert!(Pattern::parse(&beyond).is_err());
    }
}
