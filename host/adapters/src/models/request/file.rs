//! Files in base64, bare or as `data:` URLs.

use base64::Engine;
use base64::engine::DecodePaddingMode;
use base64::engine::general_purpose::{GeneralPurpose, GeneralPurposeConfig, STANDARD};

const LENIENT: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new()
        .with_decode_padding_mode(DecodePaddingMode::Indifferent)
        .with_decode_allow_trailing_bits(true),
);

/// How PDF, PNG, JPEG, GIF, and WebP or WAV files start in base64.
const MEDIA_STARTS: [&str; 5] = ["JVBERi0", "iVBORw0KGgo", "/9j/", "R0lGOD", "UklGR"];

pub enum File {
    Text(String, Encoding),
    /// An image, a recording or a PDF.
    Media,
    /// Other binary data, such as an archive, with its media type if it gives one.
    Binary(Option<String>),
    /// It is no base64, and so is text as it stands.
    NotEncoded,
}

/// How a text file was written, so that its new text is written alike.
#[derive(Clone)]
pub struct Encoding {
    /// The start of a `data:` URL, or nothing.
    header: String,
    charset: Charset,
}

#[derive(Clone, Copy)]
enum Charset {
    Utf8,
    Utf16Le,
    Utf16Be,
    /// One character for each byte. Text in any other charset comes through that unharmed.
    Latin1,
}

pub fn is_data_url(text: &str) -> bool {
    text.get(..5)
        .is_some_and(|scheme| scheme.eq_ignore_ascii_case("data:"))
}

/// `media_type` is what the request says of the file, where `written` is no URL.
pub fn read(written: &str, media_type: Option<&str>) -> File {
    let header_len = written.find(',').filter(|_| is_data_url(written));
    let (header, data) = written.split_at(header_len.map_or(0, |comma| comma + 1));
    let declared = header.get(5..).or(media_type).unwrap_or_default();
    let declared = declared.to_ascii_lowercase();
    if !header.is_empty() && !declared.ends_with(";base64,") {
        return File::NotEncoded;
    }
    let media_type = declared.split(';').next().unwrap_or_default().trim();
    let is_media = ["image/", "audio/", "video/"].map(|kind| media_type.starts_with(kind));
    // A type is often guessed from the name, and TypeScript's `.ts` then passes for a video.
    let is_media = is_media.contains(&true) && !media_type.contains("svg");
    if is_media && !starts_like_text(data)
        || MEDIA_STARTS.iter().any(|start| data.starts_with(start))
    {
        return File::Media;
    }
    let Some(bytes) = decode(data) else {
        return File::NotEncoded;
    };
    match text_of(bytes) {
        Some((text, charset)) => {
            let header = header.to_owned();
            File::Text(text, Encoding { header, charset })
        }
        None if is_media || media_type == "application/pdf" => File::Media,
        None => File::Binary(is_media_type(media_type).then(|| media_type.to_owned())),
    }
}

/// Whether the first bytes could be text. A recording or a picture has control bytes among them.
fn starts_like_text(data: &str) -> bool {
    let symbols = data.chars().filter(|symbol| !symbol.is_ascii_whitespace());
    let is_control = |byte: &u8| matches!(byte, 0..=8 | 14..=26);
    decode(&String::from_iter(symbols.take(1024))).is_some_and(|start| {
        matches!(start[..], [0xff, 0xfe, ..] | [0xfe, 0xff, ..]) || !start.iter().any(is_control)
    })
}

/// Takes line breaks, and the alphabet for URLs, as lenient readers do.
fn decode(data: &str) -> Option<Vec<u8>> {
    LENIENT.decode(data).ok().or_else(|| {
        let symbols = data.bytes().filter(|byte| !byte.is_ascii_whitespace());
        let standard = symbols.map(|byte| match byte {
            b'-' => b'+',
            b'_' => b'/',
            other => other,
        });
        LENIENT.decode(Vec::from_iter(standard)).ok()
    })
}

fn text_of(bytes: Vec<u8>) -> Option<(String, Charset)> {
    let utf16 = |unit: fn([u8; 2]) -> u16, charset| {
        let units = Vec::from_iter(bytes.as_chunks().0.iter().copied().map(unit));
        Some((String::from_utf16_lossy(&units), charset))
    };
    let (text, charset) = match bytes[..] {
        [0xff, 0xfe, ..] => utf16(u16::from_le_bytes, Charset::Utf16Le)?,
        [0xfe, 0xff, ..] => utf16(u16::from_be_bytes, Charset::Utf16Be)?,
        _ => match String::from_utf8(bytes) {
            Ok(text) => (text, Charset::Utf8),
            Err(error) => {
                let text = error.into_bytes().into_iter().map(char::from);
                (text.collect(), Charset::Latin1)
            }
        },
    };
    (!text.contains('\0')).then_some((text, charset))
}

/// Whether `text` is safe to name in a record, which must hold no payload.
fn is_media_type(text: &str) -> bool {
    let is_subtype = |subtype: &str| {
        let is_plain = |byte: u8| byte.is_ascii_lowercase() || b".+-".contains(&byte);
        subtype.len() <= 80 && subtype.bytes().all(is_plain)
    };
    let parts = text.split_once('/');
    parts.is_some_and(|(kind, subtype)| {
        matches!(kind, "application" | "text") && is_subtype(subtype)
    })
}

impl Encoding {
    pub fn write(&self, text: &str) -> String {
        let units = text.encode_utf16();
        let narrow = |character| u8::try_from(character).unwrap_or(b'?');
        let bytes: Vec<u8> = match self.charset {
            Charset::Utf8 => text.into(),
            Charset::Utf16Le => units.flat_map(u16::to_le_bytes).collect(),
            Charset::Utf16Be => units.flat_map(u16::to_be_bytes).collect(),
            Charset::Latin1 => text.chars().map(narrow).collect(),
        };
        format!("{}{}", self.header, STANDARD.encode(bytes))
    }
}
