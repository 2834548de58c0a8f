//! The commands that users add and exempt.

use serde::Deserialize;
use shell::{Arg, Invocation};

/// A program's name and some arguments, each of which is a glob.
#[derive(Deserialize)]
#[serde(try_from = "String")]
pub struct Pattern {
    pub written: String,
    name: glob::Pattern,
    words: Vec<glob::Pattern>,
}

impl TryFrom<String> for Pattern {
    type Error = String;

    fn try_from(written: String) -> Result<Self, String> {
        if written.contains(['\'', '"', '|', ';', '&', '<', '>', '$', '`']) {
            return Err(format!(
                "`{written}`: give one command as plain words, without quotes or shell syntax"
            ));
        }
        let glob = |word: &str| {
            glob::Pattern::new(word).map_err(|error| format!("`{written}`: {}", error.msg))
        };
        let mut words = written.split_whitespace();
        let program = words.next().ok_or("a command is empty")?;
        let name = program.rsplit('/').next().unwrap_or_default();
        Ok(Self {
            name: glob(&name.to_ascii_lowercase())?,
            words: words.map(glob).collect::<Result<_, _>>()?,
            written,
        })
    }
}

impl Pattern {
    /// Whether the command has these options anywhere, and the other words in this order.
    pub fn occurs_in(&self, command: &Invocation) -> bool {
        let texts = || command.args.iter().map(Arg::text);
        let mut rest = texts();
        self.name.matches(&command.name)
            && self
                .words
                .iter()
                .all(|word| match word.as_str().strip_prefix('-') {
                    None => word.as_str() == "*" || rest.any(|it| word.matches(it)),
                    Some(letters) => {
                        let is_option = |it: &str| word.matches(it.split('=').next().unwrap_or(it));
                        let is_given = |letter: char| {
                            let mut clusters = texts().filter_map(|it| it.strip_prefix('-'));
                            clusters.any(|it| is_cluster(it) && it.contains(letter))
                        };
                        texts().any(|it| word.matches(it) || is_option(it))
                            || is_cluster(letters) && letters.chars().all(is_given)
                    }
                })
    }

    /// Whether the command is exactly this. A last `*` stands for any further arguments.
    pub fn spells(&self, command: &Invocation) -> bool {
        let (words, is_open) = match self.words.split_last() {
            Some((last, words)) if last.as_str() == "*" => (words, true),
            _ => (self.words.as_slice(), false),
        };
        // `cache/*` must not stand for `cache/../..`, nor for what may turn out to be that.
        let fits = |(word, arg): (&glob::Pattern, &Arg)| {
            let climbs = arg.text().split('/').any(|part| part == "..");
            word.as_str() == arg.text() || arg.is_known() && !climbs && word.matches(arg.text())
        };
        let count = command.args.len();
        self.name.matches(&command.name)
            && (count == words.len() || is_open && count > words.len())
            && words.iter().zip(&command.args).all(fits)
    }
}

/// Whether this, after a dash, reads as short options. A longer run is a word, as in `-destroy`.
fn is_cluster(letters: &str) -> bool {
    (1..=4).contains(&letters.len()) && letters.bytes().all(|it| it.is_ascii_alphabetic())
}
