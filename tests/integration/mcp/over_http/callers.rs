//! Which requests share labels.

use super::*;

fn no_mail_after_web(flags: &[&str]) -> Listening {
    let label = "{ decision = 'allow', result_labels = ['web'] }";
    let policy = rule("post_tool_call", "tool == 'fetch'", label)
        + &rule("pre_tool_call", "tool == 'send' && 'web' in labels", DENY);
    Listening::start(&policy, flags, &[])
}

/// Whether a page that was fetched with the headers `one` stops a mail with the `other`.
fn share(flags: &[&str], one: Headers<'_>, other: Headers<'_>) -> bool {
    let rig = no_mail_after_web(flags);
    rig.exchange(one, call(1, "fetch", json!({})), ok(1));
    let sent = rig
        .exchange(other, call(2, "send", json!({})), ok(2))
        .json();
    assert!(sent["result"].is_object(), "{sent}");
    sent["result"]["isError"] == true
}

const PAT: (&str, &str) = ("authorization", "Bearer pat");
const SAM: (&str, &str) = ("authorization", "Bearer sam");
const DESK: (&str, &str) = ("x-hookcell-session", "desk");
const NEXT_SESSION: (&str, &str) = (SESSION.0, "s-2");

#[test]
fn a_caller_keeps_its_labels_in_a_new_mcp_session_and_in_none() {
    assert!(share(&[], &[PAT, SESSION], &[PAT, NEXT_SESSION]));
    assert!(share(&[], &[SESSION], &[MODERN]));
}

#[test]
fn two_users_share_nothing_even_under_one_name() {
    assert!(!share(&[], &[PAT], &[SAM]));
    assert!(!share(&[], &[PAT, DESK], &[SAM, DESK]));
    let from = |address| [("x-forwarded-for", address)];
    assert!(!share(&[], &from("192.0.2.1"), &from("192.0.2.2")));
}

#[test]
fn our_header_comes_before_the_flag_and_the_flag_before_the_caller() {
    let flag = ["--session", "desk"];
    assert!(share(&flag, &[PAT], &[SAM]));
    assert!(share(&flag, &[], &[DESK]));
    assert!(!share(&flag, &[], &[(DESK.0, "play")]));
}

#[test]
fn labels_can_follow_the_mcp_session() {
    let flag = ["--session-per", "mcp-session"];
    assert!(share(&flag, &[SESSION], &[SESSION]));
    assert!(!share(&flag, &[SESSION], &[NEXT_SESSION]));
}

#[test]
fn an_unusable_session_header_is_refused() {
    let rig = no_mail_after_web(&[]);
    for id in [String::new(), "x".repeat(1025)] {
        assert_eq!(
            rig.post(&[(DESK.0, &id)], call(1, "t", json!({}))).status,
            400
        );
    }
}
