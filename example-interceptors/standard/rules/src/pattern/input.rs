//! Reads a pattern's characters and the escapes that stand for one.

use crate::error::{Error, Result};

const BAD_ESCAPE: Error = Error::Pattern("an escape that RE2 lacks, or that names no character");

/// The text that is still to be read.
pub struct Input<'a>(pub &'a str);

impl<'a> Input<'a> {
    pub fn eat(&mut self, prefix: &str) -> bool {
        let rest = self.0.strip_prefix(prefix);
        self.0 = rest.unwrap_or(self.0);
        rest.is_some()
    }

    pub fn next_char(&mut self) -> Option<char> {
        let next = self.0.chars().next()?;
        self.0 = &self.0[next.len_utf8()..];
        Some(next)
    }

    /// Reads past the next `end`, if there is one, and gives what came before it.
    pub fn until(&mut self, end: &str) -> Option<&'a str> {
        let (before, after) = self.0.split_once(end)?;
        self.0 = after;
        Some(before)
    }

    /// Reads one character, which may be escaped.
    pub fn literal(&mut self) -> Result<char> {
        match self.next_char() {
            Some('\\') => self.escape().ok_or(BAD_ESCAPE),
            Some(plain) => Ok(plain),
            None => Err(Error::Pattern("a `[` that is not closed")),
        }
    }

    fn escape(&mut self) -> Option<char> {
        let is_octal = |byte: &u8| matches!(byte, b'0'..=b'7');
        let octal = self.0.bytes().take(3).take_while(is_octal).count();
        // One digit other than 0 would be a backreference.
        if octal > 1 || self.0.starts_with('0') {
            return code_point(self.take(octal)?, 8);
        }
        match self.next_char()? {
            'x' if self.eat("{") => code_point(self.until("}")?, 16),
            'x' => code_point(self.take(2)?, 16),
            'a' => Some('\x07'),
            'f' => Some('\x0c'),
            'n' => Some('\n'),
            'r' => Some('\r'),
            't' => Some('\t'),
            'v' => Some('\x0b'),
            other => (other.is_ascii() && !other.is_ascii_alphanumeric()).then_some(other),
        }
    }

    fn take(&mut self, bytes: usize) -> Option<&'a str> {
        let (taken, rest) = self.0.split_at_checked(bytes)?;
        self.0 = rest;
        Some(taken)
    }
}

fn code_point(digits: &str, radix: u32) -> Option<char> {
    let number = u32::from_str_radix(digits, radix).ok();
    char::from_u32(number.filter(|_| !digits.starts_with('+'))?)
}
