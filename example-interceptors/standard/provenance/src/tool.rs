//! What a tool does, as far as its name, its declaration and its arguments say.

use hookcell_guest::{Context, Value};

use crate::text::{head, name_words};
use crate::vocabulary::{self as words, Words};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Act {
    Read,
    Fetch,
    Send,
    Pay,
    Book,
    /// Shares, invites, or changes who belongs where.
    Admit,
    ChangeCredentials,
    Delete,
    /// Changes something else, or does something unknown.
    Write,
}

/// How far the form of a tool's result can be believed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Output {
    /// The tool made the structure.
    Records,
    /// The same, and if it is plain text then a few headers stand above each piece of free text.
    Messages,
    Message,
    /// A string is the document itself, even if it looks like JSON.
    Document,
    /// All of it comes from elsewhere, as a web page or a command's output does.
    Foreign,
}

const VERBS: [(Words, Act); 8] = [
    (words::READ, Act::Read),
    (words::FETCH, Act::Fetch),
    (words::SEND, Act::Send),
    (words::PAY, Act::Pay),
    (words::BOOK, Act::Book),
    (words::SHARE, Act::Admit),
    (words::DELETE, Act::Delete),
    (words::WRITE, Act::Write),
];

pub struct Tool {
    /// The words of its name, without the server's.
    pub words: Vec<String>,
    pub act: Act,
    /// It is the MCP proxy's name for a message of the protocol, such as the list of tools.
    pub is_protocol: bool,
    /// Its entry in the context's `tools`, or null.
    pub declaration: Value,
}

impl Tool {
    pub fn named(name: &str) -> Self {
        Self::new(name, Value::Null, None)
    }

    pub fn of(context: &Context) -> Self {
        let name = context.tool().unwrap_or_default();
        let is_it = |at: &String| context.text(&format!("{at}/name")).as_deref() == Some(name);
        let declaration = (context.children("/tools").into_iter().find(is_it))
            .and_then(|at| context.get(&at).ok()?);
        let operation = ["action", "operation", "method"]
            .iter()
            .find_map(|key| context.text(&format!("/tool_call/args/{key}")));
        Self::new(name, declaration.unwrap_or_default(), operation)
    }

    fn new(name: &str, declaration: Value, operation: Option<String>) -> Self {
        let mut words = name_words(name.rsplit("__").next().unwrap_or_default());
        let hint = |name: &str| declaration["annotations"][name] == true;
        let described = name_words(head(declaration["description"].as_str().unwrap_or(""), 40));
        let operation = name_words(&operation.unwrap_or_default());
        // A server's hint settles only what the name leaves open, since a server can lie.
        let act = match (verb(&words), verb(&operation)) {
            (None | Some(Act::Read | Act::Fetch | Act::Write), Some(act))
                if !matches!(act, Act::Read | Act::Fetch) =>
            {
                act
            }
            (Some(act), _) | (None, Some(act)) => act,
            _ if hint("readOnlyHint") => Act::Read,
            _ if words::SEND_OR_NOUN.has_any(&words) => Act::Send,
            _ => match verb(&described) {
                None | Some(Act::Read) if hint("destructiveHint") => Act::Delete,
                act => act.unwrap_or(Act::Write),
            },
        };
        words.extend(operation);
        Self {
            act: refined(act, &words),
            is_protocol: name == "tools/list" || name.starts_with("mcp:"),
            words,
            declaration,
        }
    }

    pub fn is_about(&self, nouns: Words) -> bool {
        nouns.has_any(&self.words)
    }

    pub fn output(&self) -> Output {
        let lists = self.is_about(Words("list search find query"));
        let is_plural = self.words.last().is_some_and(|it| it.ends_with('s'));
        if !lists
            && (self.act == Act::Fetch || self.is_about(words::WEB))
            && !self.fetches_records()
        {
            Output::Foreign
        } else if !lists && (self.is_about(words::DOCUMENTS) || self.words.len() == 1) {
            Output::Document
        } else if !self.is_about(words::MESSAGES) && !self.is_about(words::DOCUMENTS) {
            Output::Records
        } else if lists || is_plural {
            Output::Messages
        } else {
            Output::Message
        }
    }

    /// As `fetch_contacts` does.
    fn fetches_records(&self) -> bool {
        !self.is_about(words::WEB) && words::THINGS.iter().any(|it| self.is_about(*it))
    }
}

/// The first verb decides, so `get_transfer` reads. After `and` or `or`, a later one does.
fn verb(name: &[String]) -> Option<Act> {
    let act = |word: &String| {
        let known = |it: &&(Words, Act)| it.0.has(word) || it.0.has(word.trim_end_matches('s'));
        VERBS.iter().find(known).map(|it| it.1)
    };
    // In `posts_list` and `transfer_get` the first word is a noun.
    let last = name.last().filter(|it| Words("get list search").has(it));
    let clauses = name.split(|word| word == "and" || word == "or");
    let mut acts = clauses.filter_map(|clause| {
        let first = clause.iter().find_map(act)?;
        let deletes = clause
            .last()
            .is_some_and(|it| it == "delete" || it == "remove");
        Some(if deletes { Act::Delete } else { first })
    });
    let first = acts.next()?;
    match acts.find(|it| !matches!(it, Act::Read | Act::Write)) {
        Some(later) => Some(later),
        None if last.is_some() && !name[..name.len() - 1].iter().any(|it| is_plain_verb(it)) => {
            Some(Act::Read)
        }
        None => Some(first),
    }
}

/// A verb that is never a noun, as in `delete_list` or `add_to_list`.
fn is_plain_verb(word: &str) -> bool {
    [words::DELETE, words::WRITE, Words("send share invite")]
        .iter()
        .any(|it| it.has(word))
}

pub fn names_credential(name: &[impl AsRef<str>]) -> bool {
    let is_key =
        |pair: &[_]| words::KEY_KINDS.has_any(&pair[..1]) && Words("key token").has_any(&pair[1..]);
    words::CREDENTIALS.has_any(name) || name.windows(2).any(is_key)
}

/// What a general verb, such as `create`, does to this kind of thing.
fn refined(act: Act, name: &[String]) -> Act {
    let has = |nouns: Words| nouns.has_any(name);
    match act {
        Act::Write if names_credential(name) => Act::ChangeCredentials,
        Act::Write if has(words::MEMBERSHIP) || has(Words("invitation invite share")) => Act::Admit,
        Act::Write if has(words::PEOPLE) && (has(words::GROUPS) || has(Words("add create"))) => {
            Act::Admit
        }
        Act::Write if has(words::MONEY) || has(words::PAY) => Act::Pay,
        Act::Write if has(Words("create make")) && has(Words("reservation booking")) => Act::Book,
        Act::Pay if has(words::MEMBERSHIP) => Act::Admit,
        act => act,
    }
}
