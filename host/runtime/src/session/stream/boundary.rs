//! How much of a judged text is safe to release while more of it may come.

const BEGIN: &str = "-----BEGIN";
const END: &str = "-----END";
const DASHES: &str = "-----";

/// More than twice a 16,384-bit RSA key in PEM. A marker that is not closed within so many bytes
/// was only mentioned.
const LONGEST_BLOCK: usize = 32 << 10;

/// The start of `unreleased` that later text is not expected to turn into something to mask.
/// `received` is the whole part as the model wrote it.
pub(super) fn settled<'a>(unreleased: &'a str, received: &str, hold_back: usize) -> &'a str {
    if ends_inside_block(received) {
        return "";
    }
    let end = unreleased.floor_char_boundary(unreleased.len().saturating_sub(hold_back));
    unreleased[..end].trim_end_matches(continues_word)
}

/// From Thai on, scripts may put no spaces between words, and a whole answer would count as one.
fn continues_word(character: char) -> bool {
    character < '\u{e00}' && !character.is_whitespace() && !character.is_control()
}

/// Whether `text` stops inside PEM or OpenPGP armour. Such a block is longer than any useful
/// hold-back, and an interceptor may know it only by its closing line.
fn ends_inside_block(text: &str) -> bool {
    let recent = &text[text.floor_char_boundary(text.len().saturating_sub(LONGEST_BLOCK))..];
    recent.rsplit_once(BEGIN).is_some_and(|(_, block)| {
        !(block.split_once(END)).is_some_and(|(_, label)| label.contains(DASHES))
    })
}
