//! A short digest of a value, which is the same however the value is spelt.

use std::net::IpAddr;

use sha2::{Digest, Sha256};

/// No phone, card or account number has fewer digits.
const MIN_DIGITS: usize = 7;

/// Anyone can compute it, so it must be encrypted or digested with a key before it is shown or stored.
pub fn of(session: &str, value: &str) -> u64 {
    let digest = Sha256::new()
        .chain_update(normalized(value))
        .chain_update([0xff])
        .chain_update(session)
        .finalize();
    u64::from_be_bytes(*digest.first_chunk().expect("a digest has 32 bytes"))
}

/// False if `pii` would mask nothing like it.
pub fn may_be_personal(value: &str) -> bool {
    let digits = value.bytes().filter(u8::is_ascii_digit).count();
    let is_iban = value.starts_with(|c: char| c.is_ascii_alphabetic())
        && value.get(2..4).is_some_and(|it| it.parse::<u8>().is_ok());
    value.contains('@') || digits >= MIN_DIGITS || is_iban || address(value).is_some()
}

/// Drops only what cannot change where a message or a payment goes.
fn normalized(value: &str) -> String {
    if value.contains('@') {
        return value.to_ascii_lowercase();
    }
    if let Some(address) = address(value) {
        return address.to_string();
    }
    let kept = value.chars().filter(|c| c.is_alphanumeric() || *c == '+');
    kept.map(|c| c.to_ascii_lowercase()).collect()
}

/// A URL has brackets around an IPv6 address.
fn address(value: &str) -> Option<IpAddr> {
    value.trim_matches(['[', ']']).parse().ok()
}
