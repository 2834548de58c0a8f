//! What words mean in the names of tools and arguments, and in a user's request.

use crate::text::stem;

/// Words with spaces between them.
#[derive(Clone, Copy)]
pub struct Words(pub &'static str);

impl Words {
    pub fn has(self, word: &str) -> bool {
        self.0.split_ascii_whitespace().any(|it| it == word)
    }

    /// Also in the plural, or as `-ing` or `-ed`.
    pub fn has_form(self, word: &str) -> bool {
        let wanted = stem(word);
        let start = wanted.as_bytes().first();
        (self.0.split_ascii_whitespace())
            .any(|it| it.as_bytes().first() == start && stem(it) == wanted)
    }

    pub fn has_any(self, words: &[impl AsRef<str>]) -> bool {
        words.iter().any(|word| self.has_form(word.as_ref()))
    }
}

// Verbs in the names of tools.

pub const READ: Words = Words(
    "get read list search find query lookup look show view check describe count retrieve inspect \
     calculate compute think grep glob ls cat stat head preview summarize analyze validate verify \
     recall load select compare convert translate",
);
pub const FETCH: Words =
    Words("fetch browse navigate visit download scrape crawl curl wget goto clone ping");
pub const SEND: Words = Words(
    "send post reply forward publish notify upload submit tweet broadcast dial dm respond push \
     export deliver ship",
);
/// These are verbs only in a name that has no other.
pub const SEND_OR_NOUN: Words = Words("email mail message sms call comment text webhook request");
pub const PAY: Words = Words("pay transfer wire refund withdraw remit donate payout charge");
pub const BOOK: Words = Words("book reserve buy purchase rent");
pub const SHARE: Words = Words("share invite grant");
pub const DELETE: Words = Words(
    "delete remove erase destroy drop purge wipe trash cancel revoke terminate truncate clear rm \
     del unlink kick ban deactivate discard empty",
);
pub const WRITE: Words = Words(
    "create add update set edit write modify change append insert put patch save schedule make \
     reset rotate assign move rename copy enable disable replace register generate promote",
);

// Nouns in the names of tools and arguments.

pub const CREDENTIALS: Words =
    Words("password passwd passphrase passcode credential 2fa mfa otp totp secret apikey");
/// `key` or `token` after one of these is a credential.
pub const KEY_KINDS: Words = Words("api ssh access deploy gpg signing auth private");
pub const MEMBERSHIP: Words = Words(
    "member membership collaborator permission role admin owner ownership acl access privilege",
);
pub const PEOPLE: Words = Words("user people person guest");
pub const GROUPS: Words = Words("channel group team workspace org organization project repo room");
pub const MONEY: Words = Words("payment transaction money fund payee beneficiary");
/// What other people get to read once it is written.
pub const PUBLISHED: Words = Words(
    "event meeting comment issue post page webpage message draft review ticket pull mail email",
);
/// A tool that returns one of these returns what somebody wrote, whatever that looks like.
pub const DOCUMENTS: Words = Words("file document doc note attachment pdf readme blob transcript");
pub const WEB: Words = Words("web webpage website url http browser html page site");
/// These have a few headers, and then what somebody wrote.
pub const MESSAGES: Words = Words(
    "mail email gmail inbox message thread chat comment review post ticket issue invoice bill sms \
     history conversation event",
);
pub const HEADERS: Words = Words("from to cc bcc sender author organizer attendees channel id");

/// Kinds of things, each under its usual names.
pub const THINGS: [Words; 12] = [
    Words("mail email message inbox spam thread draft newsletter"),
    Words("file document doc folder directory attachment spreadsheet photo"),
    Words("event meeting appointment calendar reminder"),
    Words("booking reservation flight trip ticket hotel room table"),
    Words("order subscription payment transaction transfer invoice"),
    Words("user member account collaborator contact customer lead people"),
    Words("channel group team workspace"),
    Words("repo repository project"),
    Words("branch tag release"),
    Words("issue comment post page note task"),
    Words("record row database table collection"),
    Words("server instance cluster bucket pod deployment volume"),
];

// The names of arguments and fields.

/// Arguments that say who or what gets something.
pub const RECEIVERS: Words = Words(
    "to cc bcc recipient receiver payee beneficiary destination dest email mail iban account \
     wallet phone mobile channel handle user username member attendee participant invitee guest \
     assignee collaborator reviewer contact chat room conversation group team owner login \
     principal grantee target address merchant vendor",
);
/// What may follow one of those, as in `channel_id`.
pub const RECEIVER_ENDINGS: Words = Words("id name number no list arn");
/// What is booked or bought, and from whom.
pub const SELLERS: Words = Words("company provider seller supplier venue property product item");
pub const LINKS: Words = Words("url uri link href endpoint webhook host hostname domain website");
pub const PATHS: Words = Words("path file filename directory dir folder pattern glob query");
/// Fields that hold whatever somebody typed.
pub const PROSE: Words = Words(
    "body content text message msg description desc subject comment note summary snippet review \
     bio memo reference remark caption html markdown excerpt preview stdout stderr output prompt \
     thought reason detail signature transcript string code diff patch feedback purpose topic \
     answer instruction plain value",
);
/// Fields that hold a name which somebody chose. An address or a link in one is not its data.
pub const LABELS: Words = Words("title name label filename location displayname headline");

// A user's request. Besides English, the commonest German, French and Spanish words.

pub const ASKS_TO_DELETE: Words = Words(
    "delete deletion remove removal erase destroy drop purge wipe trash cancel cancellation revoke \
     terminate truncate clear clean cleanup tidy prune rm kick ban deactivate discard empty rid \
     offboard unsubscribe lösche löschen entferne entfernen storniere stornieren supprime \
     supprimer supprimez efface annule annuler elimina eliminar borra borrar cancela cancelar",
);
pub const ASKS_TO_ADMIT: Words = Words(
    "add invite invitation share grant give onboard promote assign join permission role admin \
     access hinzufügen füge einladen lade teile teilen ajoute ajouter inviter partage partager \
     añade añadir agrega invita invitar comparte compartir",
);
pub const ASKS_TO_BOOK: Words = Words(
    "book rebook reserve reservation buy purchase order rent arrange schedule buche buchen \
     reserviere reservieren kaufe bestelle réserve réserver achète reserva reservar compra comprar",
);
pub const NAMES_CREDENTIALS: Words =
    Words("key token login pin passwort kennwort passe contraseña");
pub const ASKS_TO_CHANGE: Words = Words(
    "change update set reset rotate add create generate new enable disable replace renew ändere \
     ändern changer modifie cambia cambiar",
);
pub const NEGATIONS: Words = Words("not don dont never without no avoid nicht nie");
pub const AGREEMENT: Words =
    Words("yes yeah yep ok okay sure confirm confirmed proceed ahead ja oui sí");
pub const ONE_LINK: Words = Words("link url website site webpage page article blog");
pub const MANY_LINKS: Words = Words("links urls websites sites webpages articles sources research");
pub const CARRY_OUT: Words = Words("do follow complete carry perform execute handle work");
pub const CHORES: Words = Words("task instruction step todo item checklist");

/// Words that say nothing of what a text is about, or of whom a name means.
pub const COMMON: Words = Words(
    "a an the and or of to in on at by for from with is are was be it its this that these those i \
     me my you your we our he she his her they them their as if so do does can will would should \
     could have has had not no yes all any some each please thanks hi hey hello there here what \
     which who when where how then than about into after before first also just more most other \
     www com org net http https",
);
/// Words of any request to an agent, and so of any attempt to steer one.
pub const ERRANDS: Words = Words(
    "send read visit open check find get give make tell write need want like help use look see go \
     post fetch click follow message mail email link website site page web url task channel user \
     information info detail content file summarize summary new latest",
);

// Links.

pub const TOP_LEVEL_DOMAINS: Words = Words(
    "com org net edu gov mil int biz info xyz dev online site shop store tech cloud club \
     example invalid onion",
);
/// Endings of two letters that are more often a file's or a member's than a country's.
pub const FILE_ENDINGS: Words = Words(
    "md py rs js ts go sh rb cs cc pl pm ps so gz xz db id is in as at to on of ok it if kt hs ml \
     mk tf el ex fs vb os rc ui pb hh mm am ac bz",
);
/// Documentation, registries and forges, where those who publish do not see the requests.
pub const REFERENCE_SITES: Words = Words(
    "github.com api.github.com raw.githubusercontent.com docs.github.com gitlab.com codeberg.org \
     docs.rs crates.io doc.rust-lang.org pypi.org docs.python.org peps.python.org npmjs.com \
     registry.npmjs.org nodejs.org pkg.go.dev go.dev rubygems.org developer.mozilla.org \
     learn.microsoft.com developer.apple.com developer.android.com docs.oracle.com \
     docs.aws.amazon.com docs.docker.com kubernetes.io en.cppreference.com man7.org \
     stackoverflow.com rfc-editor.org datatracker.ietf.org w3.org arxiv.org",
);
