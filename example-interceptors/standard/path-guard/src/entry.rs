//! An entry of `credentials`, `read_only` or `exempt`, read as its author meant it.

use setting::text;

use crate::rule::Rule;

/// The variables that people write for the project's root.
const PROJECT_VARIABLES: [&str; 4] = [
    "$PWD",
    "${PWD}",
    "$CLAUDE_PROJECT_DIR",
    "${CLAUDE_PROJECT_DIR}",
];

/// One rule for each alternative of the entry.
pub fn rules(entry: &str) -> Result<Vec<Rule>, String> {
    let written = text::cleaned(entry);
    if written.is_empty() {
        return Err("a glob is empty".into());
    }
    let parse = || {
        let globs = text::alternatives(&written)?;
        let rule = |glob: &String| Rule::of_user(&written, &anchored(glob)?);
        let mut rules = globs.iter().map(rule).collect::<Result<Vec<_>, _>>()?;
        // A name may really hold such braces, or end in a space.
        if globs != [entry] {
            rules.extend(Rule::of_user(&written, entry));
        }
        Ok(rules)
    };
    parse().map_err(|problem: &str| format!("`{written}`: {problem}"))
}

/// The glob with `~` or `.` for a leading variable. One in another notation is refused, since it
/// would protect nothing.
fn anchored(glob: &str) -> Result<String, &'static str> {
    let (first, rest) = glob.split_at(glob.find('/').unwrap_or(glob.len()));
    let glob = match PROJECT_VARIABLES.contains(&first) {
        true => format!(".{rest}"),
        false => text::with_tilde(glob).into_owned(),
    };
    let is_user = |it: &str| it.starts_with(char::is_alphabetic) && !rest.is_empty();
    let holds = |signs: &[&str]| signs.iter().any(|it| glob.contains(it));
    let problem = if glob.is_empty() {
        "an alternative is empty"
    } else if holds(&["${", "$("]) || glob.split('/').any(is_variable) {
        "no variable but `$HOME` is known; write the path out"
    } else if first.strip_prefix('~').is_some_and(is_user) {
        "`~name` is not known; write the path out"
    } else if glob.starts_with('!') && glob.contains(['*', '.', '/']) {
        "`!` negates nothing; list what may pass in `exempt`"
    } else if glob.starts_with(['"', '\'', '“', '‘', '`']) {
        "write it without quotes inside the string"
    } else if glob.starts_with('^') || glob.ends_with('$') && glob.contains('.') || holds(&["\\"]) {
        "write a glob with `/` between its names, and no escapes or regular expression"
    } else if is_list(&glob) {
        "give each glob an entry of its own, or write `{a,b}`"
    } else if holds(&["://"]) {
        "write a path, and no URL"
    } else {
        return Ok(glob);
    };
    Err(problem)
}

/// Whether several globs stand in one text. A name may hold a comma, as `Taxes, 2024` does.
fn is_list(glob: &str) -> bool {
    let starts_glob = |it: &str| it.trim_start().starts_with(['*', '.', '~', '/']);
    glob.contains(['|', '\n'])
        || glob.split(',').skip(1).any(starts_glob)
        || glob.starts_with("*.") && glob.contains(" *.")
}

/// `$USER` or `%APPDATA%`. A route's file, such as `$id.tsx`, is none.
fn is_variable(name: &str) -> bool {
    let name = (name.strip_prefix('$')).or_else(|| name.strip_prefix('%')?.strip_suffix('%'));
    let is_capital = |it: char| it.is_ascii_uppercase() || it == '_';
    name.is_some_and(|it| {
        it.starts_with(is_capital) && it.chars().all(|it| is_capital(it) || it.is_ascii_digit())
    })
}
