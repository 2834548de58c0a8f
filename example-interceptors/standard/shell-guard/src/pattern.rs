//! The commands that users list in `deny`, `escalate` and `exempt`.

mod options;
mod term;
mod word;

use serde::Deserialize;
use setting::text;
use shell::{Arg, Invocation};

use self::term::Term;
use self::word::Word;

/// Shell syntax, and the quotes that word processors put in.
const SYNTAX: [char; 13] = [
    '\'', '"', '|', ';', '&', '<', '>', '$', '`', '‘', '’', '“', '”',
];

/// The shell reads these itself, so no program has such a name.
const KEYWORDS: [&str; 9] = [
    "if", "for", "while", "until", "case", "function", "coproc", "!", "[[",
];
const DECLARERS: [&str; 5] = ["export", "declare", "typeset", "local", "readonly"];

/// Variables, a program's name and some arguments, each of which is a glob.
#[derive(Deserialize)]
#[serde(try_from = "String")]
pub struct Pattern {
    pub written: String,
    /// One for each alternative that its braces give.
    forms: Vec<Form>,
}

struct Form {
    variables: Vec<Term>,
    name: Word,
    words: Vec<Word>,
    /// The same words, read as options and operands.
    terms: Vec<Term>,
}

impl TryFrom<String> for Pattern {
    type Error = String;

    fn try_from(written: String) -> Result<Self, String> {
        let written = text::cleaned(&written);
        if written.is_empty() {
            return Err("a command is empty".into());
        }
        let parse = || {
            let alternatives = text::alternatives(&written)?;
            let forms = alternatives.iter().map(|it| Form::parse(it));
            let mut forms = forms.collect::<Result<Vec<_>, _>>()?;
            // Braces may also be part of an argument, as in a query.
            forms.extend(
                Form::parse(&written)
                    .ok()
                    .filter(|_| alternatives.len() > 1),
            );
            Ok(forms)
        };
        let forms = parse().map_err(|problem: &str| format!("`{written}`: {problem}"))?;
        Ok(Self { written, forms })
    }
}

impl Pattern {
    /// Whether the command has these variables, these options anywhere, and the other words in this
    /// order.
    pub fn occurs_in(&self, command: &Invocation) -> bool {
        let mut forms = self.forms.iter().filter(|it| it.starts(command));
        forms.any(|form| term::all_hold(&form.terms, command))
    }

    /// Whether the command is exactly this. A last `*` stands for any further arguments.
    pub fn spells(&self, command: &Invocation) -> bool {
        let mut forms = self.forms.iter().filter(|it| it.starts(command));
        forms.any(|form| form.has_arguments_of(command))
    }
}

impl Form {
    fn parse(line: &str) -> Result<Self, &'static str> {
        let words = Vec::from_iter(line.split_whitespace());
        words.iter().try_for_each(|word| check_word(word))?;
        let count = words.iter().map_while(|it| term::assignment(it)).count();
        let (variables, [program, words @ ..]) = words.split_at(count) else {
            return Err("it names no program; for any program, end it with ` *`");
        };
        let name = program_name(program)?;
        let variables = variables.iter().filter_map(|it| term::assignment(it));
        Ok(Self {
            variables: variables.map(Term::variable).collect::<Result<_, _>>()?,
            name: Word::new(&name)?,
            terms: term::parse(&name, words)?,
            words: words
                .iter()
                .map(|it| Word::new(it))
                .collect::<Result<_, _>>()?,
        })
    }

    fn starts(&self, command: &Invocation) -> bool {
        self.name.matches(&command.name) && term::all_hold(&self.variables, command)
    }

    fn has_arguments_of(&self, command: &Invocation) -> bool {
        let (words, is_open) = match self.words.split_last() {
            Some((last, words)) if last.as_str() == "*" => (words, true),
            _ => (self.words.as_slice(), false),
        };
        // `cache/*` must not stand for `cache/../..`, nor for what may turn out to be that.
        let fits = |(word, arg): (&Word, &Arg)| {
            let climbs = arg.text().split('/').any(|part| part == "..");
            word.as_str() == arg.text()
                || arg.is_known() && !climbs && word.matches_text(arg.text(), &command.place)
        };
        let count = command.args.len();
        (count == words.len() || is_open && count > words.len())
            && words.iter().zip(&command.args).all(fits)
    }
}

/// Refuses a word that was meant as something other than an argument.
fn check_word(word: &str) -> Result<(), &'static str> {
    let value = word.split_once('=').map_or(word, |it| it.1);
    let name = &word[..word.len() - value.len()];
    if name.contains(SYNTAX) || text::with_tilde(value).contains(SYNTAX) {
        Err("give one command as plain words, without quotes or shell syntax")
    } else if word.starts_with(['–', '—', '−']) {
        Err("an option starts with `-`, and this has another dash")
    } else if word.ends_with('\\') {
        Err("a backslash escapes nothing here; write `?` for a space within a word")
    } else if word.len() > 1 && word.contains('(') != word.contains(')')
        || word.starts_with('(') && word.ends_with(')')
    {
        Err("brackets group nothing here; write alternatives as `{a,b}`")
    } else if word.ends_with(',') || word == "#" {
        Err("give each command an entry of its own, without a comment")
    } else {
        Ok(())
    }
}

/// The name in the form that the reader of commands gives.
fn program_name(program: &str) -> Result<String, &'static str> {
    let name = program.rsplit('/').next().unwrap_or_default();
    let name = name.strip_suffix(".exe").unwrap_or(name);
    let name = match name.split_once('@') {
        Some((name, _version)) if !name.is_empty() => name,
        _ => name,
    };
    if name.is_empty() || program.starts_with('-') {
        Err("it must start with a program's name, or with `*` for any")
    } else if name.contains(['(', ')', '\\']) || name.starts_with('^') || name.starts_with(".*") {
        Err("write the command as it is typed, with globs: this is no program's name")
    } else if KEYWORDS.contains(&program) {
        Err("this is the shell's own syntax; name a program that it runs")
    } else if DECLARERS.contains(&program) {
        Err("to match the commands that get a variable, write `NAME=value *`")
    } else {
        Ok(name.to_ascii_lowercase())
    }
}
