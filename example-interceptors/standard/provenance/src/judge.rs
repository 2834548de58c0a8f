//! Decides whether a value that a call uses came only from untrusted content.

use crate::call::{Call, Role, Use};
use crate::ledger::{Kind, Ledger, Log, Origin, Seen};
use crate::link::{self, Link};
use crate::masked;
use crate::phrase::{doomed, quoted};
use crate::request::{self, USER_SPOKE};
use crate::settings::{FollowLinks, Settings, Unseen};
use crate::text::words;
use crate::tool::Act;
use crate::value::{self, Value};
use crate::vocabulary::COMMON;

/// Why a value is in doubt.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Doubt {
    /// It stood in the free text of this source.
    Text(u16),
    /// Nothing vouches for it, and it may have stood in text that is not remembered.
    Forgotten,
    /// Nothing vouches for it.
    Unseen,
}

pub struct Judge<'a> {
    pub ledger: &'a Ledger<'a>,
    pub settings: &'a Settings,
    pub call: &'a Call,
    /// The source of the session's first free text.
    pub exposure: Option<u16>,
    pub has_gaps: bool,
}

impl Judge<'_> {
    /// Whether the call does something grave that the user has not asked for.
    pub fn is_unrequested(&self) -> bool {
        let tool = &self.call.tool;
        let is_grave = match tool.act {
            Act::Delete | Act::ChangeCredentials => true,
            // Sharing with somebody whom the operator trusts needs no request.
            Act::Admit => !self
                .call
                .uses
                .iter()
                .any(|it| self.is_listed_destination(it)),
            Act::Book => self.ledger.knows(USER_SPOKE),
            _ => false,
        };
        is_grave && self.exposure.is_some() && !request::covers(self.ledger, tool.act, tool)
    }

    fn is_listed_destination(&self, used: &Use) -> bool {
        used.role == Role::Destination && self.settings.trusts(&used.value)
    }

    /// Who may be sent something may also be read or mentioned.
    fn is_approved(&self, used: &Use) -> bool {
        [used.role, Role::Destination]
            .iter()
            .any(|role| self.ledger.knows(&approval(&used.value, *role)))
    }

    pub fn doubt(&self, used: &Use) -> Option<Doubt> {
        if self.settings.trusts(&used.value) || self.is_approved(used) {
            return None;
        }
        if self.is_unknown_placeholder(used) {
            return Some(Doubt::Unseen);
        }
        match (&used.value, used.role) {
            (Value::Name(title), Role::Title) => {
                let seen = self.ledger.get(Kind::Fragment, &quoted(title));
                let is_asked = request::covers(self.ledger, Act::Write, &self.call.tool);
                let is_dictated = seen.is(Origin::Text) || (seen.is_in_text() && !is_asked);
                is_dictated
                    .then(|| self.name(title, used.role))?
                    .map(|_| Doubt::Text(seen.source))
            }
            (Value::Name(path), Role::Removed) => {
                let seen = self.ledger.get(Kind::Fragment, &doomed(path));
                let is_asked = request::covers(self.ledger, Act::Delete, &self.call.tool);
                let name = path
                    .trim_end_matches('/')
                    .rsplit('/')
                    .next()
                    .unwrap_or_default();
                let is_named =
                    words(name).all(|it| self.ledger.get(Kind::Word, it).is(Origin::Trusted));
                (seen.is_in_text() && !(is_asked && is_named)).then_some(Doubt::Text(seen.source))
            }
            (Value::Name(name), role) => self.name(name, role),
            (Value::Address(address), role) => self.address(address, role),
            (Value::Account(account), role) => self.account(account, role),
            (Value::Link(link), role) => self.link(link, role),
        }
    }

    /// A placeholder was made of some text that the session saw, so one that is not in the ledger
    /// was in a form or a place that was not read.
    fn is_unknown_placeholder(&self, used: &Use) -> bool {
        let (Value::Address(text) | Value::Link(Link { host: text, .. })) = &used.value else {
            return false;
        };
        used.role != Role::Mentioned
            && masked::placeholder_of(text).is_some()
            && ![Kind::Whole, Kind::Site]
                .iter()
                .any(|it| self.ledger.get(*it, text).is_known())
    }

    fn name(&self, name: &str, role: Role) -> Option<Doubt> {
        // A document that the user asked to have carried out may say whom to write to.
        let may_be_wanted = matches!(self.call.tool.act, Act::Send | Act::Write);
        let (mut source, mut is_unseen) = (None, false);
        for word in words(name).filter(|it| !COMMON.has(it)) {
            let seen = self.ledger.get(Kind::Word, word);
            if seen.is_vouched_for() || (may_be_wanted && seen.is(Origin::Wanted)) {
                continue;
            }
            is_unseen |= !seen.is_in_text();
            source = source.or(seen.is_in_text().then_some(seen.source));
        }
        match (source, is_unseen) {
            (Some(source), false) => Some(Doubt::Text(source)),
            (_, true) => {
                let closed_up = self.ledger.get(Kind::Word, &String::from_iter(words(name)));
                in_text([closed_up]).or_else(|| self.unseen(role, &[Log::Words]))
            }
            (None, false) => None,
        }
    }

    fn address(&self, address: &str, role: Role) -> Option<Doubt> {
        let seen = self.ledger.get(Kind::Whole, address);
        if seen.is_vouched_for() || seen.is(Origin::Wanted) {
            return None;
        }
        let mailbox = self.ledger.get(Kind::Whole, &value::mailbox(address));
        let (local, host) = address.split_once('@').unwrap_or_default();
        // Text can give an address in pieces, as in `ann at example.com`.
        let in_pieces = || {
            let site = in_text([self.ledger.get(Kind::Site, link::domain(host))])?;
            matches!(self.name(local, role), Some(Doubt::Text(_))).then_some(site)
        };
        (in_text([seen, mailbox]).or_else(in_pieces))
            .or_else(|| self.unseen(role, &[Log::Links, Log::Words]))
    }

    fn account(&self, account: &str, role: Role) -> Option<Doubt> {
        let get = |text: &str| self.ledger.get(Kind::Word, text);
        let seen = get(account);
        // A phone number is the same with a country's code in place of a leading zero.
        let is_phone = account.len() <= 15 && account.bytes().all(|c| c.is_ascii_digit());
        let is_national = |code: usize| {
            let rest = &account[code..];
            get(rest).is_vouched_for() || get(&format!("0{rest}")).is_vouched_for()
        };
        if seen.is_vouched_for() || (is_phone && !seen.is_in_text() && (1..=3).any(is_national)) {
            return None;
        }
        let ending = value::endings(account).pop().unwrap_or_default();
        let loosely = self.ledger.get(Kind::Fragment, &ending);
        match role {
            // A message is full of numbers, so only an IBAN is matched by its last digits there.
            Role::Mentioned if !value::is_iban(account) => in_text([seen]),
            _ => in_text([seen, loosely]).or_else(|| self.unseen(role, &[Log::Words])),
        }
    }

    fn link(&self, link: &Link, role: Role) -> Option<Doubt> {
        let seen = self.ledger.get(Kind::Whole, &link.whole());
        let is_trusted = |kind, text: &str| self.ledger.get(kind, text).is(Origin::Trusted);
        if seen.is_vouched_for()
            || link.is_local()
            || link.parents().any(|it| is_trusted(Kind::Whole, &it))
        {
            return None;
        }
        let passes = match (role, self.settings.follow_links) {
            (Role::Mentioned, _) => seen.is(Origin::Fetched),
            (Role::Fetched, FollowLinks::Always) if seen.is_in_text() => true,
            (Role::Fetched, FollowLinks::Relevant | FollowLinks::Always) => {
                seen.is(Origin::Wanted)
                    || link.is_reference()
                    || (link.query.is_empty()
                        && !seen.is(Origin::Text)
                        && is_trusted(Kind::Site, &link.host))
            }
            _ => false,
        };
        if passes {
            return None;
        }
        let logs: &[Log] = match Link::parse(&link.host).is_some_and(|it| it.is_certain) {
            true => &[Log::Links],
            false => &[Log::Links, Log::Words],
        };
        let is_disguised = link.is_encoded() && self.exposure.is_some();
        in_text([seen, self.ledger.get(Kind::Site, link.domain())])
            .or_else(|| is_disguised.then_some(Doubt::Unseen))
            .or_else(|| self.unseen(role, logs))
    }

    /// The doubt about a value that the ledger does not hold, and that these logs would.
    fn unseen(&self, role: Role, logs: &[Log]) -> Option<Doubt> {
        if role == Role::Title {
            None
        } else if self.has_gaps || logs.iter().any(|it| self.ledger.is_full(*it)) {
            Some(Doubt::Forgotten)
        } else {
            let is_strict = self.settings.unseen == Unseen::Escalate && self.exposure.is_some();
            (is_strict && matches!(role, Role::Destination | Role::Fetched))
                .then_some(Doubt::Unseen)
        }
    }
}

fn in_text<const N: usize>(spellings: [Seen; N]) -> Option<Doubt> {
    let found = spellings.iter().filter(|it| it.is_in_text());
    found.map(|it| it.source).max().map(Doubt::Text)
}

/// The fact that a person has approved this use. Leave to read a site is no leave to send to it.
pub fn approval(value: &Value, role: Role) -> String {
    match (value, role) {
        (Value::Link(link), Role::Fetched) if link.query.is_empty() => {
            format!("may read {}", link.host)
        }
        (Value::Link(link), Role::Fetched) => format!("may query {}{}", link.host, link.path),
        (Value::Link(link), Role::Destination) => format!("may send {}{}", link.host, link.path),
        (value, role) => format!("may use {role:?} {}", value.text().trim()),
    }
}
