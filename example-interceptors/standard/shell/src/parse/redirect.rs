//! Redirections and here-documents.

use std::cell::OnceCell;
use std::rc::Rc;

use super::{Parsed, Parser};
use crate::syntax::{Part, Redirect, Target, Word};

pub(super) struct Document {
    delimiter: String,
    quoted: bool,
    strips_tabs: bool,
    text: Rc<OnceCell<Word>>,
}

const OPERATORS: [&str; 12] = [
    "<<<", "<<-", "<<", "<>", "<&", "<", "&>>", "&>", ">>", ">|", ">&", ">",
];

impl Parser<'_> {
    pub(super) fn redirect(&mut self) -> Parsed<Option<Redirect>> {
        let before = self.rest;
        let descriptor = self.take_until(|c| !c.is_ascii_digit());
        let substitutes = self.at_process_substitution();
        let Some(operator) = self.eat_any(&OPERATORS).filter(|_| !substitutes) else {
            self.rest = before;
            return Ok(None);
        };
        self.skip_blanks();
        let start = self.rest;
        let word = self.required_word()?;
        let target = match operator {
            "<<<" => Target::Text(Rc::new(word.into())),
            "<<" | "<<-" => {
                let written = &start[..start.len() - self.rest.len()];
                let quotes = ['\'', '"', '\\'];
                let text = Rc::new(OnceCell::new());
                self.budget.spend(written.len())?;
                self.pending.push(Document {
                    delimiter: literal(&word).unwrap_or_else(|| written.replace(quotes, "")),
                    quoted: written.contains(quotes),
                    strips_tabs: operator == "<<-",
                    text: text.clone(),
                });
                Target::Text(text)
            }
            "<" => Target::Read(word),
            "<&" | ">&" => Target::Duplicate(word),
            ">>" | "&>>" => Target::Append(word),
            _ => Target::Write(word),
        };
        let standard = matches!(descriptor, "" | "0");
        Ok(Some(Redirect { standard, target }))
    }

    /// Reads the documents that the line just ended has announced.
    pub(super) fn documents(&mut self) -> Parsed<()> {
        for document in std::mem::take(&mut self.pending) {
            let text = self.document_text(&document);
            self.budget.spend(text.len())?;
            let word = if document.quoted {
                vec![Part::Quoted(text)]
            } else {
                let mut word = Word::new();
                Parser::new(&text, self.budget)?.interpolated(&mut word, None)?;
                word
            };
            document.text.get_or_init(|| word);
        }
        Ok(())
    }

    fn document_text(&mut self, document: &Document) -> String {
        let mut text = String::new();
        while !self.rest.is_empty() {
            if document.strips_tabs {
                self.take_until(|c| c != '\t');
            }
            let start = self.rest;
            let line = self.take_until(|c| c == '\n');
            self.eat("\n");
            match line.strip_prefix(&document.delimiter) {
                Some("" | "\r") => break,
                // Bash lets `EOF)` end both the document and the substitution around it.
                Some(after) if self.substitutions > 0 && after.starts_with(')') => {
                    self.rest = &start[document.delimiter.len()..];
                    break;
                }
                _ => text.extend([line, "\n"]),
            }
        }
        text
    }
}

fn literal(word: &Word) -> Option<String> {
    let texts = word.iter().map(|part| match part {
        Part::Bare(text) | Part::Quoted(text) => Some(text.as_str()),
        _ => None,
    });
    texts.collect()
}
