//! The searches that test many places at once pass over nothing that a plain one finds.

use masking::Detection;
use masking::places::Places;

use super::random;
use crate::formats::{FORMATS, Length};
use crate::name::KEYWORDS;
use crate::token::infix::INFIXES;
use crate::{call, command, private_key, token, url, words};

/// Every fixed word in several cases, among signs, values and random bytes.
fn texts() -> impl Iterator<Item = Vec<u8>> {
    let mut words = vec![private_key::BEGIN, url::SCHEME_END, url::TCP];
    words.extend([
        "PRIVATE KEY-----\n",
        "identified by '",
        "cookie",
        "-p",
        "-u a:",
        "@host.io",
    ]);
    words.extend(private_key::ENCODED_LABELS.iter().chain(call::CALLEES));
    words.extend(KEYWORDS.iter().map(|it| it.0));
    words.extend(command::PROGRAMS.iter().map(|it| it.0));
    words.extend(INFIXES.iter().map(|it| it.marker));
    let (mut rng, value) = (fastrand::Rng::with_seed(1), random(300));
    (0..1500).map(move |_| {
        let mut piece = || match rng.u8(..10) {
            0..=2 => rng.choice(&words).unwrap().as_bytes().to_vec(),
            3 => rng.choice(&words).unwrap().to_uppercase().into(),
            4..=6 => rng
                .choice(["=", ": ", " ", "\"", ",", "\n", "%20"])
                .unwrap()
                .into(),
            7 | 8 => value[rng.usize(..99)..][..rng.choice([4, 14, 33, 150]).unwrap()].into(),
            _ => Vec::from_iter((0..rng.u8(..9)).map(|_| rng.u8(..))),
        };
        (0..16).flat_map(|_| piece()).collect()
    })
}

#[test]
fn the_pass_for_words_finds_what_a_search_at_every_place_does() {
    let mut count = 0;
    for text in texts() {
        let (mut fast, mut plain) = (Vec::<Detection>::new(), Vec::new());
        words::find(b"", &text, &mut fast);
        words::find_at(0..text.len(), b"", &text, &mut plain);
        assert_eq!(format!("{fast:?}"), format!("{plain:?}"));
        count += plain.len();
    }
    assert!(count > 100, "{count}");
}

#[test]
fn every_word_that_is_as_long_as_a_token_is_tried() {
    for text in texts() {
        let tried = Vec::from_iter(Places::new(&text, token::long_word_starts));
        for (at, run) in text.windows(token::MIN_LENGTH).enumerate() {
            let is_long = run
                .iter()
                .all(|&b| b.is_ascii_alphanumeric() || b"+-./=_~".contains(&b));
            assert!(tried.contains(&at) || !is_long || !token::starts_word(&text, at));
        }
        assert!(tried.iter().all(|&at| token::starts_word(&text, at)));
    }
}

#[test]
fn no_format_is_too_short_or_has_a_byte_that_ends_a_word() {
    for format in FORMATS {
        let (Length::Exactly(least) | Length::AtLeast(least)) = format.length;
        for prefix in format.prefixes {
            assert!(prefix.len() + least >= token::MIN_LENGTH, "{prefix}");
            for b in (0..=u8::MAX).filter(|&b| format.alphabet.holds(b)) {
                let token = [prefix.as_bytes(), &vec![b; least]].concat();
                let mut tried = Places::new(&token, token::long_word_starts);
                assert_eq!(tried.next(), Some(0), "{prefix}");
            }
        }
    }
}
