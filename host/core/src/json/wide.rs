//! Integers beyond ±(2⁵³ − 1), which adapters show to interceptors as decimal strings (§4.4).

use std::collections::HashSet;

use super::{Json, JsonKind, JsonRef};

impl JsonRef<'_> {
    /// Whether this is or holds an integer beyond ±(2⁵³ − 1).
    pub fn has_wide_integer(self) -> bool {
        self.node().wide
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
        Self::parse(self.text()).expect("it was parsed before")
    }

    fn edited(&self, parts: Vec<(JsonRef<'_>, String)>) -> Self {
        if parts.is_empty() {
            return self.clone();
        }
        Self::parse(self.view().splice(parts)).expect("only scalars were exchanged")
    }
}
