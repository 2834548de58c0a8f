//! The wording that the parts share.

/// The two parts of a data set.
pub const PARTS: [&str; 2] = ["tuned on", "kept aside"];

pub fn share(part: usize, whole: usize) -> String {
    format!("{part} ({:.2}%)", 100.0 * part as f64 / whole as f64)
}

/// Shows the items, if `--list` was given.
pub fn list(label: &str, items: &[String]) {
    if std::env::args().any(|argument| argument == "--list") {
        for item in items {
            println!("    {label}: {}", hookcell::printable(item));
        }
    }
}
