//! From words to arguments.

use std::rc::Rc;

use super::braces::{self, Atom};
use super::scope::{PARAMETERS, any_number};
use super::{Walked, Walker};
use crate::allowed::{Subject, Token};
use crate::syntax::{Operation, Part, Word};
use crate::{Arg, Input, UNKNOWN};

/// The arguments that one word has given so far.
#[derive(Default)]
struct Fields {
    splits: bool,
    done: Vec<Arg>,
    /// The text of the open argument, and what is known of its origin.
    open: Option<(String, Arg)>,
}

impl Fields {
    fn push(&mut self, text: &str, origin: &Arg, quoted: bool) {
        let (open, arg) = self.open.get_or_insert_default();
        let has_class = text.split_once('[').is_some_and(|it| it.1.contains(']'));
        arg.glob |= origin.glob || !quoted && (has_class || text.contains(['*', '?']));
        arg.found |= origin.found;
        if origin.found {
            arg.filter = origin.filter.clone();
        }
        arg.downloaded |= origin.downloaded;
        arg.plain_tilde |= open.is_empty() && origin.plain_tilde;
        arg.content = origin.content.clone().or(arg.content.take());
        open.push_str(text);
    }

    fn close(&mut self) {
        let open = self.open.take();
        self.done
            .extend(open.map(|(text, arg)| arg.with_text(&text)));
    }
}

impl Walker {
    pub(super) fn words(&mut self, words: &[Word], stdin: &Input) -> Walked<Vec<Arg>> {
        let mut fields = Fields {
            splits: true,
            ..Fields::default()
        };
        for word in words {
            let Some(choices) = braces::expand(word, &mut self.budget)? else {
                let downloaded = self.unsplit(word, stdin)?.downloaded;
                fields.done.push(Arg::unknown(downloaded));
                continue;
            };
            for atoms in choices {
                self.atoms(&atoms, &mut fields, stdin)?;
                fields.close();
            }
        }
        if let Some(filter) = &self.pasted {
            for arg in (fields.done.iter_mut()).filter(|it| !it.found && it.text().contains("/**"))
            {
                (arg.glob, arg.found, arg.filter) = (true, true, filter.clone());
            }
        }
        Ok(fields.done)
    }

    /// Expands an assignment or a here-document, which stays one piece.
    pub(super) fn unsplit(&mut self, word: &[Part], stdin: &Input) -> Walked<Arg> {
        let mut fields = Fields::default();
        self.atoms(&braces::atoms(word), &mut fields, stdin)?;
        fields.close();
        Ok(fields.done.pop().unwrap_or_default())
    }

    fn atoms(&mut self, atoms: &[Atom], fields: &mut Fields, stdin: &Input) -> Walked<()> {
        for (at, atom) in atoms.iter().enumerate() {
            match *atom {
                Atom::Bare(text) if at == 0 => self.first_text(text, fields)?,
                Atom::Bare(text) => {
                    self.budget.spend(text.len())?;
                    fields.push(text, &Arg::default(), !fields.splits);
                }
                Atom::Part(part) => self.part(part, fields, stdin)?,
            }
        }
        Ok(())
    }

    /// Expands `~` at the start of a word, or of the value in `name=~/x`.
    fn first_text(&mut self, text: &str, fields: &mut Fields) -> Walked<()> {
        let (name, value) = text.split_at(super::run::assigned(text).map_or(0, |it| it.1));
        let (first, rest) = value.split_at(value.find('/').unwrap_or(value.len()));
        let variable = match first {
            "~" => Some("HOME"),
            "~+" => Some("PWD"),
            "~-" => Some("OLDPWD"),
            _ => None,
        };
        let directory = variable.map(|name| self.first(name));
        let (plain, quoted) = (Arg::default(), !fields.splits);
        let first = directory.as_ref().map_or(first, Arg::text);
        for text in [name, first, rest] {
            fields.push(text, &plain, quoted);
        }
        self.budget.spend(text.len() + first.len())
    }

    fn part(&mut self, part: &Part, fields: &mut Fields, stdin: &Input) -> Walked<()> {
        let (values, quoted) = match part {
            Part::Bare(text) | Part::Quoted(text) => {
                let origin = Arg {
                    plain_tilde: text.starts_with('~'),
                    ..Arg::default()
                };
                fields.push(text, &origin, true);
                return self.budget.spend(text.len());
            }
            Part::Parameter {
                name,
                operation,
                quoted,
            } => (
                self.nested(|it| it.parameter(name, operation, stdin))?,
                *quoted,
            ),
            Part::Output { body, quoted } => {
                let values = match self.subshell(|walker| walker.list(body, stdin))? {
                    Input::Text(text) => {
                        [text.with_text(text.text().trim_end_matches('\n'))].into()
                    }
                    Input::Found(paths) => paths,
                    _ => [Arg::unknown(false)].into(),
                };
                (values, *quoted)
            }
            Part::ReadFrom(body) => {
                let output = self.subshell(|walker| walker.list(body, stdin))?;
                let pipe = Arg {
                    downloaded: output.is_downloaded(),
                    content: Some(Rc::new(output)),
                    ..Arg::new("/dev/fd/63")
                };
                ([pipe].into(), true)
            }
            Part::WriteTo(body) => {
                self.consumers.push(body.clone());
                ([Arg::new("/dev/fd/63")].into(), true)
            }
            Part::Arithmetic(word) => {
                self.nested(|walker| walker.unsplit(word, stdin))?;
                ([any_number()].into(), true)
            }
            Part::Pattern(word) => {
                self.nested(|walker| walker.unsplit(word, stdin))?;
                // An extended glob matches no more than `*` does.
                ([Arg::new("*")].into(), false)
            }
            Part::Array(items) => {
                self.nested(|walker| walker.words(items, stdin))?;
                ([Arg::unknown(false)].into(), true)
            }
        };
        self.insert(&values, quoted, fields)
    }

    fn insert(&mut self, values: &[Arg], quoted: bool, fields: &mut Fields) -> Walked<()> {
        let splits = fields.splits && !quoted;
        let separators = self.first("IFS");
        // Only ASCII separators are in use, and a table keeps a long `IFS` cheap.
        let mut separates = [false; 128];
        self.budget.spend(separators.text().len())?;
        for byte in separators.text().bytes().filter(u8::is_ascii) {
            separates[usize::from(byte)] = true;
        }
        let is_separator =
            |c: char| splits && c != UNKNOWN && separates.get(c as usize) == Some(&true);
        for (at, value) in values.iter().enumerate() {
            match at {
                0 => {}
                _ if fields.splits => fields.close(),
                _ => fields.push(" ", value, true),
            }
            for (at, piece) in value.text().split(is_separator).enumerate() {
                self.budget.spend(piece.len())?;
                if at > 0 {
                    fields.close();
                }
                if !(splits && piece.is_empty()) {
                    fields.push(piece, value, !splits);
                }
            }
        }
        Ok(())
    }

    /// The value of `$name`.
    pub(super) fn first(&self, name: &str) -> Arg {
        let (name, index) = match name.parse::<usize>() {
            Ok(position @ 1..) => (PARAMETERS, position - 1),
            _ => (name, 0),
        };
        match self.scope.get(name) {
            // An unknown element may stand for any number of them.
            Some(values)
                if index < values.len() || values.last().is_none_or(|it| it.text() != "\0") =>
            {
                values.get(index).cloned().unwrap_or_default()
            }
            _ => Arg::unknown(false),
        }
    }

    fn parameter(&mut self, name: &str, operation: &Operation, stdin: &Input) -> Walked<Rc<[Arg]>> {
        let value = self.first(name);
        self.budget.spend(name.len())?;
        if !value.is_known() || matches!(operation, Operation::Other(_)) {
            let is_set = self.scope.save(name).is_some();
            self.note(Subject::Nothing, || {
                Some(Token::Variable(name.into(), is_set))
            });
        }
        let all = |name| (self.scope.get(name)).unwrap_or_else(|| [Arg::unknown(false)].into());
        let value = match operation {
            Operation::Value if matches!(name, "@" | "*") => return Ok(all(PARAMETERS)),
            Operation::Elements => return Ok(all(name)),
            Operation::Value => value,
            Operation::Required(word) => self.unsplit(word, stdin).map(|_| value)?,
            Operation::Default(word) => {
                let default = self.unsplit(word, stdin)?;
                // Whether set or not, `${TMPDIR:-/tmp}` is a temp directory.
                let is_temp = name == "TMPDIR" && self.scope.get(name).is_none();
                if is_temp || value.text().is_empty() {
                    default
                } else {
                    value
                }
            }
            Operation::Other(word) => {
                Arg::unknown(self.unsplit(word, stdin)?.downloaded || value.downloaded)
            }
        };
        Ok([value].into())
    }
}
