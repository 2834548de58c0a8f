//! Steps over bytes that never go out of bounds.

/// The byte at `at`, or 0 past the end.
#[inline]
pub fn byte(bytes: &[u8], at: usize) -> u8 {
    bytes.get(at).copied().unwrap_or(0)
}

/// The byte before `at`, or 0 at the start.
#[inline]
pub fn before(bytes: &[u8], at: usize) -> u8 {
    byte(bytes, at.wrapping_sub(1))
}

/// Where the run of accepted bytes that starts at `from` ends.
#[inline]
pub fn run(bytes: &[u8], from: usize, accept: impl Fn(u8) -> bool) -> usize {
    run_up_to(bytes, from, usize::MAX, accept)
}

/// As [`run`], but stops after `limit` bytes.
#[inline]
pub fn run_up_to(bytes: &[u8], from: usize, limit: usize, accept: impl Fn(u8) -> bool) -> usize {
    let rest = bytes.get(from..).unwrap_or_default();
    from + rest.iter().take(limit).take_while(|&&b| accept(b)).count()
}

/// Where the run of at most `limit` accepted bytes that ends at `to` starts.
#[inline]
pub fn run_back(bytes: &[u8], to: usize, limit: usize, accept: impl Fn(u8) -> bool) -> usize {
    to - bytes[..to]
        .iter()
        .rev()
        .take(limit)
        .take_while(|&&b| accept(b))
        .count()
}

/// Whether the byte may be part of an identifier.
#[inline]
pub fn is_word(b: u8) -> bool {
    b.is_ascii_alphanumeric() || b == b'_'
}

/// Whether `bytes` ends with `suffix`, in any case.
#[inline]
pub fn ends_with(bytes: &[u8], suffix: &str) -> bool {
    let start = bytes.len().checked_sub(suffix.len());
    start.is_some_and(|start| bytes[start..].eq_ignore_ascii_case(suffix.as_bytes()))
}

/// Where the line that holds `from` ends, before its line feed.
#[inline]
pub fn line_end(bytes: &[u8], from: usize) -> usize {
    memchr::memchr(b'\n', &bytes[from..]).map_or(bytes.len(), |at| from + at)
}
