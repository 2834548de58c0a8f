//! What only streams have: frames, timing, and ends that come too soon.

use hookcell_tests::gateway::{Answer, Rig};
use serde_json::json;

use super::model::{APIS, Api, Script, pieces};
use super::{GUARDS, ask, client, reply_points};
use crate::gateway::wire::Wire;

fn long_text() -> String {
    format!("First {}", "and more words. ".repeat(30))
}

#[test]
fn a_clean_stream_passes_byte_for_byte_however_it_is_cut() {
    let (rig, mut random) = (Rig::start(""), fastrand::Rng::with_seed(18));
    for api in APIS {
        let script =
            api.everything(&|position| pieces(&format!("{position}: café 😀 {}", long_text()), 90));
        let frames = script.frames().join(": ping - 2026-01-01 10:00:00\n\n");
        let frames =
            format!("\u{feff}retry: 5\n\n{frames}: bye\n\n").replace("data: {", "data:  { ");
        for ending in ["\n", "\r\n", "\r"] {
            let stream = frames.replace('\n', ending);
            for size in [random.usize(2..40), random.usize(40..2000), stream.len()] {
                let reply = ask(&rig, api, Answer::events(stream.as_bytes().chunks(size)));
                assert_eq!(reply.text, stream, "{api:?}, in chunks of {size}");
            }
        }
    }
}

#[test]
fn a_stream_whose_last_frame_is_unfinished_passes_as_it_is() {
    let rig = Rig::start("");
    for api in APIS {
        let stream = api.saying("Hello", &[]).frames().concat();
        for stream in [&stream[..stream.len() - 1], stream.trim_end()] {
            assert_eq!(ask(&rig, api, Answer::events([stream])).text, stream);
        }
    }
}

#[test]
fn an_upstreams_error_passes_with_the_text_before_it() {
    let rig = Rig::start("");
    for api in APIS {
        let mut script = api.saying("Some words so far", &[]);
        script.events.truncate(4);
        let error = json!({"type": "overloaded_error", "message": "Try again later."});
        script.events.push(match api {
            Api::Chat => json!({"error": error}),
            Api::Responses => {
                json!({"type": "error", "code": "server_error", "message": "Try again later."})
            }
            Api::Messages => json!({"type": "error", "error": error}),
        });
        assert_eq!(
            ask(&rig, api, script.answer(true)).text,
            script.frames().concat()
        );
    }
}

/// Sends all but the end of `script`, and waits until the client has `text`.
fn shown_before_the_end(rig: &Rig, script: &Script, text: &str) -> String {
    let (answer, upstream) = Answer::live();
    rig.upstream.answer(answer);
    let mut wire = Wire::post(
        &rig.gateway,
        script.api.path(),
        &script.api.request("Hello"),
    );
    let frames = script.frames();
    for frame in &frames[..frames.len() - 1] {
        upstream.send(frame.clone().into_bytes()).unwrap();
    }
    wire.until(text)
}

#[test]
fn text_goes_out_while_the_model_writes_and_calls_wait_for_the_end() {
    let rig = Rig::start("");
    for api in APIS {
        let script = api.saying(&long_text()[..160], &[("lookup", "{}")]);
        assert!(!shown_before_the_end(&rig, &script, "First").contains("lookup"));
    }
}

#[test]
fn reasoning_and_citations_do_not_hold_up_the_answer() {
    let rig = Rig::start("");
    for api in APIS {
        let script = api.everything(&|position| match position {
            "content" => pieces(&long_text(), 5),
            _ => vec!["Short".to_owned()],
        });
        shown_before_the_end(&rig, &script, "First");
    }
}

#[test]
fn a_deny_in_mid_stream_withholds_the_rest_and_ends_with_an_error() {
    let rig = Rig::start(
        r#"audit.path = 'audit.jsonl'
        [[interceptor]]
        source = 'builtin:rules'
        [[interceptor.settings.rule]]
        when = 'point == "post_model_call" && target.content.contains("ZZZZZ")'
        verdict = { decision = 'deny', reason = 'snoring' }"#,
    );
    for api in APIS {
        let script = api.saying(&format!("{} ZZZZZ {}", long_text(), long_text()), &[]);
        let reply = ask(&rig, api, script.answer(true));
        assert!(
            reply.text.contains("First") && !reply.text.contains('Z'),
            "{}",
            reply.text
        );
        assert_eq!(client::error(&reply.text)["code"], "hookcell_denied");
        assert_eq!(reply_points(&rig), ["post_model_call"]);
    }
}

#[test]
fn a_stream_that_breaks_off_or_holds_junk_ends_with_an_error() {
    let rig = Rig::start(GUARDS);
    let endings: [&[u8]; 6] = [
        b"",
        b"data: {\"cho",
        b"data: {no}\n\n",
        b"data: {\"a\":1,\"a\":2}\n\n",
        b"<html>\n\n",
        b"data: \xff\n\n",
    ];
    for api in APIS {
        let start = api.saying("ZZZZZ and more of it", &[]).frames()[..4].concat();
        for ending in endings {
            let reply = ask(&rig, api, Answer::events([start.as_bytes(), ending]));
            assert_eq!(
                client::error(&reply.text)["code"],
                "bad_reply",
                "{}",
                reply.text
            );
            assert!(!reply.text.contains('Z'), "{}", reply.text);
            assert_eq!(reply_points(&rig), ["post_model_call"]);
        }
    }
}

#[test]
fn what_is_held_is_limited_and_what_has_gone_out_is_not() {
    let rig = Rig::start(&format!("max_context_mb = 1\n{GUARDS}"));
    let comments = ": still here\n\n".repeat(1000);
    for api in APIS {
        let frames = api.saying("", &[("lookup", "{}")]).frames();
        for (at, code) in [(1, json!(null)), (2, json!("bad_reply"))] {
            let filler = vec![comments.clone(); 8];
            let reply = ask(
                &rig,
                api,
                Answer::events([&frames[..at], &filler, &frames[at..]].concat()),
            );
            assert_eq!(client::error(&reply.text)["code"], code);
        }
    }
    let endless = Answer::events([format!("data: {}", "x".repeat(1 << 20))]);
    assert_eq!(
        client::error(&ask(&rig, Api::Chat, endless).text)["code"],
        "bad_reply"
    );
}
