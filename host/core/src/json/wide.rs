//! Integers beyond ±(2⁵³ − 1), which adapters show to interceptors as decimal strings (§4.4).

use std::collections::HashSet;

use super::index::{MAX_SAFE_INTEGER, Marks};
use super::{Json, JsonKind, JsonRef};

/// Whether JSON text may hold a wide integer. It is far cheaper than a parse, and errs only toward
/// yes: a string can hold text that looks like a list of long numbers.
pub(super) fn may_hold_wide_integer(text: &str) -> bool {
    let (bytes, shortest) = (text.as_bytes(), MAX_SAFE_INTEGER.len());
    let digits = |byte: &&u8| byte.is_ascii_digit();
    // A run of that many digits cannot fall between two probes that are that far apart.
    let mut probe = shortest - 1;
    while probe < bytes.len() {
        if bytes[probe].is_ascii_digit() {
            let start = probe - bytes[..probe].iter().rev().take_while(digits).count();
            probe += bytes[probe..].iter().take_while(digits).count();
            if probe - start >= shortest && is_whole_value(&bytes[..start], &bytes[probe..]) {
                return true;
            }
        }
        probe += shortest;
    }
    false
}

/// Whether digits between these texts are a number, and not a fraction or a part of a word.
fn is_whole_value(before: &[u8], after: &[u8]) -> bool {
    let before = before.strip_suffix(b"-").unwrap_or(before);
    matches!(before.trim_ascii_end(), [] | [.., b':' | b',' | b'['])
        && matches!(after.trim_ascii_start(), [] | [b',' | b']' | b'}', ..])
}

impl JsonRef<'_> {
    /// Whether this is or holds an integer beyond ±(2⁵³ − 1).
    pub fn has_wide_integer(self) -> bool {
        self.node().marks.has(Marks::WIDE)
    }

    fn collect_wide(self, found: &mut Vec<Self>) {
        if self.kind() == JsonKind::Number {
            found.push(self);
        }
        let children = self.items().chain(self.members().map(|(_, value)| value));
        for child in children.filter(|child| child.has_wide_integer()) {
            child.collect_wide(found);
        }
    }

    fn wide_integers(self) -> Vec<Self> {
        let mut found = Vec::new();
        if self.has_wide_integer() {
            self.collect_wide(&mut found);
        }
        found
    }

    /// Finds the strings that stand for one of `literals`. `before` is what was in this place.
    fn collect_quoted(
        self,
        before: Option<JsonRef<'_>>,
        literals: &HashSet<&str>,
        found: &mut Vec<(Self, String)>,
    ) {
        if let Some(text) = self.as_str() {
            let always_a_string = before.is_some_and(|before| before == self);
            if !always_a_string && literals.contains(&*text) {
                found.push((self, text.into_owned()));
            }
        }
        for (index, item) in self.items().enumerate() {
            item.collect_quoted(before.and_then(|b| b.item(index)), literals, found);
        }
        for (key, value) in self.members() {
            value.collect_quoted(before.and_then(|b| b.get(key)), literals, found);
        }
    }
}

impl Json {
    /// This value with each integer beyond ±(2⁵³ − 1) written as a decimal string.
    #[doc(hidden)]
    pub fn quote_wide_integers(&self) -> Self {
        if !self.view().has_wide_integer() {
            return self.clone();
        }
        let plain = self.unshared();
        let wide = plain.view().wide_integers();
        plain.edited(
            wide.into_iter()
                .map(|number| (number, format!("\"{}\"", number.text())))
                .collect(),
        )
    }

    /// Undoes [`Self::quote_wide_integers`] on a value that a transform has made from the quoted
    /// form of `original`.
    #[doc(hidden)]
    pub fn restore_wide_integers(&self, original: &Self) -> Self {
        let wide = original.view().wide_integers();
        let literals: HashSet<&str> = wide.into_iter().map(JsonRef::text).collect();
        if literals.is_empty() {
            return self.clone();
        }
        let (plain, mut quoted) = (self.unshared(), Vec::new());
        plain
            .view()
            .collect_quoted(Some(original.view()), &literals, &mut quoted);
        plain.edited(quoted)
    }

    /// A copy in which no two members share children, so that an edit can go anywhere.
    fn unshared(&self) -> Self {
        Self::parse_lossy(self.text()).expect("it was parsed before")
    }

    fn edited(&self, parts: Vec<(JsonRef<'_>, String)>) -> Self {
        if parts.is_empty() {
            return self.clone();
        }
        Self::parse_lossy(self.view().splice(parts)).expect("only scalars were exchanged")
    }
}
