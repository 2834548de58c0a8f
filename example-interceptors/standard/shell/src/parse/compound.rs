//! Compound commands and functions.

use std::rc::Rc;

use super::{Parsed, Parser, ends_word};
use crate::Unread;
use crate::syntax::{Arm, Kind, List, Operation, Part, Word};

impl Parser<'_> {
    pub(super) fn compound(&mut self) -> Parsed<Option<Kind>> {
        self.skip_blanks();
        Ok(Some(if let Some(expression) = self.arithmetic()? {
            Kind::Test(vec![expression])
        } else if self.eat("(") {
            Kind::Subshell(self.list_until(")")?)
        } else if self.keyword("{") {
            Kind::Group(self.list_until("}")?)
        } else if self.keyword("if") {
            self.conditional()?
        } else if self.keyword("while") || self.keyword("until") {
            Kind::Arms(vec![Arm {
                patterns: Vec::new(),
                condition: self.list_until("do")?,
                body: self.list_until("done")?,
            }])
        } else if self.keyword("for") || self.keyword("select") {
            self.for_loop()?
        } else if self.keyword("case") {
            self.case()?
        } else if self.keyword("[[") {
            self.test()?
        } else if self.keyword("function") {
            self.skip_blanks();
            let name = self.take_until(ends_word);
            self.function(name)?
        } else {
            return Ok(None);
        }))
    }

    pub(super) fn list_until(&mut self, closer: &str) -> Parsed<List> {
        let list = self.list()?;
        if closer != ")" && !self.at_keyword(closer) {
            return Err(Unread::Syntax);
        }
        self.expect(closer)?;
        Ok(list)
    }

    pub(super) fn function(&mut self, name: &str) -> Parsed<Kind> {
        self.skip_blanks();
        if self.eat("(") {
            self.skip_blanks();
            self.expect(")")?;
        }
        self.skip_lines()?;
        let body = self.nested(Self::command)?;
        Ok(Kind::Function(name.into(), Rc::new(body)))
    }

    fn conditional(&mut self) -> Parsed<Kind> {
        let mut arms = Vec::new();
        while arms.is_empty() || self.keyword("elif") {
            arms.push(Arm {
                patterns: Vec::new(),
                condition: self.list_until("then")?,
                body: self.list()?,
            });
        }
        if self.keyword("else") {
            let body = self.list()?;
            arms.push(Arm {
                body,
                ..Arm::default()
            });
        }
        self.keyword("fi")
            .then_some(Kind::Arms(arms))
            .ok_or(Unread::Syntax)
    }

    fn for_loop(&mut self) -> Parsed<Kind> {
        self.skip_blanks();
        let (name, items) = if let Some(expression) = self.arithmetic()? {
            ("", vec![vec![Part::Arithmetic(expression)]])
        } else {
            let name = self.take_until(ends_word);
            self.skip_lines()?;
            (name, self.loop_items()?)
        };
        self.skip_blanks();
        self.eat(";");
        self.skip_lines()?;
        let body = if self.keyword("do") {
            self.list_until("done")?
        } else if self.keyword("{") {
            self.list_until("}")?
        } else {
            return Err(Unread::Syntax);
        };
        Ok(Kind::For(name.into(), items, body))
    }

    fn loop_items(&mut self) -> Parsed<Vec<Word>> {
        if !self.keyword("in") {
            return Ok(vec![vec![Part::Parameter {
                name: "@".into(),
                operation: Operation::Value,
                quoted: true,
            }]]);
        }
        let mut items = Vec::new();
        self.skip_blanks();
        while self.at_word() {
            items.push(self.word()?);
            self.skip_blanks();
        }
        Ok(items)
    }

    fn case(&mut self) -> Parsed<Kind> {
        let mut arms = vec![Arm {
            patterns: vec![self.required_word()?],
            ..Arm::default()
        }];
        self.skip_lines()?;
        self.expect("in")?;
        loop {
            self.skip_lines()?;
            if self.keyword("esac") {
                return Ok(Kind::Arms(arms));
            }
            self.eat("(");
            let mut arm = Arm::default();
            while arm.patterns.is_empty() || self.eat("|") {
                arm.patterns.push(self.required_word()?);
                self.skip_blanks();
            }
            self.expect(")")?;
            arm.body = self.list()?;
            arms.push(arm);
            self.eat_any(&[";;&", ";;", ";&"]);
        }
    }

    fn test(&mut self) -> Parsed<Kind> {
        let mut words = Vec::new();
        loop {
            self.skip_lines()?;
            if self.keyword("]]") {
                return Ok(Kind::Test(words));
            }
            if self.at_word() {
                words.push(self.word()?);
            } else if matches!(self.take_char(), "" | ";") {
                return Err(Unread::Syntax);
            }
        }
    }
}
