//! Parameters, substitutions and arithmetic.

use super::{Parsed, Parser, unescape};
use crate::Unread;
use crate::syntax::{List, Operation, Part, Word};

impl Parser<'_> {
    /// Reads what follows a `$`.
    pub(super) fn dollar(&mut self, word: &mut Word, quoted: bool) -> Parsed<()> {
        let part = if let Some(expression) = self.arithmetic()? {
            Part::Arithmetic(expression)
        } else if self.eat("(") {
            let body = self.substitution()?;
            Part::Output { body, quoted }
        } else if self.eat("{") {
            self.braced(quoted)?
        } else if !quoted && self.eat("'") {
            let text = unescape(self.escaped_until('\'')?);
            return self.text(word, &text, true);
        } else if !quoted && self.rest.starts_with('"') {
            return Ok(());
        } else {
            match self.name(false) {
                "" => return self.text(word, "$", true),
                name => Part::Parameter {
                    name: name.into(),
                    operation: Operation::Value,
                    quoted,
                },
            }
        };
        word.push(part);
        self.budget.spend(0)
    }

    pub(super) fn substitution(&mut self) -> Parsed<List> {
        // A document announced outside starts after the line on which the substitution ends.
        let outer = std::mem::take(&mut self.pending);
        self.substitutions += 1;
        let body = self.list_until(")");
        self.substitutions -= 1;
        let inner = std::mem::replace(&mut self.pending, outer);
        self.pending.extend(inner);
        body
    }

    /// Reads `((…))`, unless it turns out to be one subshell in another.
    pub(super) fn arithmetic(&mut self) -> Parsed<Option<Word>> {
        let (before, pending) = (self.rest, self.pending.len());
        if !self.eat("((") {
            return Ok(None);
        }
        let expression = self.enclosed(Some('('), ')', true)?;
        if self.eat(")") {
            return Ok(Some(expression));
        }
        self.budget.spend(before.len() - self.rest.len())?;
        self.pending.truncate(pending);
        self.rest = before;
        Ok(None)
    }

    pub(super) fn backticks(&mut self, word: &mut Word, quoted: bool) -> Parsed<()> {
        let mut text = String::new();
        let mut chars = self.escaped_until('`')?.chars().peekable();
        while let Some(c) = chars.next() {
            let escapes = |next: &char| {
                c == '\\' && (matches!(next, '`' | '\\' | '$') || quoted && *next == '"')
            };
            text.push(chars.next_if(escapes).unwrap_or(c));
        }
        let mut body = List::new();
        Parser::new(&text, self.budget)?.script(&mut body)?;
        word.push(Part::Output { body, quoted });
        Ok(())
    }

    fn braced(&mut self, quoted: bool) -> Parsed<Part> {
        // Bash 5.3 runs `${ command; }`.
        if self.rest.starts_with([' ', '\t', '\n']) || self.eat("|") {
            let body = self.list()?;
            self.expect("}")?;
            return Ok(Part::Output { body, quoted });
        }
        let name = self.name(true).into();
        let operation = if self.eat("}") {
            Operation::Value
        } else if self.eat_any(&["[@]}", "[*]}"]).is_some() {
            Operation::Elements
        } else {
            let operator = self.eat_any(&[":-", ":=", "-", "=", ":?", "?"]);
            let word = self.enclosed(None, '}', quoted)?;
            match operator {
                Some(":?" | "?") => Operation::Required(word),
                Some(_) => Operation::Default(word),
                None => Operation::Other(word),
            }
        };
        Ok(Part::Parameter {
            name,
            operation,
            quoted,
        })
    }
}

impl<'a> Parser<'a> {
    fn name(&mut self, braced: bool) -> &'a str {
        match self.rest.chars().next() {
            Some('@' | '*' | '#' | '?' | '-' | '$' | '!') => self.take_char(),
            Some('0'..='9') if !braced => self.take_char(),
            _ => self.take_until(|c| !c.is_ascii_alphanumeric() && c != '_'),
        }
    }

    fn escaped_until(&mut self, closer: char) -> Parsed<&'a str> {
        let mut escaped = false;
        let text = self.take_until(|c| {
            let closes = c == closer && !escaped;
            escaped = c == '\\' && !escaped;
            closes
        });
        match self.take_char() {
            "" => Err(Unread::Syntax),
            _ => Ok(text),
        }
    }
}
