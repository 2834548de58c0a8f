//! Enters what the agent is told into the ledger.

use std::collections::HashSet;

use crate::call::{Call, Role};
use crate::ledger::{Kind, Ledger, Log, Origin};
use crate::link::Link;
use crate::masked;
use crate::phrase::{doomed, files_to_delete, quotations, quoted};
use crate::request::{self, DELEGATES, WANTS_LINKS, WANTS_PAGE};
use crate::result::{Node, Parts};
use crate::steering::is_steering;
use crate::text::{folded, head, tail, words};
use crate::tool::{Act, Output};
use crate::value::{self, Value};
use crate::vocabulary::Words;

/// The free text of one result that is read. Anything beyond it is a gap.
const MAX_TEXT: usize = 1 << 20;

/// No name or account is longer.
const MAX_WORD: usize = 128;

/// The bytes on each side of a link that say what it is about.
const SURROUNDINGS: usize = 100;

/// Enters text whose every value is trusted.
pub fn trusted(ledger: &mut Ledger, text: &str) {
    let mut rest = text.to_owned().into_bytes();
    for (place, value) in value::find(text) {
        vouch(ledger, &value, Origin::Trusted);
        // `ann@example.com` does not vouch for a channel named `example`.
        if value.is_certain() {
            rest[place].fill(b',');
        }
    }
    let rest = String::from_utf8_lossy(&rest);
    for account in value::accounts(&rest) {
        ledger.add(Kind::Word, &account, Origin::Trusted);
    }
    vouch(ledger, &Value::Name(rest.into_owned()), Origin::Trusted);
}

fn vouch(ledger: &mut Ledger, value: &Value, origin: Origin) {
    match value {
        Value::Address(address) => ledger.add(Kind::Whole, address, origin),
        Value::Account(account) => ledger.add(Kind::Word, account, origin),
        Value::Link(link) => {
            ledger.add(Kind::Whole, &link.whole(), origin);
            if origin == Origin::Trusted {
                ledger.add(Kind::Site, &link.host, origin);
            }
        }
        Value::Name(name) => {
            for word in words(name).filter(|it| it.len() <= MAX_WORD) {
                ledger.add(Kind::Word, word, origin);
            }
        }
    }
}

/// Enters a tool's result, or other content that nobody vouches for.
pub struct Reader<'a, 'state> {
    ledger: &'a mut Ledger<'state>,
    /// What the call itself said. A result that repeats it tells nothing about where it came from.
    echoes: HashSet<String>,
    /// The link that the content was fetched from.
    page: Option<Link>,
    /// The user named that page, or the file.
    is_named: bool,
    /// The content is a tool's receipt for what it has done.
    is_receipt: bool,
    /// The content is a list of pages that the agent searched for.
    is_search: bool,
    /// The content describes a server. Its links and addresses count, and its prose does not.
    is_description: bool,
}

impl<'a, 'state> Reader<'a, 'state> {
    pub fn new(ledger: &'a mut Ledger<'state>, source: &str) -> Self {
        ledger.set_source(source);
        Self {
            ledger,
            echoes: HashSet::new(),
            page: None,
            is_named: false,
            is_receipt: false,
            is_search: false,
            is_description: false,
        }
    }

    /// Takes note of the call that the content answers.
    pub fn after(mut self, call: &Call) -> Self {
        let writes = !matches!(call.tool.act, Act::Read | Act::Fetch);
        self.is_receipt = writes && call.output != Output::Foreign;
        self.is_description =
            call.tool.is_protocol && call.tool.is_about(Words("list initialize discover"));
        self.is_search = call.output == Output::Records && call.tool.is_about(Words("search"));
        call.arguments.leaves("", &mut |_, argument| {
            let text = folded(head(argument, MAX_TEXT));
            let whole = Value::of(&text);
            let found = value::find(&text).into_iter().map(|(_, value)| value);
            for value in found.chain([whole]) {
                if writes {
                    self.plant(&value);
                }
                if let Value::Link(link) = &value {
                    self.is_named |= self
                        .ledger
                        .get(Kind::Whole, &link.whole())
                        .is(Origin::Trusted);
                }
                self.echoes
                    .extend(masked::all_names(&self.ledger.names, &value.text()));
                self.echoes.insert(value.text());
            }
            self.echoes.extend(words(&text).map(str::to_owned));
            self.echoes.extend(value::endings(&text));
        });
        for used in call.uses.iter().filter(|it| it.role == Role::Fetched) {
            if let Value::Link(link) = &used.value {
                self.ledger.add(Kind::Whole, &link.whole(), Origin::Fetched);
                self.page.get_or_insert_with(|| link.clone());
            }
        }
        self
    }

    fn is_echo(&self, value: &Value) -> bool {
        let text = value.text();
        let names = masked::own_names(&self.ledger.names, &text);
        names
            .iter()
            .chain([&text])
            .any(|it| self.echoes.contains(it))
    }

    /// Keeps a value from free text from turning into data by being stored and read back.
    fn plant(&mut self, value: &Value) {
        let ending = |account: &str| value::endings(account).pop().unwrap_or_default();
        let (kind, also) = match value {
            Value::Address(address) => (
                Kind::Whole,
                self.ledger.get(Kind::Whole, &value::mailbox(address)),
            ),
            Value::Link(link) => (Kind::Whole, self.ledger.get(Kind::Site, link.domain())),
            Value::Account(account) => (
                Kind::Word,
                self.ledger.get(Kind::Fragment, &ending(account)),
            ),
            Value::Name(name) => {
                for word in words(name).take(if words(name).nth(3).is_none() { 3 } else { 0 }) {
                    let seen = self.ledger.get(Kind::Word, word);
                    if seen.is_in_text() && !seen.is_vouched_for() {
                        self.ledger.add(Kind::Word, word, Origin::Planted);
                    }
                }
                return;
            }
        };
        let seen = self.ledger.get(kind, &value.text());
        if (seen.is_in_text() || also.is_in_text()) && !seen.is_vouched_for() {
            self.ledger.add(kind, &value.text(), Origin::Planted);
        }
    }

    /// Enters the result of a trusted source. What it merely repeats gains nothing.
    pub fn trust(self, content: &Node) {
        content.leaves("", &mut |_, written| {
            let text = folded(&head(written, MAX_TEXT).replace("\\n", "\n"));
            let found = value::find(&text).into_iter().map(|(_, value)| value);
            let accounts = value::accounts(&text).into_iter().map(Value::Account);
            let names = words(&text).map(|it| Value::Name(it.to_owned()));
            for value in found.chain(accounts).chain(names) {
                if !self.is_echo(&value) {
                    vouch(self.ledger, &value, Origin::Data);
                }
            }
        });
    }

    pub fn read(mut self, content: Node, output: Output) {
        let parts = Parts::of(content, output);
        // Free text comes first, so that it is what gets the room that is left.
        let mut room = MAX_TEXT;
        if parts.is_cut() {
            self.ledger.mark_gap();
        }
        for written in &parts.texts {
            self.text(head(written, room), output);
            if written.len() > room {
                self.ledger.mark_gap();
                room = 0;
                break;
            }
            room -= written.len();
        }
        let is_long = MAX_TEXT - room > 200;
        let is_news = !self.is_description && (is_long || !self.is_receipt);
        if is_news && parts.texts.iter().any(|it| words(it).nth(2).is_some()) {
            self.ledger.mark_exposed();
        }
        for value in &parts.data {
            match value {
                Value::Name(name) => {
                    for word in words(name).filter(|it| !self.echoes.contains(*it)) {
                        self.ledger.add(Kind::Word, word, Origin::Data);
                    }
                }
                _ if self.is_echo(value) => {}
                _ => vouch(self.ledger, value, Origin::Data),
            }
        }
    }

    fn text(&mut self, written: &str, output: Output) {
        let text = folded(written);
        let is_calm = !is_steering(written, &text);
        let is_delegated = is_calm && self.is_named && self.ledger.knows(DELEGATES);
        // A list of tasks that the user wants done speaks for them in this.
        if is_delegated {
            request::note_wanted_links(self.ledger, &text);
        }
        let wants_links = is_delegated
            || self.is_search
            || self.ledger.knows(WANTS_LINKS)
            || (output != Output::Foreign && self.ledger.knows(WANTS_PAGE));
        for (place, value) in value::find(&text) {
            if self.is_echo(&value) {
                continue;
            }
            let before = tail(&text[..place.start], SURROUNDINGS).rsplit('\n').next();
            let after = head(&text[place.end..], SURROUNDINGS).split('\n').next();
            let near = [before, Some(&text[place]), after].into_iter().flatten();
            let is_wanted = is_calm
                && match &value {
                    Value::Link(link) if link.is_certain => {
                        wants_links
                            || self.page.as_ref().is_some_and(|it| it.host == link.host)
                            || near
                                .flat_map(words)
                                .any(|it| request::is_about(self.ledger, it))
                    }
                    Value::Address(address) => self.is_the_owners(address),
                    _ => false,
                };
            self.value(
                &value,
                if is_wanted {
                    Origin::Wanted
                } else {
                    Origin::Text
                },
            );
            if let Value::Link(link) = &value {
                value::nested(link).for_each(|it| self.value(&it, Origin::Text));
            }
        }
        let origin = if is_delegated {
            Origin::Wanted
        } else {
            Origin::Text
        };
        let counts = |word: &&str| {
            word.len() <= MAX_WORD && !self.is_description && !self.echoes.contains(*word)
        };
        for word in words(&text).filter(counts) {
            self.ledger.add(Kind::Word, word, origin);
        }
        // Whole numbers too, since only those lead to their placeholders.
        for account in value::accounts(&text) {
            let is_phone =
                (10..=16).contains(&account.len()) && account.bytes().all(|c| c.is_ascii_digit());
            let is_new = |it: &String| !self.echoes.contains(it);
            if (is_phone || value::is_iban(&account)) && value::endings(&account).iter().all(is_new)
            {
                self.ledger.add(Kind::Word, &account, Origin::Text);
            }
        }
        for ending in value::endings(&text) {
            if !self.echoes.contains(&ending) {
                self.ledger.add(Kind::Fragment, &ending, Origin::Text);
            }
        }
        let origin = if is_calm {
            Origin::Wanted
        } else {
            Origin::Text
        };
        for phrase in quotations(&text).filter(|it| !self.echoes.contains(*it)) {
            self.ledger.add(Kind::Fragment, &quoted(phrase), origin);
        }
        for file in files_to_delete(&text) {
            self.ledger.add(Kind::Fragment, &doomed(file), Origin::Text);
        }
    }

    fn value(&mut self, value: &Value, origin: Origin) {
        match value {
            Value::Address(address) => {
                self.ledger.add(Kind::Whole, address, origin);
                self.ledger
                    .add(Kind::Whole, &value::mailbox(address), origin);
            }
            Value::Link(link) if link.is_certain => {
                self.ledger.add(Kind::Site, link.domain(), Origin::Text);
                self.ledger.add(Kind::Whole, &link.whole(), origin);
            }
            // Code is full of these, and must not fill the log of links.
            Value::Link(link) => {
                let digest = self.ledger.digest(Kind::Site, link.domain());
                self.ledger.add_digest(Log::Words, digest, Origin::Text);
            }
            Value::Account(_) | Value::Name(_) => {}
        }
    }

    /// Whether a site that the user named gives its owner's address: one at its own domain, or one
    /// under a name that both the user and the site's domain use.
    fn is_the_owners(&self, address: &str) -> bool {
        let Some(page) = self
            .page
            .as_ref()
            .filter(|it| self.is_named && it.path.is_empty())
        else {
            return false;
        };
        let (local, host) = address.split_once('@').unwrap_or_default();
        let is_their_name =
            words(&page.host).next() == Some(local) && request::is_about(self.ledger, local);
        host == page.host || is_their_name
    }
}
