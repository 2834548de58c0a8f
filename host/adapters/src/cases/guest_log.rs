//! What a guest logged during a case.

/// Text from a guest. It may hold payload, and is not escaped.
pub struct GuestLog {
    /// The interceptor's name.
    pub interceptor: String,
    /// One or more lines.
    pub text: String,
}
