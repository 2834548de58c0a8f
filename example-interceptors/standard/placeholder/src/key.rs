//! The random key of one session's placeholders.

use data_encoding::HEXLOWER;
use hmac::{Hmac, Mac};
use sha2::Sha256;

use crate::{fingerprint, form};

const LABEL: &str = "placeholder_key:";

/// Four make a Feistel network a strong permutation.
const ROUNDS: u8 = 4;

/// Keeps whoever sees a placeholder from confirming a guess at its value, and from making one.
pub struct Key {
    bytes: [u8; 16],
    mac: Hmac<Sha256>,
}

impl Key {
    /// A new key.
    pub fn random() -> Self {
        Self::new(hookcell_guest::random::bytes())
    }

    fn new(bytes: [u8; 16]) -> Self {
        let mac = Hmac::new_from_slice(&bytes).expect("HMAC takes a key of any length");
        Self { bytes, mac }
    }

    /// The key that a label holds, if it is one of [`Self::label`].
    pub fn from_label(label: &str) -> Option<Self> {
        let bytes = HEXLOWER.decode(label.strip_prefix(LABEL)?.as_bytes());
        Some(Self::new(bytes.ok()?.try_into().ok()?))
    }

    /// The label that hands this key to the session's other guards.
    pub fn label(&self) -> String {
        format!("{LABEL}{}", HEXLOWER.encode(&self.bytes))
    }

    /// The id of a value's placeholder.
    pub fn id(&self, session: &str, value: &str) -> String {
        let link = self.encrypt(fingerprint::of(session, value));
        form::id(link, self.digest(ROUNDS, value.as_bytes()))
    }

    /// A permutation of 64 bits, since a usual cipher's block would double the id's length.
    pub(crate) fn encrypt(&self, fingerprint: u64) -> u64 {
        self.feistel(fingerprint, 0..ROUNDS)
    }

    pub(crate) fn decrypt(&self, link: u64) -> u64 {
        self.feistel(link, (0..ROUNDS).rev())
    }

    fn feistel(&self, block: u64, rounds: impl Iterator<Item = u8>) -> u64 {
        let (mut left, mut right) = ((block >> 32) as u32, block as u32);
        for round in rounds {
            let mixed = u32::from_be_bytes(self.digest(round, &right.to_be_bytes()));
            (left, right) = (right, left ^ mixed);
        }
        u64::from(right) << 32 | u64::from(left)
    }

    /// Each `purpose` gives a function of its own.
    fn digest<const N: usize>(&self, purpose: u8, data: &[u8]) -> [u8; N] {
        let mac = self.mac.clone().chain_update([purpose]).chain_update(data);
        let digest = mac.finalize().into_bytes();
        *digest.first_chunk().expect("a digest has 32 bytes")
    }
}
