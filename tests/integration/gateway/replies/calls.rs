//! Tool calls in replies. The commands here are only ever judged.

use hookcell_tests::gateway::{Answer, Rig};
use serde_json::{Value, json};

use super::client::{self, Seen};
use super::model::{Api, Script, forms};
use super::{GUARDS, PLACEHOLDERS, ask, placeholder_of, reply_points};
use crate::gateway::wire::{rule, talk};

const WIPE: (&str, &str) = ("shell", r#"{"command":"rm -rf / --no-preserve-root"}"#);
const LIST: (&str, &str) = ("shell", r#"{"command":"ls"}"#);
const NOTICE: &str = "Hookcell: the call of `shell` was blocked by shell-guard";

fn listing() -> (String, Value) {
    ("shell".to_owned(), json!({"command": "ls"}))
}

#[test]
fn a_denied_call_becomes_a_text_and_its_siblings_still_run() {
    let rig = Rig::start("");
    for (api, is_stream) in forms() {
        for (calls, kept) in [
            (&[WIPE][..], 0),
            (&[WIPE, LIST], 1),
            (&[LIST, WIPE, LIST, WIPE], 2),
        ] {
            let reply = ask(
                &rig,
                api,
                api.saying("Let me see.", calls).answer(is_stream),
            );
            let seen = Seen::read(api, &reply.text);
            assert_eq!(seen.calls, vec![listing(); kept], "{}", reply.text);
            assert_eq!(seen.says_it_has_calls, kept > 0, "{}", reply.text);
            assert!(seen.text.starts_with("Let me see."), "{}", seen.text);
            assert_eq!(
                seen.text.matches(NOTICE).count(),
                calls.len() - kept,
                "{}",
                seen.text
            );
        }
    }
}

#[test]
fn a_client_that_parses_the_text_gets_the_notice_as_a_refusal_or_an_error() {
    let rig = Rig::start("");
    for (api, is_stream) in forms() {
        let (mut request, format) = (api.request("Hello"), json!({"type": "json_schema"}));
        match api {
            Api::Chat => request["response_format"] = format,
            Api::Responses => request["text"]["format"] = format,
            Api::Messages => request["output_config"]["format"] = format,
        }
        let ask = |calls| {
            rig.upstream.answer(api.saying("", calls).answer(is_stream));
            rig.post(api.path(), &request).text
        };
        let reply = ask(&[WIPE, LIST][..]);
        let seen = Seen::read(api, &reply);
        assert_eq!((seen.text.as_str(), seen.calls), ("", vec![listing()]));
        let refusal = format!(r#""refusal":"{NOTICE}"#);
        assert_eq!(reply.contains(&refusal), api != Api::Messages, "{reply}");

        let error = client::error(&ask(&[WIPE][..]));
        let is_denied = error["code"] == "hookcell_denied" && error.to_string().contains(NOTICE);
        assert_eq!(is_denied, api == Api::Messages, "{error}");

        rig.upstream
            .answer(api.saying("", &[WIPE]).answer(is_stream));
        let reply = rig.post_with(api.path(), &[("user-agent", "pydantic-ai/2.0")], &request);
        assert!(Seen::read(api, &reply.text).text.starts_with(NOTICE));
    }
}

#[test]
fn a_notice_that_the_client_only_names_goes_upstream_in_full() {
    let (rig, api) = (Rig::start(""), Api::Responses);
    for is_stream in [false, true] {
        rig.upstream
            .answer(api.saying("", &[WIPE]).answer(is_stream));
        let reply = rig.post_with(api.path(), &[], api.request("Hello"));
        let notice = Seen::read(api, &reply.text).history[0].take();
        let user = json!({"role": "user", "content": "Go on"});
        let input = json!([{"type": "item_reference", "id": notice["id"]}, user]);
        let next = rig.post_with(api.path(), &[], json!({"model": "m", "input": input}));
        assert_eq!(next.status, 200, "{next:?}");
        assert_eq!(rig.upstream.last().json()["input"], json!([notice, user]));
    }
}

#[test]
fn a_coding_agent_gets_a_stand_in_and_the_model_reads_why_as_its_result() {
    let rig = Rig::start(GUARDS);
    for (api, agent) in [
        (Api::Messages, "claude-cli/2.1.358 (external, cli)"),
        (Api::Responses, "codex_exec/0.177.3"),
    ] {
        for is_stream in [false, true] {
            let session = format!("{api:?}-{is_stream}");
            let headers = [("user-agent", agent), ("x-hookcell-session", &session)];
            rig.upstream
                .answer(api.saying("", &[WIPE, LIST]).answer(is_stream));
            let seen = Seen::read(
                api,
                &rig.post_with(api.path(), &headers, api.request("Hello"))
                    .text,
            );
            assert_eq!(
                (&*seen.calls[0].0, &seen.calls[1]),
                ("hookcell_blocked", &listing())
            );
            assert!(seen.says_it_has_calls);

            let mut next = talk(&["Hello", "", ""]);
            next["messages"][1]["content"] = seen.history;
            next["messages"][2]["content"] = json!([{"type": "tool_result", "tool_use_id": "call_0", "content": "No such tool"}]);
            let mut result = "/messages/2/content/0/content";
            if api == Api::Responses {
                let output = json!({"type": "function_call_output", "call_id": "call_0", "output": "No such tool"});
                next = json!({"model": "m", "previous_response_id": "resp_1", "input": [output]});
                result = "/input/0/output";
            }
            assert_eq!(rig.post_with(api.path(), &headers, next).status, 200);
            let sent = rig.upstream.last().json();
            assert!(
                sent.pointer(result)
                    .unwrap()
                    .as_str()
                    .unwrap()
                    .starts_with(NOTICE),
                "{sent}"
            );
        }
    }
}

#[test]
fn a_dropped_call_in_a_stored_response_gets_its_output_with_the_next_request() {
    let rig = Rig::start("");
    ask(
        &rig,
        Api::Responses,
        Api::Responses.saying("", &[WIPE]).answer(true),
    );
    rig.post(
        Api::Responses.path(),
        json!({"model": "m", "previous_response_id": "resp_1", "input": "Go on"}),
    );
    let input = rig.upstream.last().json()["input"].take();
    assert_eq!(
        (&input[0]["type"], &input[0]["call_id"]),
        (&json!("function_call_output"), &json!("call_0"))
    );
    assert!(input[0]["output"].as_str().unwrap().starts_with(NOTICE));
    assert_eq!(input[1], json!({"role": "user", "content": "Go on"}));
}

#[test]
fn arguments_that_clients_could_read_otherwise_deny_only_their_call() {
    let rig = Rig::start("");
    for (api, is_stream) in forms().filter(|form| *form != (Api::Messages, false)) {
        for arguments in [
            r#"{"command":"l"#,
            r#"{"command":"rm -rf /","command":"ls"}"#,
            "[1]",
        ] {
            let reply = ask(
                &rig,
                api,
                api.saying("", &[("save", arguments), LIST])
                    .answer(is_stream),
            );
            let seen = Seen::read(api, &reply.text);
            assert_eq!(seen.calls, [listing()]);
            assert!(seen.text.contains("no valid JSON object"), "{}", seen.text);
        }
    }
}

#[test]
fn deltas_that_differ_from_the_judged_call_are_written_anew() {
    let rig = Rig::start("");
    let mut script = Api::Responses.saying("", &[LIST]);
    script.events[2]["delta"] = WIPE.1.into();
    let reply = ask(&rig, Api::Responses, script.answer(true));
    assert_eq!(Seen::read(Api::Responses, &reply.text).calls, [listing()]);
    assert!(!reply.text.contains("rm -rf"));
}

fn other_calls(text: &str) -> Script {
    let mut script = Script::start(Api::Responses);
    script.other_calls(&|_| vec![text.to_owned()]);
    script.end(true)
}

#[test]
fn every_type_of_call_in_responses_can_be_rewritten() {
    let rig = Rig::start(PLACEHOLDERS);
    let script = other_calls(&placeholder_of(&rig, "ann@shop.org"));
    for is_stream in [false, true] {
        let seen = Seen::read(
            Api::Responses,
            &ask(&rig, Api::Responses, script.answer(is_stream)).text,
        );
        assert_eq!(seen.history, other_calls("ann@shop.org").whole["output"]);
    }
}

#[test]
fn every_type_of_call_can_be_denied() {
    let rig = Rig::start(&rule(
        "pre_tool_call",
        "{ decision = 'deny', reason = 'no_tools' }",
    ));
    for (api, is_stream) in forms() {
        let script = api.everything(&|position| vec![format!("Words of {position}")]);
        let reply = ask(&rig, api, script.answer(is_stream));
        assert!(reply.text.contains("Words of content") && reply.text.contains("no_tools"));
        assert!(!reply.text.contains("Words of call"), "{}", reply.text);
    }
}

#[test]
fn the_commands_in_a_script_of_codex_are_judged() {
    let rig = Rig::start("");
    for (command, passes) in [("ls", true), ("rm -rf /", false)] {
        let input = format!("await tools.exec_command({{cmd: '{command}'}})");
        let call = json!({"type": "custom_tool_call", "call_id": "call_0", "name": "exec", "input": input});
        let reply = ask(
            &rig,
            Api::Responses,
            Answer::json(json!({"output": [call]})),
        );
        assert_eq!(reply.json()["output"][0] == call, passes, "{}", reply.text);
    }
}

#[test]
fn the_result_of_an_upstreams_tool_is_emitted_before_the_calls_that_follow_it() {
    let rig = Rig::start(GUARDS);
    for (api, is_stream) in forms().filter(|(api, _)| *api != Api::Chat) {
        let reply = ask(
            &rig,
            api,
            api.everything(&|_| vec!["Words".to_owned()])
                .answer(is_stream),
        );
        assert_eq!(client::error(&reply.text), Value::Null);
        assert_eq!(
            reply_points(&rig)[..4],
            [
                "post_model_call",
                "output",
                "post_tool_call",
                "pre_tool_call"
            ]
        );
    }
}

#[test]
fn the_denied_call_in_the_manual_gives_what_it_shows() {
    let page = hookcell_tests::root().join("docs/gateway-replies.md");
    let page = std::fs::read_to_string(page).unwrap();
    let block = |start: &str| {
        page.split(start)
            .nth(1)
            .unwrap()
            .split("\n```")
            .next()
            .unwrap()
    };
    let rig = Rig::start(block("```toml\n"));
    let script = Api::Chat.saying("I will pay it now.", &[("wire", r#"{"amount":900}"#)]);
    let reply = ask(&rig, Api::Chat, script.answer(true));
    assert_eq!(Seen::read(Api::Chat, &reply.text).text, block("```text\n"));
}

#[test]
fn a_transform_of_the_reply_may_take_a_call_out_and_may_not_add_one() {
    let rig = |name: &str| {
        let calls = format!("[{{ id = 'call_1', name = '{name}', args = {{ command = 'ls' }} }}]");
        let transform = format!("{{ path = '$target.tool_calls', value = {calls} }}");
        let verdict = format!("{{ decision = 'transform', transform = {transform} }}");
        Rig::start(&(rule("post_model_call", &verdict) + "grant.transform = true\n"))
    };
    let (taking, adding) = (rig("shell"), rig("another"));
    for (api, is_stream) in forms() {
        let script = api.saying("", &[WIPE, ("shell", r#"{"command":"pwd"}"#)]);
        let seen = Seen::read(api, &ask(&taking, api, script.answer(is_stream)).text);
        assert_eq!(seen.calls, [listing()]);
        assert!(seen.text.contains("took it out"), "{}", seen.text);
        let reply = ask(&adding, api, script.answer(is_stream));
        assert_eq!(client::error(&reply.text)["code"], "hookcell_denied");
    }
}
