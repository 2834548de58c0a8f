//! A collector on loopback, which decodes what it is sent.

use std::collections::BTreeMap;

use hookcell_tests::gateway::Upstream;
use opentelemetry_proto::tonic::collector::trace::v1::ExportTraceServiceRequest;
use opentelemetry_proto::tonic::common::v1::{KeyValue, any_value};
use opentelemetry_proto::tonic::trace::v1::status::StatusCode;
use prost::Message;

use super::*;

pub struct Collector(pub Upstream);

#[derive(Clone, Debug)]
pub struct Span {
    pub name: String,
    pub trace: String,
    pub id: String,
    pub parent: String,
    pub start: u64,
    pub end: u64,
    pub is_error: bool,
    pub attributes: Value,
    pub resource: Value,
}

impl Span {
    pub fn place(&self) -> (&str, &str) {
        (&self.trace, &self.parent)
    }
}

impl Collector {
    pub fn start() -> Self {
        Self(Upstream::start())
    }

    pub fn url(&self) -> &str {
        &self.0.url
    }

    /// All that it has been sent so far.
    pub fn spans(&self) -> Vec<Span> {
        let mut all = Vec::new();
        for request in self.0.requests() {
            assert!(!format!("{request:?}").contains(MARKER), "{request:?}");
            let batch = ExportTraceServiceRequest::decode(request.bytes()).unwrap();
            for group in batch.resource_spans {
                let resource = object(group.resource.unwrap().attributes);
                let spans = group.scope_spans.into_iter().flat_map(|scope| scope.spans);
                all.extend(spans.map(|span| Span {
                    name: span.name,
                    trace: hex::encode(span.trace_id),
                    id: hex::encode(span.span_id),
                    parent: hex::encode(span.parent_span_id),
                    start: span.start_time_unix_nano,
                    end: span.end_time_unix_nano,
                    is_error: (span.status).is_some_and(|it| it.code == StatusCode::Error as i32),
                    attributes: object(span.attributes),
                    resource: resource.clone(),
                }));
            }
        }
        all
    }

    /// The first span that `is_wanted`, once it has come.
    pub fn find(&self, is_wanted: impl Fn(&Span) -> bool) -> Span {
        eventually("a span", || self.spans().into_iter().find(&is_wanted))
    }

    pub fn emission(&self, point: &str) -> Span {
        self.find(|span| span.name == format!("hookcell {point}"))
    }

    pub fn numbered(&self, sequence: u64) -> Span {
        self.find(|span| span.attributes["hookcell.sequence"] == sequence)
    }

    pub fn child(&self, parent: &Span, interceptor: &str) -> Span {
        let name = format!("interceptor {interceptor}");
        self.find(|span| span.place() == (&*parent.trace, &*parent.id) && span.name == name)
    }
}

fn object(attributes: Vec<KeyValue>) -> Value {
    let member = |pair: KeyValue| match pair.value.unwrap().value.unwrap() {
        any_value::Value::StringValue(text) => (pair.key, json!(text)),
        any_value::Value::BoolValue(flag) => (pair.key, json!(flag)),
        any_value::Value::IntValue(number) => (pair.key, json!(number)),
        other => panic!("{other:?}"),
    };
    json!(BTreeMap::from_iter(attributes.into_iter().map(member)))
}
