//! Rewrites two idioms as the one command that does the same, so that they are judged as it is.
//! The result is only judged, and never run.

use shell::{Arg, Place, Source, UNKNOWN};

use super::statements::{self, Statement, unquoted};

/// How many statements may stand between a test and the copy that it guards.
const MAX_DISTANCE: usize = 8;

/// The longest pipeline that is taken for a plain load.
const MAX_PIPELINE: usize = 256;

/// What puts a pipeline's output into the environment.
#[rustfmt::skip]
const LOADERS: [&str; 8] = [
    "export $(", "export \"$(", "env $(", "env -S \"$(", "eval $(", "eval \"$(", "source <(", ". <(",
];

const FILTERS: [&str; 8] = ["cat", "grep", "egrep", "sed", "xargs", "echo", "tr", "cut"];

pub fn simplify(script: String, place: &Place) -> String {
    loads_as_source(&guarded_copies_as_no_clobber(script), place)
}

/// `export $(grep -v '^#' .env | xargs)` does what `source .env` does.
fn loads_as_source(script: &str, place: &Place) -> String {
    let (mut result, mut done) = (String::new(), 0);
    for (bracket, _) in script.match_indices('(') {
        let (lead, rest) = script.split_at(bracket + 1);
        let starts_command = |before: &str| {
            let before = before.trim_end_matches([' ', '\t']);
            before.is_empty()
                || before.ends_with([';', '&', '\n', '(', '{', '\'', '"'])
                || before.ends_with("then")
        };
        let is_loader = |loader: &&str| lead.strip_suffix(loader).is_some_and(starts_command);
        if bracket >= done
            && LOADERS.iter().any(is_loader)
            && let Some(end) = rest.bytes().take(MAX_PIPELINE).position(|b| b == b')')
            && let Some(sources) = as_sources(&rest[..end], place)
        {
            result += &script[done..=bracket];
            result += &sources;
            done = bracket + 1 + end;
        }
    }
    result + &script[done..]
}

/// `None` if the pipeline does more than filter files.
fn as_sources(pipeline: &str, place: &Place) -> Option<String> {
    if pipeline.contains(['>', '\n', '`', '(']) {
        return None;
    }
    let reading = shell::read(&[Source::Script(pipeline.into())], place.clone());
    let edits = |arg: &Arg| arg.text().starts_with("-i") || arg.text().starts_with("--in-place");
    let only_filters = reading.invocations.iter().all(|it| {
        FILTERS.contains(&it.name.as_str()) && !(it.name == "sed" && it.args.iter().any(edits))
    });
    let args = reading.invocations.iter().flat_map(|it| &it.args);
    let is_path = |c: char| c.is_alphanumeric() || "/._-~ *?".contains(c) || c == UNKNOWN;
    let sources = args
        .chain(reading.redirections.iter().map(|it| &it.file))
        .map(Arg::text)
        .filter(|text| !text.starts_with('-') && text.chars().all(is_path))
        .map(|text| {
            format!(
                "source {};",
                text.replace(UNKNOWN, "${_}").replace(' ', "\\ ")
            )
        });
    (only_filters && reading.unread.is_none()).then(|| sources.collect())
}

/// `[ -f .env ] || cp .env.example .env` does what `cp -n` does.
fn guarded_copies_as_no_clobber(script: String) -> String {
    if !script.contains("cp ") {
        return script;
    }
    let statements = statements::split(&script);
    let (mut result, mut done) = (String::new(), 0);
    for (index, statement) in statements.iter().enumerate() {
        let mut words = statement.words.iter().take_while(|it| !it.contains('>'));
        if words.next() == Some(&"cp")
            && let Some(destination) = words.last()
            && is_missing(
                destination,
                &statements[index.saturating_sub(MAX_DISTANCE)..index],
            )
        {
            let end = statement.start + "cp".len();
            result += &script[done..end];
            result += " -n";
            done = end;
        }
    }
    result + &script[done..]
}

/// Whether what comes after these statements runs only if `file` is missing.
fn is_missing(file: &str, before: &[Statement]) -> bool {
    let test = |(at, statement)| Some((at, tests_presence(statement, file)?));
    let Some((at, succeeds_if_present)) = before.iter().enumerate().rev().find_map(test) else {
        return false;
    };
    // The operators and keywords from the test to the copy. Only messages may stand between.
    let mut route = before[at].operator.to_owned();
    for statement in &before[at + 1..] {
        match statement.words.as_slice() {
            [] | ["echo" | "printf", ..] => {}
            [keyword @ ("then" | "else" | "{")] => route += keyword,
            _ => return false,
        }
        route += statement.operator;
    }
    let (branches, direct): (&[&str], &[&str]) = if succeeds_if_present {
        (&["||{", "||(", ";then;else"], &["||", "&&||"])
    } else {
        (&["&&{", "&&(", ";then"], &["&&", "&&&&"])
    };
    direct.contains(&route.as_str()) || branches.contains(&route.trim_end_matches([';', '&']))
}

/// `Some(true)` for `[ -f file ]`, and `Some(false)` for its negation.
fn tests_presence(statement: &Statement, file: &str) -> Option<bool> {
    let name = |word| unquoted(word).trim_start_matches("./");
    let words = Vec::from_iter(statement.words.iter().copied().filter(|&it| it != "!"));
    match words.as_slice() {
        ["[" | "[[", "-f" | "-e" | "-s", tested, _] | ["test", "-f" | "-e" | "-s", tested]
            if name(tested) == name(file) =>
        {
            Some((statement.words.len() - words.len()).is_multiple_of(2))
        }
        _ => None,
    }
}
