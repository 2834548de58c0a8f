//! Whether a script prints its environment, which shows an env file that it has loaded.

use shell::Source;

use super::statements::{self, Statement, unquoted};

/// How deep `sh -c '…'` is followed.
const MAX_DEPTH: usize = 3;

/// The longest pipeline that is followed to its end.
const MAX_STAGES: usize = 8;

/// Parts of the names of variables that hold credentials.
const SECRET_NAMES: [&str; 12] = [
    "KEY", "TOKEN", "SECRET", "PASS", "_PW", "CRED", "AUTH", "_URL", "_URI", "DSN", "PRIVATE",
    "CONN",
];

pub fn is_printed(command: &Source) -> bool {
    match command {
        Source::Script(script) => is_printed_within(script, MAX_DEPTH),
        Source::Words(words) => {
            let quote = |word: &String| match word.contains(char::is_whitespace) {
                true => format!("'{}'", word.replace('\'', "\"")),
                false => word.clone(),
            };
            is_printed_within(
                &Vec::from_iter(words.iter().map(quote)).join(" "),
                MAX_DEPTH,
            )
        }
    }
}

fn is_printed_within(script: &str, depth: usize) -> bool {
    let statements = statements::split(script);
    statements.iter().enumerate().any(|(index, statement)| {
        let runs_printer = |pair: &[&str]| {
            matches!(pair[0], "-c" | "-lc" | "-ec" | "-ic")
                && is_printed_within(unquoted(pair[1]), depth - 1)
        };
        // `env $(…)` prints what it is given, unless a command follows the bracket.
        let is_bare_env = || {
            let mut rest = statements[index..].iter().take(MAX_STAGES);
            rest.find(|it| it.operator == ")").is_some()
                && rest.next().is_none_or(|it| {
                    it.words.is_empty()
                        || script[..it.start]
                            .trim_end_matches(' ')
                            .ends_with([';', '\n'])
                })
        };
        let substitutes_printer = |word: &&str| {
            !word.starts_with('\'') && (word.contains("$(env)") || word.contains("$(printenv)"))
        };
        statement.words.iter().any(substitutes_printer)
            || statement.words == ["env", "$"] && is_bare_env()
            || prints(statement) && !is_consumed(statement, statements.get(index + 1))
            || depth > 0 && statement.words.windows(2).any(runs_printer)
    })
}

/// As in `echo "$TOKEN" | docker login --password-stdin`.
fn is_consumed(statement: &Statement, next: Option<&Statement>) -> bool {
    let consumes = |word: &&str| {
        word.ends_with("-stdin") || matches!(*word, "--with-token" | "login" | "wc" | "-q")
    };
    statement.operator == "|" && next.is_some_and(|next| next.words.iter().any(consumes))
}

fn prints(statement: &Statement) -> bool {
    // Without redirections, whose files are no arguments.
    let is_argument = |word: &&str| !word.trim_start_matches(['1', '2']).starts_with('>');
    let words = Vec::from_iter(statement.words.iter().copied().take_while(is_argument));
    let has = |any: &[&str]| words.iter().any(|word| any.contains(word));
    let after = |program: &str| {
        let at = (words.iter()).position(|word| word.rsplit('/').next() == Some(program))?;
        Some(&words[at + 1..])
    };
    let is_option = |word: &&str| word.starts_with('-');
    let traces = |word: &&str| {
        *word == "xtrace" || is_option(word) && !word.starts_with("--") && word.contains(['x', 'v'])
    };
    match words.as_slice() {
        ["set"] => return true,
        ["set", options @ ..] => return options.iter().any(traces),
        ["bash" | "sh" | "zsh", option, ..] if traces(option) => return true,
        ["export" | "declare" | "typeset", rest @ ..] => {
            return rest.iter().all(is_option)
                || has(&["-p"]) && rest.iter().any(|it| is_secret(it));
        }
        // In `env $(…) npm start` the command comes after the bracket.
        ["env", .., "$"] => return false,
        _ => {}
    }
    let prints_result = has(&["-p", "--print"]);
    let runs_env = has(&["run", "exec", "--", "sudo", "env-cmd", "dotenv"])
        || words.first().is_some_and(|first| first.ends_with("env"));
    let shows_compose_file = has(&["compose", "docker-compose", "podman-compose"])
        && has(&["config", "convert"])
        && !has(&[
            "run",
            "exec",
            "-q",
            "--quiet",
            "--services",
            "--volumes",
            "--images",
        ]);
    after("printenv").is_some_and(|names| {
        names.iter().all(is_option) || names.iter().any(|name| is_secret(name))
    }) || runs_env && after("env").is_some_and(|rest| rest.iter().all(is_option))
        || (after("echo").or_else(|| after("printf")))
            .is_some_and(|rest| rest.iter().any(|word| expands_secret(word)))
        || has(&["<<<"]) && has(&["cat"]) && words.iter().any(|word| expands_secret(word))
        || shows_compose_file
        || words
            .iter()
            .any(|word| word.starts_with("/proc/") && word.ends_with("/environ"))
        || words.iter().any(|word| code_prints(word, prints_result))
}

/// Inline code, as in `node -e 'console.log(process.env)'`.
fn code_prints(code: &str, prints_result: bool) -> bool {
    let shows = |source: &&str| {
        code.split(source).skip(1).any(|rest| {
            let rest = rest.strip_prefix(".get").unwrap_or(rest);
            let name = leading_name(rest.trim_start_matches(['.', '[', '(', '"', '\'', '\\']));
            !name.starts_with(char::is_uppercase) || is_secret(name)
        })
    };
    (prints_result || code.contains("print") || code.contains("console."))
        && ["process.env", "os.environ", "getenv", "Bun.env", "Deno.env"]
            .iter()
            .any(shows)
}

/// `${#KEY}` and `${KEY:+set}` tell only that there is a value.
fn expands_secret(word: &str) -> bool {
    !word.starts_with('\'')
        && word.split('$').skip(1).any(|rest| {
            let rest = rest.trim_start_matches('{');
            let name = leading_name(rest);
            is_secret(name) && !rest[name.len()..].trim_start_matches(':').starts_with('+')
        })
}

fn leading_name(text: &str) -> &str {
    let end = text.find(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    &text[..end.unwrap_or(text.len())]
}

fn is_secret(name: &str) -> bool {
    let name = name.to_ascii_uppercase();
    SECRET_NAMES.iter().any(|part| name.contains(part))
}
