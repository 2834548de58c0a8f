//! URLs, of which only those for files name a path.

use percent_encoding::percent_decode_str;

/// `fileb:` is the AWS command line's.
const FILE_SCHEMES: [&str; 4] = ["file", "fileb", "git+file", "jar:file"];

/// The paths that a URL may stand for, which are none unless it is for a file. `None` if it is no URL.
///
/// Programs differ on whether `#` and `?` end the path, and on whether `file://a/b` has a host,
/// so each reading is given.
pub fn paths(text: &str) -> Option<Vec<String>> {
    let after = |scheme: &&str| {
        let (written, rest) = text.split_at_checked(scheme.len())?;
        rest.strip_prefix(':')
            .filter(|_| written.eq_ignore_ascii_case(scheme))
    };
    let Some(rest) = FILE_SCHEMES.iter().find_map(after) else {
        let (scheme, _) = text.split_once("://")?;
        let is_scheme = scheme
            .bytes()
            .all(|b| b.is_ascii_alphanumeric() || b == b'+');
        return (is_scheme && !scheme.is_empty()).then(Vec::new);
    };
    let mut paths = Vec::new();
    let (plain, suffix) = rest.split_at(rest.find(['#', '?']).unwrap_or(rest.len()));
    // Only with a `/` can the suffix lead to another file.
    for rest in [plain]
        .into_iter()
        .chain(suffix.contains('/').then_some(rest))
    {
        let path = rest.strip_prefix("//");
        let without_host = path.and_then(|path| path.find('/').map(|at| &path[at..]));
        for path in [path.unwrap_or(rest)].into_iter().chain(without_host) {
            paths.push(percent_decode_str(path).decode_utf8_lossy().into_owned());
        }
    }
    paths.dedup();
    Some(paths)
}
