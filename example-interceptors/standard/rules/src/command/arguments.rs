//! Tells a command's options from its words.
//!
//! [`shell::Options`] must be told every option that takes a value. A rule may be about
//! any program, so here a word after an option that is not known counts as both a word and its value.

use std::borrow::Cow;

use shell::{Arg, UNKNOWN};

use super::programs::Syntax;

/// People combine a few short options. The limit keeps a long argument from giving as many.
const LONGEST_CLUSTER: usize = 12;

pub enum Argument<'a> {
    Word {
        text: &'a str,
        /// It follows an option of which it is not known whether it takes a value.
        may_be_value: bool,
    },
    Option {
        /// With its dashes.
        name: Cow<'a, str>,
        value: Option<&'a str>,
    },
}

pub fn split<'a>(program: &str, args: &'a [Arg]) -> Vec<Argument<'a>> {
    let mut syntax = Syntax::of(program, None);
    let (mut arguments, mut has_subcommand) = (Vec::new(), false);
    let (mut may_be_value, mut options_ended) = (false, false);
    let mut texts = args.iter().map(Arg::text).peekable();
    while let Some(text) = texts.next() {
        let follows_option = std::mem::take(&mut may_be_value);
        if options_ended || text == "-" || !text.starts_with('-') {
            if !options_ended && text.starts_with(UNKNOWN) {
                let (name, value) = (UNKNOWN.to_string().into(), None);
                arguments.push(Argument::Option { name, value });
            }
            arguments.push(Argument::Word {
                text,
                may_be_value: follows_option,
            });
            if !std::mem::replace(&mut has_subcommand, true) {
                syntax = Syntax::of(program, Some(text));
            }
        } else if text == "--" {
            options_ended = true;
        } else {
            let options = options_in(text, &syntax);
            let open = options.iter().rfind(|(_, value)| value.is_none());
            let next = match open {
                Some((name, _)) if syntax.takes_value(name) => texts.next(),
                Some(_) if !syntax.is_complete => {
                    let next = texts.peek().copied();
                    may_be_value = true;
                    next.filter(|next| *next == "-" || !next.starts_with('-'))
                }
                _ => None,
            };
            for (name, value) in options {
                let value = value.or(next);
                arguments.push(Argument::Option { name, value });
            }
        }
    }
    arguments
}

/// An option's name, and the value that its own argument gives it. `None` leaves it to the next.
type Given<'a> = (Cow<'a, str>, Option<&'a str>);

/// The options in one argument that starts with a dash.
fn options_in<'a>(text: &'a str, syntax: &Syntax) -> Vec<Given<'a>> {
    let (name, value) = match text.split_once('=') {
        Some((name, value)) => (name, Some(value)),
        None => (text, None),
    };
    if syntax.has_go_flags {
        let bare = name.trim_start_matches('-');
        return Vec::from(["-", "--"].map(|dashes| (format!("{dashes}{bare}").into(), value)));
    }
    if name.starts_with("--") {
        return vec![(name.into(), value)];
    }
    // Short options. What follows a letter may be its value, or more options.
    let mut options = Vec::new();
    for (at, letter) in text.char_indices().skip(1).take(LONGEST_CLUSTER) {
        if !letter.is_ascii_alphanumeric() && letter != UNKNOWN {
            break;
        }
        let (short, rest) = (format!("-{letter}"), &text[at + 1..]);
        let attached = (!rest.is_empty()).then(|| rest.strip_prefix('=').unwrap_or(rest));
        let takes_value = syntax.takes_value(&short);
        options.push((short.into(), attached));
        if takes_value {
            return options;
        }
    }
    // Or it is one option with a long name, as in `find -delete`.
    if name.len() > 2 || options.is_empty() {
        options.insert(0, (name.into(), value));
    }
    options
}
