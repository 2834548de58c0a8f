//! The reasons that only the host may give (§11).

use std::fmt;

use serde::{Serialize, Serializer};

pub(crate) const ERROR_PREFIX: &str = "host_error:";
pub(crate) const WARNING_PREFIX: &str = "host_warning:";
pub(crate) const CONTROL_FAILED: &str = "host_warning:control_failed";

macro_rules! host_errors {
    ($($(#[$doc:meta])* $variant:ident = $name:literal,)*) => {
        /// Why the host itself denied.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum HostError {
            $($(#[$doc])* $variant,)*
        }

        impl HostError {
            /// The reason on the wire, with its `host_error:` prefix.
            pub const fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => concat!("host_error:", $name),)*
                }
            }

            /// The error that a verdict's reason stands for, if any.
            pub fn from_reason(reason: &str) -> Option<Self> {
                match reason.strip_prefix(ERROR_PREFIX)? {
                    $($name => Some(Self::$variant),)*
                    _ => None,
                }
            }
        }
    };
}

host_errors! {
    /// The context is malformed, too large, or outside the identity provider's domain.
    ContextInvalid = "context_invalid",
    /// An interceptor trapped, broke a limit or returned an error.
    InterceptorFailed = "interceptor_failed",
    /// An interceptor overran its deadline.
    InterceptorTimeout = "interceptor_timeout",
    /// A verdict breaks the contract.
    VerdictInvalid = "verdict_invalid",
    /// A transform's path is malformed or leads nowhere, or its result is no valid context.
    TransformInvalid = "transform_invalid",
    /// A transform reaches outside the target, or the point allows none.
    TransformTargetForbidden = "transform_target_forbidden",
    /// Several interceptors rewrote the same snapshot.
    TransformConflict = "transform_conflict",
    /// Not every interceptor allowed, under `parallel/unanimous`.
    CompositionDisagreement = "composition_disagreement",
    /// The resolver crashed, overran or gave a malformed answer.
    ApprovalResolverFailed = "approval_resolver_failed",
    /// The resolver could not decide.
    ApprovalUnresolved = "approval_unresolved",
    /// The resolver answered about another context.
    ApprovalIdentityMismatch = "approval_identity_mismatch",
    /// The host cannot carry out this emission.
    AdapterUnsupported = "adapter_unsupported",
    /// Nothing is bound at the point.
    NoInterceptor = "no_interceptor",
    /// Part of a stream was never judged.
    StreamingUnsupported = "streaming_unsupported",
}

impl HostError {
    /// Whether a person is better off without this reason. The contract has none for a log or a
    /// store that failed, or for a denied start-up. They borrow one, and their message has the cause.
    #[doc(hidden)]
    pub fn misleads(reason: &str) -> bool {
        Self::from_reason(reason) == Some(Self::AdapterUnsupported)
    }

    /// Whether something broke. A conflict or a disagreement is the policy working as configured.
    pub const fn is_fault(self) -> bool {
        !matches!(
            self,
            Self::TransformConflict | Self::CompositionDisagreement
        )
    }
}

impl fmt::Display for HostError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

impl std::error::Error for HostError {}

impl Serialize for HostError {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.as_str())
    }
}
