//! A loaded policy.

use std::time::Duration;

use super::callbacks::{Callbacks, Foreign, Level, LogLine};
use super::options::{self, ConfigReader, Error, LoadOptions, PolicySource};
use super::report::{Report, encode};
use super::session::Session;
use crate::{host, session};

const WATCH_INTERVAL: Duration = Duration::from_millis(500);

/// A loaded policy. Clones share it.
#[derive(Clone)]
pub struct Host(host::Host);

impl Host {
    /// `options` is `{"watch", "guest_logs", "state", "interceptors"}`, each of them optional.
    ///
    /// # Errors
    /// If the options or the policy cannot be used.
    pub fn load(
        source: PolicySource,
        options: &str,
        callbacks: Callbacks,
    ) -> impl Future<Output = Result<Self, Error>> + Send + use<> {
        let options = options::decode::<LoadOptions>(options);
        async move {
            let options = options?;
            let (watch, guest_logs) = (
                options.watch == Some(true),
                options.guest_logs == Some(true),
            );
            let reader = ConfigReader::new(source, options, callbacks.interceptors)?;
            // The language's runtime, and any library in it, may install handlers of its own.
            let mut builder =
                host::Host::builder_with(move || reader.read()).without_signal_handlers();
            if let Some(log) = callbacks.log.clone() {
                builder = builder.on_event(move |event| {
                    if let Some(line) = LogLine::of(event, guest_logs) {
                        log(line);
                    }
                });
            }
            if let Some(resolver) = callbacks.resolver {
                builder = builder.resolver(Foreign(resolver));
            }
            if let Some(sink) = callbacks.sink {
                builder = builder.sink(Foreign(sink));
            }
            if watch {
                builder = builder.watch(WATCH_INTERVAL);
            }
            let host = builder.load().await?;
            if let Some(log) = callbacks.log {
                for warning in &host.config().warnings {
                    log(LogLine::new(Level::Warning, warning));
                }
            }
            Ok(Self(host))
        }
    }

    /// `options` is `{"id", "stored", "agent", "framework", "user", "cwd", "extensions"}`. Only the
    /// id is required.
    ///
    /// # Errors
    /// If they cannot be used.
    pub fn session(&self, options: &str) -> Result<Session, Error> {
        Session::open(&self.0, options)
    }

    /// Judges a whole context.
    pub fn judge(&self, context: Vec<u8>) -> impl Future<Output = Report> + Send + use<> {
        let host = self.0.clone();
        async move { host.emit_json(&context).await.into() }
    }

    /// Loads the policy again.
    ///
    /// # Errors
    /// If it cannot be used. The old one stays in force.
    pub fn reload(&self) -> impl Future<Output = Result<(), Error>> + Send + use<> {
        let host = self.0.clone();
        async move { Ok(host.reload().await?) }
    }

    /// Each interceptor by itself, in running order.
    pub fn standalone(&self) -> Vec<Standalone> {
        self.0.standalone().into_iter().map(Standalone).collect()
    }
}

/// One interceptor, for another host of the contract to call.
#[derive(Clone)]
pub struct Standalone(session::Standalone);

impl Standalone {
    /// The interceptor's name.
    pub fn name(&self) -> &str {
        self.0.name()
    }

    /// Its verdict on a whole context.
    pub fn intercept(&self, context: Vec<u8>) -> impl Future<Output = String> + Send + use<> {
        let one = self.0.clone();
        async move { encode(&one.intercept_json(&context).await) }
    }
}
