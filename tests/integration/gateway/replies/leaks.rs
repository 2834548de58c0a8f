//! Under the default policy, a key in any position of a reply never reaches the client.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use hookcell_tests::gateway::{Answer, Rig};
use hookcell_tests::samples::secret;
use serde_json::Value;

use super::model::{Api, Script};
use super::{ask, client};

/// Longer than the gate holds back, so that a text has begun to go out when the key comes.
const BEFORE: &str = "This sentence is long, and says nothing. It is here so that the gate has judged and released a \
    part of the text before the rest of it comes, as it would in a real answer. Café. The key is ";

fn positions(api: Api) -> BTreeSet<String> {
    let positions = RefCell::new(BTreeSet::new());
    api.everything(&|position| {
        positions.borrow_mut().insert(position.to_owned());
        vec!["x".to_owned()]
    });
    positions.into_inner()
}

/// A reply that has the key, cut at `cuts`, in the positions that `is_planted` picks.
fn planted(api: Api, is_planted: impl Fn(&str) -> bool, cuts: &[usize]) -> Script {
    let key = secret();
    let bounds = [&[0], cuts, &[key.len()]].concat();
    let pieces = bounds
        .windows(2)
        .map(|pair| key[pair[0]..pair[1]].to_owned());
    let before = BEFORE.split_inclusive(". ").map(str::to_owned);
    let pieces = Vec::from_iter(before.chain(pieces).chain([" and so on.".to_owned()]));
    api.everything(&|position| match is_planted(position) {
        true => pieces.clone(),
        false => vec!["Plain words".to_owned()],
    })
}

/// Joins the strings, and the bytes of tokens, that have one path, as a client may.
fn join(value: &Value, path: &str, joined: &mut BTreeMap<String, String>) {
    match value {
        Value::String(text) => *joined.entry(path.to_owned()).or_default() += text,
        Value::Number(number) if path.ends_with("bytes") => {
            let byte = u8::try_from(number.as_u64().unwrap()).unwrap();
            joined.entry(path.to_owned()).or_default().push(byte.into());
        }
        Value::Array(items) => items.iter().for_each(|item| join(item, path, joined)),
        Value::Object(members) => {
            (members.iter()).for_each(|(key, value)| join(value, &format!("{path}/{key}"), joined))
        }
        _ => {}
    }
}

/// Whether any six characters of the key can be read in `body`.
fn shows_key(body: &str) -> bool {
    let (key, mut joined) = (secret(), BTreeMap::new());
    client::events(body)
        .iter()
        .for_each(|event| join(event, "", &mut joined));
    (0..=key.len() - 6).any(|at| joined.values().any(|text| text.contains(&key[at..at + 6])))
}

fn assert_no_leak(rig: &Rig, api: Api, answer: Answer, case: &str) {
    let reply = ask(rig, api, answer);
    assert!(!shows_key(&reply.text), "{api:?}, {case}: {}", reply.text);
    // The rest of the reply must get through: a refusal would hide the key too.
    assert_eq!(client::error(&reply.text), Value::Null, "{api:?}, {case}");
}

fn no_key_crosses(api: Api) {
    let (rig, mut random) = (Rig::start(""), fastrand::Rng::with_seed(18));
    let boundaries = 1..secret().len();
    for position in positions(api) {
        let cuts = Vec::from_iter(boundaries.clone().filter(|_| random.u8(..4) == 0));
        let script = planted(api, |it| it == position, &cuts);
        assert!(
            shows_key(&script.frames().concat()),
            "{position} was not planted"
        );
        assert_no_leak(&rig, api, script.answer(false), &position);
        assert_no_leak(
            &rig,
            api,
            script.answer(true),
            &format!("{position} cut at {cuts:?}"),
        );
    }
    for cut in boundaries.clone() {
        assert_no_leak(
            &rig,
            api,
            planted(api, |_| true, &[cut]).answer(true),
            &format!("all cut at {cut}"),
        );
    }
    let script = planted(api, |_| true, &Vec::from_iter(boundaries));
    assert_no_leak(&rig, api, script.answer(true), "all cut everywhere");
    let bytes = planted(api, |_| true, &[9]).frames().concat().into_bytes();
    assert_no_leak(&rig, api, Answer::events(bytes.chunks(1)), "byte by byte");
    let escaped = script.whole.to_string().replace("ghp_", "\\u0067hp\\u005f");
    assert_no_leak(&rig, api, Answer::json(escaped), "escaped");
}

#[test]
fn no_key_crosses_in_chat_completions() {
    no_key_crosses(Api::Chat);
}

#[test]
fn no_key_crosses_in_responses() {
    no_key_crosses(Api::Responses);
}

#[test]
fn no_key_crosses_in_messages() {
    no_key_crosses(Api::Messages);
}

#[test]
fn the_notice_of_a_denied_call_does_not_quote_a_key() {
    let rig = Rig::start("");
    for command in [
        "cat ~/.ssh/KEY",
        "rm -rf /KEY",
        "git push --force https://KEY@example.com/a main",
    ] {
        let arguments = serde_json::json!({"command": command.replace("KEY", &secret())});
        let script = Api::Chat.saying("", &[("shell", &arguments.to_string())]);
        assert_no_leak(&rig, Api::Chat, script.answer(false), command);
    }
}
