//! Values that are arguments of a call.

use masking::Detection;
use masking::scan::{before, byte, run_back, run_up_to};

use super::{Search, skip_closers};
use crate::extent::{Around, Value};
use crate::name::{Keyword, Name};
use crate::text::{MAX_GAP, ends_with_any, is_at, is_quote, skip_blanks};
use crate::value::{SAMPLE, Syntax};

impl Search<'_> {
    /// A string that is converted, as in `SecretStr("…")`, or a pair, as in `auth=("user", "…")`.
    pub(super) fn wrapped(&mut self, at: usize) -> Option<Detection> {
        let is_callee = |b: u8| b.is_ascii_alphabetic() || b"[]:._ ".contains(&b);
        let end = run_up_to(self.text, at, 32, is_callee);
        let callee = &self.text[at..end];
        let converts =
            callee.is_empty() || ends_with_any(callee, &["byte", "from", "new", "str", "string"]);
        (byte(self.text, end) == b'(' && converts).then(|| self.arguments(end + 1))?
    }

    /// The first argument, or the second where the first names the user.
    pub(super) fn arguments(&mut self, at: usize) -> Option<Detection> {
        let text = self.text;
        let first = Value::at(text, skip_blanks(text, at), Around::Other);
        if !first.is_quoted() {
            self.skip_chain(&first);
            return None;
        }
        let comma = skip_closers(text, first.sample.end);
        let takes_pair =
            self.name.keyword == Keyword::Auth || is_at(text, self.name.keyword_span.start, "cred");
        if takes_pair && byte(text, comma) == b',' {
            let second = Value::at(text, skip_blanks(text, comma + 1), Around::Other);
            return second
                .is_quoted()
                .then(|| self.check_as(Name::Password, &second, Syntax::NearString))?;
        }
        self.check(&first, Syntax::NearString)
    }

    /// `define("NAME", "…")` and `getenv("NAME", default="…")`.
    pub(super) fn next_argument(&mut self, at: usize) -> Option<Detection> {
        let text = self.text;
        let mut at = run_up_to(text, at, MAX_GAP, |b| b.is_ascii_whitespace());
        if is_at(text, at, "default") {
            at = run_up_to(text, at + "default".len(), 3, |b| b"=: ".contains(&b));
        }
        let lead = run_back(text, self.name.start, MAX_GAP, |b| {
            is_quote(b) || b.is_ascii_whitespace()
        });
        let opens_call = before(text, lead) == b'(';
        let has_digit = || {
            text[at..run_up_to(text, at + 1, SAMPLE, |b| !is_quote(b)).min(text.len())]
                .iter()
                .any(u8::is_ascii_digit)
        };
        // In a list that is written one item a line, the next item has nothing to do with this one.
        let is_flag = text[self.name.start] == b'-';
        if text[self.name.end..at].contains(&b'\n') && !is_flag && !opens_call {
            return None;
        }
        let is_setting = opens_call && self.name.is_capitals() && has_digit();
        self.string(
            at,
            if is_setting {
                Syntax::Setting
            } else {
                Syntax::NearString
            },
        )
    }
}
