//! The files that a patch changes.
//!
//! `path-guard` compiles this file too, for a patch that a shell command feeds to a program. So it
//! imports nothing, and a change here needs `just pack`.

/// Of Codex's `apply_patch`.
const HEADERS: [&str; 4] = [
    "*** Add File:",
    "*** Update File:",
    "*** Delete File:",
    "*** Move to:",
];

/// Of git's diffs.
const RENAMES: [&str; 2] = ["rename from ", "rename to "];

/// Reads Codex's format and unified diffs.
pub fn files(patch: &str) -> Vec<&str> {
    let mut files = Vec::new();
    let mut previous = "";
    for line in patch.lines() {
        // Codex trims each line before it looks for a header, so an indented one counts.
        let trimmed = line.trim();
        let headed = HEADERS.iter().find_map(|it| trimmed.strip_prefix(it));
        files.extend(headed.map(str::trim));
        if let (Some(old), Some(new)) = (previous.strip_prefix("--- "), line.strip_prefix("+++ ")) {
            let (old, new) = (in_diff(old, "a/"), in_diff(new, "b/"));
            files.extend(old.filter(|_| old != new).into_iter().chain(new));
        }
        files.extend(RENAMES.iter().find_map(|it| line.strip_prefix(it)));
        previous = line;
    }
    files
}

/// A tab sets the name off from a date. `/dev/null` is the other side of a new or deleted file.
fn in_diff<'a>(header: &'a str, side: &str) -> Option<&'a str> {
    let name = header.split('\t').next()?.trim_matches('"');
    (name != "/dev/null").then(|| name.strip_prefix(side).unwrap_or(name))
}
