//! Words with parts that are known only at run time, such as `feat/$NAME`.
//!
//! A question about one is answered if its known parts settle it. Otherwise it gives
//! [`Error::Unreadable`], which `&&`, `||`, `exists` and `all` pass on unless another operand decides.

use shell::UNKNOWN;

use crate::error::{Error, Result};
use crate::text::Text;
use crate::value::Value;

/// The value of an argument's text, in which [`UNKNOWN`] stands for each part that is not known.
pub fn of(text: &str) -> Value {
    let text = Text::from(text.to_owned());
    if text.contains(UNKNOWN) {
        Value::Unknown(text)
    } else {
        Value::String(text)
    }
}

/// Stands for any number of words or commands.
pub fn anything() -> Value {
    of(UNKNOWN.encode_utf8(&mut [0; 4]))
}

/// Whether the value may turn out to be no item of its list, or several.
pub fn is_any_number(value: &Value) -> bool {
    matches!(value, Value::Unknown(text) if text.starts_with(UNKNOWN))
}

/// The known text before the first unknown part and after the last, if there is such a part.
fn ends(word: &str) -> Option<(&str, &str)> {
    Some((word.split_once(UNKNOWN)?.0, word.rsplit_once(UNKNOWN)?.1))
}

/// Whether `word` has unknown parts, and may turn out to be `text`.
pub fn may_be(word: &str, text: &str) -> bool {
    ends(word).is_some_and(|(start, end)| {
        let rest = text.strip_prefix(start);
        rest.is_some_and(|rest| rest.ends_with(end))
    })
}

pub fn equals(word: &str, other: &Value) -> Result<bool> {
    match other {
        Value::String(text) => settled(false, may_be(word, text)),
        _ => Err(Error::Unreadable),
    }
}

pub fn starts_with(word: &str, text: &str) -> Result<bool> {
    let (start, _) = ends(word).unwrap_or_default();
    settled(start.starts_with(text), text.starts_with(start))
}

pub fn ends_with(word: &str, text: &str) -> Result<bool> {
    let (_, end) = ends(word).unwrap_or_default();
    settled(end.ends_with(text), text.ends_with(end))
}

pub fn contains(word: &str, text: &str) -> Result<bool> {
    settled(word.split(UNKNOWN).any(|part| part.contains(text)), true)
}

fn settled(is_certain: bool, is_possible: bool) -> Result<bool> {
    if is_possible && !is_certain {
        return Err(Error::Unreadable);
    }
    Ok(is_certain)
}
