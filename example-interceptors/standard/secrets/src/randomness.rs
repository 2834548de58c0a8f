//! Tells generated text from what a person wrote, by how surprising each character is.

use masking::scan::{before, byte};

/// The least [`score`] of text that is no ordinary word or identifier.
pub const IRREGULAR: i32 = 8;

/// The least [`score`] of text that a machine made. Ten random characters mostly reach it.
pub const GENERATED: i32 = 14;

/// For each letter, the bits of surprise at each letter from `a` to `z` after it, held to 2..=9.
/// Counted from the words in Python's standard library and in this project's manual.
const SURPRISE: [&[u8; 26]; 26] = [
    b"95449759596343959343667769", // a
    b"36563889449367459447399959", // b
    b"39673893594478289463589979", // c
    b"47752779299587479546589879", // d
    b"47436569798453857334867479", // e
    b"49763489299477379455498969", // f
    b"58772854499464579436478998", // g
    b"28872899398667399564599979", // h
    b"56455559999452459543959696", // i
    b"49672999497898279647298979", // j
    b"57662758399495668736684979", // k
    b"37752699399387379845589949", // l
    b"25862899498658339856599979", // m
    b"49433538496686479843569979", // n
    b"65448669696442549354465799", // o
    b"39773796498398349354598959", // p
    b"89869998899696999657297999", // q
    b"38552759396655379544678959", // r
    b"59582774396677548742497969", // s
    b"38672794399678469345587959", // t
    b"54564569599343649343999999", // u
    b"28792899399878589778998999", // v
    b"38753793299694479346996899", // w
    b"46363497399578739762889669", // x
    b"75564668499543529633865997", // y
    b"49882899399677499876998978", // z
];

/// About the bits of a letter that is picked at random.
const RANDOM_LETTER: i8 = 5;

/// The evidence, roughly in bits, that the most random part of `text` was generated. Words count
/// against it, and each random character adds about 2.
pub fn score(text: &[u8]) -> i32 {
    let (mut best, mut sum, mut at) = (0, 0, 1);
    while at < text.len() {
        let (previous, current, next) = (text[at - 1], text[at], byte(text, at + 1));
        let mut evidence = step(previous, current);
        if current.is_ascii_alphanumeric() && current == before(text, at - 1).wrapping_add(1) {
            // Two counts woven together, as in `a1b2c3`.
            evidence = evidence.min(0);
        }
        if let Some(letter) = disguised_letter(current)
            && previous.is_ascii_alphabetic()
            && next.is_ascii_lowercase()
        {
            let as_letter = step(previous, letter) + step(letter, next) + 2;
            evidence = as_letter.min(evidence + step(current, next));
            at += 1;
        }
        sum = (sum + evidence).max(0);
        best = best.max(sum);
        at += 1;
    }
    best
}

/// The evidence of one character after another. All beyond ASCII count as a space.
#[inline]
fn step(previous: u8, current: u8) -> i32 {
    static STEPS: [[i8; 128]; 128] = {
        let (mut table, mut pair) = ([[0; 128]; 128], 0);
        while pair < 128 * 128 {
            table[pair / 128][pair % 128] = weigh((pair / 128) as u8, (pair % 128) as u8);
            pair += 1;
        }
        table
    };
    let index = |b: u8| usize::from(if b.is_ascii() { b } else { b' ' });
    i32::from(STEPS[index(previous)][index(current)])
}

const fn weigh(previous: u8, current: u8) -> i8 {
    const fn is_separator(b: u8) -> bool {
        matches!(b, b'_' | b'-' | b'.' | b' ' | b'/')
    }
    match (previous, current) {
        (b'0'..=b'9', b'0'..=b'9') if current == previous + 1 => -1,
        (b'0'..=b'9', b'0'..=b'9') => 0,
        (b'a'..=b'z', b'A'..=b'Z') => 3,
        (b'a'..=b'z' | b'A'..=b'Z', b'a'..=b'z' | b'A'..=b'Z') => letters(previous, current),
        (b'a'..=b'z' | b'A'..=b'Z', b'0'..=b'9') => 2,
        (b'0'..=b'9', b'a'..=b'z' | b'A'..=b'Z') => 4,
        _ if previous == current => 0,
        _ if is_separator(previous) && current.is_ascii_alphanumeric() => 0,
        _ if is_separator(current) => (current != b' ') as i8,
        _ => 2,
    }
}

const fn letters(first: u8, second: u8) -> i8 {
    let row = SURPRISE[(first.to_ascii_lowercase() - b'a') as usize];
    let bits = (row[(second.to_ascii_lowercase() - b'a') as usize] - b'0') as i8 - RANDOM_LETTER;
    // People type the alphabet, and rows of one letter.
    if bits >= 0 && (second == first || second == first + 1) {
        -1
    } else {
        bits
    }
}

/// The letter that people replace with this character, as in `s3cr3t`.
pub fn disguised_letter(b: u8) -> Option<u8> {
    match b {
        b'4' | b'@' => Some(b'a'),
        b'3' => Some(b'e'),
        b'1' | b'!' => Some(b'i'),
        b'0' => Some(b'o'),
        b'5' | b'$' => Some(b's'),
        _ => None,
    }
}
