//! A random host configuration with traffic for it, all from one seed.

use fastrand::Rng;
use hookcell::{Composition, Mode, OnApproval, OnConflict, Point, Profile};
use serde_json::{Value, json};

use super::payload::{self, one_in, pick};
use super::verdicts::Verdicts;

/// Loading a host costs more than an emission, so each host gets several.
const EMISSIONS: usize = 16;

#[derive(Clone)]
pub struct Case {
    pub seed: u64,
    pub mode: Mode,
    pub composition: Composition,
    pub has_identity: bool,
    pub has_resolver: bool,
    pub has_redactor: bool,
    /// The points at which each interceptor is bound.
    pub stack: Vec<Vec<Point>>,
    pub emissions: Vec<Emission>,
}

#[derive(Clone, Debug)]
pub struct Emission {
    pub point: Point,
    /// The context. Its `sequence` is this emission's place in the case.
    pub text: String,
    /// What each interceptor of the stack does, as a rule of the `scripted` component.
    pub rules: Vec<Value>,
    /// The resolver's answers in turn, with no identity where it is echoed. Null is a failure.
    pub answers: Vec<Value>,
}

pub fn name(place: usize) -> String {
    format!("guard-{place}")
}

pub fn profile(rng: &mut Rng) -> Profile {
    let knob = pick(rng, &[OnConflict::Deny, OnConflict::Approval]);
    let on_approval = pick(rng, &[OnApproval::Stop, OnApproval::Resume]);
    match rng.u32(..7) {
        0 | 1 => Profile::FirstDeny { on_approval },
        2 | 3 => Profile::RunAll,
        4 | 5 => Profile::Strictest {
            on_transform_conflict: knob,
        },
        _ => Profile::Unanimous {
            on_disagreement: knob,
        },
    }
}

impl Case {
    pub fn new(seed: u64) -> Self {
        let rng = &mut Rng::with_seed(seed);
        let mut composition = Composition::from(profile(rng));
        for _ in 0..rng.u32(..4) {
            composition = composition.with(pick(rng, &Point::ALL), profile(rng));
        }
        let stack: Vec<Vec<Point>> = (0..rng.u32(1..6))
            .map(|_| Point::ALL.into_iter().filter(|_| !one_in(rng, 8)).collect())
            .collect();
        Self {
            seed,
            mode: if one_in(rng, 6) {
                Mode::EvaluateOnly
            } else {
                Mode::Enforce
            },
            composition,
            has_identity: !one_in(rng, 8),
            has_resolver: !one_in(rng, 6),
            has_redactor: one_in(rng, 4),
            emissions: (0..EMISSIONS)
                .map(|n| Emission::new(rng, n, stack.len()))
                .collect(),
            stack,
        }
    }
}

impl Emission {
    fn new(rng: &mut Rng, sequence: usize, interceptors: usize) -> Self {
        let point = pick(rng, &Point::ALL);
        let content = payload::object(rng, 3);
        let context = context(rng, point, sequence, target(point, content.clone()));
        let verdicts = Verdicts { point, content };
        Self {
            point,
            text: payload::spell(rng, &context),
            rules: (0..interceptors).map(|_| verdicts.rule(rng)).collect(),
            answers: (0..interceptors).map(|_| verdicts.answer(rng)).collect(),
        }
    }

    /// The answer to the resolver's question number `turn`.
    pub fn answer(&self, turn: usize, identity: Option<&str>) -> Option<Value> {
        let mut members = self.answers[turn].as_object()?.clone();
        members.entry("context_identity").or_insert(json!(identity));
        Some(members.into())
    }
}

/// The steps from the target to the part that the contract leaves free.
pub fn way_to_content(point: Point) -> &'static str {
    match point {
        Point::PreToolCall | Point::PostToolCall => "",
        Point::PreModelCall => "[1].content",
        _ => ".content",
    }
}

pub fn target(point: Point, content: Value) -> Value {
    match point {
        Point::AgentStartup => json!({"tools_registered": [payload::MARK], "content": content}),
        Point::Input => json!({"role": "user", "content": content}),
        Point::PreModelCall => {
            json!([{"role": "assistant", "content": null}, {"role": "user", "content": content}])
        }
        Point::PostModelCall => {
            let calls = json!([{"id": "1", "name": "fetch", "args": {"url": payload::MARK}}]);
            json!({"content": content, "tool_calls": calls, "finish_reason": "tool_calls"})
        }
        Point::PreToolCall | Point::PostToolCall => content,
        Point::Output => json!({"content": content}),
        Point::AgentShutdown => json!({"reason": "completed", "content": content}),
    }
}

fn context(rng: &mut Rng, point: Point, sequence: usize, target: Value) -> Value {
    let call = |args: &Value| json!({"id": "1", "name": "fetch", "args": args});
    let mut context = match point {
        Point::AgentStartup => json!({"agent_init": target}),
        Point::Input => json!({"input": target}),
        Point::PreModelCall => json!({"model": {"id": "m"}, "messages": target}),
        Point::PostModelCall => json!({"model": {"id": "m", "vendor": "v"}, "response": target}),
        Point::PreToolCall => json!({"tool_call": call(&target)}),
        Point::PostToolCall => json!({
            "tool_call": call(&payload::object(rng, 1)),
            "tool_result": {"value": target, "is_error": rng.bool(), "duration_ms": 1.5},
        }),
        Point::Output => json!({"output": target}),
        Point::AgentShutdown => json!({"summary": target}),
    };
    context["spec"] = json!("agent-hooks/0.1");
    context["interception_point"] = json!(point);
    context["timestamp"] = json!("2026-01-01T00:00:00.000Z");
    context["sequence"] = json!(sequence);
    context["agent"] = json!({"id": "agent", "framework": "test", "name": payload::MARK});
    // The reference emitter leaves it to its caller to stop after a denied start-up. Ours would stop.
    let session = if point == Point::AgentStartup {
        "stárt"
    } else {
        "séssion"
    };
    context["session"] = json!({"id": session});
    context["target"] = target;
    if one_in(rng, 3) {
        context["trace"] = json!({"trace_id": "0af7", "span_id": "b7ad", "state": payload::MARK});
        context["extensions"] = json!({"other": payload::object(rng, 1)});
    }
    if one_in(rng, 40) {
        let lost = pick(rng, &["spec", "agent", "target", "session", "timestamp"]);
        context.as_object_mut().unwrap().remove(lost);
    }
    context
}
