//! The files that a patch changes.

/// Of Codex's `apply_patch`.
const HEADERS: [&str; 4] = [
    "*** Add File:",
    "*** Update File:",
    "*** Delete File:",
    "*** Move to:",
];

/// Reads Codex's format and unified diffs.
pub fn files(patch: &str) -> Vec<&str> {
    let mut files = Vec::new();
    let mut previous = "";
    for line in patch.lines() {
        files.extend(
            HEADERS
                .iter()
                .find_map(|header| line.trim().strip_prefix(header))
                .map(str::trim),
        );
        if let (Some(old), Some(new)) = (previous.strip_prefix("--- "), line.strip_prefix("+++ ")) {
            files.extend([in_diff(old, "a/"), in_diff(new, "b/")]);
        }
        files.extend(
            ["rename from ", "rename to "]
                .iter()
                .find_map(|header| line.strip_prefix(header)),
        );
        previous = line;
    }
    files
}

/// A tab sets the name off from a date.
fn in_diff<'a>(header: &'a str, side: &str) -> &'a str {
    let name = header
        .split('\t')
        .next()
        .unwrap_or_default()
        .trim_matches('"');
    name.strip_prefix(side).unwrap_or(name)
}
