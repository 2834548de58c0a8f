//! Values given to secret-looking names, in the syntax of settings, code, markup and prose.

mod arguments;
mod fields;
mod operator;

use std::ops::Range;

use masking::Detection;
use masking::scan::{before, byte, run_back, run_up_to};

use crate::extent::{Around, Value, skip_scheme};
use crate::name::{Keyword, Name, Written};
use crate::text::{MAX_GAP, ends_with_any, holds_any, is_at, is_blank, is_quote, skip_blanks};
use crate::value::{MIN_LENGTH, SAMPLE, Secret, Syntax, is_guid, is_minified, judge};

use operator::Operator;

pub const KIND: &str = "credential";

/// A value that is all of `text`, under a member's key.
#[inline(never)]
pub fn find_member(key: &[u8], text: &[u8]) -> Option<Detection> {
    // The name of a type, such as `AWS::IAM::AccessKey`, is no name of a secret.
    let written = Written::whole(key).filter(|name| !key[..name.start].ends_with(b"::"))?;
    let start = skip_scheme(text, 0);
    let secret = judge(written.meaning()?, Syntax::Member, &text[start..])?;
    detection(&written, secret, text, start..text.trim_ascii_end().len())
}

fn detection(name: &Written, secret: Secret, text: &[u8], span: Range<usize>) -> Option<Detection> {
    // Programs call many of their own handles a token.
    let is_handle = name.keyword == Keyword::Token
        && is_guid(&text[span.clone()])
        && !name.is_capitals()
        && !holds_any(name.bytes(), &["access", "api", "auth", "refresh"]);
    (!name.is_noise()).then(|| Detection {
        span,
        kind: KIND,
        likely_real: secret == Secret::Likely && !name.says_made_up() && !is_handle,
    })
}

/// Looks for the value of one name. Returns where the search for names goes on.
#[inline(never)]
pub fn find(name: &Written, found: &mut Vec<Detection>) -> usize {
    let mut search = Search {
        name,
        text: name.text,
        resume: name.end,
    };
    if let Some(detection) = search.after_name().or_else(|| search.before_name()) {
        search.resume = search.resume.max(detection.span.end);
        found.push(detection);
    }
    search.resume
}

struct Search<'a> {
    name: &'a Written<'a>,
    text: &'a [u8],
    resume: usize,
}

impl Search<'_> {
    fn after_name(&mut self) -> Option<Detection> {
        let (text, end) = (self.text, self.name.end);
        let closed = skip_closers(text, end);
        let at = skip_blanks(text, closed);
        // After a flag and a space, even an operator is the start of the value.
        if at > end && closed == end && byte(text, at + 1) > b' ' && text[self.name.start] == b'-' {
            return (!is_at(text, at, "--"))
                .then(|| self.given(at, Syntax::Setting, Syntax::Bare))?;
        }
        if let Some((operator, after)) = Operator::at(text, at) {
            return self.after_operator(operator, at, after);
        }
        if let Some((at, is_element)) = fields::value_of(self.name, at) {
            return if is_element {
                self.element(at)
            } else {
                self.given(at, Syntax::Member, Syntax::Bare)
            };
        }
        match byte(text, at) {
            b'>' => self.element(at + 1),
            b'(' => self.arguments(at + 1),
            b',' if is_quote(byte(text, end)) => self.next_argument(at + 1),
            b',' if !is_blank(byte(text, at + 1)) => self.near(at + 1),
            b'|' => self.near(skip_blanks(text, at + 1)),
            _ if at > closed => self.after_space(at),
            _ => None,
        }
    }

    fn after_operator(
        &mut self,
        operator: Operator,
        sign: usize,
        after: usize,
    ) -> Option<Detection> {
        let text = self.text;
        let start = operator::value_start(text, after);
        match operator {
            Operator::Compare | Operator::Default => self.string(start, Syntax::Member),
            // A part of an ARN or a URN, or an image and its tag.
            Operator::Colon
                if start == self.name.end + 1
                    && b":/".contains(&before(text, self.name.start))
                    && !is_quote(byte(text, start)) =>
            {
                None
            }
            Operator::Colon if text[..self.name.start].ends_with(b"::") => None,
            Operator::Colon => match operator::after_type(text, start) {
                // Without a space the `=` may be part of a generated password.
                Some(at)
                    if is_blank(before(text, at))
                        && text[start..at].trim_ascii_end().ends_with(b" =") =>
                {
                    self.given(at, Syntax::Setting, Syntax::NearWord)
                        .or_else(|| self.wrapped(at))
                }
                at => self
                    .given(start, Syntax::Member, Syntax::Bare)
                    .or_else(|| self.typed(at?)),
            },
            Operator::Equals if (sign, start) == (self.name.end, after) => self.tight(start),
            Operator::Equals => self
                .given(start, Syntax::Setting, Syntax::Bare)
                .or_else(|| self.wrapped(start)),
        }
    }

    /// `name=value` without spaces: the form of the shell, of queries and of connection strings,
    /// where a bare word is no variable, but also of keyword arguments, where it is.
    fn tight(&mut self, at: usize) -> Option<Detection> {
        let (text, start) = (self.text, self.name.start);
        let lead = run_back(text, start, MAX_GAP, is_blank);
        let around = match before(text, start) {
            b'?' | b'&' => Around::Query,
            _ if (matches!(before(text, lead), 0 | b'\n')
                || ends_with_any(&text[..lead], &["export"]))
                && self.name.is_capitals() =>
            {
                Around::Line
            }
            _ => Around::Other,
        };
        let value = Value::at(text, at, around);
        let is_data = around != Around::Other
            || text[start] == b'-'
            || text[start].is_ascii_uppercase() && before(text, start) != b'.';
        let syntax = if is_data || value.is_quoted() {
            Syntax::Setting
        } else {
            Syntax::Bare
        };
        self.check(&value, syntax).or_else(|| self.wrapped(at))
    }

    /// A tag with attributes, a directive, a typed declaration in Go, or a sentence.
    fn after_space(&mut self, at: usize) -> Option<Detection> {
        let (text, start) = (self.text, self.name.start);

        let prefix = run_back(text, start, 16, |b| b.is_ascii_alphanumeric() || b == b':');
        if before(text, prefix) == b'<' {
            let end = run_up_to(text, at, MAX_GAP, |b| b != b'>' && b != b'<');
            return (byte(text, end) == b'>').then(|| self.element(end + 1))?;
        }
        if operator::starts_type(text, at)
            && let Some(start) = operator::after_type(text, at)
        {
            return self.typed(start);
        }
        if is_at(text, at, "for ") {
            let owner = run_up_to(text, at + "for ".len(), MAX_GAP, |b| b > b' ' && b != b':');
            let sign = skip_blanks(text, owner);
            let link = [":", "=", "is "]
                .into_iter()
                .find(|link| is_at(text, sign, link))?;
            return self.near(skip_blanks(text, sign + link.len()));
        }
        if is_at(text, at, "is ") || is_at(text, at, "is: ") {
            return self.near(skip_blanks(text, at + 3));
        }
        let value = Value::at(text, at, Around::Other);
        // SQL's `PASSWORD '…'`, `#define`, and directives that end in a semicolon.
        let is_statement = value.is_quoted()
            && (self.name.is_capitals() || byte(text, value.sample.end + 1) == b';');
        self.check(
            &value,
            if is_statement {
                Syntax::Member
            } else {
                near(&value)
            },
        )
    }

    fn typed(&mut self, at: usize) -> Option<Detection> {
        self.string(at, Syntax::Setting)
            .or_else(|| self.wrapped(at))
    }

    /// `"…" == password`, or a field that comes before that of the name.
    fn before_name(&mut self) -> Option<Detection> {
        let text = self.text;
        if let Some(at) = fields::earlier_value_of(self.name) {
            return self.given(at, Syntax::Member, Syntax::Bare);
        }
        let sign = run_back(text, self.name.start, 2, is_blank);
        if !text[..sign].ends_with(b"==") && !text[..sign].ends_with(b"!=") {
            return None;
        }
        let closing = run_back(text, sign, 5, |b| b"=! ".contains(&b)).checked_sub(1)?;
        let quote = Some(text[closing]).filter(|&b| is_quote(b))?;
        let start = run_back(text, closing, SAMPLE, |b| b != quote && b > b' ');
        (before(text, start) == quote).then(|| self.string(start - 1, Syntax::NearString))?
    }

    fn element(&mut self, at: usize) -> Option<Detection> {
        let value = Value::in_element(self.text, at);
        let after = run_up_to(self.text, value.sample.end, MAX_GAP, |b| {
            b.is_ascii_whitespace()
        });
        let is_closed = is_at(self.text, after, "</") || is_at(self.text, after, "]]>");
        if is_closed || value.sample.len() == SAMPLE {
            self.check(
                &value,
                if is_closed {
                    Syntax::Member
                } else {
                    Syntax::NearWord
                },
            )
        } else {
            None
        }
    }

    fn near(&mut self, at: usize) -> Option<Detection> {
        let value = Value::at(self.text, at, Around::Other);
        self.check(&value, near(&value))
    }

    fn given(&mut self, at: usize, quoted: Syntax, unquoted: Syntax) -> Option<Detection> {
        let value = Value::at(self.text, at, Around::Other);
        self.check(&value, if value.is_quoted() { quoted } else { unquoted })
    }

    fn string(&mut self, at: usize, syntax: Syntax) -> Option<Detection> {
        let may_open = (at..at + 3).any(|at| is_quote(byte(self.text, at)));
        let value = may_open.then(|| Value::at(self.text, at, Around::Other))?;
        value.is_quoted().then(|| self.check(&value, syntax))?
    }

    fn check(&mut self, value: &Value, syntax: Syntax) -> Option<Detection> {
        if value.sample.len() < MIN_LENGTH {
            return None;
        }
        self.skip_chain(value);
        self.check_as(self.name.meaning()?, value, syntax)
    }

    fn check_as(&mut self, name: Name, value: &Value, syntax: Syntax) -> Option<Detection> {
        let sample = &self.text[value.sample.clone()];
        // A commit's subject may end in "token", and its hash follow.
        if syntax == Syntax::NearWord
            && name != Name::Password
            && self.name.bytes().iter().all(u8::is_ascii_lowercase)
            && sample.iter().all(u8::is_ascii_hexdigit)
        {
            return None;
        }
        let secret = judge(name, syntax, sample)?;
        // Minified code has no spaces around its signs.
        let is_dense = syntax == Syntax::Bare && !is_blank(before(self.text, value.sample.start));
        if is_dense && is_minified(sample) {
            return None;
        }
        let ends_expression = b",)".contains(&byte(self.text, value.sample.end));
        if syntax == Syntax::Bare && secret == Secret::Possible && ends_expression {
            return None;
        }
        let span = value.whole(self.text);
        self.resume = self.resume.max(span.end);
        detection(self.name, secret, self.text, span)
    }

    /// A value that is no secret is searched for names in turn. In a chain such as `key=key=key=`
    /// that would read each byte many times, so only its last links are.
    fn skip_chain(&mut self, value: &Value) {
        const LINKS: usize = 6;
        let sample = &self.text[value.sample.clone()];
        if sample.len() + 4 >= SAMPLE && !value.is_quoted() {
            let signs = sample
                .iter()
                .filter(|b| matches!(b, b'=' | b':' | b'(' | b',' | b'|' | b'>'));
            if signs.count() > LINKS {
                self.resume = self.resume.max(value.sample.end - SAMPLE / 4);
            }
        }
    }
}

fn near(value: &Value) -> Syntax {
    if value.is_quoted() {
        Syntax::NearString
    } else {
        Syntax::NearWord
    }
}

/// Past what closes a name: quotes, an index or a size in brackets, and Markdown's bold.
fn skip_closers(text: &[u8], end: usize) -> usize {
    let mut at = run_up_to(text, end, 8, |b| is_quote(b) || b == b']' || b == b'*');
    if byte(text, at) == b'[' {
        let close = run_up_to(text, at + 1, 8, |b| b.is_ascii_digit());
        at = if byte(text, close) == b']' {
            close + 1
        } else {
            at
        };
    }
    at
}
