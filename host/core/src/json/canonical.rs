//! The JSON Canonicalization Scheme (RFC 8785).

use std::borrow::Cow;

use super::index::Marks;
use super::{JsonKind, JsonRef, string};

impl<'a> JsonRef<'a> {
    /// The RFC 8785 form. An integer beyond ±(2⁵³ − 1) has none, and is written as it stands.
    pub fn canonical(self) -> String {
        let mut out = String::with_capacity(self.text().len());
        self.write_canonical(&mut out);
        out
    }

    /// As [`Self::canonical`], without a copy if the text has that form already.
    pub(crate) fn canonical_text(self) -> Cow<'a, str> {
        match self.is_canonical() {
            true => self.text().into(),
            false => self.canonical().into(),
        }
    }

    fn is_canonical(self) -> bool {
        !self.node().marks.has(Marks::SPACED | Marks::RESPELLED)
    }

    pub(crate) fn write_canonical(self, out: &mut String) {
        if self.is_canonical() {
            return out.push_str(self.text());
        }
        match self.kind() {
            JsonKind::Null | JsonKind::Bool => out.push_str(self.text()),
            JsonKind::Number => write_number(self, out),
            JsonKind::String => string::write_canonical(self.text(), out),
            JsonKind::Array => {
                out.push('[');
                for (position, item) in self.items().enumerate() {
                    if position > 0 {
                        out.push(',');
                    }
                    item.write_canonical(out);
                }
                out.push(']');
            }
            JsonKind::Object => {
                out.push('{');
                for (position, key) in self.document.sorted_keys(self.node()).iter().enumerate() {
                    if position > 0 {
                        out.push(',');
                    }
                    self.at(*key).write_canonical(out);
                    out.push(':');
                    self.at(key + 1).write_canonical(out);
                }
                out.push('}');
            }
        }
    }
}

fn write_number(number: JsonRef<'_>, out: &mut String) {
    let value: f64 = number.text().parse().expect("checked when indexed");
    out.push_str(ryu_js::Buffer::new().format_finite(value));
}
