//! Turns an emission into spans. Each attribute is a name, an id or a fixed word that the audit log
//! has too. Messages are left out, since they can quote payload.

use std::time::{Instant, SystemTime};

use hookcell::{Answer, Emitted, HostError, Mode, ResolvedBy, Trace, Verdict};
use opentelemetry::trace::{Span, SpanBuilder, SpanId, Status, TraceContextExt, TraceId};
use opentelemetry::{Context, KeyValue};
use opentelemetry_sdk::trace::{IdGenerator, RandomIdGenerator, SdkTracer};

use super::parent::{self, Parent};

/// Room for any real name or id. It also bounds the size of the queue.
const MAX_TEXT: usize = 256;

tokio::task_local! {
    static WANTED_TRACE: Option<TraceId>;
}

/// Random ids, except for a context that names its trace but no span in it. The SDK has no other way
/// to put a span without a parent into a given trace.
#[derive(Debug, Default)]
pub struct Ids(RandomIdGenerator);

impl IdGenerator for Ids {
    fn new_trace_id(&self) -> TraceId {
        let wanted = WANTED_TRACE.try_with(|id| *id).ok().flatten();
        wanted.unwrap_or_else(|| self.0.new_trace_id())
    }

    fn new_span_id(&self) -> SpanId {
        self.0.new_span_id()
    }
}

/// Queues the emission's span, and a child for each call to an interceptor.
pub fn record(tracer: &SdkTracer, emitted: Emitted<'_>) {
    let (now, ended) = (Instant::now(), SystemTime::now());
    let time_of = |instant: Instant| ended - now.saturating_duration_since(instant);
    let (outcome, record) = (emitted.outcome, emitted.outcome.record());

    let (trace_id, parent) = place(record.trace.as_ref());
    let caller = parent.map_or_else(Context::new, |parent| {
        Context::new().with_remote_span_context(parent.span_context())
    });
    let builder = SpanBuilder::from_name(format!("hookcell {}", record.interception_point))
        .with_start_time(time_of(emitted.started));
    let mut span =
        WANTED_TRACE.sync_scope(trace_id, || builder.start_with_context(tracer, &caller));
    if !span.is_recording() {
        return;
    }
    span.set_attributes(emission_attributes(emitted));
    mark_failure(
        &mut span,
        outcome.verdict().host_error().filter(|it| it.is_fault()),
    );

    let emission = Context::new().with_remote_span_context(span.span_context().clone());
    // Before its children, so that a queue which fills up leaves none without its parent.
    span.end_with_timestamp(ended);
    for answer in outcome.answers() {
        let Some(started) = answer.started else {
            continue;
        };
        let mut child = SpanBuilder::from_name(format!("interceptor {}", answer.name))
            .with_start_time(time_of(started))
            .with_attributes(interceptor_attributes(answer))
            .start_with_context(tracer, &emission);
        mark_failure(
            &mut child,
            answer.substituted_for.or(said(answer).host_error()),
        );
        child.end_with_timestamp(time_of(started + answer.elapsed));
    }
}

/// The trace that the context names, if any, and the emission's parent. What the context says is
/// about this one step, so it comes before what its request says.
fn place(own: Option<&Trace>) -> (Option<TraceId>, Option<Parent>) {
    let request = Parent::current();
    let Some(trace_id) = own.and_then(|own| parent::trace_id(own.trace_id.as_deref()?)) else {
        return (None, request);
    };
    let request = request.filter(|parent| parent.trace_id == trace_id);
    let span_id = own.and_then(|own| parent::span_id(own.span_id.as_deref()?));
    let named = span_id.map(|span_id| Parent {
        trace_id,
        span_id,
        // A context has no member for this.
        is_sampled: request.is_none_or(|parent| parent.is_sampled),
    });
    (Some(trace_id), named.or(request))
}

fn emission_attributes(emitted: Emitted<'_>) -> Vec<KeyValue> {
    let (outcome, record) = (emitted.outcome, emitted.outcome.record());
    let member = |object, key| emitted.context?.json().get(object)?.get(key)?.as_str();
    let (agent, tool) = (member("agent", "id"), member("tool_call", "name"));
    let call_id = member("tool_call", "id");
    let decider = (record.decided_by).and_then(|index| record.verdicts.get(index));
    let approval = record.resolved_by.map(|answer| match answer {
        ResolvedBy::Approval => "approval",
        ResolvedBy::Rejection => "rejection",
    });
    let mut attributes = texts([
        ("hookcell.point", Some(record.interception_point.as_str())),
        ("hookcell.decision", Some(outcome.verdict().kind().as_str())),
        ("hookcell.reason", outcome.verdict().reason.as_deref()),
        ("hookcell.decided_by", decider.map(|one| &*one.name)),
        ("hookcell.resolved_by", approval),
        ("hookcell.mode", Some(mode_name(record.mode))),
        ("hookcell.session.id", Some(record.session_id.as_str())),
        ("hookcell.agent.id", agent.as_deref()),
        ("hookcell.tool.name", tool.as_deref()),
        ("hookcell.tool.call_id", call_id.as_deref()),
    ]);
    attributes.extend([
        KeyValue::new("hookcell.sequence", record.sequence),
        KeyValue::new("hookcell.proceeds", outcome.proceeds()),
        KeyValue::new("hookcell.rewritten", outcome.is_rewritten()),
    ]);
    attributes
}

fn interceptor_attributes(answer: &Answer) -> Vec<KeyValue> {
    let mode = match answer.watched {
        Some(_) => Mode::EvaluateOnly,
        None => Mode::Enforce,
    };
    texts([
        ("hookcell.interceptor.name", Some(&*answer.name)),
        ("hookcell.decision", Some(said(answer).kind().as_str())),
        ("hookcell.reason", said(answer).reason.as_deref()),
        ("hookcell.interceptor.mode", Some(mode_name(mode))),
    ])
}

/// An interceptor's own verdict, also if it only watches.
fn said(answer: &Answer) -> &Verdict {
    answer.watched.as_deref().unwrap_or(&answer.verdict)
}

fn mode_name(mode: Mode) -> &'static str {
    match mode {
        Mode::Enforce => "enforce",
        Mode::EvaluateOnly => "evaluate_only",
    }
}

/// Leaves out the values that are absent, empty or too long.
fn texts<const N: usize>(pairs: [(&'static str, Option<&str>); N]) -> Vec<KeyValue> {
    let attribute = |(key, text): (&'static str, Option<&str>)| {
        let text = text.filter(|text| (1..=MAX_TEXT).contains(&text.len()))?;
        Some(KeyValue::new(key, text.to_owned()))
    };
    pairs.into_iter().filter_map(attribute).collect()
}

/// A deny is a guard at work. Only a failure is an error.
fn mark_failure(span: &mut impl Span, failure: Option<HostError>) {
    if let Some(failure) = failure {
        span.set_attribute(KeyValue::new("error.type", failure.as_str()));
        span.set_status(Status::error(failure.as_str()));
    }
}
