//! Transform paths.

/// One step of a path.
#[cfg_attr(
    target_family = "wasm",
    expect(dead_code, reason = "only the native stand-in follows paths")
)]
pub(crate) enum Step<'a> {
    Member(&'a str),
    Item(usize),
}

/// Whether a path can name a member with this key.
fn is_name(key: &str) -> bool {
    !key.is_empty()
        && key
            .bytes()
            .all(|b| b.is_ascii_alphanumeric() || b == b'_' || b == b'-')
}

/// The steps after the root, or `None` for a foreign root or a malformed path.
pub(crate) fn parse(path: &str) -> Option<Vec<Step<'_>>> {
    let mut rest = path
        .strip_prefix("$target")
        .or_else(|| path.strip_prefix("$policy_target"))?;
    let mut steps = Vec::new();
    let member = |name| is_name(name).then_some(Step::Member(name));
    while !rest.is_empty() {
        let token;
        steps.push(if let Some(tail) = rest.strip_prefix('.') {
            (token, rest) = tail.split_at(tail.find(['.', '[']).unwrap_or(tail.len()));
            member(token)?
        } else if let Some(tail) = rest.strip_prefix("[\"") {
            (token, rest) = tail.split_once("\"]")?;
            member(token)?
        } else {
            (token, rest) = rest.strip_prefix('[')?.split_once(']')?;
            Step::Item(token.parse().ok().filter(|_| !token.starts_with('+'))?)
        });
    }
    Some(steps)
}
