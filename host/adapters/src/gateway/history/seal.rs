//! The keys of entries, and their encryption.

use std::io::{Read, Write};

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use flate2::Compression;
use flate2::read::DeflateDecoder;
use flate2::write::DeflateEncoder;
use ring::aead::{AES_128_GCM, Aad, LessSafeKey, NONCE_LEN, Nonce, UnboundKey};
use ring::rand::SystemRandom;
use sha2::{Digest, Sha256};

/// A shorter entry is not worth compressing.
const COMPRESS_FROM: usize = 1024;

/// The first byte of an entry that is compressed. No JSON text starts with it.
const COMPRESSED: u8 = 0;

/// A digest. Its first half names an entry, and its second half, which is never stored, opens it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Key([u8; 32]);

/// Makes a key from a list of texts.
pub struct KeyBuilder(Sha256);

impl KeyBuilder {
    /// `purpose` keeps the keys of different kinds of entry apart.
    pub fn new(session: &str, purpose: &str) -> Self {
        Self(Sha256::new()).with(session).with(purpose)
    }

    #[must_use]
    pub fn with(mut self, bytes: impl AsRef<[u8]>) -> Self {
        self.0.update((bytes.as_ref().len() as u64).to_le_bytes());
        self.0.update(bytes);
        self
    }

    pub fn finish(self) -> Key {
        Key(self.0.finalize().into())
    }
}

impl AsRef<[u8]> for Key {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

impl Key {
    pub fn name(&self) -> String {
        hex::encode(&self.0[..16])
    }

    fn cipher(&self) -> LessSafeKey {
        LessSafeKey::new(UnboundKey::new(&AES_128_GCM, &self.0[16..]).expect("128 bits"))
    }

    /// `json` encrypted, in base64. `None` if the system has no randomness to give.
    pub(super) fn seal(&self, mut json: Vec<u8>) -> Option<String> {
        if json.len() >= COMPRESS_FROM {
            let mut encoder = DeflateEncoder::new(vec![COMPRESSED], Compression::fast());
            encoder.write_all(&json).ok()?;
            json = encoder.finish().ok()?;
        }
        let nonce: [u8; NONCE_LEN] = ring::rand::generate(&SystemRandom::new()).ok()?.expose();
        self.cipher()
            .seal_in_place_append_tag(Nonce::assume_unique_for_key(nonce), Aad::empty(), &mut json)
            .ok()?;
        Some(STANDARD_NO_PAD.encode([&nonce[..], &json].concat()))
    }

    /// Undoes [`Self::seal`]. `None` if `sealed` is damaged or not whole.
    pub(super) fn open(&self, sealed: &str) -> Option<Vec<u8>> {
        let mut bytes = STANDARD_NO_PAD.decode(sealed).ok()?;
        let (nonce, text) = bytes.split_first_chunk_mut()?;
        let nonce = Nonce::assume_unique_for_key(*nonce);
        match &*self
            .cipher()
            .open_in_place(nonce, Aad::empty(), text)
            .ok()?
        {
            [COMPRESSED, compressed @ ..] => {
                let mut json = Vec::new();
                DeflateDecoder::new(compressed)
                    .read_to_end(&mut json)
                    .ok()?;
                Some(json)
            }
            json => Some(json.to_vec()),
        }
    }
}
