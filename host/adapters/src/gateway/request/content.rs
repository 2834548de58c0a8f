//! Shows several slots to interceptors as one value, and shares a rewrite of it out among them.

use hookcell::{Json, JsonKind, JsonRef};
use serde::{Serialize, Serializer};

use crate::gateway::history::{Delta, KeyBuilder};
use crate::models::fields;
use crate::models::request::Slot;

/// Stands in a block whose text a rewrite has taken away. APIs refuse an empty block.
const EMPTIED: &str = "[removed]";

/// Texts are shown as one string with a line break between them, as `replay` shows them, so that a
/// rule reads every format alike. Anything else is shown as it is, and several such in a list.
pub struct Content<'a>(Vec<&'a Slot>);

impl<'a> FromIterator<&'a Slot> for Content<'a> {
    fn from_iter<T: IntoIterator<Item = &'a Slot>>(slots: T) -> Self {
        Self(Vec::from_iter(slots))
    }
}

impl Serialize for Content<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if let [slot] = self.0[..] {
            return slot.value().serialize(serializer);
        }
        match self.texts() {
            Some(texts) => texts.join("\n").serialize(serializer),
            None => serializer.collect_seq(self.0.iter().map(|slot| slot.value())),
        }
    }
}

impl Content<'_> {
    fn texts(&self) -> Option<Vec<std::borrow::Cow<'_, str>>> {
        self.0.iter().map(|slot| slot.value().as_str()).collect()
    }

    /// The new value of each slot. `None` if `new` does not fit them.
    pub fn share_out(&self, new: JsonRef<'_>) -> Option<Vec<Json>> {
        let Some(texts) = self.texts() else {
            return match self.0[..] {
                [slot] => slot.fits(new).then(|| vec![new.to_json()]),
                _ => fitted(&self.0, new),
            };
        };
        // A transform may give its text as blocks.
        let new = fields::content(Some(new));
        let new = new.view().as_str()?;
        if texts.is_empty() {
            return new.is_empty().then(Vec::new);
        }
        let texts = Vec::from_iter(texts.iter().map(AsRef::as_ref));
        let pieces = split(&texts, &new).into_iter().zip(&texts);
        let value = |(new, old): (&str, &&str)| match new.is_empty() && !old.is_empty() {
            true => Json::from(EMPTIED),
            false => Json::from(new),
        };
        Some(pieces.map(value).collect())
    }
}

/// The items of `list`, if there is one for each slot and each fits.
pub fn fitted(slots: &[&Slot], list: JsonRef<'_>) -> Option<Vec<Json>> {
    let fits = list.kind() == JsonKind::Array
        && list.items().len() == slots.len()
        && slots
            .iter()
            .zip(list.items())
            .all(|(slot, new)| slot.fits(new));
    fits.then(|| list.items().map(JsonRef::to_json).collect())
}

/// Cuts `new`, a rewrite of `old` joined by line breaks, into as many texts. `old` is not empty.
fn split<'a>(mut old: &[&str], mut new: &'a str) -> Vec<&'a str> {
    let (mut first, mut last) = (Vec::new(), Vec::new());
    while let [text, rest @ ..] = old
        && !rest.is_empty()
        && let Some(after) = new.strip_prefix(text).and_then(|it| it.strip_prefix('\n'))
    {
        first.push(&new[..text.len()]);
        (old, new) = (rest, after);
    }
    while let [rest @ .., text] = old
        && !rest.is_empty()
        && let Some(before) = new.strip_suffix(text).and_then(|it| it.strip_suffix('\n'))
    {
        last.push(&new[before.len() + 1..]);
        (old, new) = (rest, before);
    }
    // Each text in between gets as many lines as it had, and the last gets what is left.
    for text in &old[..old.len() - 1] {
        let end = new.match_indices('\n').nth(text.matches('\n').count());
        let (own, rest) = end.map_or((new, ""), |(at, _)| (&new[..at], &new[at + 1..]));
        first.push(own);
        new = rest;
    }
    first.push(new);
    first.extend(last.into_iter().rev());
    first
}

/// Adds the values of `slots` to a key. How a string is escaped does not count.
pub fn identify<'a>(key: KeyBuilder, slots: impl IntoIterator<Item = &'a Slot>) -> KeyBuilder {
    slots
        .into_iter()
        .fold(key, |key, slot| match slot.value().as_str() {
            Some(text) => key.with("text").with(&*text),
            None => key.with("data").with(&*slot.line()),
        })
}

/// The values of `slots`, one on each line.
fn lines<'a>(slots: impl IntoIterator<Item = &'a Slot>) -> String {
    Vec::from_iter(slots.into_iter().map(Slot::line)).join("\n")
}

/// What gives `slots` the values `new`. `None` if they have them.
pub fn delta(slots: &[&Slot], new: &[Json]) -> Option<Delta> {
    let is_same = |(slot, new): (&&Slot, &Json)| slot.value() == new.view();
    if slots.iter().zip(new).all(is_same) {
        return None;
    }
    let new = Vec::from_iter(new.iter().map(Json::to_string)).join("\n");
    Some(Delta::between(&lines(slots.iter().copied()), &new))
}

/// Rewrites `slots`. `None` if `delta` was not made for them.
pub fn apply(delta: &Delta, slots: Vec<&mut Slot>) -> Option<()> {
    let new = delta.apply(&lines(slots.iter().map(|slot| &**slot)))?;
    let mut new = new.split('\n');
    for slot in slots {
        let value = Json::parse_lossy(new.next()?).ok();
        slot.set(value.filter(|value| slot.fits(value.view()))?);
    }
    Some(())
}

#[cfg(test)]
mod tests {
    use super::split;

    #[test]
    fn each_block_gets_its_own_share_of_a_rewrite() {
        let old = ["a", "b\nkey", "c", "key\nd", "e"];
        for expected in [
            ["a", "b\n*", "c", "*\nd", "e"],
            ["a", "*", "c", "key\nd", "e"],
            ["a", "b\nkey", "c", "key\nd", "e\n\nnotice"],
        ] {
            assert_eq!(split(&old, &expected.join("\n")), expected);
        }
        assert_eq!(split(&["a", "b", "c"], "*"), ["*", "", ""]);
    }
}
