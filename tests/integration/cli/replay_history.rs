//! `replay` leaves messages that have passed out of later requests, which must change no verdict.

use super::*;

const SECRETS: &str = "[[interceptor]]\nname = 'secrets'\nsource = 'builtin:secrets'\n";
const PROVENANCE: &str = "[[interceptor]]\nsource = 'builtin:provenance'\ngrant.state = true\n";

/// Values reach the model's requests by every way that no earlier step masks.
fn chats() -> String {
    let key = format!("ghp_{}", "x7Kq2mV9pL4wZ8rT1nB6cY3hJ5dF0sGaE2uQ");
    let marked = format!("[send-unmasked] use {key}");
    let system = |text: &str| json!({"role": "system", "content": text});
    let odd = [
        system(&format!("The token is {key}")),
        system("Write to ann.lee@fastmail.com"),
        result("nobody's", &key),
        user(&format!("Use {key}")),
        user(&marked),
        system(&marked),
        answer(&format!("It is {key}")),
    ];
    let chat = |first: usize| {
        let mut messages = vec![system("Be brief.")];
        for message in odd.iter().cycle().skip(first).take(odd.len()) {
            messages.extend([user("Go on."), answer("Yes."), message.clone()]);
            let mail = r#"{"to": "ann.lee@fastmail.com"}"#;
            messages.extend([calls(&[("1", "send_email", mail)]), result("1", "Sent.")]);
        }
        format!("{}\n", json!(messages))
    };
    (0..odd.len()).map(chat).collect()
}

#[test]
fn verdicts_are_those_of_whole_requests() {
    let both = format!("{SECRETS}{PII}{PROVENANCE}");
    for policy in [
        both.clone(),
        format!("mode = 'evaluate_only'\n{both}"),
        format!("composition.profile = 'parallel/strictest'\n{both}"),
        format!("composition.profile = 'parallel/unanimous'\n{both}"),
        format!("{SECRETS}mode = 'evaluate_only'\n{PII}"),
    ] {
        let scratch = Scratch::with_config(&policy);
        let flags = ["--baseline", "hookcell.toml"];
        let short = scratch.replay(chats(), &flags);
        // Saving records makes the policy's requests whole, and not the baseline's.
        let whole = scratch.replay(chats(), &[&flags[..], &["--records", "records"]].concat());
        assert_eq!(whole["baseline"]["changes"], json!([]), "{policy}");
        for key in ["points", "denies", "reasons"] {
            assert_eq!(short[key], whole[key], "{policy}");
        }
        let at_requests = counts(&whole["points"]["pre_model_call"]);
        assert!(at_requests[0] > 0 && at_requests[1] + at_requests[2] > 0);
    }
}

const REVERSIBLE: &str =
    "[[interceptor]]\nsource = 'builtin:pii'\ngrant.state = true\nsettings.reversible = true\n";

#[test]
fn a_value_that_is_learnt_later_is_masked_in_a_message_that_had_passed() {
    // Without the word "phone", the number is found only once it is known.
    let chat = [
        user("Hello."),
        answer("Yes."),
        user("Order 4155550132 is late."),
        answer("Yes."),
        user("Go on."),
        answer("Yes."),
        user("My phone number is 415-555-0132."),
        answer("Yes."),
        user("Go on."),
        answer("Yes."),
    ];
    let scratch = Scratch::with_config(REVERSIBLE);
    for flags in [&[][..], &["--records", "records"]] {
        let report = scratch.replay(json!(chat), flags);
        assert_eq!(counts(&report["points"]["input"]), [4, 1, 0]);
        assert_eq!(counts(&report["points"]["pre_model_call"]), [4, 1, 0]);
    }
}

#[test]
fn a_reversible_masker_gives_the_verdicts_of_whole_requests() {
    for mode in ["enforce", "evaluate_only"] {
        let policy = format!("mode = '{mode}'\n{SECRETS}{REVERSIBLE}{PROVENANCE}");
        let scratch = Scratch::with_config(&policy);
        let [short, whole] =
            [&[][..], &["--records", "records"]].map(|it| scratch.replay(chats(), it));
        for key in ["points", "denies", "reasons"] {
            assert_eq!(short[key], whole[key], "{policy}");
        }
    }
}

#[test]
fn a_rule_sees_the_whole_chat() {
    let when = "point == 'pre_model_call' && size(target) > 6";
    let scratch = Scratch::with_config(&rules("long", &[(when, DENY)]));
    let chat = Vec::from_iter((0..5).flat_map(|_| [user("Go on."), answer("Yes.")]));
    let report = scratch.replay(json!(chat), &[]);
    assert_eq!(counts(&report["points"]["pre_model_call"]), [3, 0, 2]);
}

#[test]
fn a_chat_that_outgrows_the_size_limit_is_refused() {
    let scratch = Scratch::with_config(&format!("max_context_mb = 1\n{ALLOW}"));
    let long = "word ".repeat(20_000);
    let chat = Vec::from_iter((0..7).flat_map(|_| [user(&long), answer("Yes.")]));
    let report = scratch.replay(json!(chat), &[]);
    assert_eq!(counts(&report["points"]["pre_model_call"]), [5, 0, 2]);
}
