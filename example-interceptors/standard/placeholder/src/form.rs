//! What a placeholder looks like. It has no space, so that a stream is never cut inside one, and
//! nothing that JSON escapes.

use std::ops::Range;

use data_encoding::BASE32_NOPAD;
use memchr::memmem;

/// How every placeholder starts.
pub const OPENING: &str = "[PII:";

/// The characters of an id, which are lower-case base 32.
pub const ID_LENGTH: usize = 16;

/// Longer than any kind.
const MAX_KIND: usize = 16;

/// The placeholder with this kind and id.
pub fn text(kind: &str, id: &str) -> String {
    format!("{OPENING}{kind}:{id}]")
}

/// The well-formed placeholders in a text.
pub fn find(text: &str) -> impl Iterator<Item = Range<usize>> {
    memmem::find_iter(text.as_bytes(), OPENING).filter_map(|start| {
        let (.., rest) = split(&text[start..])?;
        Some(start..text.len() - rest.len())
    })
}

/// The kind and the id, if the text is one well-formed placeholder.
pub fn parts(text: &str) -> Option<(&str, &str)> {
    let (kind, id, rest) = split(text)?;
    rest.is_empty().then_some((kind, id))
}

/// The kind and the id of the placeholder at the start, and what follows it.
fn split(text: &str) -> Option<(&str, &str, &str)> {
    let rest = text.strip_prefix(OPENING)?;
    let letters = rest.bytes().take(MAX_KIND);
    let (kind, rest) = rest.split_at(letters.take_while(u8::is_ascii_lowercase).count());
    let (id, rest) = rest.strip_prefix(':')?.split_at_checked(ID_LENGTH)?;
    let is_id = id.bytes().all(|b| matches!(b, b'a'..=b'z' | b'2'..=b'7'));
    (is_id && !kind.is_empty()).then_some((kind, id, rest.strip_prefix(']')?))
}

/// An id is the encrypted fingerprint, then two bytes that tell spellings of one value apart.
pub(crate) fn id(link: u64, spelling: [u8; 2]) -> String {
    let bytes = [&link.to_be_bytes()[..], &spelling].concat();
    BASE32_NOPAD.encode(&bytes).to_ascii_lowercase()
}

/// The encrypted fingerprint in a placeholder.
pub(crate) fn link(placeholder: &str) -> Option<u64> {
    let id = parts(placeholder)?.1.to_ascii_uppercase();
    let bytes = BASE32_NOPAD.decode(id.as_bytes()).ok()?;
    Some(u64::from_be_bytes(*bytes.first_chunk()?))
}
