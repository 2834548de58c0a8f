//! Turns a policy into running interceptors.

pub(crate) mod dispatch;
pub(crate) mod host_settings;
pub(crate) mod loaded;
pub(crate) mod sources;
pub(crate) mod watch;
