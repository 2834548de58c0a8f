//! To and from text and Rust values.

use std::borrow::Cow;
use std::fmt;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::value::RawValue;

use super::index::Marks;
use super::surrogates::replace_lone_surrogates;
use super::{Json, JsonError, JsonKind, JsonRef};

impl Json {
    /// The JSON form of a Rust value.
    ///
    /// # Errors
    /// If it has none, or breaks one of the rules on [`Json`].
    pub fn of(value: &(impl Serialize + ?Sized)) -> Result<Self, JsonError> {
        Self::parse(serde_json::to_string(value).map_err(|_| JsonError::Unserializable)?)
    }

    /// Reads the value into a Rust type.
    ///
    /// # Errors
    /// If it has another shape.
    pub fn decode<T: DeserializeOwned>(&self) -> serde_json::Result<T> {
        self.view().decode().or_else(|error| {
            serde_json::from_str(&replace_lone_surrogates(self.text()).ok_or(error)?)
        })
    }
}

impl<'a> JsonRef<'a> {
    /// Reads the value into a Rust type.
    ///
    /// # Errors
    /// If it has another shape.
    pub fn decode<T: Deserialize<'a>>(self) -> serde_json::Result<T> {
        serde_json::from_str(self.text())
    }

    /// The text with no whitespace between tokens, so that it fits on one line.
    pub fn compact(self) -> Cow<'a, str> {
        if !self.node().marks.has(Marks::SPACED) {
            return Cow::Borrowed(self.text());
        }
        let mut out = String::with_capacity(self.text().len());
        self.write(None, &mut out);
        Cow::Owned(out)
    }

    /// The text with one member or item on each line.
    pub fn pretty(self) -> String {
        let mut out = String::new();
        self.write(Some(0), &mut out);
        out
    }

    fn write(self, indent: Option<usize>, out: &mut String) {
        let (open, close) = match self.kind() {
            JsonKind::Array => ('[', ']'),
            JsonKind::Object => ('{', '}'),
            _ => return out.push_str(self.text()),
        };
        let new_line = |out: &mut String, indent: Option<usize>| {
            if let Some(level) = indent {
                out.push('\n');
                out.extend(std::iter::repeat_n(' ', 2 * level));
            }
        };
        let inner = indent.map(|level| level + 1);
        let children = self.document.children(self.node(), self.kind());
        out.push(open);
        for (position, id) in children.iter().enumerate() {
            if position > 0 {
                out.push(',');
            }
            new_line(out, inner);
            let mut child = self.at(*id);
            if self.kind() == JsonKind::Object {
                out.push_str(child.text());
                out.push_str(if indent.is_some() { ": " } else { ":" });
                child = self.at(id + 1);
            }
            child.write(inner, out);
        }
        new_line(out, indent.filter(|_| !children.is_empty()));
        out.push(close);
    }
}

impl From<&str> for Json {
    /// A JSON string with this text.
    fn from(text: &str) -> Self {
        Self::of(text).expect("every text has a JSON form")
    }
}

impl Serialize for JsonRef<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        // SAFETY: the text was indexed as one JSON value, and has no whitespace around it.
        #[expect(unsafe_code, reason = "the safe form would parse the text again")]
        let raw = unsafe { RawValue::from_string_unchecked(self.compact().into_owned()) };
        raw.serialize(serializer)
    }
}

impl Serialize for Json {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.view().serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Json {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text: Box<str> = Box::<RawValue>::deserialize(deserializer)?.into();
        Self::parse(text).map_err(serde::de::Error::custom)
    }
}

macro_rules! format_compactly {
    ($($trait:ident for $type:ty => |$value:ident| $view:expr;)*) => {$(
        impl fmt::$trait for $type {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                let $value = self;
                f.write_str(&$view.compact())
            }
        }
    )*};
}

format_compactly! {
    Display for Json => |json| json.view();
    Debug for Json => |json| json.view();
    Display for JsonRef<'_> => |json| json;
    Debug for JsonRef<'_> => |json| json;
}
