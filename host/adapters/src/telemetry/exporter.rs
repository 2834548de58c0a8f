//! Sets up the OpenTelemetry SDK for one collector.

use opentelemetry::trace::TracerProvider;
use opentelemetry::{InstrumentationScope, KeyValue};
use opentelemetry_otlp::{Protocol, SpanExporter, WithExportConfig, WithHttpConfig};
use opentelemetry_sdk::Resource;
use opentelemetry_sdk::resource::{EnvResourceDetector, TelemetryResourceDetector};
use opentelemetry_sdk::trace::{SdkTracer, SdkTracerProvider};
use tokio::runtime::Handle;
use tracing::info;

use super::collector::Collector;
use super::settings::{self, Destination};
use super::spans::Ids;

const NAME: &str = "hookcell";
const VERSION: &str = env!("CARGO_PKG_VERSION");

pub struct Exporter {
    pub provider: SdkTracerProvider,
    pub tracer: SdkTracer,
}

impl Exporter {
    /// Starts the thread that sends batches. It connects only once there is a batch.
    pub fn start(destination: Destination, runtime: Handle) -> Result<Self, String> {
        let timeout = destination.timeout;
        let collector = Collector::new(destination, runtime).map_err(|error| error.to_string())?;
        let origin = collector.origin();
        let otlp = SpanExporter::builder()
            .with_http()
            .with_protocol(Protocol::HttpBinary)
            // `Collector` has the whole URL. This only keeps the library from looking for one.
            .with_endpoint(origin.as_str())
            .with_timeout(timeout)
            .with_http_client(collector)
            .build()
            .map_err(|error| error.to_string())?;
        let provider = SdkTracerProvider::builder()
            .with_resource(resource())
            .with_id_generator(Ids::default())
            .with_batch_exporter(otlp)
            .build();
        let scope = InstrumentationScope::builder(NAME).with_version(VERSION);
        let tracer = provider.tracer_with_scope(scope.build());
        info!("traces go to {origin}");
        Ok(Self { provider, tracer })
    }
}

/// Each source overrides those before it.
fn resource() -> Resource {
    let name = settings::variable("OTEL_SERVICE_NAME");
    Resource::builder_empty()
        .with_service_name(NAME)
        .with_attribute(KeyValue::new("service.version", VERSION))
        .with_detector(Box::new(TelemetryResourceDetector))
        .with_detector(Box::new(EnvResourceDetector::new()))
        .with_attributes(name.map(|name| KeyValue::new("service.name", name)))
        .build()
}
