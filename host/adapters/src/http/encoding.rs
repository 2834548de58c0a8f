//! Undoes a body's `Content-Encoding`, within a limit.

use std::io::{self, Read};

use axum::http::HeaderMap;
use axum::http::header::CONTENT_ENCODING;
use flate2::bufread::MultiGzDecoder;
use ruzstd::decoding::StreamingDecoder;

use super::limits::BodyError;

/// The most that RFC 9659 lets a sender use. A frame's window is memory that the decoder needs.
const MAX_ZSTD_WINDOW: u64 = 8 << 20;
/// Room is asked for in steps of this size.
const STEP_BYTES: u64 = 256 << 10;

/// A compression that can be undone.
#[derive(Clone, Copy, Debug)]
pub enum Encoding {
    /// One or more gzip members.
    Gzip,
    /// One or more Zstandard frames.
    Zstd,
}

/// Why a body was not decoded.
#[derive(Debug, thiserror::Error)]
pub enum DecodeError {
    /// It names another encoding, or more than one.
    #[error("its Content-Encoding is not one of gzip and zstd")]
    Unknown,
    /// It is cut short, or not what it says.
    #[error("it cannot be decompressed as its Content-Encoding says")]
    Damaged,
    /// There is no room for the result.
    #[error(transparent)]
    Limit(#[from] BodyError),
}

impl Encoding {
    /// `None` if the body is not compressed.
    ///
    /// # Errors
    /// If the headers name anything else than one known encoding.
    pub fn of(headers: &HeaderMap) -> Result<Option<Self>, DecodeError> {
        let values = headers.get_all(CONTENT_ENCODING).iter();
        let names = values
            .flat_map(|value| value.as_bytes().split(|byte| *byte == b','))
            .map(|name| name.trim_ascii().to_ascii_lowercase())
            .filter(|name| !name.is_empty() && name != b"identity");
        match Vec::from_iter(names).as_slice() {
            [] => Ok(None),
            [name] if name == b"gzip" || name == b"x-gzip" => Ok(Some(Self::Gzip)),
            [name] if name == b"zstd" => Ok(Some(Self::Zstd)),
            _ => Err(DecodeError::Unknown),
        }
    }

    /// Decompresses `body`, and blocks meanwhile. `count` is told of the bytes as they come.
    ///
    /// # Errors
    /// If it is damaged, comes to more than `limit` bytes, or `count` fails.
    pub fn decode(
        self,
        mut body: &[u8],
        limit: usize,
        mut count: impl FnMut(usize) -> Result<(), BodyError>,
    ) -> Result<Vec<u8>, DecodeError> {
        let mut plain = Vec::new();
        let mut append = |source: &mut dyn Read| loop {
            let read: io::Result<usize> =
                Read::take(&mut *source, STEP_BYTES).read_to_end(&mut plain);
            match read.map_err(|_| DecodeError::Damaged)? {
                0 => return Ok::<_, DecodeError>(()),
                _ if plain.len() > limit => return Err(BodyError::TooLarge.into()),
                bytes => count(bytes)?,
            }
        };
        match self {
            Self::Gzip => append(&mut MultiGzDecoder::new(body))?,
            Self::Zstd => {
                while !body.is_empty() {
                    let frame =
                        StreamingDecoder::new_with_max_window_size(&mut body, MAX_ZSTD_WINDOW);
                    append(&mut frame.map_err(|_| DecodeError::Damaged)?)?;
                }
            }
        }
        Ok(plain)
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use ruzstd::encoding::{CompressionLevel, compress_to_vec};

    use super::{BodyError, DecodeError, Encoding};

    fn compress(encoding: Encoding, text: &[u8]) -> Vec<u8> {
        match encoding {
            Encoding::Zstd => compress_to_vec(text, CompressionLevel::Fastest),
            Encoding::Gzip => {
                let mut encoder = flate2::write::GzEncoder::new(Vec::new(), Default::default());
                encoder.write_all(text).unwrap();
                encoder.finish().unwrap()
            }
        }
    }

    #[test]
    fn every_frame_is_read_up_to_the_limit_and_damage_is_an_error() {
        for encoding in [Encoding::Gzip, Encoding::Zstd] {
            let body = [compress(encoding, b"one "), compress(encoding, b"two")].concat();
            let decode = |body: &[u8], limit| encoding.decode(body, limit, |_| Ok(()));
            assert_eq!(decode(&body, 7).unwrap(), b"one two");
            assert!(matches!(
                decode(&body, 6),
                Err(DecodeError::Limit(BodyError::TooLarge))
            ));
            for damaged in [&body[..body.len() - 5], &[&body[..], b"{}"].concat()] {
                assert!(matches!(decode(damaged, 99), Err(DecodeError::Damaged)));
            }
        }
    }
}
