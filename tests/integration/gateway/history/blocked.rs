//! One blocked message does not block the rest of the conversation.

use hookcell_tests::gateway::Rig;
use serde_json::{Value, json};

use super::{ALLOW, reload};
use crate::gateway::requests::support::Turn::{Model, User};
use crate::gateway::requests::support::{
    APIS, MESSAGES, count, deny, policy, refusal, request, rules, sent,
};
use crate::gateway::wire::CHAT;

const WITHHELD: &str = "[Hookcell withheld this message.]";
const BAD_INPUT: &str = r#"target.content.contains("bad")"#;

fn assert_withheld_from_then_on(point: &str, when: &str) {
    let rig = Rig::start(&policy(&[&deny(point, when)]));
    let turns = |text| {
        [
            User("Hi"),
            Model("A"),
            User(text),
            User("Next"),
            Model("B"),
            User("More"),
        ]
    };
    let assert_withheld = |api, length: usize| {
        let upstream = sent(&rig, api, request(api, &turns("bad")[..length]));
        assert_eq!(
            upstream,
            request(api, &turns(WITHHELD)[..length]).to_string()
        );
    };
    for api in APIS {
        sent(&rig, api, request(api, &turns("bad")[..1]));
        for _retry in 0..2 {
            refusal(&rig, api, request(api, &turns("bad")[..3]));
        }
        assert_withheld(api, 4);
        assert_withheld(api, 6);
        let trimmed = sent(&rig, api, request(api, &turns("bad")[2..]));
        assert_eq!(trimmed, request(api, &turns(WITHHELD)[2..]).to_string());
    }
    reload(&rig, &[ALLOW]);
    APIS.into_iter().for_each(|api| assert_withheld(api, 6));
}

#[test]
fn a_prompt_that_was_denied_as_input_is_withheld() {
    assert_withheld_from_then_on("input", BAD_INPUT);
}

#[test]
fn a_prompt_that_got_the_model_call_denied_is_withheld() {
    assert_withheld_from_then_on("pre_model_call", r#"target.exists(m, m.content == "bad")"#);
}

#[test]
fn a_prompt_on_which_a_guard_fails_is_withheld() {
    assert_withheld_from_then_on("input", r#"target.content == "bad" && target.absent"#);
}

#[test]
fn a_prompt_is_kept_if_its_model_call_was_denied_for_another_reason() {
    let rig = Rig::start(&policy(&[&deny(
        "pre_model_call",
        r#"context.model.id == "dear""#,
    )]));
    let mut first = request(CHAT, &[User("One")]);
    first["model"] = "dear".into();
    refusal(&rig, CHAT, first);
    let second = request(CHAT, &[User("One"), User("Two")]).to_string();
    assert_eq!(sent(&rig, CHAT, &second), second);
}

#[test]
fn of_a_message_that_grows_only_the_block_to_blame_is_withheld() {
    let rig = Rig::start(&policy(&[&deny("input", BAD_INPUT)]));
    let message = |texts: &[&str]| {
        let blocks = texts
            .iter()
            .map(|text| json!({"type": "text", "text": text}));
        json!({"messages": [{"role": "user", "content": Value::from_iter(blocks)}]})
    };
    refusal(&rig, MESSAGES, message(&["Project notes", "bad"]));
    refusal(
        &rig,
        MESSAGES,
        message(&["Project notes", "bad", "bad again"]),
    );
    let upstream = sent(
        &rig,
        MESSAGES,
        message(&["Project notes", "bad", "bad again", "Next"]),
    );
    assert_eq!(
        upstream.parse::<Value>().unwrap(),
        message(&["Project notes", WITHHELD, WITHHELD, "Next"])
    );
}

#[test]
fn a_denied_prompt_in_a_history_from_elsewhere_is_withheld() {
    let rig = Rig::start(&policy(&[&deny("input", BAD_INPUT)]));
    let talk = |text| request(CHAT, &[User(text), Model("A"), User("Next")]).to_string();
    assert_eq!(sent(&rig, CHAT, talk("bad")), talk(WITHHELD));
    refusal(&rig, CHAT, request(CHAT, &[User("bad")]));
}

#[test]
fn a_denied_prompt_passes_once_the_policy_allows_it() {
    let rig = Rig::start(&policy(&[&deny("input", BAD_INPUT)]));
    let talk = request(CHAT, &[User("bad")]).to_string();
    refusal(&rig, CHAT, &talk);
    reload(&rig, &[ALLOW]);
    assert_eq!(sent(&rig, CHAT, &talk), talk);
}

#[test]
fn a_person_is_asked_about_a_prompt_once() {
    let script = r#"read -r line
        id=$(printf %s "$line" | grep -o '"context_identity":"[^"]*"' | head -1)
        case $line in *'"bad one"'*) answer='"reject", "verdict": {"decision": "deny"}';;
        *) answer='"approve", "verdict": {"decision": "allow"}';; esac
        printf '{%s, "outcome": %s}' "$id" "$answer""#;
    let approval =
        format!("[approval]\nresolver = 'command'\ncommand = ['sh', '-c', '''{script}''']");
    let ask = rules(
        "input",
        BAD_INPUT,
        "{ decision = 'deny', reason = 'ask', approval = {} }",
    );
    let rig = Rig::start(&policy(&[&approval, &ask]));
    let turns = |text| [User("not so bad"), Model("A"), User(text), User("Next")];
    for _retry in 0..2 {
        sent(&rig, CHAT, request(CHAT, &turns("bad one")[..1]));
        refusal(&rig, CHAT, request(CHAT, &turns("bad one")[..3]));
    }
    let upstream = sent(&rig, CHAT, request(CHAT, &turns("bad one")));
    assert_eq!(upstream, request(CHAT, &turns(WITHHELD)).to_string());
    assert_eq!(count(&rig, "input"), 3);
}
