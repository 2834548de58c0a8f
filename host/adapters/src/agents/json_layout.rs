//! Gives an edited JSON text the layout of the text that it was made from.
//!
//! The editor breaks and indents the lines around what it adds, and cannot undo that. Here an entry
//! of an object or a list is added and removed in ways that are each other's inverse, so a file
//! comes back to the byte. Comments and trailing commas stay.

use std::ops::Range;

use jsonc_parser::ast::Value;
use jsonc_parser::common::Ranged;
use jsonc_parser::tokens::{Token, TokenAndRange};
use jsonc_parser::{CollectOptions, CommentCollectionStrategy, ParseOptions};

/// The value of `edited`, with the bytes of `original` wherever the two agree. If `original` holds no
/// value, that is `edited` itself.
pub fn in_layout_of(original: &str, edited: String) -> String {
    let merged = || {
        let (old, new) = (Document::parse(original)?, Document::parse(&edited)?);
        let (old, new) = (old.root(), new.root());
        let (before, after) = (&original[..old.span().start], &original[old.span().end..]);
        Some([before, &merge(old, new), after].concat())
    };
    merged().unwrap_or(edited)
}

struct Document<'a> {
    text: &'a str,
    value: Value<'a>,
    tokens: Vec<TokenAndRange<'a>>,
}

impl<'a> Document<'a> {
    fn parse(text: &'a str) -> Option<Self> {
        let options = CollectOptions {
            comments: CommentCollectionStrategy::AsTokens,
            tokens: true,
        };
        let parsed = jsonc_parser::parse_to_ast(text, &options, &ParseOptions::default()).ok()?;
        let (value, tokens) = (parsed.value?, parsed.tokens?);
        Some(Self {
            text,
            value,
            tokens,
        })
    }

    fn root(&self) -> Node<'_> {
        Node(self, &self.value)
    }

    fn tokens_in(&self, span: Range<usize>) -> impl Iterator<Item = &TokenAndRange<'a>> {
        let first = self
            .tokens
            .partition_point(|it| it.range.start < span.start);
        (self.tokens[first..].iter()).take_while(move |it| it.range.start < span.end)
    }
}

#[derive(Clone, Copy)]
struct Node<'a>(&'a Document<'a>, &'a Value<'a>);

/// A member of an object, or an item of a list.
struct Entry<'a> {
    /// The space and comments since the comma or the bracket before it.
    lead: &'a str,
    key: Option<&'a str>,
    /// The key as it is written, up to the value. An item has none.
    label: &'a str,
    value: Node<'a>,
    /// What stands between the value and its comma, if it has one.
    before_comma: Option<&'a str>,
}

impl<'a> Node<'a> {
    fn span(self) -> Range<usize> {
        self.1.start()..self.1.end()
    }

    fn text(self) -> &'a str {
        &self.0.text[self.span()]
    }

    /// The entries of an object or a list, and the space and comments after the last.
    fn entries(self) -> (Vec<Entry<'a>>, &'a str) {
        let members = self.1.as_object().into_iter().flat_map(|it| &it.properties);
        let members = members.map(|it| (it.range.start, Some(it.name.as_str()), &it.value));
        let items = self.1.as_array().into_iter().flat_map(|it| &it.elements);
        let items = items.map(|it| (it.start(), None, it));
        let (text, end) = (self.0.text, self.span().end - 1);
        let (mut entries, mut done) = (Vec::new(), self.span().start + 1);
        for (start, key, value) in members.chain(items) {
            let next = (self.0.tokens_in(value.end()..end)).find(|it| !is_comment(it));
            let comma = next.filter(|it| it.token == Token::Comma);
            entries.push(Entry {
                lead: &text[done..start],
                key,
                label: &text[start..value.start()],
                value: Node(self.0, value),
                before_comma: comma.map(|comma| &text[value.end()..comma.range.start]),
            });
            done = comma.map_or(value.end(), |comma| comma.range.end);
        }
        (entries, &text[done..end])
    }

    /// A line comment needs its line break, so a value with comments stays as it is.
    fn on_one_line(self) -> String {
        if self.0.tokens_in(self.span()).any(is_comment) {
            return self.text().to_owned();
        }
        let tokens = self.0.tokens_in(self.span());
        (tokens.map(|it| &self.0.text[it.range.start..it.range.end])).collect()
    }
}

fn is_comment(token: &TokenAndRange<'_>) -> bool {
    matches!(token.token, Token::CommentLine(_) | Token::CommentBlock(_))
}

fn merge(old: Node<'_>, new: Node<'_>) -> String {
    let (open, close) = match (old.1, new.1) {
        _ if old.text() == new.text() => return old.text().to_owned(),
        (Value::Object(_), Value::Object(_)) => ('{', '}'),
        (Value::Array(_), Value::Array(_)) => ('[', ']'),
        _ => return new.text().to_owned(),
    };
    let ((olds, tail), (news, new_tail)) = (old.entries(), new.entries());
    let has_trailing_comma = olds.last().is_some_and(|it| it.before_comma.is_some());
    let (mut written, mut rest) = (Written::default(), news.iter().peekable());
    for entry in &olds {
        match rest.next_if(|next| is_same(entry, next, &olds, news.len())) {
            Some(next) => written.keep(entry, &merge(entry.value, next.value)),
            None => written.remove(entry),
        }
    }
    let mut tail = written.after_removals(tail);
    // An empty one gets a line of its own for its bracket, and gives that back when it is empty again.
    if olds.is_empty() && !news.is_empty() && tail.trim().is_empty() {
        let line_break = &new_tail[..new_tail.find('\n').map_or(0, |at| at + 1)];
        tail.insert_str(
            0,
            if tail.is_empty() {
                new_tail
            } else {
                line_break
            },
        );
    } else if news.is_empty() && !olds.is_empty() && tail.trim().is_empty() {
        tail = tail
            .split_once('\n')
            .map_or(&*tail, |(_, rest)| rest)
            .into();
    }
    for entry in rest {
        tail = written.append(entry, &tail);
    }
    format!("{open}{}{tail}{close}", written.joined(has_trailing_comma))
}

/// Whether `new` is what has become of `old`, one of `olds`. Items have no names: one counts as changed
/// in its place unless the list has shrunk, or `new` is another old item that has moved up.
fn is_same(old: &Entry<'_>, new: &Entry<'_>, olds: &[Entry<'_>], new_length: usize) -> bool {
    if old.key.is_some() {
        return old.key == new.key;
    }
    let is_new = |old: &Entry<'_>| old.value.text() == new.value.text();
    is_new(old) || (new_length >= olds.len() && !olds.iter().any(is_new))
}

/// The entries of the result so far.
#[derive(Default)]
struct Written {
    /// Each one's text, and what stands between that and its comma.
    entries: Vec<(String, String)>,
    /// The comments before entries that were removed.
    comments: String,
    /// The line break after those, which went with an entry.
    line_break: String,
}

impl Written {
    fn keep(&mut self, entry: &Entry<'_>, value: &str) {
        let text = [&self.after_removals(entry.lead), entry.label, value].concat();
        let before_comma = entry.before_comma.unwrap_or_default();
        self.entries.push((text, before_comma.to_owned()));
    }

    /// An entry takes along the space before it, back to and with the last line break.
    fn remove(&mut self, entry: &Entry<'_>) {
        let lead = self.after_removals(entry.lead);
        let space = lead.trim_end().len();
        let line_break = lead[space..].rfind('\n').map(|at| space + at);
        let cut = line_break.map_or(space, |at| at - usize::from(lead[..at].ends_with('\r')));
        self.comments = lead[..cut].to_owned();
        if line_break.is_some() && space > 0 {
            self.line_break = lead[cut..].to_owned();
        }
    }

    /// `space`, after the comments that removed entries have left.
    fn after_removals(&mut self, space: &str) -> String {
        let Self {
            comments,
            line_break,
            ..
        } = self;
        // Or else a line comment would swallow what follows.
        if space
            .trim_start_matches([' ', '\t'])
            .starts_with(['\r', '\n'])
        {
            line_break.clear();
        }
        std::mem::take(comments) + &std::mem::take(line_break) + space
    }

    /// Adds an entry after the comments in `tail`, and gives the rest of that. The entry gets lines of its
    /// own only if the closing bracket has one.
    fn append(&mut self, entry: &Entry<'_>, tail: &str) -> String {
        let space = tail.trim_end().len();
        let line_break = tail[space..].find(['\r', '\n']);
        let (before, rest) = tail.split_at(space + line_break.unwrap_or(0));
        let (lead, value) = match line_break {
            Some(_) => (own_line(entry.lead, rest), entry.value.text().to_owned()),
            None if self.entries.is_empty() => (String::new(), entry.value.on_one_line()),
            None => (" ".to_owned(), entry.value.on_one_line()),
        };
        let text = [before, &lead, entry.label, &value].concat();
        self.entries.push((text, String::new()));
        rest.to_owned()
    }

    fn joined(self, has_trailing_comma: bool) -> String {
        let (count, mut joined) = (self.entries.len(), String::new());
        for (number, (text, before_comma)) in (1..).zip(self.entries) {
            joined.extend([text, before_comma]);
            joined.extend((number < count || has_trailing_comma).then_some(','));
        }
        joined
    }
}

/// A line break like the one that `rest` starts with, and the indentation that ends `lead`.
fn own_line(lead: &str, rest: &str) -> String {
    let line_break = if rest.starts_with('\r') { "\r\n" } else { "\n" };
    let indentation = &lead[lead.trim_end_matches([' ', '\t']).len()..];
    [line_break, indentation].concat()
}

#[cfg(test)]
mod tests;
