//! Words and their quoting.

use std::rc::Rc;

use super::{Parsed, Parser, ends_word};
use crate::Unread;
use crate::syntax::{Part, Word};

fn is_special(c: char) -> bool {
    matches!(c, '\\' | '\'' | '"' | '$' | '`')
}

impl Parser<'_> {
    pub(super) fn at_process_substitution(&self) -> bool {
        self.rest.starts_with("<(") || self.rest.starts_with(">(")
    }

    pub(super) fn at_word(&self) -> bool {
        self.rest.starts_with(|c| !ends_word(c)) || self.at_process_substitution()
    }

    pub(super) fn required_word(&mut self) -> Parsed<Word> {
        self.skip_blanks();
        if !self.at_word() {
            return Err(Unread::Syntax);
        }
        self.word()
    }

    pub(super) fn word(&mut self) -> Parsed<Word> {
        let mut word = Word::with_capacity(1);
        loop {
            self.budget.spend(0)?;
            let last = match word.last() {
                Some(Part::Bare(text)) => text.as_str(),
                _ => "",
            };
            if self.eat("<(") {
                word.push(Part::ReadFrom(self.substitution()?));
            } else if self.eat(">(") {
                word.push(Part::WriteTo(Rc::new(self.substitution()?)));
            } else if last.ends_with('=') && self.eat("(") {
                word.push(self.nested(Self::array)?);
            } else if last.ends_with(['?', '*', '+', '@', '!']) && self.eat("(") {
                let pattern = self.enclosed(Some('('), ')', false)?;
                if let Some(Part::Bare(text)) = word.last_mut() {
                    text.pop();
                }
                word.push(Part::Pattern(pattern));
            } else if self.rest.starts_with(is_special) {
                self.special(&mut word, false)?;
            } else if self.at_word() {
                let text = self.take_until(|c| ends_word(c) || is_special(c));
                self.text(&mut word, text, false)?;
            } else {
                return Ok(word);
            }
        }
    }

    fn array(&mut self) -> Parsed<Part> {
        let mut items = Vec::new();
        self.skip_lines()?;
        while !self.eat(")") {
            items.push(self.required_word()?);
            self.skip_lines()?;
        }
        Ok(Part::Array(items))
    }

    pub(super) fn text(&mut self, word: &mut Word, text: &str, quoted: bool) -> Parsed<()> {
        match (word.last_mut(), quoted) {
            (Some(Part::Quoted(last)), true) | (Some(Part::Bare(last)), false) => {
                last.push_str(text);
                return Ok(());
            }
            (_, true) => word.push(Part::Quoted(text.into())),
            (_, false) => word.push(Part::Bare(text.into())),
        }
        self.budget.spend(0)
    }

    /// Reads the escape, quotation or expansion that comes next.
    fn special(&mut self, word: &mut Word, quoted: bool) -> Parsed<()> {
        match self.take_char() {
            "\\" if self.eat_any(&["\n", "\r\n"]).is_some() => Ok(()),
            "\\" => {
                let escaped = self.take_char();
                self.text(word, escaped, true)
            }
            "'" => {
                let text = self.take_until(|c| c == '\'');
                self.expect("'")?;
                self.text(word, text, true)
            }
            "\"" if self.eat("\"") => self.text(word, "", true),
            "\"" => self.interpolated(word, Some('"')),
            "`" => self.backticks(word, quoted),
            _ => self.dollar(word, quoted),
        }
    }

    /// Reads up to a closing double quote or, in a here-document, to the end.
    pub(super) fn interpolated(&mut self, word: &mut Word, closer: Option<char>) -> Parsed<()> {
        let is_active = |c| matches!(c, '\\' | '$' | '`') || Some(c) == closer;
        loop {
            let text = self.take_until(is_active);
            if !text.is_empty() {
                self.text(word, text, true)?;
            }
            match self.rest.chars().next() {
                next if next == closer => {
                    self.take_char();
                    return Ok(());
                }
                None => return Err(Unread::Syntax),
                Some('\\') if !self.rest[1..].starts_with(|c| is_active(c) || c == '\n') => {
                    self.take_char();
                    self.text(word, "\\", true)?;
                }
                Some(_) => self.special(word, true)?,
            }
        }
    }

    /// Reads up to the `closer` that no `opener` accounts for.
    pub(super) fn enclosed(
        &mut self,
        opener: Option<char>,
        closer: char,
        quoted: bool,
    ) -> Parsed<Word> {
        self.nested(|parser| {
            let (mut word, mut open) = (Word::new(), 0_usize);
            loop {
                let text = parser.take_until(|c| is_special(c) || c == closer || Some(c) == opener);
                parser.budget.spend(text.len())?;
                if !text.is_empty() {
                    parser.text(&mut word, text, quoted)?;
                }
                match parser.rest.chars().next().ok_or(Unread::Syntax)? {
                    c if is_special(c) => {
                        parser.special(&mut word, quoted)?;
                        continue;
                    }
                    c if c != closer => open += 1,
                    _ if open > 0 => open -= 1,
                    _ => {
                        parser.take_char();
                        return Ok(word);
                    }
                }
                let bracket = parser.take_char();
                parser.text(&mut word, bracket, quoted)?;
            }
        })
    }
}
