//! From a context's bytes to its record, against the reference SDK with native interceptors.

use std::hint::black_box;

use agent_hooks::{
    AgentContext, EnforcementMode, InterceptionEmitter, InterceptionRecord, Verdict,
};
use hookcell::{Config, Host, Isolation, Outcome, Profile, Step};
use serde_json::json;
use sha2::{Digest, Sha256};
use tokio::runtime::Runtime;

use crate::contexts::{self, KB, MB};
use crate::race::{race, row, timed};

const PEER: &str = "Reference SDK";

struct Reader;

#[async_trait::async_trait]
impl agent_hooks::Interceptor for Reader {
    async fn intercept(&self, context: &AgentContext) -> Verdict {
        match context
            .get("tool_call")
            .and_then(|call| call["args"]["command"].as_str())
        {
            Some(command) if command.starts_with("halt") => {
                Verdict::deny(Some("halt".into()), None)
            }
            _ => Verdict::allow(),
        }
    }
}

fn hosts(runtime: &Runtime, count: usize, profile: Profile) -> (Host, InterceptionEmitter) {
    let mut peer = InterceptionEmitter::new(EnforcementMode::Enforce, None);
    peer.set_composition(serde_json::from_value(json!(profile)).unwrap());
    peer.set_max_records(1);
    for _ in 0..count {
        peer.register(Box::new(Reader));
    }
    (
        crate::load(runtime, crate::readers(count, profile, Isolation::Session)),
        peer,
    )
}

pub fn ours(runtime: &Runtime, host: &Host, context: &[u8]) -> Outcome {
    let outcome = runtime.block_on(host.emit_json(context));
    assert!(outcome.proceeds(), "{outcome:?}");
    outcome
}

fn theirs(runtime: &Runtime, peer: &mut InterceptionEmitter, context: &[u8]) -> InterceptionRecord {
    let mut context = serde_json::from_slice(context).unwrap();
    runtime.block_on(peer.emit_unchecked(&mut context))
}

/// Both must have done the same job.
fn compare(runtime: &Runtime, host: &Host, peer: &mut InterceptionEmitter, all: &[Vec<u8>]) {
    for context in all {
        let (ours, theirs) = (ours(runtime, host, context), theirs(runtime, peer, context));
        assert!(theirs.input_identity.is_some() && theirs.verdict == Verdict::allow());
        assert_eq!(ours.record().input_identity, theirs.input_identity);
    }
}

pub fn run(runtime: &Runtime) {
    let [sequential, _, parallel, _] = Profile::ALL;
    let cases = [
        ("1 KB × 5", KB, 5, sequential),
        ("100 KB × 5, sequential", 100 * KB, 5, sequential),
        ("100 KB × 5, parallel", 100 * KB, 5, parallel),
        ("1 MB × 10, sequential", MB, 10, sequential),
        ("1 MB × 10, parallel", MB, 10, parallel),
    ];
    for (name, size, count, profile) in cases {
        let ((host, mut peer), all) = (hosts(runtime, count, profile), contexts::calls("s", size));
        compare(runtime, &host, &mut peer, &all);
        let context = |index: usize| &all[index % all.len()];
        let [us, them, hash] = race([
            &mut |index| timed(|| drop(ours(runtime, &host, context(index)))),
            &mut |index| timed(|| drop(theirs(runtime, &mut peer, context(index)))),
            &mut |index| timed(|| _ = black_box(Sha256::digest(context(index)))),
        ]);
        let work = format!("Bytes to record, {name}");
        row(&work, &us, PEER, &them);
        if size > KB {
            row(&work, &us, "SHA-256 of the bytes", &hash);
        }
    }

    let Some(all) = contexts::airline() else {
        return;
    };
    let (host, mut peer) = hosts(runtime, 5, sequential);
    compare(runtime, &host, &mut peer, &all);
    let [us, them] = race([
        &mut |_| timed(|| all.iter().for_each(|one| drop(ours(runtime, &host, one)))),
        &mut |_| {
            timed(|| {
                all.iter()
                    .for_each(|one| drop(theirs(runtime, &mut peer, one)))
            })
        },
    ]);
    row(
        &format!("All {} emissions of airline.jsonl × 5", all.len()),
        &us,
        PEER,
        &them,
    );
}

/// A session's labels are written into each of its contexts.
pub fn labels(runtime: &Runtime) {
    let labeller = "[[interceptor]]\nsource = 'builtin:rules'\nat = ['input']\n\
        settings.rule = [{ when = 'true', verdict = { decision = 'allow', result_labels = ['seen'] } }]";
    let labeller = Config::from_toml(labeller, "hookcell.toml").unwrap();
    let mut config = crate::readers(5, Profile::default(), Isolation::Session);
    config.interceptors.extend(labeller.interceptors);
    let host = crate::load(runtime, config);
    let session = host.session("labelled");
    let outcome = runtime.block_on(session.emit(Step::input("hello")));
    assert_eq!(outcome.verdict().labels, ["seen"]);

    for (name, size) in [("100 KB", 100 * KB), ("1 MB", MB)] {
        let emit_in = |session: &str| {
            let (host, all) = (&host, contexts::calls(session, size));
            move |index: usize| timed(|| drop(ours(runtime, host, &all[index % all.len()])))
        };
        let [with, without] = race([&mut emit_in("labelled"), &mut emit_in("plain")]);
        let work = format!("{name} × 5 in a session that has a label");
        row(&work, &with, "With none", &without);
    }
}
