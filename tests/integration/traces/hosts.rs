//! What each host's spans hold, and whose children they are.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use hookcell_tests::gateway::{Answer, Upstream};

use super::*;

const OTHER_TRACE: &str = "4bf92f3577b34da6a3ce929d0e0e4736";
const OTHER_CALLER: &str = "00f067aa0ba902b7";

#[test]
fn the_manuals_example_gives_the_spans_that_it_shows() {
    let page = std::fs::read_to_string(hookcell_tests::root().join("docs/traces.md")).unwrap();
    let block = |language| {
        page.split("```")
            .find_map(|it| it.strip_prefix(language))
            .unwrap()
    };
    let collector = Collector::start();
    let home = home(&block("toml\n").replace("http://localhost:4318", collector.url()));
    let server = serve(&home, &[]);
    let words = Vec::from_iter(block("sh\n").split('\''));
    let traceparent = words[1].strip_prefix("traceparent: ").unwrap();
    assert!(!is_allowed(&post(
        &server,
        "/v1/emit",
        traceparent,
        words[3]
    )));

    let emission = collector.emission("pre_tool_call");
    assert_eq!(emission.place(), (TRACE, CALLER));
    let mut shown = String::new();
    for (indent, span) in [
        ("", &emission),
        ("  ", &collector.child(&emission, "no-wires")),
    ] {
        shown += &format!("{indent}{}\n", span.name);
        for (key, value) in span.attributes.as_object().unwrap() {
            shown += &format!("{indent}  {key} = {value}\n");
        }
    }
    assert_eq!(shown, block("text\n"));
    assert!(!emission.is_error);
    assert_eq!(emission.resource["service.name"], "hookcell");
}

#[test]
fn each_call_to_an_interceptor_has_its_real_times_and_its_own_verdict() {
    let watcher = POLICY.replace("\"no-wires\"", "'watcher'\nmode = 'evaluate_only'");
    let unbound = POLICY.replace("\"no-wires\"", "'unbound'\ntools = ['other']");
    let (collector, home) = (
        Collector::start(),
        home(&format!("{watcher}{unbound}{POLICY}")),
    );
    let server = serve(&home, &[(ENDPOINT, collector.url())]);
    let now = || std::time::UNIX_EPOCH.elapsed().unwrap().as_nanos() as u64;
    let before = now();
    server.emit(&context(0, "wire"));
    let after = now();

    let emission = collector.numbered(0);
    let [first, last] = ["watcher", "no-wires"].map(|name| collector.child(&emission, name));
    let times = [
        before,
        emission.start,
        first.start,
        first.end,
        last.start,
        last.end,
        emission.end,
        after,
    ];
    assert!(times.is_sorted_by(|a, b| a < b), "{times:?}");
    assert_eq!(first.attributes["hookcell.decision"], "deny");
    assert_eq!(
        first.attributes["hookcell.interceptor.mode"],
        "evaluate_only"
    );
    assert_eq!(emission.parent, "");
    assert_eq!(collector.spans().len(), 3);
}

#[test]
fn a_failure_is_an_error_also_where_the_host_went_on() {
    let rogue = hookcell_tests::guest("rogue");
    let policy =
        format!("[[interceptor]]\nname = 'rogue'\nsource = {rogue:?}\non_error = 'continue'\n");
    let (collector, home) = (Collector::start(), home(&policy));
    let server = serve(&home, &[(ENDPOINT, collector.url())]);
    assert!(is_allowed(&server.emit(&context(0, "error"))));
    let emission = collector.numbered(0);
    let call = collector.child(&emission, "rogue");
    assert!(call.is_error && !emission.is_error);
    assert_eq!(
        call.attributes["error.type"],
        "host_error:interceptor_failed"
    );

    post(
        &server,
        "/v1/emit",
        TRACEPARENT,
        &json!({"target": MARKER}).to_string(),
    );
    let invalid = collector.find(|span| span.parent == CALLER);
    assert!(invalid.is_error);
    assert_eq!(
        invalid.attributes["error.type"],
        "host_error:context_invalid"
    );
}

#[test]
fn a_contexts_own_trace_comes_before_the_header_and_a_malformed_one_counts_as_none() {
    let (collector, home) = (Collector::start(), home(POLICY));
    let server = serve(&home, &[(ENDPOINT, collector.url())]);
    let mut sequence = 0..;
    let mut emit = |trace: Value, header: &str| {
        let number = sequence.next().unwrap();
        let mut context: Value = serde_json::from_str(&context(number, "search")).unwrap();
        context["trace"] = trace;
        assert!(is_allowed(&post(
            &server,
            "/v1/emit",
            header,
            &context.to_string()
        )));
        number
    };
    let unsampled = emit(json!({}), &format!("00-{TRACE}-{CALLER}-00"));
    for (trace, place) in [
        (
            json!({"trace_id": OTHER_TRACE, "span_id": OTHER_CALLER}),
            (OTHER_TRACE, OTHER_CALLER),
        ),
        (json!({"trace_id": OTHER_TRACE}), (OTHER_TRACE, "")),
        (json!({"trace_id": TRACE}), (TRACE, CALLER)),
        (
            json!({"trace_id": MARKER, "span_id": OTHER_CALLER}),
            (TRACE, CALLER),
        ),
    ] {
        assert_eq!(collector.numbered(emit(trace, TRACEPARENT)).place(), place);
    }
    let newer = emit(json!({}), &format!("01-{TRACE}-{CALLER}-03-more"));
    assert_eq!(collector.numbered(newer).place(), (TRACE, CALLER));
    for malformed in [
        MARKER.to_owned(),
        format!("{TRACEPARENT}-more"),
        format!("ff-{TRACE}-{CALLER}-01"),
        format!("00-{TRACE}-b7ad-01"),
        format!("00-{TRACE}-0000000000000000-01"),
    ] {
        let span = collector.numbered(emit(json!({}), &malformed));
        assert!(span.trace != TRACE && span.parent.is_empty(), "{malformed}");
    }
    let spans = collector.spans();
    assert!(
        spans
            .iter()
            .all(|it| it.attributes["hookcell.sequence"] != unsampled)
    );
}

#[test]
fn the_gateway_puts_a_request_and_its_reply_under_the_header() {
    for is_stream in [false, true] {
        let (collector, model, home) = (Collector::start(), Upstream::start(), home(POLICY));
        let gateway = model.gateway(command(&home, &[(ENDPOINT, collector.url())]), &[""; 0]);
        if is_stream {
            let chunk = json!({"id": "c", "object": "chat.completion.chunk", "model": "m", "choices": [
                {"index": 0, "delta": {"role": "assistant", "content": MARKER}, "finish_reason": "stop"}]});
            model.answer(Answer::events([format!(
                "data: {chunk}\n\ndata: [DONE]\n\n"
            )]));
        }
        let request = json!({"model": "m", "stream": is_stream, "messages": [{"role": "user", "content": MARKER}]});
        let reply = post(
            &gateway,
            "/v1/chat/completions",
            TRACEPARENT,
            &request.to_string(),
        );
        assert_eq!(reply.status, 200, "{reply:?}");
        for point in ["input", "pre_model_call", "post_model_call", "output"] {
            assert_eq!(
                collector.emission(point).place(),
                (TRACE, CALLER),
                "{point}"
            );
        }
    }
}

fn tool_call(id: u32, tool: &str, traceparent: Option<&str>) -> String {
    let meta = traceparent.map_or(json!({}), |it| json!({"traceparent": it}));
    let params = json!({"name": tool, "arguments": {"q": MARKER}, "_meta": meta});
    json!({"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": params}).to_string()
}

fn tool_result(id: u32) -> Value {
    json!({"jsonrpc": "2.0", "id": id, "result": {"content": [{"type": "text", "text": MARKER}]}})
}

fn assert_call_is_under(collector: &Collector, tool: &str, place: (&str, &str)) {
    for point in ["pre_tool_call", "post_tool_call"] {
        let span = collector.find(|span| {
            span.attributes["hookcell.tool.name"] == tool
                && span.attributes["hookcell.point"] == point
        });
        assert_eq!(span.place(), place, "{tool} {point}");
        collector.child(&span, "no-wires");
    }
}

#[test]
fn the_stdio_proxy_puts_a_call_and_its_result_under_the_requests_meta() {
    let remote = Upstream::start();
    remote.answer(Answer::json(tool_result(1)));
    let script = format!("read call; echo '{}'; cat >/dev/null", tool_result(1));
    for server in [&["--", "sh", "-c", &script][..], &["--url", &remote.url]] {
        let collector = Collector::start();
        let home = home(&format!(
            "traces.endpoint = '{}'\n{POLICY}",
            collector.url()
        ));
        let mut command = command(&home, &[]);
        command.arg("mcp").args(server);
        let mut proxy = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let (mut input, mut answer) = (proxy.stdin.take().unwrap(), String::new());
        writeln!(input, "{}", tool_call(1, "search", Some(TRACEPARENT))).unwrap();
        let mut output = BufReader::new(proxy.stdout.take().unwrap());
        output.read_line(&mut answer).unwrap();
        assert!(answer.contains(MARKER), "{answer}");
        assert_call_is_under(&collector, "search", (TRACE, CALLER));

        drop(input);
        assert!(proxy.wait().unwrap().success());
        assert_eq!(collector.emission("agent_shutdown").parent, "");
    }
}

#[test]
fn the_listening_proxy_takes_a_requests_meta_before_its_header() {
    let (collector, server, home) = (Collector::start(), Upstream::start(), home(POLICY));
    let mut command = command(&home, &[(ENDPOINT, collector.url())]);
    command.args(["mcp", "--listen", "127.0.0.1:0", "--url", &server.url]);
    let proxy = Replica::spawn(command);

    server.answer(Answer::events([format!("data: {}\n\n", tool_result(1))]));
    post(&proxy, "", TRACEPARENT, &tool_call(1, "plain", None));
    assert_call_is_under(&collector, "plain", (TRACE, CALLER));

    let own = format!("00-{OTHER_TRACE}-{OTHER_CALLER}-01");
    server.answer(Answer::json(tool_result(2)));
    post(&proxy, "", TRACEPARENT, &tool_call(2, "traced", Some(&own)));
    assert_call_is_under(&collector, "traced", (OTHER_TRACE, OTHER_CALLER));
}
