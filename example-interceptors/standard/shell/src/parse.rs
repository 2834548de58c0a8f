//! A one-pass Bash parser whose depth and work are bounded.
//!
//! A guest that overflows its stack or runs out of time gives no verdict, so each step pays into the
//! same budget as the walk that follows.

mod compound;
mod dollar;
mod escapes;
mod redirect;
mod word;

pub(crate) use escapes::unescape;

use crate::Unread;
use crate::budget::Budget;
use crate::syntax::{Chain, Command, Kind, List, Part, Pipeline};

type Parsed<T> = Result<T, Unread>;

/// The commands up to any error, since Bash runs the lines before one.
pub(crate) fn parse(text: &str, budget: &mut Budget) -> (List, Option<Unread>) {
    let mut list = List::new();
    let result = Parser::new(text, budget).and_then(|mut parser| parser.script(&mut list));
    (list, result.err())
}

struct Parser<'a> {
    rest: &'a str,
    budget: &'a mut Budget,
    /// Here-documents whose text starts on the next line.
    pending: Vec<redirect::Document>,
    /// How many `$(` are open.
    substitutions: usize,
}

const CLOSERS: [&str; 8] = ["then", "elif", "else", "fi", "do", "done", "esac", "}"];

/// A carriage return counts as a blank, so that CRLF text reads like any other.
const BLANKS: [char; 3] = [' ', '\t', '\r'];

fn ends_word(c: char) -> bool {
    BLANKS.contains(&c) || matches!(c, '\n' | ';' | '&' | '|' | '(' | ')' | '<' | '>')
}

impl<'a> Parser<'a> {
    fn new(rest: &'a str, budget: &'a mut Budget) -> Parsed<Self> {
        budget.spend(rest.len())?;
        Ok(Self {
            rest: rest.trim_start_matches('\u{feff}'),
            budget,
            pending: Vec::new(),
            substitutions: 0,
        })
    }

    fn script(&mut self, list: &mut List) -> Parsed<()> {
        self.nested(|parser| parser.chains(list))?;
        self.rest.is_empty().then_some(()).ok_or(Unread::Syntax)
    }

    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        self.budget.descend()?;
        let result = parse(self);
        self.budget.ascend();
        result
    }

    fn list(&mut self) -> Parsed<List> {
        let mut list = List::new();
        self.nested(|parser| parser.chains(&mut list))?;
        Ok(list)
    }

    fn chains(&mut self, list: &mut List) -> Parsed<()> {
        loop {
            self.skip_lines()?;
            if self.rest.is_empty()
                || self.rest.starts_with(')')
                || self.at_arm_end()
                || CLOSERS.iter().any(|word| self.at_keyword(word))
            {
                return Ok(());
            }
            let mut pipelines = vec![self.pipeline(false)?];
            while let Some(link) = self.eat_any(&["&&", "||"]) {
                self.skip_lines()?;
                pipelines.push(self.pipeline(link == "||")?);
            }
            let background = self.eat("&");
            list.push(Chain {
                pipelines,
                background,
            });
            if !(background || self.rest.starts_with('\n') || !self.at_arm_end() && self.eat(";")) {
                return Ok(());
            }
        }
    }

    fn pipeline(&mut self, fallback: bool) -> Parsed<Pipeline> {
        while self.keyword("!") {}
        // Before a simple command, `time` is read as the wrapper of that name.
        let before = self.rest;
        if self.keyword("time") {
            self.keyword("-p");
            self.skip_blanks();
            if self.rest.starts_with('-')
                || self
                    .rest
                    .chars()
                    .next()
                    .is_none_or(|c| c != '(' && ends_word(c))
            {
                self.rest = before;
            }
            while self.keyword("!") {}
        }
        let mut commands = vec![self.command()?];
        while !self.rest.starts_with("||") && self.eat_any(&["|&", "|"]).is_some() {
            self.skip_lines()?;
            commands.push(self.command()?);
        }
        Ok(Pipeline { fallback, commands })
    }

    fn command(&mut self) -> Parsed<Command> {
        self.budget.spend(0)?;
        self.keyword("coproc");
        let compound = self.compound()?;
        let (mut words, mut redirects) = (Vec::new(), Vec::new());
        loop {
            self.skip_blanks();
            if let Some(redirect) = self.redirect()? {
                redirects.push(redirect);
            } else if compound.is_none() && self.at_word() {
                words.push(self.word()?);
            } else {
                break;
            }
        }
        let kind = match (compound, words.as_slice()) {
            (Some(kind), _) => kind,
            (None, []) if redirects.is_empty() => return Err(Unread::Syntax),
            (None, [word]) if self.rest.starts_with('(') => match word.as_slice() {
                [Part::Bare(name)] => self.function(name)?,
                _ => return Err(Unread::Syntax),
            },
            _ => Kind::Simple(words),
        };
        Ok(Command { kind, redirects })
    }

    fn at_arm_end(&self) -> bool {
        self.rest.starts_with(";;") || self.rest.starts_with(";&")
    }

    fn at_keyword(&self, word: &str) -> bool {
        (self.rest.strip_prefix(word)).is_some_and(|rest| rest.chars().next().is_none_or(ends_word))
    }

    fn keyword(&mut self, word: &str) -> bool {
        self.skip_blanks();
        self.at_keyword(word) && self.eat(word)
    }

    fn eat(&mut self, text: &str) -> bool {
        let rest = self.rest.strip_prefix(text);
        self.rest = rest.unwrap_or(self.rest);
        rest.is_some()
    }

    fn eat_any(&mut self, texts: &[&'static str]) -> Option<&'static str> {
        texts.iter().copied().find(|text| self.eat(text))
    }

    fn expect(&mut self, text: &str) -> Parsed<()> {
        self.eat(text).then_some(()).ok_or(Unread::Syntax)
    }

    fn take(&mut self, bytes: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(bytes);
        self.rest = rest;
        taken
    }

    fn take_until(&mut self, stop: impl FnMut(char) -> bool) -> &'a str {
        self.take(self.rest.find(stop).unwrap_or(self.rest.len()))
    }

    fn take_char(&mut self) -> &'a str {
        self.take(self.rest.chars().next().map_or(0, char::len_utf8))
    }

    fn skip_blanks(&mut self) {
        loop {
            // To Bash, a carriage return starts a word, in which `#` starts no comment.
            let blanks = self.take_until(|c| !BLANKS.contains(&c));
            if blanks.ends_with('\r') && self.rest.starts_with('#') {
                return;
            }
            if self.eat_any(&["\\\n", "\\\r\n"]).is_none() {
                break;
            }
        }
        if self.rest.starts_with('#') {
            self.take_until(|c| c == '\n');
        }
    }

    fn skip_lines(&mut self) -> Parsed<()> {
        self.skip_blanks();
        while self.eat("\n") {
            self.documents()?;
            self.skip_blanks();
        }
        Ok(())
    }
}
