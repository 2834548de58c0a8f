//! What the gateway does with replies, whole and streamed alike.

mod calls;
mod client;
mod leaks;
mod model;
mod streams;

use hookcell_tests::gateway::{Answer, Rig};
use hookcell_tests::samples::secret;
use hookcell_tests::service::Reply;
use serde_json::{Value, json};

use self::client::Seen;
use self::model::{APIS, Api, Script, forms};
use super::wire::{rule, talk};

/// The built-in guards for secrets and shells, with a log that tests can read.
const GUARDS: &str = "audit.path = 'audit.jsonl'\ncomposition.profile = 'sequential/run_all'\n\
    [[interceptor]]\nsource = 'builtin:secrets'\n[[interceptor]]\nsource = 'builtin:shell-guard'\n";

const PLACEHOLDERS: &str = "[[interceptor]]\nsource = 'builtin:pii'\ngrant.state = true\n\
    settings = { reversible = true, restore = ['*'] }\n";

/// Has the upstream give `answer` to a request in `api`.
fn ask(rig: &Rig, api: Api, answer: Answer) -> Reply {
    rig.upstream.answer(answer);
    rig.post(api.path(), api.request("Hello"))
}

/// The point of each line in the log after those of the requests.
fn reply_points(rig: &Rig) -> Vec<String> {
    let log = std::fs::read_to_string(rig.dir.path().join("audit.jsonl")).unwrap();
    let lines = log
        .lines()
        .map(|line| serde_json::from_str::<Value>(line).unwrap());
    let points =
        lines.filter_map(|line| Some(line["record"]["interception_point"].as_str()?.to_owned()));
    let points = Vec::from_iter(points);
    points
        .rsplit(|point| point == "pre_model_call")
        .next()
        .unwrap()
        .to_vec()
}

/// The placeholder that the model gets for `address` in the rig's session.
fn placeholder_of(rig: &Rig, address: &str) -> String {
    rig.post(Api::Chat.path(), talk(&[address]));
    rig.upstream.last().json()["messages"][0]["content"]
        .as_str()
        .unwrap()
        .to_owned()
}

#[test]
fn a_clean_reply_passes_byte_for_byte() {
    let rig = Rig::start("");
    for api in APIS {
        let reply = api
            .everything(&|position| vec![format!("Café \"{position}\"")])
            .whole;
        let body = format!("\n{reply:#}\n")
            .replace('é', "\\u00e9")
            .replace("17", "123456789012345678901.50");
        assert_eq!(ask(&rig, api, Answer::json(&body)).text, body);
    }
}

#[test]
fn each_point_is_emitted_once_and_a_stream_takes_no_more_lines_than_a_whole_reply() {
    let rig = Rig::start(GUARDS);
    let long = "Many words follow one another. ".repeat(40);
    let call = [("shell", r#"{"command":"ls"}"#)];
    for (api, is_stream) in forms() {
        ask(&rig, api, api.saying(&long, &[]).answer(is_stream));
        assert_eq!(reply_points(&rig), ["post_model_call", "output"], "{api:?}");
        ask(&rig, api, api.saying("", &call).answer(is_stream));
        assert_eq!(
            reply_points(&rig),
            ["post_model_call", "pre_tool_call"],
            "{api:?}"
        );
    }
    let log = std::fs::read_to_string(rig.dir.path().join("audit.jsonl")).unwrap();
    let number = |line| serde_json::from_str::<Value>(line).unwrap()["record"]["sequence"].as_u64();
    let numbers = Vec::from_iter(log.lines().filter_map(number));
    assert_eq!(numbers, Vec::from_iter(0..numbers.len() as u64));
}

#[test]
fn a_denied_reply_is_an_error_in_the_form_that_its_sdk_raises() {
    for point in ["post_model_call", "output"] {
        let rig = Rig::start(&rule(point, "{ decision = 'deny', reason = 'not_today' }"));
        for (api, is_stream) in forms() {
            let reply = ask(
                &rig,
                api,
                api.saying("The plan", &[("shell", "{}")]).answer(is_stream),
            );
            assert_eq!(reply.status, if is_stream { 200 } else { 400 });
            let error = client::error(&reply.text);
            assert_eq!(error["code"], "hookcell_denied");
            assert!(error["message"].as_str().unwrap().contains("not_today"));
            assert!(
                !reply.text.contains("plan") && !reply.text.contains("shell"),
                "{}",
                reply.text
            );
        }
    }
}

#[test]
fn a_rule_reads_a_plain_answer_as_a_string_and_can_replace_it() {
    let rig = Rig::start(
        r#"[[interceptor]]
        source = 'builtin:rules'
        grant.transform = true
        [[interceptor.settings.rule]]
        when = 'point == "output" && target.content == "Old words"'
        verdict = { decision = 'transform', transform = { path = '$target.content', value = 'Old words, and new' } }"#,
    );
    for (api, is_stream) in forms() {
        let reply = ask(&rig, api, api.saying("Old words", &[]).answer(is_stream));
        assert_eq!(Seen::read(api, &reply.text).text, "Old words, and new");
    }
}

#[test]
fn placeholders_are_restored_in_texts_and_calls() {
    let rig = Rig::start(PLACEHOLDERS);
    let placeholder = placeholder_of(&rig, "ann@shop.org");
    let text = |address| format!("I write to {address} today. ").repeat(20);
    let arguments = json!({"to": placeholder}).to_string();
    for (api, is_stream) in forms() {
        let script = api.saying(&text(&*placeholder), &[("send", &arguments)]);
        let seen = Seen::read(api, &ask(&rig, api, script.answer(is_stream)).text);
        assert_eq!(seen.text, text("ann@shop.org"));
        assert_eq!(
            seen.calls,
            [("send".to_owned(), json!({"to": "ann@shop.org"}))]
        );
    }
}

#[test]
fn each_choice_is_judged_on_its_own() {
    let rig = Rig::start("");
    let key = secret();
    let chunk = |index, text| json!({"choices": [{"index": index, "delta": {"content": text}}]});
    let events = vec![
        chunk(0, &key[..9]),
        chunk(1, "Clean "),
        chunk(0, &key[9..]),
        chunk(1, "words"),
    ];
    let script = Script {
        api: Api::Chat,
        whole: Value::Null,
        events,
    };
    let events = client::events(&ask(&rig, Api::Chat, script.answer(true)).text);
    let text_of = |index| {
        let choices = events.iter().map(|event| &event["choices"][0]);
        let own = choices.filter(|choice| choice["index"] == index);
        String::from_iter(own.filter_map(|choice| choice["delta"]["content"].as_str()))
    };
    assert_eq!(
        [text_of(0), text_of(1)],
        ["[REDACTED:github]", "Clean words"]
    );
}

#[test]
fn masked_thinking_goes_back_upstream_as_it_was_signed() {
    let mut rig = Rig::start("");
    let thought = format!("They pasted {}", secret());
    let signed = json!({"type": "thinking", "thinking": thought, "signature": "c2lnbmVk"});
    let answer = json!({"type": "text", "text": "Rotate it."});
    let message = json!({"type": "message", "role": "assistant", "content": [signed, answer]});
    let shown = ask(&rig, Api::Messages, Answer::json(message)).json();
    assert_eq!(
        shown["content"][0]["thinking"],
        "They pasted [REDACTED:github]"
    );

    rig.restart();
    let mut history = talk(&["Hello", "", "How?"]);
    history["messages"][1]["content"] = shown["content"].clone();
    rig.post(Api::Messages.path(), &history);
    assert_eq!(
        rig.upstream.last().json()["messages"][1]["content"],
        json!([signed, answer])
    );

    rig.post_with(
        Api::Messages.path(),
        &[("x-hookcell-session", "other")],
        &history,
    );
    assert_eq!(
        rig.upstream.last().json()["messages"][1]["content"],
        json!([answer])
    );
}

#[test]
fn audio_log_probabilities_and_a_routers_signature_of_a_changed_text_are_left_out() {
    let rig = Rig::start("");
    let audio = json!({"id": "audio_1", "data": "UklGRg==", "transcript": secret()});
    let logprobs = json!({"content": [{"token": "a", "bytes": [97], "logprob": 0}]});
    let signed = |text| json!({"type": "reasoning.text", "text": text, "signature": "c2lnbmVk"});
    let details = [signed(secret()), signed("Clean".to_owned())];
    let message = json!({"content": secret(), "audio": audio, "reasoning_details": details});
    let choice = json!({"message": message, "logprobs": logprobs});
    let shown = ask(&rig, Api::Chat, Answer::json(json!({"choices": [choice]}))).json();
    let message = &shown["choices"][0]["message"];
    assert_eq!(message["audio"]["data"], "");
    assert_eq!(message["reasoning_details"][0]["signature"], "");
    assert_eq!(message["reasoning_details"][1], details[1]);
    assert_eq!(shown["choices"][0]["logprobs"]["content"], json!([]));
}

#[test]
fn a_reply_that_clients_could_read_otherwise_is_refused() {
    let rig = Rig::start("");
    let call = r#"{"id":"c","function":{"name":"shell","arguments":"{}"}}"#;
    for body in [
        "<html>Hello</html>".to_owned(),
        r#"{"choices":[{"message":{"content":"a","content":"b"}}]}"#.to_owned(),
        format!(r#"{{"choices":[{{"message":{{"tool_calls":{{"0":{call}}}}}}}]}}"#),
        format!(r#"{{"choices":[{{"delta":{{"tool_calls":[{call}]}}}}]}}"#),
    ] {
        let reply = ask(&rig, Api::Chat, Answer::json(&body));
        assert_eq!(reply.status, 502, "{body}");
        assert_eq!(client::error(&reply.text)["code"], "bad_reply");
    }
}

#[test]
fn a_key_where_no_mask_fits_refuses_the_reply() {
    let rig = Rig::start("");
    let as_member = Answer::json(json!({"choices": [], secret(): 1}));
    let as_tool = Api::Chat.saying("", &[(&secret(), "{}")]).answer(true);
    let as_comment = Answer::events([format!(": {}\n\ndata: [DONE]\n\n", secret())]);
    for answer in [as_member, as_tool, as_comment] {
        let reply = ask(&rig, Api::Chat, answer);
        assert_eq!(client::error(&reply.text)["code"], "hookcell_denied");
        assert!(!reply.text.contains(&secret()));
    }
}

#[test]
fn a_policy_that_only_watches_changes_nothing() {
    let rig = Rig::start(&format!("mode = 'evaluate_only'\n{GUARDS}"));
    let calls = [
        ("shell", r#"{"command":"rm -rf /"}"#),
        ("shell", r#"{"command":"#),
    ];
    for api in APIS {
        let script = api.saying(&format!("{} ", secret()).repeat(9), &calls);
        assert_eq!(
            ask(&rig, api, script.answer(true)).text,
            script.frames().concat()
        );
    }
}
