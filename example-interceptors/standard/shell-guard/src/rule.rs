//! The notation of the built-in tables of commands.
//!
//! A rule is a command as it is typed, such as `docker|podman compose down -v|--volumes`.
//!
//! | Part | Meaning |
//! |---|---|
//! | `a\|b` | Either of them |
//! | `word` | The next subcommand, in any case. A `*` at its start or end stands for any text. |
//! | `...` | Any number of other words |
//! | `-o`, `--option` | An option that must be given, anywhere |
//! | `!--option`, `!word` | An argument with which the rule does not hold |

use shell::Arg;

/// After one of these, a word such as `delete` is a name or a query, and no subcommand.
#[rustfmt::skip]
const HARMLESS_VERBS: [&str; 13] = [
    "list", "ls", "describe", "show", "get", "read", "help", "search", "find", "create", "ssh",
    "plan", "grep",
];

/// If the command fits the rule, the words of the rule that it matched, in backticks.
pub fn matched(rule: &'static str, program: &str, args: &[Arg]) -> Option<String> {
    let mut parts = rule.split_ascii_whitespace();
    let mut words = vec![choice(parts.next()?, program)?];
    let mut rest = args.iter().map(Arg::text);
    let mut skips = false;
    for part in parts {
        if let Some(unless) = part.strip_prefix('!') {
            let is_there = |it: &Arg| choice(unless, it.text()).is_some();
            if option(unless, args).is_some()
                || !unless.starts_with('-') && args.iter().any(is_there)
            {
                return None;
            }
        } else if part.starts_with('-') {
            words.push(option(part, args)?);
        } else if part == "..." {
            skips = true;
        } else {
            words.push(subcommand(part, &mut rest, std::mem::take(&mut skips))?);
        }
    }
    Some(format!("`{}`", words.join(" ")))
}

/// Whether the command only explains or rehearses what it would do.
pub fn is_rehearsal(args: &[Arg]) -> bool {
    let options = "--help|-help|--dry-run|--dryrun|--preview-only|--preview|--what-if|--pretend|\
                   --validate-only|--generate-cli-skeleton";
    // Database clients take the host after `-h`.
    option(options, args).is_some()
        || args
            .last()
            .is_some_and(|it| matches!(it.text(), "-h" | "help"))
}

/// Which of `choices` the word is.
pub fn choice(choices: &'static str, word: &str) -> Option<&'static str> {
    let is = |part: Option<&str>, text: &str| part.is_some_and(|it| it.eq_ignore_ascii_case(text));
    choices.split('|').find(
        |choice| match (choice.strip_suffix('*'), choice.strip_prefix('*')) {
            (Some(start), _) => is(word.get(..start.len()), start),
            (_, Some(end)) => is(word.get(word.len().saturating_sub(end.len())..), end),
            _ => word.eq_ignore_ascii_case(choice),
        },
    )
}

/// Which of the options is given, and not switched off as in `--all=false`.
pub fn option(choices: &'static str, args: &[Arg]) -> Option<&'static str> {
    let gives = |arg: &Arg, choice: &str| {
        let (name, value) = arg.text().split_once('=').unwrap_or((arg.text(), ""));
        let cluster = name
            .strip_prefix('-')
            .filter(|it| it.len() <= 4 && !it.starts_with('-'));
        let is_in_cluster =
            choice.len() == 2 && cluster.is_some_and(|it| it.contains(&choice[1..]));
        (name == choice || is_in_cluster) && !matches!(value, "false" | "none" | "0")
    };
    choices
        .split('|')
        .find(|choice| args.iter().any(|arg| gives(arg, choice)))
}

/// Reads on to the next subcommand. Which options take a value is not known, so a word after one
/// may be either.
fn subcommand<'a>(
    choices: &'static str,
    args: &mut impl Iterator<Item = &'a str>,
    skips: bool,
) -> Option<&'static str> {
    let mut may_be_value = false;
    for arg in args {
        if arg.starts_with('-') {
            may_be_value = !arg.contains('=');
            continue;
        }
        let is_value = std::mem::take(&mut may_be_value);
        match choice(choices, arg) {
            Some(found) => return Some(found),
            None if is_value || skips && !HARMLESS_VERBS.contains(&arg) => {}
            None => break,
        }
    }
    None
}
