//! The arguments by which a program loads a credential for its own use, and does not show it.

use super::arguments::Word;
use super::programs::{Operands, Program};
use crate::protection::Access;

/// How an option's name ends, without punctuation and without a last `file` or `path`.
#[rustfmt::skip]
const CREDENTIAL_OPTIONS: [&str; 18] = [
    "key", "keys", "cert", "certificate", "identity", "kubeconfig", "credential", "credentials",
    "creds", "keystore", "truststore", "keytab", "netrc", "password", "pass", "token", "auth",
    "account",
];

/// The same, for a program's own settings, which it may also change.
const CONFIG_OPTIONS: [&str; 4] = ["config", "defaults", "defaultsextra", "var"];

/// With one of these in its name, an option copies the file, or writes it.
#[rustfmt::skip]
const COPYING_OPTIONS: [&str; 11] = [
    "from", "out", "output", "upload", "dump", "print", "show", "export", "write", "save", "set",
];

/// As in `gh secret set --env-file .env`: these subcommands send the file away, or print it.
#[rustfmt::skip]
const COPYING_COMMANDS: [&str; 8] = [
    "secret", "secrets", "configmap", "variable", "import", "export", "print", "dump",
];

/// How many words may come before a subcommand.
const SUBCOMMAND_REACH: usize = 4;

/// The files that the program loads, and its other arguments.
pub fn split<'a>(
    name: &str,
    program: &Program,
    words: &[Word<'a>],
) -> (Vec<(Word<'a>, Access)>, Vec<Word<'a>>) {
    let has = |any: &[&str]| words.iter().any(|word| any.contains(&word.text));
    let copies = copies(name, words);
    // Of a program that is known, the table lists all such options.
    let goes_by_name = matches!(program.operands, Operands::Files(Access::Unknown));
    let inspected = inspected_option(name, has);
    let access = |option: &str| {
        let is_in = |list: &str| list.split_ascii_whitespace().any(|it| it == option);
        // A program's own login and settings are not among what it sends.
        if copies && !option.contains("config") && !option.contains("credentials") {
            None
        } else if is_in(program.loads) {
            Some(Access::Load)
        } else if is_in(program.uses) || inspected == option {
            Some(Access::Use)
        } else {
            by_name(option).filter(|_| goes_by_name)
        }
    };
    let (mut loaded, mut others) = (Vec::new(), Vec::new());
    let (mut rest, mut previous) = (words, "");
    while let [word, tail @ ..] = rest {
        rest = tail;
        let (option, value, after) = match (word.text.split_once('='), tail) {
            (Some((option, text)), _) => (option, Word { text, ..*word }, tail),
            (None, [next, after @ ..]) if word.text.starts_with('-') => (word.text, *next, after),
            _ => ("", *word, tail),
        };
        // In `--from-file env=.env`, the word is the value of the option before it.
        let is_own = word.text.starts_with('-') || !is_copying(previous);
        previous = word.text;
        // `key=@file` and `--key file://…` stand for what the file holds.
        let is_name = !value.text.starts_with(['-', '@', '<'])
            && !value.text.contains("://")
            && (option == "--secret" || option == "--ssh" || !value.text.contains('='));
        match (is_own && is_name && !option.is_empty())
            .then(|| access(option))
            .flatten()
        {
            Some(access) => {
                loaded.push((value, access));
                rest = after;
            }
            None => others.push(*word),
        }
    }
    (loaded, others)
}

/// Whether the program passes on, or prints, the files that its options name.
fn copies(name: &str, words: &[Word]) -> bool {
    let texts = || words.iter().map(|word| word.text);
    if name.starts_with("dotenv") {
        return (texts().take_while(|text| !matches!(*text, "run" | "--")))
            .any(|text| matches!(text, "list" | "get" | "set" | "unset" | "-p" | "decrypt"));
    }
    let mut subcommands = (texts().take(SUBCOMMAND_REACH))
        .take_while(|text| !matches!(*text, "run" | "exec" | "get" | "describe" | "delete"));
    name == "mkcert" || subcommands.any(|text| COPYING_COMMANDS.contains(&text))
}

/// The option after which a key tool reads a key, if it prints no more than the public half.
fn inspected_option(name: &str, has: impl Fn(&[&str]) -> bool) -> &'static str {
    match name {
        "ssh-keygen" if has(&["-l", "-y", "-F", "-Y"]) => "-f",
        "openssl" if has(&["-noout", "-pubout", "-nokeys"]) && !has(&["-text"]) => "-in",
        _ => "",
    }
}

fn is_copying(option: &str) -> bool {
    let mut parts = option.split(['-', '_', '.']);
    parts.any(|part| {
        COPYING_OPTIONS
            .iter()
            .any(|it| it.eq_ignore_ascii_case(part))
    })
}

/// Reads `--ssl-keyfile`, `-inkey`, `-Djavax.net.ssl.keyStore` and `ENV_FILE` alike.
fn by_name(option: &str) -> Option<Access> {
    if is_copying(option) {
        return None;
    }
    let name = option.to_ascii_lowercase().replace(['-', '_', '.'], "");
    let name = name.trim_end_matches("ifexists");
    let stem = name.trim_end_matches("path").trim_end_matches("file");
    let ends_in = |endings: &[&str]| endings.iter().any(|ending| stem.ends_with(ending));
    if ends_in(&["env", "dotenvconfig"]) {
        Some(Access::Load)
    } else if ends_in(&CREDENTIAL_OPTIONS) {
        Some(Access::Use)
    } else {
        ends_in(&CONFIG_OPTIONS).then_some(Access::Configure)
    }
}
