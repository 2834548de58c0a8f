//! Why a step is denied when the host's own surroundings fail.

use hookcell_core::HostError;

/// A failure of the state store, a sink or the audit log.
#[derive(Clone, Copy)]
pub(super) struct Fault {
    /// The contract's reasons are a closed set, and none of them names a store or a log. So
    /// whatever shows a verdict to a person asks `HostError::misleads` first.
    pub reason: HostError,
    /// For the verdict and the record, so it holds neither payload nor the cause's own text.
    pub message: &'static str,
}

impl Fault {
    pub const STATE_UNREADABLE: Self = Self {
        reason: HostError::ContextInvalid,
        message: "the state store failed, so the session's labels could not be read: repair the store that state.url names",
    };
    pub const UNNUMBERED: Self = Self {
        reason: HostError::ContextInvalid,
        message: "the state store failed, so the step could not be numbered: repair the store that state.url names",
    };
    pub const STATE_UNWRITABLE: Self = Self {
        reason: HostError::AdapterUnsupported,
        message: "the state store failed or is full, so the action's labels could not be stored: repair the store that state.url names",
    };
    pub const PROJECT_UNWRITABLE: Self = Self {
        reason: HostError::AdapterUnsupported,
        message: "the state store failed or is full, so the project's root could not be stored: repair the store that state.url names",
    };
    pub const SINK: Self = Self {
        reason: HostError::AdapterUnsupported,
        message: "a record sink failed, so the record could not be written: repair the sink",
    };
    pub const AUDIT_LOG: Self = Self {
        reason: HostError::AdapterUnsupported,
        message: "the audit log could not be written: free some space, or repair the file or stream that audit.path names",
    };
}
