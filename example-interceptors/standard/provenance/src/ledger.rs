//! What a session has seen and where, as keyed digests in the state store.
//!
//! The entries form four logs that only grow, each in pages of its own, so that a flood of one
//! kind cannot crowd out another. A step reads them once and appends what is new.

use std::collections::HashMap;
use std::fmt::Write;
use std::hash::Hasher;

use hookcell_guest::{Context, Result, State, random};
use placeholder::Names;
use siphasher::sip::SipHasher13;

use crate::masked;
use crate::text::head;

/// An entry is 16 hex digits: 48 bits of digest, 4 of origin and 12 of source.
const ENTRY: usize = 16;
/// A state value holds at most 64 KiB.
const PAGE: usize = 4_000 * ENTRY;
const MAX_SOURCES: usize = 400;
const MAX_SOURCE_BYTES: usize = 128;

/// What a digest is of. The same text has another digest under each.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// An address or a link.
    Whole,
    /// The host or the domain of a link.
    Site,
    /// A word, or an account.
    Word,
    /// The last digits of a number, a quoted phrase or the like.
    Fragment,
    /// Something that is true of the session, such as that the user asked for a deletion.
    Fact,
    /// The name that a value shares with its placeholder.
    Masked,
    MaskedSite,
}

impl Kind {
    fn masked(self) -> Option<Self> {
        match self {
            Self::Whole | Self::Word => Some(Self::Masked),
            Self::Site => Some(Self::MaskedSite),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    /// The user, the system prompt or an approval.
    Trusted,
    /// A field of a tool's result, or anything from a trusted source.
    Data,
    /// Free text.
    Text,
    /// Free text that the user's request points to.
    Wanted,
    /// The agent wrote it somewhere after finding it in free text, so it may come back as data.
    Planted,
    /// The agent fetched it with no question, or with an approval.
    Fetched,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Log {
    /// The user's addresses, links and requests, and approvals.
    Trusted,
    /// The user's words and accounts.
    TrustedWords,
    /// The addresses and links in results.
    Links,
    /// All else in results.
    Words,
}

impl Log {
    const ALL: [Self; 4] = [Self::Trusted, Self::TrustedWords, Self::Links, Self::Words];

    fn pages(self) -> usize {
        match self {
            Self::Trusted => 1,
            Self::TrustedWords | Self::Links => 4,
            Self::Words => 12,
        }
    }

    fn key(self, page: usize) -> String {
        format!(
            "{}{page}",
            ["trusted", "said", "links", "words"][self as usize]
        )
    }
}

/// The origins of one value.
#[derive(Clone, Copy, Default)]
pub struct Seen {
    origins: u8,
    /// The tool in whose free text it first stood, or 0.
    pub source: u16,
}

impl Seen {
    pub fn is(self, origin: Origin) -> bool {
        self.origins & (1 << origin as u8) != 0
    }

    pub fn is_known(self) -> bool {
        self.origins != 0
    }

    pub fn is_vouched_for(self) -> bool {
        self.is(Origin::Trusted) || (self.is(Origin::Data) && !self.is(Origin::Planted))
    }

    pub fn is_in_text(self) -> bool {
        self.is(Origin::Text) || self.is(Origin::Wanted) || self.is(Origin::Planted)
    }

    fn add(&mut self, entry: u64) {
        self.origins |= 1 << ((entry >> 12) & 7);
        if self.source == 0 {
            self.source = (entry & 0xfff) as u16;
        }
    }
}

pub struct Ledger<'a> {
    state: State<'a>,
    key: u128,
    pub names: Names,
    seen: HashMap<u64, Seen>,
    /// For each log, the bytes that were stored when it was read, and the entries to append.
    stored: [usize; 4],
    new: [String; 4],
    source: u16,
    source_tool: Option<String>,
    /// What this step has to mark: that it read free text, and that it left some unread.
    is_exposed: bool,
    has_gap: bool,
}

impl<'a> Ledger<'a> {
    pub fn open(context: &'a Context) -> Result<Self> {
        let state = context.session_state();
        let fresh = |old: Option<&str>| Some(old.map_or_else(new_key, str::to_owned));
        let key = state.get("key").or_else(|| state.update("key", fresh));
        let mut ledger = Self {
            state,
            key: u128::from_str_radix(&key.unwrap_or_default(), 16)?,
            names: Names::of(context)?,
            seen: HashMap::new(),
            stored: [0; 4],
            new: Default::default(),
            source: 0,
            source_tool: None,
            is_exposed: false,
            has_gap: false,
        };
        for log in Log::ALL {
            ledger.read(log)?;
        }
        Ok(ledger)
    }

    fn read(&mut self, log: Log) -> Result<()> {
        for index in 0..log.pages() {
            let page = self.state.get(&log.key(index)).unwrap_or_default();
            self.seen.reserve(page.len() / ENTRY);
            for entry in page.as_bytes().chunks(ENTRY) {
                let entry = u64::from_str_radix(str::from_utf8(entry)?, 16)?;
                self.seen.entry(entry >> 16).or_default().add(entry);
            }
            self.stored[log as usize] += page.len();
            if page.len() < PAGE {
                break;
            }
        }
        Ok(())
    }

    pub fn digest(&self, kind: Kind, text: &str) -> u64 {
        let mut hasher = SipHasher13::new_with_key(&self.key.to_le_bytes());
        hasher.write_u8(kind as u8);
        hasher.write(text.as_bytes());
        hasher.finish() >> 16
    }

    pub fn get(&self, kind: Kind, text: &str) -> Seen {
        let get = |kind, text: &str| self.seen.get(&self.digest(kind, text)).copied();
        let mut seen = get(kind, text).unwrap_or_default();
        if let Some(kind) = kind.masked() {
            for other in masked::all_names(&self.names, text)
                .iter()
                .filter_map(|it| get(kind, it))
            {
                seen.origins |= other.origins;
                seen.source = seen.source.max(other.source);
            }
        }
        seen
    }

    pub fn add(&mut self, kind: Kind, text: &str, origin: Origin) {
        let log = match (origin, kind) {
            (Origin::Trusted, Kind::Word | Kind::Fragment) => Log::TrustedWords,
            (Origin::Trusted, _) => Log::Trusted,
            (_, Kind::Whole | Kind::Site) => Log::Links,
            _ => Log::Words,
        };
        self.add_digest(log, self.digest(kind, text), origin);
        if let Some(kind) = kind.masked() {
            for name in masked::own_names(&self.names, text) {
                self.add_digest(log, self.digest(kind, &name), origin);
            }
        }
    }

    pub fn add_digest(&mut self, log: Log, digest: u64, origin: Origin) {
        if self.is_full(log) {
            return;
        }
        let seen = self.seen.entry(digest).or_default();
        if seen.is(origin) {
            return;
        }
        let source = match origin {
            Origin::Text | Origin::Wanted => self.source,
            _ => 0,
        };
        let entry = digest << 16 | (origin as u64) << 12 | u64::from(source);
        seen.add(entry);
        write!(self.new[log as usize], "{entry:016x}").expect("a string takes any text");
    }

    pub fn knows(&self, fact: &str) -> bool {
        self.get(Kind::Fact, fact).is(Origin::Trusted)
    }

    pub fn note(&mut self, fact: &str) {
        self.add(Kind::Fact, fact, Origin::Trusted);
    }

    /// Whether the log may have missed an entry.
    pub fn is_full(&self, log: Log) -> bool {
        self.stored[log as usize] + self.new[log as usize].len() >= log.pages() * PAGE
    }

    /// Names the tool that the following entries come from.
    pub fn set_source(&mut self, tool: &str) {
        let tool = head(tool, MAX_SOURCE_BYTES).replace(char::is_control, " ");
        // A conversation's many messages share one source, and a call has few state operations.
        if self.source_tool.as_ref() == Some(&tool) {
            return;
        }
        let place = |list: &str| list.lines().position(|it| it == tool);
        let mut list = self.state.get("sources").unwrap_or_default();
        if place(&list).is_none() && list.lines().count() < MAX_SOURCES {
            let add = |old: Option<&str>| Some(format!("{}{tool}\n", old.unwrap_or_default()));
            list = self.state.update("sources", add).unwrap_or_default();
        }
        self.source = place(&list).map_or(0, |index| index as u16 + 1);
        self.source_tool = Some(tool);
    }

    pub fn source_name(&self, source: u16) -> Option<String> {
        let index = usize::from(source).checked_sub(1)?;
        Some(self.state.get("sources")?.lines().nth(index)?.to_owned())
    }

    /// The tool that first returned free text, if any has. This and the next are kept apart from
    /// the logs, which may be full.
    pub fn exposure(&self) -> Option<u16> {
        self.state.get("exposed")?.parse().ok()
    }

    pub fn mark_exposed(&mut self) {
        self.is_exposed = true;
    }

    /// Whether some of a result was left unread.
    pub fn has_gaps(&self) -> bool {
        self.state.get("gaps").is_some()
    }

    pub fn mark_gap(&mut self) {
        (self.is_exposed, self.has_gap) = (true, true);
    }

    /// Appends the new entries, after whatever overlapping steps have appended.
    pub fn save(self) {
        if self.is_exposed && self.exposure().is_none() {
            // If this fails, an overlapping step has set it.
            let _ = (self.state).compare_and_swap("exposed", None, Some(&self.source.to_string()));
        }
        if self.has_gap {
            self.state.increment("gaps", 1);
        }
        for log in Log::ALL {
            let mut rest = self.new[log as usize].as_str();
            for page in self.stored[log as usize] / PAGE..log.pages() {
                if rest.is_empty() {
                    break;
                }
                let mut taken = 0;
                self.state.update(&log.key(page), |old| {
                    let old = old.unwrap_or_default();
                    taken = rest.len().min(PAGE.saturating_sub(old.len()));
                    Some([old, &rest[..taken]].concat())
                });
                rest = &rest[taken..];
            }
        }
    }
}

fn new_key() -> String {
    format!("{:032x}", u128::from_le_bytes(random::bytes()))
}
