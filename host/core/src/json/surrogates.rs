//! Finds halves of surrogate pairs in JSON text.
//!
//! JavaScript programs shorten long output by UTF-16 units, which can cut an emoji in two. JSON can
//! write what is left as an escape such as `\ud83d`, but it is no Unicode text.

const ESCAPE_BYTES: usize = r"\u0000".len();

/// `json` with `\ufffd` for each escape that is half of a pair, which keeps every position.
///
/// `None` if it has none, or has halves that spell a character. Such text stays invalid.
pub(crate) fn replace_lone_surrogates(json: &str) -> Option<String> {
    let mut replaced: Option<String> = None;
    let mut resume = 0;
    for at in memchr::memmem::find_iter(json.as_bytes(), br"\u") {
        let Some(first @ 0xd800..=0xdfff) = unit(json, at) else {
            continue;
        };
        let backslashes = json[..at].bytes().rev().take_while(|byte| *byte == b'\\');
        if at < resume || backslashes.count() % 2 == 1 {
            continue;
        }
        if first < 0xdc00 && matches!(unit(json, at + ESCAPE_BYTES), Some(0xdc00..=0xdfff)) {
            resume = at + 2 * ESCAPE_BYTES;
        } else if spells_a_character(json, at) {
            return None;
        } else {
            replaced
                .get_or_insert_with(|| json.to_owned())
                .replace_range(at..at + ESCAPE_BYTES, r"\ufffd");
        }
    }
    replaced
}

/// The UTF-16 unit of the `\u` escape at `at`, if there is one.
fn unit(json: &str, at: usize) -> Option<u16> {
    let digits = json.get(at..at + ESCAPE_BYTES)?.strip_prefix(r"\u")?;
    u16::from_str_radix(digits, 16).ok()
}

/// Python passes U+DC80 to U+DCFF to the system as the bytes 80 to FF. So `\udcc3\udca9` would open
/// a file named `é` while interceptors saw another name. Cutting or decoding text never gives this.
fn spells_a_character(json: &str, at: usize) -> bool {
    let byte = |index| match unit(json, at + index * ESCAPE_BYTES)?.to_be_bytes() {
        [0xdc, byte @ 0x80..=0xff] => Some(byte),
        _ => None,
    };
    let bytes = Vec::from_iter((0..4).map_while(byte));
    let first = bytes.utf8_chunks().next();
    first.is_some_and(|chunk| !chunk.valid().is_empty())
}

#[cfg(test)]
mod tests {
    use super::replace_lone_surrogates;

    #[test]
    fn only_halves_are_replaced() {
        assert_eq!(
            replace_lone_surrogates(r#""\ud83d\ude00 \\ud83d \u00e9 \é \u""#),
            None
        );
        assert_eq!(
            replace_lone_surrogates(r#""\uDE00 \ud83d\ud83d\ude00\\\ud83d""#).unwrap(),
            r#""\ufffd \ufffd\ud83d\ude00\\\ufffd""#
        );
    }

    #[test]
    fn halves_that_python_would_read_as_a_character_stay_invalid() {
        assert_eq!(replace_lone_surrogates(r#""\udcff\udcc3\udca9""#), None);
        assert_eq!(
            replace_lone_surrogates(r#""caf\udce9 \udce2\udc82""#).unwrap(),
            r#""caf\ufffd \ufffd\ufffd""#
        );
    }
}
