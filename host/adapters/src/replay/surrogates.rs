//! Mends text that was cut in the middle of a character.
//!
//! JavaScript programs shorten long output by UTF-16 units, which can leave half of a surrogate pair.
//! That is no Unicode, so the whole line would be unreadable, with every call on it.

const ESCAPE_BYTES: usize = r"\u0000".len();

/// `json` with U+FFFD for each escape that is half of a pair. `None` if it has none.
pub fn replace_lone_surrogates(json: &str) -> Option<String> {
    let unit = |at: usize| {
        let digits = json.get(at..at + ESCAPE_BYTES)?.strip_prefix(r"\u")?;
        u16::from_str_radix(digits, 16).ok()
    };
    let mut mended: Option<String> = None;
    let mut resume = 0;
    for (at, _) in json.match_indices('\\') {
        if at < resume {
            continue;
        }
        resume = at + 2;
        match (unit(at), unit(at + ESCAPE_BYTES)) {
            (Some(0xd800..=0xdbff), Some(0xdc00..=0xdfff)) => resume = at + 2 * ESCAPE_BYTES,
            (Some(0xd800..=0xdfff), _) => mended
                .get_or_insert_with(|| json.to_owned())
                .replace_range(at..at + ESCAPE_BYTES, r"\ufffd"),
            _ => {}
        }
    }
    mended
}

#[cfg(test)]
mod tests {
    use super::replace_lone_surrogates;

    #[test]
    fn only_halves_are_replaced() {
        assert_eq!(
            replace_lone_surrogates(r#""\ud83d\ude00 \\ud83d \u00e9 \é""#),
            None
        );
        assert_eq!(
            replace_lone_surrogates(r#""\uDE00 \ud83d\ud83d\ude00\\\ud83d""#).unwrap(),
            r#""\ufffd \ufffd\ud83d\ude00\\\ufffd""#
        );
    }
}
