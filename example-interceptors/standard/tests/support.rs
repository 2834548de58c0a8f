//! What the tests of both maskers use.

use std::path::Path;
use std::time::Instant;

/// A file of the public data beside the checkout. CI must have it.
pub fn public_data(name: &str) -> Option<String> {
    let path = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../../../../shared/data")
        .join(name);
    let text = std::fs::read_to_string(path).ok();
    if text.is_none() {
        assert!(
            std::env::var_os("CI").is_none(),
            "../shared/data/{name} is missing"
        );
        eprintln!("skipped: ../shared/data/{name} is missing");
    }
    text
}

/// Sixteen times the input takes 256 times as long if the scan is quadratic. The bound lies far
/// from both, and the best of several runs counts, so that a busy machine does not fail it.
pub fn assert_linear(unit: &str, scan: impl Fn(&str)) {
    let seconds = |bytes: usize| {
        let text = unit.repeat(bytes / unit.len());
        let start = Instant::now();
        scan(&text);
        start.elapsed().as_secs_f64()
    };
    let is_linear = (0..5).any(|_| seconds(64_000) < 64.0 * seconds(4_000));
    assert!(is_linear, "time grows faster than the input on {unit:?}");
}
