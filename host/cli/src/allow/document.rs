//! Edits the exemptions, interceptors and keys in a policy, and keeps the rest as its author wrote it.

use std::fmt;

use anyhow::{Context, Result, bail};
use toml_edit::{Array, DocumentMut, InlineTable, Item, RawString, Table, TableLike, Value};

use super::exemption::Exemption;

const INTERCEPTOR: &str = "interceptor";
const SETTINGS: &str = "settings";
const EXEMPTION: &str = "exemption";
const GUARD: &str = "guard";
const BYTE_ORDER_MARK: &str = "\u{feff}";

#[derive(Clone)]
pub struct Document {
    toml: DocumentMut,
    /// `toml_edit` keeps neither of these.
    has_mark: bool,
    has_crlf: bool,
}

impl Document {
    pub fn parse(text: &str) -> Result<Self> {
        let bare = text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(text);
        Ok(Self {
            toml: bare.replace("\r\n", "\n").parse()?,
            has_mark: bare.len() < text.len(),
            has_crlf: text.contains("\r\n"),
        })
    }

    /// Each exemption once, with the names of the guards that have it.
    pub fn exemptions(&self) -> Vec<(Exemption, Vec<String>)> {
        let mut all: Vec<(Exemption, Vec<String>)> = Vec::new();
        let mut note = |name: &str, one: Exemption| match all
            .iter_mut()
            .find(|(known, _)| known.is_same(&one))
        {
            Some((_, guards)) => guards.push(name.to_owned()),
            None => all.push((one, vec![name.to_owned()])),
        };
        for (name, one) in self.exemptions_for_all_layers() {
            note(name, one);
        }
        for guard in tables(self.toml.get(INTERCEPTOR)) {
            let Some(builtin) = builtin(guard) else {
                continue;
            };
            let name = guard.get("name").and_then(Item::as_str).unwrap_or(builtin);
            let list = guard.get(SETTINGS).and_then(|all| all.get(EXEMPTION));
            for one in tables(list).into_iter().filter_map(Exemption::read) {
                note(name, one);
            }
        }
        all
    }

    /// Those at the top level, each with the name of its guard.
    fn exemptions_for_all_layers(&self) -> impl Iterator<Item = (&str, Exemption)> {
        let entries = tables(self.toml.get(EXEMPTION)).into_iter();
        entries.filter_map(|entry| Some((entry.get(GUARD)?.as_str()?, Exemption::read(entry)?)))
    }

    /// Adds an exemption at the top level, from where it reaches the guards called `guard` in higher
    /// layers too. Returns the entry, or `None` if it was there already.
    pub fn add_for_all_layers(
        &mut self,
        guard: &str,
        exemption: &Exemption,
    ) -> Result<Option<InlineTable>> {
        let is_it = |(name, one): (&str, Exemption)| name == guard && one.is_same(exemption);
        if self.exemptions_for_all_layers().any(is_it) {
            return Ok(None);
        }
        let mut entry = InlineTable::from_iter([(GUARD, guard)]);
        entry.extend(exemption.to_toml());
        add_to(self.toml.as_item_mut(), entry.clone())?;
        Ok(Some(entry))
    }

    /// Gives the interceptor at `index` one more exemption, in the style of those that it has.
    pub fn add(&mut self, index: usize, exemption: &Exemption) -> Result<()> {
        let guard = (self.toml.get_mut(INTERCEPTOR)).and_then(|all| all.get_mut(index));
        let guard = guard.context("its guards come from a host declaration: edit that")?;
        if guard.get(SETTINGS).is_none() {
            let mut dotted = Table::new();
            dotted.set_dotted(true);
            insert(guard, SETTINGS, Item::Table(dotted))?;
        }
        add_to(&mut guard[SETTINGS], exemption.to_toml())
    }

    /// Lists one more interceptor, after the others.
    pub fn add_interceptor(&mut self, table: Table) -> Result<()> {
        match self.toml.get_mut(INTERCEPTOR).and_then(Item::as_array_mut) {
            Some(list) => push(list, table.into_inline_table().into()),
            None => self.append(&format!("[[{INTERCEPTOR}]]"), table)?,
        }
        Ok(())
    }

    /// Adds a file to `trust.keys`.
    pub fn add_trusted_key(&mut self, path: &str) -> Result<()> {
        let keys = Item::from(Array::from_iter([path]));
        let Some(trust) = self.toml.get_mut("trust") else {
            return self.append("[trust]", Table::from_iter([("keys", keys)]));
        };
        let listed = trust.as_table_like_mut().and_then(|it| it.get_mut("keys"));
        match listed.and_then(Item::as_array_mut) {
            Some(list) if list.to_string().contains('\n') => push(list, path.into()),
            Some(list) => list.push(path),
            None => insert(trust, "keys", keys)?,
        }
        Ok(())
    }

    /// As text, so that a comment at the end stays with what it follows.
    fn append(&mut self, header: &str, table: Table) -> Result<()> {
        let (text, body) = (self.toml.to_string(), DocumentMut::from(table));
        let gap = match text.as_str() {
            text if text.is_empty() || text.ends_with("\n\n") => "",
            text if text.ends_with('\n') => "\n",
            _ => "\n\n",
        };
        self.toml = format!("{text}{gap}{header}\n{body}").parse()?;
        Ok(())
    }

    /// Removes each exemption that is `unwanted`, and what held nothing else.
    pub fn remove(&mut self, unwanted: impl Fn(&Exemption) -> bool) {
        remove_from(self.toml.as_item_mut(), &unwanted);
        let guards = tables(self.toml.get(INTERCEPTOR)).into_iter().enumerate();
        let standard = guards.filter(|(_, it)| builtin(*it).is_some() && it.contains_key(SETTINGS));
        for index in Vec::from_iter(standard.map(|(index, _)| index)) {
            let guard = &mut self.toml[INTERCEPTOR][index];
            if !remove_from(&mut guard[SETTINGS], &unwanted) {
                continue;
            }
            // An empty table of dotted keys is not written, but this one would be.
            if (guard[SETTINGS].as_inline_table()).is_some_and(|left| left.is_empty()) {
                remove_key(guard, SETTINGS);
            }
        }
    }
}

impl fmt::Display for Document {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mark = if self.has_mark { BYTE_ORDER_MARK } else { "" };
        let line_end = if self.has_crlf { "\r\n" } else { "\n" };
        write!(f, "{mark}{}", self.toml.to_string().replace('\n', line_end))
    }
}

/// Adds `entry` to the exemptions in `table`, in the style of those that it has.
fn add_to(table: &mut Item, entry: InlineTable) -> Result<()> {
    if table.get(EXEMPTION).is_none() {
        insert(table, EXEMPTION, Array::new().into())?;
    }
    match &mut table[EXEMPTION] {
        Item::ArrayOfTables(list) => list.push(entry.into_table()),
        Item::Value(Value::Array(list)) => push(list, entry.into()),
        _ => bail!("`exemption` must be a list"),
    }
    Ok(())
}

/// Removes the `unwanted` exemptions in `table`, and their list if that empties it. False if there
/// were none.
fn remove_from(table: &mut Item, unwanted: &impl Fn(&Exemption) -> bool) -> bool {
    let entries = tables(table.get(EXEMPTION));
    let is_unwanted = |at: &usize| Exemption::read(entries[*at]).is_some_and(|one| unwanted(&one));
    let places = Vec::from_iter((0..entries.len()).filter(is_unwanted));
    for &at in places.iter().rev() {
        let is_spent = match &mut table[EXEMPTION] {
            Item::ArrayOfTables(list) => {
                list.remove(at);
                list.is_empty()
            }
            Item::Value(Value::Array(list)) => {
                take_out(list, at);
                list.is_empty() && !raw(Some(list.trailing())).contains('#')
            }
            _ => false,
        };
        if is_spent {
            remove_key(table, EXEMPTION);
        }
    }
    !places.is_empty()
}

/// Another component's `exemption` setting may mean anything.
fn builtin(guard: &dyn TableLike) -> Option<&str> {
    guard.get("source")?.as_str()?.strip_prefix("builtin:")
}

/// The items of a list of tables, written with headers or inline.
fn tables(list: Option<&Item>) -> Vec<&dyn TableLike> {
    let item = |index| list?.get(index)?.as_table_like();
    (0_usize..).map_while(item).collect()
}

fn raw(text: Option<&RawString>) -> &str {
    text.and_then(RawString::as_str).unwrap_or_default()
}

fn insert(table: &mut Item, key: &str, item: Item) -> Result<()> {
    if let Some(inline) = table.as_inline_table_mut() {
        // The space before the closing brace belongs to the last value, and would precede our comma.
        if let Some((_, last)) = inline.iter_mut().last()
            && raw(last.decor().suffix()).trim().is_empty()
        {
            last.decor_mut().set_suffix("");
        }
    }
    let table = table.as_table_like_mut();
    table
        .context("`settings` must be a table")?
        .insert(key, item);
    Ok(())
}

/// Undoes [`insert`].
fn remove_key(table: &mut Item, key: &str) {
    if let Some(table) = table.as_table_like_mut() {
        table.remove(key);
    }
    if let Some(inline) = table.as_inline_table_mut()
        && let Some((_, last)) = inline.iter_mut().last()
        && raw(last.decor().suffix()).is_empty()
    {
        last.decor_mut().set_suffix(" ");
    }
}

/// Appends `value` on a line of its own, after any comment on the last item.
fn push(list: &mut Array, mut value: Value) {
    let mut before = String::new();
    let mut indent = "    ".to_owned();
    if let Some(last) = list.iter_mut().last() {
        before += raw(last.decor().suffix());
        if let Some((_, own)) = raw(last.decor().prefix()).rsplit_once('\n') {
            indent = own.to_owned();
        }
        last.decor_mut().set_suffix("");
    }
    before += raw(Some(list.trailing()));
    let decor = value.decor_mut();
    decor.set_prefix(format!("{}\n{indent}", before.trim_end()));
    decor.set_suffix("");
    list.push_formatted(value);
    list.set_trailing_comma(true);
    list.set_trailing("\n");
}

/// Removes an item, and keeps the comments around it: one before it may be about the line above.
fn take_out(list: &mut Array, at: usize) {
    let gone = list.remove(at);
    let kept = |after: &str| {
        let parts = [raw(gone.decor().prefix()), raw(gone.decor().suffix())];
        let comments = parts.map(str::trim_end).concat();
        let must_end_line = !comments.is_empty() && !after.contains('\n');
        format!("{comments}{}{after}", if must_end_line { "\n" } else { "" })
    };
    match list.get_mut(at) {
        Some(next) => {
            let prefix = kept(raw(next.decor().prefix()));
            next.decor_mut().set_prefix(prefix);
        }
        None => {
            let trailing = kept(raw(Some(list.trailing())));
            list.set_trailing(trailing);
        }
    }
}
