//! The user's own patterns. Only lazy DFAs are used, since the library's other engines would make
//! the component much larger for everyone.

use std::cell::RefCell;
use std::ops::Range;

use masking::{Detection, PatternSetting};
use regex_automata::hybrid::dfa::{Cache, DFA};
use regex_automata::nfa::thompson::{self, WhichCaptures};
use regex_automata::{Anchored, Input, MatchKind};
use regex_syntax::ParserBuilder;
use regex_syntax::hir::Hir;

/// Short enough for a mask with this kind to be recognised when it is written back.
const MAX_KIND: usize = 40;

/// What one compiled pattern may take. A list of about a thousand host names fits.
const MAX_BYTES: usize = 1 << 20;

/// How far past a match a search may always look for a longer one.
const LOOKAHEAD: usize = 16;

const NEVER_FAILS: &str = "a lazy DFA with no limit on clearing its cache does not give up";

pub struct Pattern {
    kind: &'static str,
    likely_real: bool,
    /// Finds where a match ends.
    forward: DFA,
    /// Finds from there where it starts.
    reverse: DFA,
    caches: RefCell<[Cache; 2]>,
}

impl Pattern {
    pub fn new(setting: &PatternSetting) -> Result<Self, String> {
        let kind = &setting.kind;
        let in_kind = |it: u8| it.is_ascii_lowercase() || it.is_ascii_digit() || it == b'_';
        if !(1..=MAX_KIND).contains(&kind.len()) || !kind.bytes().all(in_kind) {
            return Err(format!(
                "`kind` must be up to {MAX_KIND} of `a-z`, `0-9` and `_`"
            ));
        }
        let syntax = parse(&setting.regex)?;
        let (forward, reverse) = (compile(&syntax, false)?, compile(&syntax, true)?);
        Ok(Self {
            // The settings last as long as the component does.
            kind: kind.clone().leak(),
            likely_real: !setting.mask_only,
            caches: RefCell::new([forward.create_cache(), reverse.create_cache()]),
            forward,
            reverse,
        })
    }

    pub fn find(&self, text: &str, found: &mut Vec<Detection>) {
        let [forward, reverse] = &mut *self.caches.borrow_mut();
        let mut masks = None;
        let (mut from, mut spare) = (0, text.len());
        while let Some(end) = self.next_end(forward, text, from, &mut spare) {
            let input = Input::new(text).range(from..end).anchored(Anchored::Yes);
            let start = self
                .reverse
                .try_search_rev(reverse, &input)
                .expect(NEVER_FAILS);
            let start = start.map_or(from, |it| it.offset());
            let span = text.floor_char_boundary(start)..text.ceil_char_boundary(end);
            from = span.end;
            let masks = masks.get_or_insert_with(|| masking::find_masks(text).peekable());
            while masks.next_if(|mask| mask.end <= span.start).is_some() {}
            let holds = |mask: &Range<usize>| mask.start <= span.start && span.end <= mask.end;
            if !masks.peek().is_some_and(holds) {
                found.push(Detection {
                    span,
                    kind: self.kind,
                    likely_real: self.likely_real,
                });
            }
        }
    }

    /// The library's own search may read on to the end of the text after each match, as for
    /// `a.*z|a`, which takes quadratic time. Here all searches of a text share `spare` bytes for that.
    fn next_end(
        &self,
        cache: &mut Cache,
        text: &str,
        from: usize,
        spare: &mut usize,
    ) -> Option<usize> {
        let (dfa, bytes) = (&self.forward, text.as_bytes());
        let start = dfa.start_state_forward(cache, &Input::new(text).range(from..));
        let (mut state, mut end, mut at) = (start.expect(NEVER_FAILS), None, from);
        let mut last = bytes.len();
        while at <= last && !state.is_dead() {
            let next = match bytes.get(at) {
                Some(&byte) => dfa.next_state(cache, state, byte),
                None => dfa.next_eoi_state(cache, state),
            };
            state = next.expect(NEVER_FAILS);
            // A match shows one byte after its end.
            if state.is_match() {
                end = Some(at);
                last = bytes.len().min(at + LOOKAHEAD + *spare);
            }
            at += 1;
        }
        *spare = spare.saturating_sub((at - end?).saturating_sub(LOOKAHEAD));
        end
    }
}

fn parse(regex: &str) -> Result<Hir, String> {
    // A string over several lines ends with a line break.
    let regex = regex.trim_matches(['\r', '\n']);
    if regex.contains('\u{8}') {
        return Err("in double quotes `\\b` is a backspace; put `regex` in single quotes".into());
    }
    if regex.starts_with('/') && ["/i", "/g", "/gi"].iter().any(|it| regex.ends_with(it)) {
        return Err("write `regex` without slashes around it, and `(?i)` to ignore case".into());
    }
    let mut parser = ParserBuilder::new();
    parser
        .unicode(false)
        .utf8(false)
        .multi_line(true)
        .crlf(true);
    let syntax = parser.build().parse(regex).map_err(|error| match error {
        regex_syntax::Error::Parse(error) => format!("`regex`: {}", error.kind()),
        regex_syntax::Error::Translate(error) => format!("`regex`: {}", error.kind()),
        _ => "`regex` is not valid".into(),
    })?;
    match syntax.properties().minimum_len() {
        None => Err("`regex` can match nothing".into()),
        Some(0) => Err("`regex` also matches empty text; use `+` in place of `*`".into()),
        Some(_) => Ok(syntax),
    }
}

fn compile(syntax: &Hir, reverse: bool) -> Result<DFA, String> {
    let config = thompson::Config::new()
        .utf8(false)
        .reverse(reverse)
        .which_captures(WhichCaptures::None)
        .nfa_size_limit(Some(MAX_BYTES));
    let nfa = thompson::Compiler::new()
        .configure(config)
        .build_from_hir(syntax);
    let nfa = nfa.map_err(|_| "`regex` is too large")?;
    let kind = if reverse {
        MatchKind::All
    } else {
        MatchKind::LeftmostFirst
    };
    let config = DFA::config()
        .match_kind(kind)
        .skip_cache_capacity_check(true);
    let dfa = DFA::builder().configure(config).build_from_nfa(nfa);
    dfa.map_err(|_| "`regex` has a word boundary for Unicode; write `(?-u:\\b)`".into())
}
