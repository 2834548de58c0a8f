//! Makes new text from a value by replacing parts of it. The rest stays as it was written.

use std::ops::Range;

use super::{JsonKind, JsonRef, Writer};

impl JsonRef<'_> {
    /// Where this value's text lies within that of `ancestor`, from which it was reached.
    ///
    /// A repeated member shares the children of its first copy, so their places count from that copy.
    /// `ancestor` therefore must not lie above a repeated member that the way passes through.
    fn place_in(self, ancestor: Self) -> Range<usize> {
        let own = self.node().span();
        if self.id == ancestor.id {
            return 0..own.len();
        }
        let origin = ancestor.first_copy_start();
        own.start - origin..own.end - origin
    }

    fn first_copy_start(self) -> usize {
        match self.document.children(self.node(), self.kind()).first() {
            // A container's node directly precedes that of its first child.
            Some(child) => self.at(child - 1).node().span().start,
            None => self.node().span().start,
        }
    }

    /// This value's text, with each of `parts` replaced. Of parts that overlap, the outer counts,
    /// and of equal parts the first.
    pub(crate) fn splice<T: AsRef<str>>(
        self,
        parts: impl IntoIterator<Item = (Self, T)>,
    ) -> String {
        let mut parts: Vec<_> = parts
            .into_iter()
            .map(|(old, new)| (old.place_in(self), new))
            .collect();
        parts.sort_by_key(|(place, _)| place.start);
        let text = self.text();
        let mut out = String::with_capacity(text.len());
        let mut copied = 0;
        for (place, new) in parts {
            if place.start >= copied {
                out.push_str(&text[copied..place.start]);
                out.push_str(new.as_ref());
                copied = place.end;
            }
        }
        out.push_str(&text[copied..]);
        out
    }

    /// The text of `other` laid over this value: see [`super::Unparsed::merged_with`].
    pub(super) fn merge(self, other: JsonRef<'_>, depth: u8) -> String {
        if depth == 0 || self.kind() != JsonKind::Object || other.kind() != JsonKind::Object {
            return other.text().to_owned();
        }
        let mut out = Writer::with_capacity(self.text().len() + other.text().len());
        out.object(|out| {
            for (key, own) in self.members() {
                match other.get(key) {
                    Some(new) => out.key(key).literal(own.merge(new, depth - 1)),
                    None => out.key(key).literal(own.text()),
                }
            }
            for (key, new) in other.members().filter(|(key, _)| self.get(key).is_none()) {
                out.key(key).literal(new.text());
            }
        });
        out.finish()
    }

    /// This value's text with `value` at the end of `keys`. Missing objects on the way are made.
    /// `None` if the way leads through anything but objects.
    pub(crate) fn with_member(self, keys: &[&str], value: &str) -> Option<String> {
        let Some((key, rest)) = keys.split_first() else {
            return Some(value.to_owned());
        };
        if self.kind() != JsonKind::Object {
            return None;
        }
        if let Some(member) = self.get(key) {
            return Some(self.splice([(member, member.with_member(rest, value)?)]));
        }
        let unclosed = self.text()[..self.text().len() - 1].trim_ascii_end();
        let path: usize = keys.iter().map(|key| key.len() + r#"{"":}"#.len()).sum();
        let mut out = Writer::with_capacity(unclosed.len() + path + value.len());
        out.raw(unclosed);
        out.key(key).nested(rest, value);
        out.raw("}");
        Some(out.finish())
    }
}
