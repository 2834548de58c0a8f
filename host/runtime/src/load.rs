//! Turns a policy into running interceptors: read the sources, compile, start. And again on reload.

mod current;
mod dispatch;
mod host_settings;
mod interceptor;
mod loaded;
mod options;
mod passes;
mod prepared;
mod services;
mod sources;
mod watch;

pub(crate) use self::current::{ConfigSource, CurrentPolicy};
pub use self::interceptor::InterceptorInfo;
pub(crate) use self::loaded::LoadedPolicy;
pub(crate) use self::options::{OnlyStep, Options};
pub(crate) use self::watch::load_and_watch;
