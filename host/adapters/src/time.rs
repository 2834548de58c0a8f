//! Times as people type them.

use jiff::{Span, SpanRelativeTo, Timestamp};

/// A time with its zone, a date in UTC, or how long ago.
///
/// # Errors
/// If it is none of those.
pub fn parse(text: &str) -> Result<Timestamp, &'static str> {
    let ago = || {
        let span = text.parse::<Span>().ok()?.abs();
        Timestamp::now()
            .checked_sub(span.to_duration(SpanRelativeTo::days_are_24_hours()).ok()?)
            .ok()
    };
    let exact = text
        .parse()
        .or_else(|_| format!("{text}T00:00:00Z").parse());
    exact
        .ok()
        .or_else(ago)
        .ok_or("give a time with its zone (2026-03-01T09:00:00Z), a date, or an age (90m, 2d)")
}
