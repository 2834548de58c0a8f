//! A server's counters and latencies, for Prometheus.

use std::sync::Arc;
use std::time::Duration;

use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use hookcell::{Event, HostError, Outcome};
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;

type Fixed<const N: usize> = [(&'static str, &'static str); N];
type Named<const N: usize> = [(&'static str, Arc<str>); N];
type Times<Labels> = Family<Labels, Histogram, fn() -> Histogram>;

/// The response extension that marks a refusal, which [`Metrics::count_response`] counts by code.
#[derive(Clone, Copy)]
pub struct RefusalCode(pub &'static str);

/// Each label is a fixed word or a name from the configuration, and never comes from a request.
pub struct Metrics {
    registry: Registry,
    emissions: Family<Fixed<2>, Counter>,
    host_errors: Family<Fixed<1>, Counter>,
    verdicts: Family<Named<2>, Counter>,
    failures: Family<Named<2>, Counter>,
    emission_time: Times<Fixed<1>>,
    interceptor_time: Times<Named<1>>,
    reloads: Family<Fixed<1>, Counter>,
    refusals: Family<Fixed<1>, Counter>,
}

/// From 10 µs to 42 s.
fn times() -> Histogram {
    Histogram::new(exponential_buckets(1e-5, 4.0, 12))
}

impl Default for Metrics {
    fn default() -> Self {
        let mut registry = Registry::with_prefix("hookcell");
        macro_rules! registered {
            ($name:literal, $help:literal, $family:expr) => {{
                let family = $family;
                registry.register($name, $help, Family::clone(&family));
                family
            }};
        }
        let timed: fn() -> Histogram = times;
        let metrics = Self {
            emissions: registered!("emissions", "Combined verdicts", Family::default()),
            host_errors: registered!(
                "host_errors",
                "Combined verdicts that the host made",
                Family::default()
            ),
            verdicts: registered!("verdicts", "Interceptors' verdicts", Family::default()),
            failures: registered!(
                "failures",
                "Interceptors' failures, passed over or not",
                Family::default()
            ),
            emission_time: registered!(
                "emission_seconds",
                "Time to an outcome",
                Family::new_with_constructor(timed)
            ),
            interceptor_time: registered!(
                "interceptor_seconds",
                "Time of one call",
                Family::new_with_constructor(timed)
            ),
            reloads: registered!(
                "reloads",
                "Attempts to load a changed policy",
                Family::default()
            ),
            refusals: registered!(
                "refusals",
                "Requests that were not carried out",
                Family::default()
            ),
            registry,
        };
        // So that the first failed reload shows as an increase.
        for result in ["ok", "failed"] {
            metrics.reloads.get_or_create(&[("result", result)]).get();
        }
        metrics
    }
}

impl Metrics {
    /// Counts an outcome, and each interceptor's part in it.
    pub fn count_emission(&self, outcome: &Outcome, elapsed: Duration) {
        let point = ("point", outcome.record().interception_point.as_str());
        let decision = ("decision", outcome.verdict().kind().as_str());
        self.emissions.get_or_create(&[point, decision]).inc();
        self.emission_time
            .get_or_create(&[point])
            .observe(elapsed.as_secs_f64());
        if let Some(error) = outcome.verdict().host_error() {
            self.host_errors
                .get_or_create(&[("reason", error.as_str())])
                .inc();
        }
        for answer in outcome.answers() {
            let name = || ("interceptor", Arc::clone(&answer.name));
            let decision = ("decision", answer.verdict.kind().as_str().into());
            self.verdicts.get_or_create(&[name(), decision]).inc();
            self.interceptor_time
                .get_or_create(&[name()])
                .observe(answer.elapsed.as_secs_f64());
            let failure = answer.substituted_for.or(answer.verdict.host_error());
            if let Some(reason) = failure.map(HostError::as_str) {
                self.failures
                    .get_or_create(&[name(), ("reason", reason.into())])
                    .inc();
            }
        }
    }

    /// Counts a host's event, if it is a reload.
    pub fn count_event(&self, event: Event<'_>) {
        let result = match event {
            Event::Reloaded => "ok",
            Event::ReloadFailed { .. } => "failed",
            _ => return,
        };
        self.reloads.get_or_create(&[("result", result)]).inc();
    }

    /// Counts a response, if it has a [`RefusalCode`].
    pub fn count_response(&self, response: &Response) {
        if let Some(RefusalCode(code)) = response.extensions().get() {
            self.count_refusal(code);
        }
    }

    /// Counts a refusal that is no response of its own, such as one that ends a stream.
    pub fn count_refusal(&self, code: &'static str) {
        self.refusals.get_or_create(&[("code", code)]).inc();
    }

    /// Every series, as OpenMetrics text.
    pub fn to_response(&self) -> Response {
        let mut text = String::new();
        prometheus_client::encoding::text::encode(&mut text, &self.registry)
            .expect("a string takes any text");
        let format = "application/openmetrics-text; version=1.0.0; charset=utf-8";
        ([(CONTENT_TYPE, format)], text).into_response()
    }
}
