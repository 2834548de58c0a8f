//! Clients send the whole history on each turn.

mod blocked;
mod pack;
mod store;

use hookcell_tests::gateway::Rig;
use hookcell_tests::service::eventually;
use serde_json::{Value, json};

use super::requests::support::Turn::{Model, Tool, User};
use super::requests::support::{
    APIS, KEY, MASK, MESSAGES, SECRETS, count, deny, policy, refusal, request, rules, send, sent,
};
use super::wire::CHAT;

const ALLOW: &str = "[[interceptor]]\nsource = 'builtin:allow'";

fn reload(rig: &Rig, tables: &[&str]) {
    let digest = || rig.gateway.get("/healthz").json()["policy"].clone();
    let (before, dir) = (digest(), rig.dir.path());
    std::fs::write(dir.join("new.toml"), policy(tables)).unwrap();
    std::fs::rename(dir.join("new.toml"), dir.join("hookcell.toml")).unwrap();
    eventually("the new policy", || (digest() != before).then_some(()));
}

fn counts(rig: &Rig) -> [usize; 2] {
    ["input", "post_tool_call"].map(|point| count(rig, point))
}

#[test]
fn what_was_masked_or_withheld_goes_upstream_the_same_way_ever_after() {
    let mut rig = Rig::start(&policy(&[
        SECRETS,
        &deny("post_tool_call", r#"target == "private""#),
    ]));
    let talk = |api| {
        let mut request = request(
            api,
            &[
                User(KEY),
                Tool("1", KEY),
                Tool("2", "private"),
                Model(KEY),
                User("Next"),
            ],
        );
        request["metadata"] = json!({"note": KEY});
        request
    };
    let first = APIS.map(|api| sent(&rig, api, talk(api)));
    assert!(
        first
            .iter()
            .all(|body| !body.contains(KEY) && !body.contains("private"))
    );
    let assert_same = |rig: &Rig| assert_eq!(APIS.map(|api| sent(rig, api, talk(api))), first);

    assert_same(&rig);
    let replica = rig.replica();
    let first_gateway = std::mem::replace(&mut rig.gateway, replica);
    assert_same(&rig);
    drop(first_gateway);
    rig.restart();
    assert_same(&rig);
    assert_eq!((counts(&rig), count(&rig, "agent_startup")), ([6, 6], 3));
    reload(&rig, &[ALLOW]);
    assert_same(&rig);
}

#[test]
fn old_turns_are_not_emitted_again_when_the_history_is_edited() {
    for api in APIS {
        let rig = Rig::start(&policy(&[SECRETS]));
        let turns = [
            User("One"),
            Model("A"),
            User(KEY),
            Tool("1", "x"),
            Model("B"),
            User("Three"),
        ];
        for length in [1, 3, 4, 4, 6, 6] {
            sent(&rig, api, request(api, &turns[..length]));
        }
        assert_eq!(counts(&rig), [3, 1]);
        // Trimmed, with an earlier reply edited, and compacted.
        sent(&rig, api, request(api, &turns[2..]));
        sent(
            &rig,
            api,
            request(
                api,
                &[
                    User("One"),
                    Model("Edited"),
                    User(KEY),
                    Model("B"),
                    User("Three"),
                ],
            ),
        );
        assert_eq!(counts(&rig), [3, 1]);
        let upstream = sent(
            &rig,
            api,
            request(
                api,
                &[User("One"), User(KEY), User("Three"), User("Summary")],
            ),
        );
        assert!(upstream.contains(MASK), "{upstream}");
        assert_eq!(counts(&rig), [4, 1]);
    }
}

#[test]
fn a_moved_cache_marker_or_another_spelling_makes_no_new_turn() {
    let rig = Rig::start(&policy(&[SECRETS]));
    let text = format!("é {KEY}");
    let block = json!([{"type": "text", "text": text, "cache_control": {"type": "ephemeral"}}]);
    let talk = |prompt: &Value, result: &Value| {
        let mut request = request(MESSAGES, &[User(""), Tool("1", "")]);
        request["messages"][0]["content"] = prompt.clone();
        request["messages"][2]["content"][0]["content"] = result.clone();
        request.to_string()
    };
    let first: Value = sent(&rig, MESSAGES, talk(&block, &json!(text)))
        .parse()
        .unwrap();
    let respelled = talk(&json!(text), &block).replace('é', r"\u00e9");
    let second: Value = sent(&rig, MESSAGES, respelled).parse().unwrap();
    let [first, second] = [&first["messages"], &second["messages"]];
    assert_eq!(first[0]["content"][0]["text"], second[0]["content"]);
    assert_eq!(
        first[2]["content"][0]["content"],
        second[2]["content"][0]["content"][0]["text"]
    );
    assert_eq!(counts(&rig), [1, 1]);
}

#[test]
fn the_same_words_in_a_later_turn_are_a_new_input() {
    let rig = Rig::start(&policy(&[ALLOW]));
    let turns = [
        User("yes"),
        Model("Sure?"),
        User("yes"),
        Model("Sure?"),
        User("yes"),
    ];
    for length in [1, 3, 5] {
        sent(&rig, CHAT, request(CHAT, &turns[..length]));
    }
    sent(&rig, CHAT, request(CHAT, &[Model("Really?"), User("yes")]));
    assert_eq!(count(&rig, "input"), 4);
}

#[test]
fn an_old_result_with_new_text_is_judged() {
    let rig = Rig::start(&policy(&[&deny(
        "post_tool_call",
        r#"target == "private""#,
    )]));
    sent(&rig, CHAT, request(CHAT, &[Tool("1", "public")]));
    let upstream = sent(
        &rig,
        CHAT,
        request(CHAT, &[Tool("1", "private"), Model("A"), User("Go")]),
    );
    assert!(!upstream.contains("private"), "{upstream}");
}

#[test]
fn a_turn_whose_tokens_were_counted_is_not_emitted_again() {
    let rig = Rig::start(&policy(&[SECRETS]));
    let talk = request(MESSAGES, &[User(KEY), Tool("1", KEY)]);
    let counted = send(&rig, "s", "/v1/messages/count_tokens", &talk).unwrap();
    assert_eq!(send(&rig, "s", MESSAGES, &talk).unwrap(), counted);
    assert_eq!(counts(&rig), [1, 1]);
}

#[test]
fn a_new_policy_judges_the_latest_turn_again_and_leaves_the_earlier_ones() {
    let rig = Rig::start(&policy(&[ALLOW]));
    sent(&rig, CHAT, request(CHAT, &[User("plans")]));
    let later = request(
        CHAT,
        &[
            User("Hi"),
            Model("A"),
            User("plans"),
            Model("B"),
            User("Go"),
        ],
    )
    .to_string();
    sent(&rig, CHAT, &later);
    reload(&rig, &[&deny("input", r#"target.content == "plans""#)]);
    assert_eq!(sent(&rig, CHAT, &later), later);
    refusal(&rig, CHAT, request(CHAT, &[User("plans")]));
}

#[test]
fn a_rewrite_at_the_model_call_is_the_same_on_each_turn() {
    let verdict = "{ decision = 'transform', transform = { path = '$target[0].content', value = 'Changed' } }";
    let rig = Rig::start(&policy(&[&rules(
        "pre_model_call",
        "size(target) == 1",
        verdict,
    )]));
    let turns = |first| [User(first), Model("A"), User("Two")];
    for length in [1, 3] {
        let upstream = sent(&rig, CHAT, request(CHAT, &turns("One")[..length]));
        assert_eq!(
            upstream,
            request(CHAT, &turns("Changed")[..length]).to_string()
        );
    }
}
