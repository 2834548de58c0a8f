//! What a listed command asks of an invocation: variables, options with their values, and operands.

use shell::{Arg, Invocation};

use super::options::{Next, describe};
use super::word::Word;

type Parsed<T> = Result<T, &'static str>;

pub enum Term {
    /// `NAME=value`, in the environment or, as `make` and `rake` take it, among the arguments.
    Variable(String, Word),
    /// An option, by any of its names.
    Switch(Vec<Word>),
    /// `-rf`: an option of that name, or one for each letter.
    Cluster(Word, Vec<Vec<Word>>),
    /// An option and the word after it.
    Valued(Vec<Word>, Word, Next),
    Operand(Word),
}

/// The name and value in `NAME=value`.
pub fn assignment(word: &str) -> Option<(&str, &str)> {
    word.split_once('=').filter(|(name, _)| {
        name.starts_with(|it: char| !it.is_ascii_digit())
            && name
                .chars()
                .all(|it| it.is_ascii_alphanumeric() || it == '_')
    })
}

pub fn parse(program: &str, words: &[&str]) -> Parsed<Vec<Term>> {
    let names = |option: &str| -> Parsed<Vec<Word>> {
        describe(program, option)
            .0
            .into_iter()
            .map(Word::new)
            .collect()
    };
    let mut terms = Vec::new();
    let mut words = words.iter().copied().peekable();
    while let Some(word) = words.next() {
        if !is_option(word) {
            match assignment(word) {
                Some(variable) => terms.push(Term::variable(variable)?),
                None if is_any(word) => {}
                None => terms.push(Term::Operand(Word::new(word)?)),
            }
            continue;
        }
        let next = describe(program, word).1;
        let attached = (word.split_at_checked(2))
            .filter(|(short, rest)| !rest.is_empty() && describe(program, short).1 == Next::Value);
        let is_value = |it: &&str| next != Next::Operand && !is_option(it) && !is_any(it);
        terms.push(
            if let Some((option, value)) = word.split_once('=').or(attached) {
                Term::Valued(names(option)?, Word::new(value)?, Next::Value)
            } else if word.len() > 2 && is_cluster(&word[1..]) {
                let letters = word.chars().skip(1).map(|it| names(&format!("-{it}")));
                Term::Cluster(Word::new(word)?, letters.collect::<Parsed<_>>()?)
            } else if let Some(value) = words.next_if(is_value) {
                Term::Valued(names(word)?, Word::new(value)?, next)
            } else {
                Term::Switch(names(word)?)
            },
        );
    }
    Ok(terms)
}

impl Term {
    pub fn variable((name, value): (&str, &str)) -> Parsed<Self> {
        Ok(Self::Variable(name.into(), Word::new(value)?))
    }
}

pub fn all_hold(terms: &[Term], command: &Invocation) -> bool {
    let args = command.args.as_slice();
    let is = |word: &Word, text: &str| word.matches_argument(text, &command.place);
    let is_on =
        |names: &[Word]| uses(names, args).any(|it| it.is_certain && it.attached != Some("false"));
    let mut operands = args.iter().map(Arg::text);
    terms.iter().all(|term| match term {
        Term::Variable(name, value) => {
            let exported = command.environment.iter().map(|it| (&*it.0, it.1.text()));
            let mut all = exported.chain(args.iter().filter_map(|it| assignment(it.text())));
            all.any(|it| it.0 == name && is(value, it.1))
        }
        Term::Switch(names) => is_on(names),
        Term::Cluster(whole, letters) => {
            is_on(std::slice::from_ref(whole)) || letters.iter().all(|it| is_on(it))
        }
        Term::Valued(names, word, next) => {
            // A wildcard would find some operand too easily, unless the option plainly has no value.
            let may_be_operand = *next == Next::Either && !word.has_wildcard();
            let is_switch = |it: Use| it.is_certain && (may_be_operand || it.value().is_none());
            uses(names, args).any(|it| it.value().is_some_and(|value| is(word, value)))
                || uses(names, args).any(is_switch) && operands.any(|it| is(word, it))
        }
        Term::Operand(word) => operands.any(|it| is(word, it)),
    })
}

/// One place where a command gives an option.
struct Use<'a> {
    /// What follows `=`, or the letter of a short option.
    attached: Option<&'a str>,
    /// The next argument, unless that is an option.
    following: Option<&'a str>,
    /// False for `-n` in `-nprod`, which may as well be one long name.
    is_certain: bool,
}

impl Use<'_> {
    fn value(&self) -> Option<&str> {
        self.attached.or(self.following)
    }
}

fn uses<'a>(names: &'a [Word], args: &'a [Arg]) -> impl Iterator<Item = Use<'a>> {
    let options = args
        .iter()
        .enumerate()
        .filter(|(_, it)| is_option(it.text()));
    options.filter_map(move |(at, arg)| {
        let (attached, is_certain) = names.iter().find_map(|name| read(name, arg.text()))?;
        let following = args.get(at + 1).map(Arg::text).filter(|it| !is_option(it));
        Some(Use {
            attached,
            following,
            is_certain,
        })
    })
}

/// If the argument gives this option: the value within it, and whether that reading is certain.
fn read<'a>(name: &Word, arg: &'a str) -> Option<(Option<&'a str>, bool)> {
    let (given, value) = match arg.split_once('=') {
        Some((given, value)) => (given, Some(value)),
        None => (arg, None),
    };
    let bare = name.as_str().trim_start_matches('-');
    // Programs written in Go, such as Terraform, take a long name after one dash or two.
    if name.matches(given) || bare.len() > 1 && bare == given.trim_start_matches('-') {
        return Some((value, true));
    }
    let letters = &arg[1..];
    let (before, rest) = letters
        .split_once(bare)
        .filter(|_| name.as_str().len() == 2)?;
    let rest = Some(rest).filter(|it| !it.is_empty());
    (before.is_empty() || is_cluster(before)).then_some((rest, is_cluster(letters)))
}

/// Whether the word stands for any arguments, or none.
fn is_any(word: &str) -> bool {
    matches!(word, "*" | "..." | "…")
}

fn is_option(word: &str) -> bool {
    word.starts_with('-') && !matches!(word, "-" | "--")
}

/// Whether this, after a dash, reads as short options. A longer run is a word, as in `-destroy`.
fn is_cluster(letters: &str) -> bool {
    (1..=4).contains(&letters.len()) && letters.bytes().all(|it| it.is_ascii_alphabetic())
}
