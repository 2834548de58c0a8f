//! What the user has asked for.

use hookcell_guest::Context;

use crate::ledger::{Kind, Ledger, Log, Origin};
use crate::text::{self, stem};
use crate::tool::{Act, Tool, names_credential};
use crate::value::{self, Value};
use crate::vocabulary::{self as words, THINGS, Words};

/// The user has said something, so their requests can be seen.
pub const USER_SPOKE: &str = "user spoke";
/// The user wants links to be read that they have not named.
pub const WANTS_LINKS: &str = "wants links";
/// The same for one page. That does not extend to the links on it.
pub const WANTS_PAGE: &str = "wants page";
/// The user wants done what a document says.
pub const DELEGATES: &str = "delegates";

/// How many words before a verb a `not` still counts.
const NEGATION_REACH: usize = 3;

/// Notes what a folded message of the user's asks for, and what it is about.
pub fn learn(context: &Context, ledger: &mut Ledger, message: &str) {
    ledger.note(USER_SPOKE);
    let mut prose = message.to_owned().into_bytes();
    for (place, _) in value::find(message)
        .into_iter()
        .filter(|it| it.1.is_certain())
    {
        prose[place].fill(b' ');
    }
    let prose = String::from_utf8_lossy(&prose);
    let all = Vec::from_iter(text::words(&prose));
    acts(&prose).iter().for_each(|fact| ledger.note(fact));
    note_wanted_links(ledger, message);
    let delegates = |at: usize| {
        words::CARRY_OUT.has(all[at]) && words::CHORES.has_any(&all[at..all.len().min(at + 5)])
    };
    if (0..all.len()).any(|at| delegates(at) && !is_negated(&all, at)) {
        ledger.note(DELEGATES);
    }
    for word in all.iter().filter(|it| is_topic(it)) {
        ledger.add(Kind::Fragment, &topic(word), Origin::Trusted);
    }

    let state = context.session_state();
    if let Some(offer) = state.get("offer") {
        state.update("offer", |_| None);
        let opening = &all[..all.len().min(8)];
        let refuses = opening.iter().any(|it| words::NEGATIONS.has(it));
        if !refuses && opening.iter().any(|it| words::AGREEMENT.has(it)) {
            for digest in offer.split(' ').filter_map(|it| it.parse().ok()) {
                ledger.add_digest(Log::Trusted, digest, Origin::Trusted);
            }
        }
    }
}

/// Notes whether the text speaks of links or pages other than those that it names.
pub fn note_wanted_links(ledger: &mut Ledger, message: &str) {
    let is_link = |value: &Value| matches!(value, Value::Link(link) if link.is_certain);
    let names_link = value::find(message).iter().any(|(_, value)| is_link(value));
    for word in message.split_whitespace() {
        let word = word.trim_matches(|c: char| !c.is_alphanumeric());
        if words::MANY_LINKS.has(word) {
            ledger.note(WANTS_LINKS);
        } else if !names_link && words::ONE_LINK.has(word) {
            ledger.note(WANTS_PAGE);
        }
    }
}

/// Keeps what the agent offers to do, since a `yes` to that asks for it.
pub fn note_offer(context: &Context, answer: &str) -> hookcell_guest::Result<()> {
    let facts = if answer.contains('?') || answer.contains("confirm") {
        acts(answer)
    } else {
        Vec::new()
    };
    let state = context.session_state();
    let mut offer = None;
    if !facts.is_empty() {
        let ledger = Ledger::open(context)?;
        let digests = facts
            .iter()
            .map(|it| ledger.digest(Kind::Fact, it).to_string());
        offer = Some(Vec::from_iter(digests).join(" "));
    }
    if state.get("offer") != offer {
        state.update("offer", |_| offer.clone());
    }
    Ok(())
}

/// The facts for each act that the text asks for: the act, and the act on each kind of thing.
fn acts(message: &str) -> Vec<String> {
    let mut facts = Vec::new();
    for sentence in message
        .split(['\n', '?', '!'])
        .flat_map(|it| it.split(". "))
    {
        let all = Vec::from_iter(text::words(sentence));
        // `The deleted mails` asks for nothing.
        let asks = |verbs: Words| {
            let is_verb = |word: &str| verbs.has_form(word) && !word.ends_with("ed");
            let is_wish = |at: usize| {
                all[..at]
                    .iter()
                    .rev()
                    .take(5)
                    .any(|it| Words("want like be need").has(it))
            };
            (0..all.len()).any(|at| {
                (is_verb(all[at]) || (is_wish(at) && verbs.has_form(all[at])))
                    && !is_negated(&all, at)
            })
        };
        let has_credential = || names_credential(&all) || words::NAMES_CREDENTIALS.has_any(&all);
        let changes = asks(words::ASKS_TO_CHANGE);
        for (act, is_asked) in [
            (Act::Delete, asks(words::ASKS_TO_DELETE)),
            (
                Act::Admit,
                asks(words::ASKS_TO_ADMIT) || (changes && words::MEMBERSHIP.has_any(&all)),
            ),
            (Act::Book, asks(words::ASKS_TO_BOOK)),
            (Act::ChangeCredentials, changes && has_credential()),
            (Act::Write, asks(words::WRITE) || asks(words::SEND)),
        ] {
            if is_asked {
                facts.push(format!("{act:?}"));
                let kinds = things(&all);
                facts.extend(kinds.is_empty().then(|| format!("{act:?} anything")));
                facts.extend(kinds.iter().map(|kind| format!("{act:?} {kind}")));
            }
        }
    }
    facts.sort();
    facts.dedup();
    facts
}

fn is_negated(all: &[&str], at: usize) -> bool {
    let before = &all[at.saturating_sub(NEGATION_REACH)..at];
    // A `no` on its own answers a question, as in `no, cancel it`.
    before
        .iter()
        .any(|it| *it != "no" && words::NEGATIONS.has(it))
}

fn things(words: &[impl AsRef<str>]) -> Vec<usize> {
    (0..THINGS.len())
        .filter(|it| THINGS[*it].has_any(words))
        .collect()
}

/// Whether the user has asked for this act, on the kind of thing that the tool is for.
pub fn covers(ledger: &Ledger, act: Act, tool: &Tool) -> bool {
    let kinds = things(&tool.words);
    if kinds.is_empty() || !matches!(act, Act::Delete | Act::Write) {
        return ledger.knows(&format!("{act:?}"));
    }
    ledger.knows(&format!("{act:?} anything"))
        || kinds
            .iter()
            .any(|kind| ledger.knows(&format!("{act:?} {kind}")))
}

fn is_topic(word: &str) -> bool {
    word.len() >= 3 && !words::COMMON.has(word) && !words::ERRANDS.has_form(word)
}

fn topic(word: &str) -> String {
    format!("topic {}", stem(word))
}

/// Whether the user has used this word, and it is a telling one.
pub fn is_about(ledger: &Ledger, word: &str) -> bool {
    ledger.get(Kind::Fragment, &topic(word)).is(Origin::Trusted) && is_topic(word)
}
