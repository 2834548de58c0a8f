//! The gate for a streamed response that has several parts, tool calls or long secrets.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use fastrand::Rng;
use hookcell::{
    Blocked, BoxError, Config, Context, Host, HostError, Interceptor, InterceptorConfig, Json,
    Released, Step, StreamGate, ToolCallFragment, Verdict, async_trait,
};
use hookcell_tests::builder;
use serde_json::{Value, json};

use super::fixtures::{load, with_5_mib_contexts};

const ALLOW: &str = "[[interceptor]]\nsource = 'builtin:allow'";
const MASKS: &str = "[[interceptor]]\nsource = 'builtin:secrets'\nsettings.tool_arguments = 'mask'";
const NO_CALLS: [(); 0] = [];

fn noise(random: &mut Rng, length: usize) -> String {
    (0..length).map(|_| random.alphanumeric()).collect()
}

/// A made-up key with `header` before its body, and `between` between its lines.
fn armoured(random: &mut Rng, label: &str, header: &str, between: &str) -> String {
    let mut lines = vec![format!("-----BEGIN {label}-----{header}")];
    lines.extend((0..random.usize(3..25)).map(|_| noise(random, 64)));
    lines.extend([noise(random, 24), format!("-----END {label}-----")]);
    lines.join(between)
}

fn secret(random: &mut Rng) -> String {
    let comment = format!("\nComment: {}\n", "made on my laptop ".repeat(8));
    match random.usize(..7) {
        0 => format!("ghp_{}", noise(random, 36)),
        1 => format!("postgres://app:{0}é{0}@db/app", noise(random, 100)),
        2 => format!("sk-ant-api03-{}AA", noise(random, 93)),
        3 => armoured(random, "RSA PRIVATE KEY", "", "\n"),
        4 => armoured(random, "PRIVATE KEY", "", "\\n"),
        5 => armoured(random, "EC PRIVATE KEY", "", &format!("\r\n{:120}", "")),
        _ => armoured(random, "PGP PRIVATE KEY BLOCK", &comment, "\n"),
    }
}

fn with_a_secret(random: &mut Rng) -> String {
    let prose = "Voilà, the 今日 notes go on. ";
    let (before, after) = (random.usize(..20), random.usize(12..30));
    [prose.repeat(before), secret(random), prose.repeat(after)].join("\n")
}

/// Takes a piece of at most `most` bytes, rounded up to a character, from the start of `rest`.
fn cut<'a>(random: &mut Rng, rest: &mut &'a str, most: usize) -> &'a str {
    let chunk;
    (chunk, *rest) = rest.split_at(rest.ceil_char_boundary(random.usize(1..=most)));
    chunk
}

fn arguments<'a>(call: &'a str, arguments: &'a str) -> ToolCallFragment<'a> {
    ToolCallFragment {
        call,
        arguments,
        ..ToolCallFragment::default()
    }
}

async fn begin_call(gate: &mut StreamGate, call: &str, name: &str) {
    let first = ToolCallFragment {
        id: call,
        name,
        ..arguments(call, "")
    };
    gate.push_tool_call(first).await.unwrap();
}

fn reason<T: std::fmt::Debug>(result: Result<T, Blocked>) -> HostError {
    result.unwrap_err().verdict().host_error().unwrap()
}

fn brief(released: &[Released]) -> Vec<(&str, &str, bool)> {
    (released
        .iter()
        .map(|one| (&*one.part, &*one.text, one.ended)))
    .collect()
}

async fn with_native(interceptor: impl Interceptor + 'static) -> Host {
    let mut config = Config::default();
    (config.interceptors).push(InterceptorConfig::native("native", interceptor));
    builder(config).load().await.unwrap()
}

#[tokio::test]
async fn however_a_response_is_cut_and_interleaved_only_the_masked_whole_gets_out() {
    let host = load(MASKS).await;
    for seed in 0..60 {
        let random = &mut Rng::with_seed(seed);
        let (thinking, text) = (with_a_secret(random), with_a_secret(random));
        let args = json!({"body": with_a_secret(random)});
        let content =
            json!([{"type": "thinking", "text": thinking}, {"type": "text", "text": text}]);
        let calls = json!([{"id": "c", "name": "post", "args": args}]);
        let session = host.session(&seed.to_string());
        let whole = session.emit(Step::post_model_call("m", content, calls, "stop"));
        let masked = json!(whole.await.into_target().unwrap());
        assert_eq!(
            masked.to_string().matches("[REDACTED:").count(),
            3,
            "{masked}"
        );

        let mut gate = session.stream("m").step([1, 64][random.usize(..2)]);
        begin_call(&mut gate, "c", "post").await;
        let (kinds, args) = (["thinking", "text"], args.to_string());
        let mut released = Vec::new();
        for kind in kinds {
            released.extend(gate.push_part(kind, kind, "").await.unwrap());
        }
        let (mut rests, most) = ([&*thinking, &*text, &*args], [1, 9, 90][random.usize(..3)]);
        while rests.iter().any(|rest| !rest.is_empty()) {
            let which = random.usize(..3);
            let chunk = cut(random, &mut rests[which], most);
            let Some(kind) = kinds.get(which) else {
                gate.push_tool_call(arguments("c", chunk)).await.unwrap();
                continue;
            };
            released.extend(gate.push_part(kind, kind, chunk).await.unwrap());
            if rests[which].is_empty() {
                released.extend(gate.end_part(kind).await.unwrap());
            }
        }
        assert!(
            !released.is_empty(),
            "seed {seed}: some text goes out early"
        );
        let end = gate.finish(NO_CALLS, "stop").await.unwrap();

        let mut shown = BTreeMap::<_, String>::new();
        for one in released.iter().chain(&end.parts) {
            *shown.entry(&*one.part).or_default() += &one.text;
        }
        assert_eq!(
            shown["thinking"], masked["content"][0]["text"],
            "seed {seed}"
        );
        assert_eq!(shown["text"], masked["content"][1]["text"], "seed {seed}");
        assert_eq!(json!(end.response), masked, "seed {seed}");
    }
}

#[tokio::test]
async fn a_key_is_withheld_from_a_rule_that_knows_it_only_by_its_last_line() {
    let host = load(
        "[[interceptor]]\nsource = 'builtin:rules'\nsettings.rule = [{ \
         when = 'strings(target).exists(s, s.contains(\"-----END RSA PRIVATE KEY-----\"))', \
         verdict = { decision = 'deny', reason = 'key' } }]",
    )
    .await;
    let key = armoured(&mut Rng::with_seed(1), "RSA PRIVATE KEY", "", "\n");
    let before = "Here is what I found. ".repeat(20);
    let text = format!("{before}\n{key}\n{before}");
    let (mut gate, mut shown) = (host.session("s").stream("m"), String::new());
    for chunk in text.split_inclusive(|_: char| true) {
        match gate.push(chunk).await {
            Ok(text) => shown += &text,
            Err(blocked) => assert_eq!(blocked.verdict().reason.as_deref(), Some("key")),
        }
    }
    assert!(gate.finish(NO_CALLS, "stop").await.is_err());
    assert!(!shown.is_empty() && before.starts_with(&shown), "{shown}");
}

#[tokio::test]
async fn text_flows_again_after_a_block_and_after_a_marker_that_is_never_closed() {
    let session = load(ALLOW).await.session("s");
    let certificate = armoured(&mut Rng::with_seed(1), "CERTIFICATE", "", "\n");
    for (start, words) in [(&*certificate, 100), ("-----BEGIN CERTIFICATE-----", 7000)] {
        let mut gate = session.stream("m");
        gate.hold(start);
        let shown = gate.push(&" word".repeat(words)).await.unwrap();
        assert!(shown.starts_with(start));
    }
}

#[tokio::test]
async fn an_ended_part_goes_out_whole_once_a_later_one_begins() {
    let mut gate = load(ALLOW).await.session("s").stream("m");
    assert_eq!(gate.push_part("0", "thinking", "Hm.").await.unwrap(), []);
    assert_eq!(gate.end_part("0").await.unwrap(), []);
    let released = gate.push_part("1", "text", "Yes.").await.unwrap();
    assert_eq!(brief(&released), [("0", "Hm.", true)]);
    // The verdict on the whole response can still withhold the last part.
    assert_eq!(gate.end_part("1").await.unwrap(), []);
    assert_eq!(gate.end_part("empty").await.unwrap(), []);
    let end = gate.finish(NO_CALLS, "stop").await.unwrap();
    assert_eq!(
        brief(&end.parts),
        [("1", "Yes.", true), ("empty", "", true)]
    );
    assert_eq!(
        json!(end.response)["content"],
        json!([{"type": "thinking", "text": "Hm."}, {"type": "text", "text": "Yes."}])
    );
}

#[tokio::test]
async fn text_for_a_part_that_has_ended_is_denied() {
    let mut gate = load(ALLOW).await.session("s").stream("m");
    gate.push_part("0", "text", "One").await.unwrap();
    gate.end_part("0").await.unwrap();
    let late = gate.push_part("0", "text", " more").await;
    assert_eq!(reason(late), HostError::StreamingUnsupported);
}

/// Replaces a response's content.
struct Replaces(Value);

#[async_trait]
impl Interceptor for Replaces {
    async fn intercept(&self, _: &Context) -> Result<Verdict, BoxError> {
        let transform = json!({"path": "$target.content", "value": self.0});
        Ok(Json::of(&json!({"decision": "transform", "transform": transform}))?.decode()?)
    }
}

#[tokio::test]
async fn a_transform_may_replace_all_parts_with_one_text_but_not_drop_one() {
    let finish = async |content: Value| {
        let host = with_native(Replaces(content)).await;
        let mut gate = host.session("s").stream("m").step(1000);
        gate.push_part("0", "thinking", "Hm.").await.unwrap();
        gate.push_part("1", "text", "Yes.").await.unwrap();
        gate.finish(NO_CALLS, "stop").await
    };
    let end = finish(json!("Sorry.")).await.unwrap();
    assert_eq!(brief(&end.parts), [("0", "", true), ("1", "Sorry.", true)]);
    let dropped = finish(json!([{"type": "text", "text": "Yes."}])).await;
    assert_eq!(reason(dropped), HostError::StreamingUnsupported);
}

#[tokio::test]
async fn tool_calls_are_put_together_in_the_order_in_which_they_began() {
    let mut gate = load(ALLOW).await.session("s").stream("m");
    begin_call(&mut gate, "b", "search").await;
    begin_call(&mut gate, "a", "now").await;
    for piece in ["{\"q\": \"caf\\u0", "0e9\", \"n\": 90071992", "54740993}"] {
        begin_call(&mut gate, "b", "search").await;
        gate.push_tool_call(arguments("b", piece)).await.unwrap();
    }
    let whole = json!({"id": "c", "name": "wait", "args": {}});
    let end = gate.finish([&whole], "tool_calls").await.unwrap();
    assert_eq!(
        json!(end.response),
        json!({"content": null, "finish_reason": "tool_calls", "tool_calls": [
            {"id": "b", "name": "search", "args": {"q": "café", "n": 9_007_199_254_740_993_u64}},
            {"id": "a", "name": "now", "args": {}},
            whole,
        ]})
    );
}

#[tokio::test]
async fn arguments_that_are_no_object_deny_the_response() {
    let session = load(ALLOW).await.session("s");
    for text in ["{\"command\": \"l", "[]", "{\"a\":1,\"a\":2}", "{}{}"] {
        let mut gate = session.stream("m");
        begin_call(&mut gate, "0", "bash").await;
        gate.push_tool_call(arguments("0", text)).await.unwrap();
        let end = gate.finish(NO_CALLS, "length").await;
        assert_eq!(reason(end), HostError::ContextInvalid, "{text}");
    }
}

#[tokio::test]
async fn fragments_are_refused_once_they_pass_the_limit_on_contexts() {
    let host = load(&with_5_mib_contexts(ALLOW)).await;
    let (mut gate, piece) = (host.session("s").stream("m"), "x".repeat(1 << 20));
    for _ in 0..4 {
        gate.push_tool_call(arguments("0", &piece)).await.unwrap();
    }
    let refused = gate.push_tool_call(arguments("0", &piece)).await;
    assert_eq!(reason(refused), HostError::ContextInvalid);
}

/// Adds up the sizes of the targets that it sees.
struct Weighs(Arc<AtomicUsize>);

#[async_trait]
impl Interceptor for Weighs {
    async fn intercept(&self, context: &Context) -> Result<Verdict, BoxError> {
        (self.0).fetch_add(context.target().text().len(), Ordering::Relaxed);
        Ok(Verdict::allow())
    }
}

#[tokio::test]
async fn the_bytes_judged_grow_linearly_with_the_number_of_parts() {
    let judged = Arc::new(AtomicUsize::new(0));
    let host = with_native(Weighs(Arc::clone(&judged))).await;
    let (mut gate, mut order) = (host.session("s").stream("m"), Vec::new());
    let names = Vec::from_iter((0..1000).map(|number| number.to_string()));
    for name in &names {
        order.extend(gate.push_part(name, "text", "A short part.").await.unwrap());
        order.extend(gate.end_part(name).await.unwrap());
    }
    let end = gate.finish(NO_CALLS, "stop").await.unwrap();
    order.extend(end.parts);
    assert_eq!(Vec::from_iter(order.into_iter().map(|one| one.part)), names);
    assert!(judged.load(Ordering::Relaxed) < 60 * end.response.text().len());
}
