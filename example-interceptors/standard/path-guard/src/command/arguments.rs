//! Sorts a program's arguments into options and operands.

use super::programs::{DATA_OPTIONS, Program};

/// More short options than any program has.
const LONGEST_CLUSTER: usize = 64;

/// An argument after the shell's expansions. What is known only at run time is `shell::UNKNOWN`.
#[derive(Clone, Copy)]
pub struct Word<'a> {
    pub text: &'a str,
    pub is_glob: bool,
}

impl<'a> From<&'a shell::Arg> for Word<'a> {
    fn from(arg: &'a shell::Arg) -> Self {
        Self {
            text: arg.text(),
            is_glob: arg.is_glob(),
        }
    }
}

#[derive(Default)]
pub struct Arguments<'a> {
    /// Each with its value, if it has one. `-rf` is two options.
    pub options: Vec<(Flag<'a>, Option<Word<'a>>)>,
    pub operands: Vec<Word<'a>>,
}

#[derive(Clone, Copy)]
pub enum Flag<'a> {
    Short(char),
    Long(&'a str),
}

impl Flag<'_> {
    pub fn is_in(self, list: &str) -> bool {
        list.split_ascii_whitespace().any(|option| match self {
            Self::Short(letter) => option.len() == 2 && option.ends_with(letter),
            Self::Long(name) => option == name,
        })
    }
}

impl<'a> Arguments<'a> {
    pub fn parse(words: &[Word<'a>], program: &Program) -> Self {
        let lists = [program.data, program.reads, program.writes];
        let takes_value = |flag: Flag| lists.iter().any(|list| flag.is_in(list));
        let mut parsed = Self::default();
        let mut words = words.iter().copied();
        while let Some(word) = words.next() {
            let part = |text| Word { text, ..word };
            if word.text == "--" {
                parsed.operands.extend(&mut words);
            } else if word.text.starts_with("--") {
                parsed.options.push(match word.text.split_once('=') {
                    Some((name, value)) => (Flag::Long(name), Some(part(value))),
                    None => {
                        let flag = Flag::Long(word.text);
                        let has_value = takes_value(flag) || flag.is_in(DATA_OPTIONS);
                        (flag, has_value.then(|| words.next()).flatten())
                    }
                });
            } else if let Some(letters) = word.text.strip_prefix('-') {
                for (at, letter) in letters.char_indices().take(LONGEST_CLUSTER) {
                    let (flag, rest) = (Flag::Short(letter), &letters[at + letter.len_utf8()..]);
                    // As in `-f.env` or `-var-file=.env`, of a program that is not known.
                    let value = if !letter.is_ascii_alphanumeric() && letter != '-' {
                        Some(part(&letters[at..]))
                    } else if !takes_value(flag) {
                        parsed.options.push((flag, None));
                        continue;
                    } else if rest.is_empty() {
                        words.next()
                    } else {
                        Some(part(rest))
                    };
                    parsed.options.push((flag, value));
                    break;
                }
            } else {
                parsed.operands.push(word);
            }
        }
        parsed
    }

    pub fn has(&self, list: &str) -> bool {
        self.options.iter().any(|(flag, _)| flag.is_in(list))
    }

    pub fn value(&self, list: &str) -> Option<Word<'a>> {
        self.options.iter().find(|(flag, _)| flag.is_in(list))?.1
    }
}
