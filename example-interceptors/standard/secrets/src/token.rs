//! Tokens that are known by their prefix.

pub mod infix;

use masking::Detection;
use masking::places::{BLOCK, Block, Places, Vector, alphanumeric, between, equal};
use masking::scan::{before, byte, run, run_back, run_up_to};

use crate::formats::{Alphabet, FORMATS, Format, Length};
use crate::randomness::{GENERATED, IRREGULAR, score};
use crate::text::is_base64;
use crate::value::{SAMPLE, is_made_up};

pub const JWT: &str = "jwt";

/// `{"` in base64.
const JWT_PREFIX: &str = "eyJ";

/// `{"sub":"1234567890"`, the claim of the sample that most documentation shows.
const SAMPLE_CLAIM: &[u8] = b".eyJzdWIiOiIxMjM0NTY3ODkwI";

/// No token or look-alike is shorter, with its prefix.
pub const MIN_LENGTH: usize = 16;

/// For each of the first places and each byte, the formats with a prefix that may have it there, as bits.
static CANDIDATES: [[u128; 256]; 4] = {
    let mut tables = [[0; 256]; 4];
    let mut format = 0;
    while format < FORMATS.len() {
        let mut prefix = 0;
        while prefix < FORMATS[format].prefixes.len() {
            let (bytes, mut cell) = (FORMATS[format].prefixes[prefix].as_bytes(), 0);
            while cell < 4 * 256 {
                let (place, b) = (cell / 256, cell % 256);
                if place >= bytes.len() || bytes[place] as usize == b {
                    tables[place][b] |= 1 << format;
                }
                cell += 1;
            }
            prefix += 1;
        }
        format += 1;
    }
    tables
};

/// What stands at a prefix.
enum Match {
    Token {
        kind: &'static str,
        end: usize,
    },
    /// Text that has the form of a token and is not random. No token starts before `resume` in it.
    LookAlike {
        resume: usize,
    },
}

pub fn find(text: &[u8], found: &mut Vec<Detection>) {
    if text.len() < MIN_LENGTH {
        return;
    }
    let (mut at, mut starts) = (0, Places::new(text, long_word_starts));
    while let Some(start) = starts.next_from(at) {
        at = match token(text, start) {
            Some(Match::Token { kind, end }) => {
                let token = &text[start..end];
                if !is_example(token) && !is_amid_base64(text, start, end) {
                    found.push(Detection {
                        span: start..end,
                        kind,
                        likely_real: is_likely_real(kind, token),
                    });
                }
                end
            }
            Some(Match::LookAlike { resume }) => resume.max(start + 1),
            None => start + 1,
        };
    }
}

/// The places that [`starts_word`] accepts, and from which [`MIN_LENGTH`] bytes may be a token's.
#[inline(always)]
pub fn long_word_starts(block: Block) -> u64 {
    // A little more than all prefixes and alphabets hold, since fewer ranges are quicker.
    let in_token = |bytes: Vector| {
        between(bytes, b'-', b'9') | between(bytes, b'=', b'~') | equal(bytes, b'+')
    };
    let mut long = block.matching(0, in_token);
    let mut after = u64::from(in_token(block.vector(BLOCK.cast_signed())).to_bitmask());
    // Each step doubles the length of the run that a bit stands for.
    for length in [1, 2, 4, MIN_LENGTH / 2] {
        long &= long >> length | after << (BLOCK - length);
        after &= after >> length;
    }
    match long {
        0 => 0,
        _ => long & (!block.matching(-1, alphanumeric) | block.equal_to(-3, b'%')),
    }
}

/// As in the documentation of AWS.
fn is_example(token: &[u8]) -> bool {
    token.ends_with(b"EXAMPLE")
}

#[inline(never)]
fn is_likely_real(kind: &str, token: &[u8]) -> bool {
    if kind == JWT {
        let signature = token.rsplit(|&b| b == b'.').next().unwrap_or_default();
        let is_sample = token.windows(SAMPLE_CLAIM.len()).any(|w| w == SAMPLE_CLAIM);
        return signature.len() >= 16 && !is_sample;
    }
    // The prefix has said what it is, so the end need only be no row of words or digits.
    let end = &token[token.len().saturating_sub(SAMPLE)..];
    let body = end
        .rsplit(|&b| b == b'_')
        .find(|part| part.len() >= 16)
        .unwrap_or(end);
    score(body) >= IRREGULAR && !is_made_up(body)
}

/// Images and hashes hold look-alikes by chance, with more random characters joined to them.
#[inline(never)]
fn is_amid_base64(text: &[u8], start: usize, end: usize) -> bool {
    const CONTEXT: usize = 32;
    let is_data = |b| is_base64(b) || b == b'\n' || b == b'\r';
    let is_random = |part: &[u8]| {
        let has_both_cases =
            part.iter().any(u8::is_ascii_lowercase) && part.iter().any(u8::is_ascii_uppercase);
        part.len() >= CONTEXT / 2
            && (has_both_cases && score(part) >= GENERATED || part.windows(4).any(|w| w == b"AAAA"))
    };
    let joins = |b| b == b'+' || b == b'/';
    let is_joined = joins(before(text, start))
        && is_random(&text[run_back(text, start, CONTEXT, is_data)..start])
        || joins(byte(text, end)) && is_random(&text[end..run_up_to(text, end, CONTEXT, is_data)]);
    is_joined && text[start..end].iter().all(|&b| is_base64(b))
}

/// Also after a percent-encoded separator, as in `Bearer%20…`.
pub fn starts_word(text: &[u8], at: usize) -> bool {
    !before(text, at).is_ascii_alphanumeric() || byte(text, at.wrapping_sub(3)) == b'%'
}

fn token(text: &[u8], start: usize) -> Option<Match> {
    let rest = &text[start..];
    if rest.starts_with(JWT_PREFIX.as_bytes())
        && let Some(end) = jwt(text, start)
    {
        return Some(Match::Token { kind: JWT, end });
    }
    let fits = |left: u128, place: usize| left & CANDIDATES[place][usize::from(byte(rest, place))];
    let mut left = (0..CANDIDATES.len()).fold(u128::MAX, fits);
    let mut candidates = std::iter::from_fn(|| {
        let format = FORMATS.get(left.trailing_zeros() as usize)?;
        left &= left - 1;
        Some(format)
    });
    candidates.find_map(|format| {
        let starts = |prefix: &&&str| prefix.bytes().eq(rest.iter().copied().take(prefix.len()));
        body(
            text,
            start,
            format.prefixes.iter().find(starts)?.len(),
            format,
        )
    })
}

/// Reads on past the least length only once the token is certain, which keeps the time linear.
#[inline(never)]
fn body(text: &[u8], start: usize, prefix: usize, format: &Format) -> Option<Match> {
    /// A token that starts further into a look-alike has too little of itself in it to show.
    const OVERLAP: usize = 20;
    let holds = |b| format.alphabet.holds(b);
    let (Length::Exactly(least) | Length::AtLeast(least)) = format.length;
    let (opening, start) = (&text[start..start + prefix], start + prefix);
    // A row of prefixes would have each byte read many times.
    if text[start..].iter().take(prefix).eq(opening) {
        return None;
    }
    let end = run_up_to(text, start, least, holds);
    if end - start < least {
        return None;
    }
    // A short prefix says little, and may start a long name with dots or dashes in it.
    let may_be_name = prefix <= 4
        && matches!(
            format.alphabet,
            Alphabet::Url | Alphabet::Dotted | Alphabet::Serial
        );
    if !looks_random(&text[start..end]) || may_be_name && score(&text[start..end]) < GENERATED {
        return Some(Match::LookAlike {
            resume: end.saturating_sub(OVERLAP),
        });
    }
    let end = match format.length {
        Length::Exactly(_) if byte(text, end).is_ascii_alphanumeric() => return None,
        Length::Exactly(_) => end,
        Length::AtLeast(_) => run_back(text, run(text, end, holds), usize::MAX, |b| b == b'.'),
    };
    Some(Match::Token {
        kind: format.kind,
        end,
    })
}

/// Tells a token from `xxxxxxxx`, from `your-key-goes-here` and from a name in code.
fn looks_random(body: &[u8]) -> bool {
    let distinct = body.iter().fold(0u128, |seen, b| seen | 1 << (b & 0x7f));
    let has = |class: fn(&u8) -> bool| body.iter().any(class);
    distinct.count_ones() >= 6
        && (has(u8::is_ascii_digit)
            || score(body)
                >= if has(u8::is_ascii_uppercase) {
                    IRREGULAR
                } else {
                    2 * GENERATED
                })
}

/// Three parts if it is signed, five if it is encrypted.
#[inline(never)]
fn jwt(text: &[u8], start: usize) -> Option<usize> {
    let holds = |b| Alphabet::Url.holds(b);
    // Stopping at the next possible start reads each run once, however many it holds.
    let is_restart = |at| text[at..].starts_with(JWT_PREFIX.as_bytes()) && starts_word(text, at);
    let header = (start + 1..text.len()).find(|&at| !holds(text[at]) || is_restart(at))?;
    if header - start < 16 || byte(text, header) != b'.' {
        return None;
    }
    let payload = run(text, header + 1, holds);
    if byte(text, payload) != b'.' {
        return None;
    }
    let end = run(text, payload, |b| Alphabet::Dotted.holds(b));
    Some(run_back(text, end, end - payload - 1, |b| b == b'.'))
}
