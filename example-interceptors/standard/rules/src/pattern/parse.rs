//! Parses RE2's syntax. Only whether a pattern matches is ever asked, so groups capture nothing
//! and greediness is ignored.

use regex_syntax::hir::{Class, ClassUnicode, Dot, Hir, Look, Repetition};

use crate::error::{Error, Result};
use crate::pattern::class;
use crate::pattern::input::Input;

/// A pattern's size is its length plus the ranges of characters that it has once its repetitions
/// are written out. This bounds the memory that compiling takes, and leaves room for `\pL{255}`.
pub const MAX_SIZE: usize = 200_000;
/// RE2's limit, which also holds for the product of nested counts.
const MAX_COUNT: u32 = 1000;
/// Parsing and compiling recurse.
const MAX_DEPTH: usize = 250;

const BAD_GROUP: Error = Error::Pattern("a `(?` that RE2 lacks, such as a look-around");
const BAD_COUNT: Error = Error::Pattern("a count that runs backwards or passes 1,000");

/// Gives the pattern and its size.
pub fn parse(source: &str) -> Result<(Hir, usize)> {
    let mut parser = Parser {
        input: Input(source),
        size: 0,
    };
    parser.grow(source.len())?;
    let whole = parser.alternatives(Flags::default(), 0)?;
    Ok((whole.syntax, parser.size))
}

#[derive(Clone, Copy, Default)]
struct Flags {
    fold: bool,
    multi_line: bool,
    dot_matches_newline: bool,
}

/// What a repetition operator applies to.
struct Part {
    syntax: Hir,
    size: usize,
    /// The largest product of nested counts inside.
    count: u32,
}

impl Part {
    fn join(parts: Vec<Self>, join: fn(Vec<Hir>) -> Hir) -> Self {
        Self {
            size: parts.iter().map(|part| part.size).sum::<usize>().max(1),
            count: parts.iter().map(|part| part.count).max().unwrap_or(1),
            syntax: join(parts.into_iter().map(|part| part.syntax).collect()),
        }
    }
}

struct Parser<'a> {
    input: Input<'a>,
    size: usize,
}

impl Parser<'_> {
    fn grow(&mut self, by: usize) -> Result<()> {
        self.size = self.size.saturating_add(by);
        if self.size > MAX_SIZE {
            return Err(Error::Pattern("too many parts; use smaller counts"));
        }
        Ok(())
    }

    /// Reads to the end of the group that is open, or at depth 0 to the end of the pattern.
    fn alternatives(&mut self, mut flags: Flags, depth: usize) -> Result<Part> {
        if depth > MAX_DEPTH {
            return Err(Error::Pattern("groups that are nested too deeply"));
        }
        let (mut branches, mut parts) = (Vec::new(), Vec::new());
        loop {
            if self.input.0.is_empty() || self.input.0.starts_with(')') {
                if self.input.eat(")") != (depth > 0) {
                    return Err(Error::Pattern("a parenthesis without its partner"));
                }
                branches.push(Part::join(parts, Hir::concat));
                return Ok(Part::join(branches, Hir::alternation));
            } else if self.input.eat("|") {
                branches.push(Part::join(std::mem::take(&mut parts), Hir::concat));
            } else if let Some(bounds) = self.bounds() {
                let part = parts.pop().ok_or(Error::Pattern("nothing to repeat"))?;
                parts.push(self.repeat(part, bounds)?);
            } else if self.input.eat("(") {
                if let Some(inner) = self.group_start(&mut flags)? {
                    parts.push(self.alternatives(inner, depth + 1)?);
                }
            } else if self.input.eat(r"\Q") {
                let quoted = self.input.until(r"\E");
                let quoted = quoted.unwrap_or_else(|| std::mem::take(&mut self.input.0));
                for literal in quoted.chars() {
                    parts.push(self.class(class::range(literal, literal, flags.fold))?);
                }
            } else {
                parts.push(self.atom(flags)?);
            }
        }
    }

    /// Reads a repetition operator, if one comes next. Any other `{` stands for itself.
    fn bounds(&mut self) -> Option<(u32, Option<u32>)> {
        let mut ahead = Input(self.input.0);
        let bounds = match ahead.next_char()? {
            '*' => (0, None),
            '+' => (1, None),
            '?' => (0, Some(1)),
            '{' => {
                let min = count(&mut ahead)?;
                let max = match ahead.eat(",") {
                    true if ahead.0.starts_with('}') => None,
                    true => Some(count(&mut ahead)?),
                    false => Some(min),
                };
                ahead.eat("}").then_some((min, max))?
            }
            _ => return None,
        };
        ahead.eat("?");
        self.input.0 = ahead.0;
        Some(bounds)
    }

    fn repeat(&mut self, part: Part, (min, max): (u32, Option<u32>)) -> Result<Part> {
        if self.bounds().is_some() {
            return Err(Error::Pattern("two repetition operators in a row"));
        }
        let copies = max.unwrap_or(min).max(1);
        let count = part.count.saturating_mul(copies);
        if count > MAX_COUNT || max.is_some_and(|max| max < min) {
            return Err(BAD_COUNT);
        }
        let size = (part.size + 1) * copies as usize;
        self.grow(size - part.size)?;
        let syntax = Hir::repetition(Repetition {
            min,
            max,
            greedy: true,
            sub: Box::new(part.syntax),
        });
        Ok(Part {
            syntax,
            size,
            count,
        })
    }

    /// Reads what follows a `(`, and gives the flags inside the group. `(?i)` opens no group, and
    /// changes `outer` instead.
    fn group_start(&mut self, outer: &mut Flags) -> Result<Option<Flags>> {
        let mut flags = *outer;
        if !self.input.eat("?") {
            return Ok(Some(flags));
        }
        if self.input.eat("P<") || self.input.eat("<") {
            let name = self.input.until(">").unwrap_or_default();
            let valid = !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || c == '_');
            return valid.then_some(Some(flags)).ok_or(BAD_GROUP);
        }
        let (mut on, mut previous) = (true, '?');
        loop {
            let next = self.input.next_char().ok_or(BAD_GROUP)?;
            match next {
                'i' => flags.fold = on,
                'm' => flags.multi_line = on,
                's' => flags.dot_matches_newline = on,
                'U' => {}
                '-' if on => on = false,
                ':' if previous != '-' => return Ok(Some(flags)),
                ')' if previous != '-' => {
                    *outer = flags;
                    return Ok(None);
                }
                _ => return Err(BAD_GROUP),
            }
            previous = next;
        }
    }

    fn atom(&mut self, flags: Flags) -> Result<Part> {
        let (start, end) = match flags.multi_line {
            true => (Look::StartLF, Look::EndLF),
            false => (Look::Start, Look::End),
        };
        let looks = [
            ("^", start),
            ("$", end),
            (r"\A", Look::Start),
            (r"\z", Look::End),
            (r"\b", Look::WordAscii),
            (r"\B", Look::WordAsciiNegate),
        ];
        if let Some((_, look)) = looks.into_iter().find(|look| self.input.eat(look.0)) {
            return self.leaf(Hir::look(look), 1);
        }
        if self.input.eat(".") {
            let dot = match flags.dot_matches_newline {
                true => Dot::AnyChar,
                false => Dot::AnyCharExceptLF,
            };
            return self.leaf(Hir::dot(dot), 2 + WIDE);
        }
        let class = if self.input.eat("[") {
            class::bracketed(&mut self.input, flags.fold)?
        } else if let Some(class) = class::escaped(&mut self.input, flags.fold)? {
            class
        } else {
            let literal = self.input.literal()?;
            class::range(literal, literal, flags.fold)
        };
        self.class(class)
    }

    fn class(&mut self, class: ClassUnicode) -> Result<Part> {
        let size = class.ranges().len().max(1) + if class.is_ascii() { 0 } else { WIDE };
        self.leaf(Hir::class(Class::Unicode(class)), size)
    }

    fn leaf(&mut self, syntax: Hir, size: usize) -> Result<Part> {
        self.grow(size)?;
        let count = 1;
        Ok(Part {
            syntax,
            size,
            count,
        })
    }
}

/// What a class adds to the size if it reaches beyond ASCII, where a range becomes several in UTF-8.
const WIDE: usize = 8;

/// Reads a number with no leading zero.
fn count(input: &mut Input) -> Option<u32> {
    let length = input.0.bytes().take_while(u8::is_ascii_digit).count();
    let (digits, rest) = input.0.split_at(length);
    input.0 = rest;
    let valid = digits == "0" || digits.starts_with(|first| first != '0');
    valid.then(|| digits.parse().unwrap_or(u32::MAX))
}
