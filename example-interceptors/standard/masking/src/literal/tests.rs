use super::*;
use crate::embedded::{self, Token};

/// The characters of a string, each as it is written. Some strings are dense with one kind.
fn written_characters(random: &mut fastrand::Rng) -> Vec<&'static str> {
    #[rustfmt::skip]
    const PIECES: [&str; 18] = [
        r"\\", r#"\""#, r"\/", r"\b", r"\f", r"\n", r"\r", r"\t", r"\u0041", r"\u005c", r"\u00e9",
        r"\ud83d\ude00", "é", "☕", "u", "n", "b", " ",
    ];
    let (usual, rarity) = (PIECES[random.usize(..PIECES.len())], random.u8(1..40));
    let length = random.usize(..300);
    let piece = |_| match random.u8(..rarity) {
        0 => PIECES[random.usize(..PIECES.len())],
        _ => usual,
    };
    (0..length).map(piece).collect()
}

#[test]
fn strings_end_and_decode_as_serde_reads_them() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..2000 {
        let characters = written_characters(&mut random);
        let written = characters.concat();
        let json = format!(r#"["{written}","{written}"]"#);
        let [text, _]: [String; 2] = serde_json::from_str(&json).unwrap();
        assert_eq!(decode(&written), text);

        let mut strings = Vec::new();
        embedded::walk(&json, "", |_, span, token| {
            strings.extend((token == Token::String).then(|| &json[span]));
        });
        assert_eq!(strings, [&written; 2]);

        let (mut place, mut expected) = (places(&written), 0);
        for ((at, _), character) in text.char_indices().zip(characters) {
            assert_eq!(place(at), expected);
            expected += character.len();
        }
    }
}

#[test]
fn half_of_a_pair_hides_nothing_beside_it() {
    assert_eq!(decode(r"\ud83d\u0041\ude00\n"), "\u{fffd}A\u{fffd}\n");
}
