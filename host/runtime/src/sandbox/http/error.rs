//! Why a request got no reply.

use wasmtime_wasi_http::Error as WasiError;

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}", self.text())]
pub(in crate::sandbox) enum HttpError {
    WhileStarting,
    NotGranted,
    Method,
    Malformed,
    Redirect,
    PrivateAddress,
    LinkLocalAddress,
    TooManyRequests,
    RequestTooLarge,
    ReplyTooLarge,
    Offline,
    Unreachable,
}

impl HttpError {
    /// Follows the interceptor's name in the deny's message.
    pub fn text(self) -> &'static str {
        match self {
            Self::WhileStarting => "called a service outside intercept",
            Self::NotGranted => "called an origin that `grant.http` does not list",
            Self::Method => "used CONNECT or TRACE, which no grant allows",
            Self::Malformed => "did not finish a valid request",
            Self::Redirect => "was redirected to an origin that `grant.http` does not list",
            Self::PrivateAddress => {
                "called a name that resolves to a private address, which needs `private = true` in `grant.http`"
            }
            Self::LinkLocalAddress => {
                "called a name that resolves to a link-local or reserved address"
            }
            Self::TooManyRequests => "went over its limit on requests (http_requests)",
            Self::RequestTooLarge => "went over its limit on bytes sent (http_mb)",
            Self::ReplyTooLarge => "went over its limit on bytes received (http_mb)",
            Self::Offline => "would call a service, but this dry run sends nothing",
            Self::Unreachable => "got no reply from a service",
        }
    }

    /// Whether the host refused the request, as opposed to the service being down.
    pub fn is_refusal(self) -> bool {
        self != Self::Unreachable
    }
}

impl From<HttpError> for WasiError {
    fn from(error: HttpError) -> Self {
        match error {
            HttpError::PrivateAddress | HttpError::LinkLocalAddress => {
                Self::DestinationIpProhibited
            }
            HttpError::RequestTooLarge => Self::HttpRequestBodySize(None),
            HttpError::ReplyTooLarge => Self::HttpResponseBodySize(None),
            HttpError::Unreachable => Self::DestinationUnavailable,
            HttpError::Malformed => Self::HttpProtocolError,
            _ => Self::HttpRequestDenied,
        }
    }
}
