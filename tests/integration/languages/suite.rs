//! What every SDK must do alike. The guests in tests/languages/ act on the tool's name.

use std::fs;
use std::sync::{Arc, Mutex};

use hookcell::{
    Agent, Config, Decision, Event, Host, HostError, InterceptorConfig, LoadError, Outcome, Step,
    Verdict,
};
use hookcell_tests::builder;
use hookcell_tests::plugins::Toolchain;
use serde_json::{Value, json};

use super::{call, guest, text_of, value_of};

for_each!(
    [rust: RUST, rust_wasi: RUST_WASI, python: PYTHON, javascript: JAVASCRIPT, typescript: TYPESCRIPT, c: C, go: GO],
    [
        it_declares_its_point_and_needs,
        every_kind_of_verdict_arrives_whole,
        bad_settings_stop_the_load_and_name_the_key,
        an_exception_denies_and_logs_its_stack,
        escaped_and_non_ascii_text_is_decoded,
        strings_are_rewritten_under_any_key,
        the_header_and_labels_can_be_read,
        state_outlasts_a_store_and_keeps_to_its_scope,
        files_are_read_from_the_granted_directory_only,
        a_4_mib_context_is_read_100_times_within_the_default_limits,
    ]
);

type Log = Arc<Mutex<String>>;

async fn try_load(guest: InterceptorConfig, log: &Log) -> Result<Host, LoadError> {
    let mut config = Config::default();
    config.interceptors.push(guest);
    let log = Arc::clone(log);
    let listening = builder(config).on_event(move |event| {
        if let Event::GuestLog { text, .. } = event {
            log.lock().unwrap().push_str(text);
        }
    });
    listening.load().await
}

async fn load(guest: InterceptorConfig) -> Host {
    try_load(guest, &Log::default()).await.unwrap()
}

/// The guest's own verdict, before composition.
fn answer(outcome: &Outcome) -> &Verdict {
    &outcome.answers()[0].verdict
}

fn reason(outcome: &Outcome) -> &str {
    answer(outcome).reason.as_deref().unwrap_or_default()
}

async fn it_declares_its_point_and_needs(toolchain: Toolchain) {
    let host = load(guest(toolchain)).await;
    let description = &host.interceptors()[0].description;
    let needs = description.needs;
    assert!(needs.state && needs.files && needs.transform);
    let points = Vec::from_iter(description.points.iter());
    assert_eq!(points, [hookcell::Point::PreToolCall]);
}

async fn every_kind_of_verdict_arrives_whole(toolchain: Toolchain) {
    let session = load(guest(toolchain)).await.session("s");
    let mut escalate = Verdict::escalate("ask");
    escalate.decision = Decision::Escalate(text_of(&json!({"who": "ops"})));
    let mut annotate = Verdict::allow()
        .with_warning("careful", "mind the gap")
        .with_label("seen");
    annotate.evidence = Some(text_of(&json!({"artefact": "sha256:00"})));
    let verdicts = [
        ("annotate", annotate),
        ("deny", Verdict::deny("denied").with_message("not today")),
        ("escalate", escalate),
        (
            "transform",
            Verdict::transform("$target.n", text_of(&json!(1))),
        ),
        // Last, so that anything left over from an earlier call would show.
        ("allow", Verdict::allow()),
    ];
    for (tool, expected) in verdicts {
        let outcome = call(&session, tool, json!({"n": 0})).await;
        let [got, expected] = [answer(&outcome), &expected].map(|verdict| json!(verdict));
        assert_eq!(got, expected, "{tool}");
    }
}

async fn bad_settings_stop_the_load_and_name_the_key(toolchain: Toolchain) {
    for settings in [json!({}), json!({"tag": 5})] {
        let mut guest = guest(toolchain);
        guest.settings = text_of(&settings);
        let error = try_load(guest, &Log::default()).await.unwrap_err();
        assert!(error.is_about_settings(), "{error}");
        let message = error.to_string();
        assert!(message.contains("tag"), "{message}");
        assert_eq!(message.lines().count(), 1, "no stack belongs in {message}");
    }
}

async fn an_exception_denies_and_logs_its_stack(toolchain: Toolchain) {
    let log = Log::default();
    let host = try_load(guest(toolchain), &log).await.unwrap();
    let session = host.session("s");
    let outcome = call(&session, "throw", json!({})).await;
    let failure = outcome.verdict().host_error();
    assert_eq!(failure, Some(HostError::InterceptorFailed));
    let record = json!(outcome.record()).to_string();
    assert!(!record.contains("boom") && !record.contains("explode"));

    let log = log.lock().unwrap().clone();
    assert!(log.contains("about to fail"), "{log}");
    assert!(log.contains("explode"), "{log}");
    // `abort` takes no text.
    assert!(log.contains("boom") || toolchain == Toolchain::C, "{log}");
    assert!(call(&session, "allow", json!({})).await.proceeds());
}

async fn escaped_and_non_ascii_text_is_decoded(toolchain: Toolchain) {
    let host = load(guest(toolchain)).await;
    let step = Step::pre_tool_call("1", "echo", json!({"text": "TEXT"}));
    let context = step.into_context(&Agent::default(), "s", 0, usize::MAX);
    let context = context.unwrap().json().text().to_owned();
    for (written, meant) in [
        (r"rm\u0020-rf", "rm -rf"),
        (r"é 守 😀 \ud83d\ude00", "é 守 😀 😀"),
        (r"before\u0000after", "before\0after"),
        (r#"a\r\n\"b\" \\n %s"#, "a\r\n\"b\" \\n %s"),
        (r"\ufeffmarked", "\u{feff}marked"),
    ] {
        let context = context.replace("TEXT", written);
        let outcome = host.emit_json(context.as_bytes()).await;
        assert_eq!(answer(&outcome).message.as_deref(), Some(meant));
    }
}

async fn strings_are_rewritten_under_any_key(toolchain: Toolchain) {
    let session = load(guest(toolchain)).await.session("s");
    let target = |tag: &str| -> Value {
        json!({
            "text": format!("a{tag}"),
            "a/b~ 😀": [format!("😀\0\"{tag}"), {"": tag}, 1.5, null],
            "largest": 9_007_199_254_740_991_u64,
        })
    };
    let outcome = call(&session, "tag", target("")).await;
    let tagged = target(&format!("+{}", toolchain.0));
    assert_eq!(outcome.target().map(value_of), Some(tagged), "{outcome:?}");
    assert_eq!(reason(&outcome), "a");
}

async fn the_header_and_labels_can_be_read(toolchain: Toolchain) {
    let session = load(guest(toolchain)).await.session("é-1");
    assert_eq!(reason(&call(&session, "header", json!({})).await), "é-1:0:");
    assert!(call(&session, "annotate", json!({})).await.proceeds());
    let outcome = call(&session, "header", json!({})).await;
    assert_eq!(reason(&outcome), "é-1:2:seen");
}

async fn state_outlasts_a_store_and_keeps_to_its_scope(toolchain: Toolchain) {
    let mut guest = guest(toolchain);
    guest.isolation = hookcell::Isolation::Call;
    let host = load(guest).await;
    let (a, b) = (host.session("a"), host.session("b"));
    for (session, tool, expected) in [
        (&a, "count", "1"),
        (&a, "count", "2"),
        (&b, "count", "1"),
        (&a, "swap", "true:v"),
        (&b, "swap", "false:v"),
    ] {
        assert_eq!(reason(&call(session, tool, json!({})).await), expected);
    }
}

async fn files_are_read_from_the_granted_directory_only(toolchain: Toolchain) {
    let outer = tempfile::tempdir().unwrap();
    let granted = outer.path().join("granted");
    fs::create_dir(&granted).unwrap();
    fs::write(granted.join("a list.txt"), "café").unwrap();
    fs::write(outer.path().join("outside.txt"), "outside").unwrap();
    let huge = fs::File::create(granted.join("huge")).unwrap();
    huge.set_len((16 << 20) + 1).unwrap();

    let mut guest = guest(toolchain);
    guest.grant.files = Some(granted);
    let session = load(guest).await.session("s");
    for (path, expected) in [
        ("a list.txt", (true, "café")),
        ("none", (false, "not_found")),
        ("../outside.txt", (false, "refused")),
        ("huge", (false, "too_large")),
    ] {
        let outcome = call(&session, "file", json!({"path": path})).await;
        assert_eq!((outcome.proceeds(), reason(&outcome)), expected);
    }
}

async fn a_4_mib_context_is_read_100_times_within_the_default_limits(toolchain: Toolchain) {
    let host = load(guest(toolchain)).await;
    // The arguments are in a context twice: as the tool call's, and as the target.
    let context = |times: u32| {
        let args = json!({"times": times, "text": "x".repeat(2 << 20)});
        let step = Step::pre_tool_call("1", "big", args);
        let context = step.into_context(&Agent::default(), "s", 0, usize::MAX);
        context.unwrap()
    };
    let once = context(1);
    assert!(once.json().text().len() > 4 << 20);
    // One warm store serves them all, so memory that is not given back runs out.
    for round in 0..100 {
        assert_eq!(reason(&host.emit(once.clone()).await), "read", "{round}");
    }
    assert_eq!(reason(&host.emit(context(100)).await), "read");
}
