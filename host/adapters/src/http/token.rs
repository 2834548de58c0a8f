//! The secrets that clients present.

use std::net::IpAddr;
use std::str::FromStr;

use ctutils::CtEq;
use sha2::{Digest, Sha256};

/// A shorter token could be guessed.
const MIN_LENGTH: usize = 16;

/// A secret, kept as its digest so that comparing takes the same time whatever its length.
#[derive(PartialEq, Eq)]
pub struct Token([u8; 32]);

/// A text is too short for a token, or cannot be sent in a header.
#[derive(Debug, thiserror::Error)]
#[error(
    "a token is {MIN_LENGTH} or more ASCII characters, with no spaces: make one with `openssl rand -hex 32`"
)]
pub struct InvalidToken;

/// A server has no token, and this address is not loopback.
#[derive(Debug, thiserror::Error)]
#[error(
    "other machines could reach {0}, so it needs a token: pass --token-file, or set HOOKCELL_TOKEN"
)]
pub struct TokenNeeded(IpAddr);

/// The token that a server asks of its clients. With none, any local process may call.
pub struct ClientToken(Option<Token>);

impl ClientToken {
    /// For a server that listens on `address`.
    ///
    /// # Errors
    /// If there is no `token`, and other machines could reach that address.
    pub fn new(token: Option<Token>, address: IpAddr) -> Result<Self, TokenNeeded> {
        let is_safe = token.is_some() || address.to_canonical().is_loopback();
        is_safe.then_some(Self(token)).ok_or(TokenNeeded(address))
    }

    pub(crate) fn get(&self) -> Option<&Token> {
        self.0.as_ref()
    }

    pub(crate) fn is_required(&self) -> bool {
        self.0.is_some()
    }

    /// Whether there is a token, and a client presented it.
    pub(crate) fn matches(&self, presented: Option<&str>) -> bool {
        let pair = self.get().zip(presented);
        pair.is_some_and(|(token, presented)| token.matches(presented))
    }
}

impl Token {
    /// Whether a client presented this token, in constant time.
    pub fn matches(&self, presented: &str) -> bool {
        self.0.ct_eq(&digest(presented)).into()
    }
}

/// Ignores what an editor may put around it: white space, and a byte order mark.
impl FromStr for Token {
    type Err = InvalidToken;

    fn from_str(text: &str) -> Result<Self, InvalidToken> {
        let token = text.trim_start_matches('\u{feff}').trim();
        let usable = token.len() >= MIN_LENGTH && token.bytes().all(|byte| byte.is_ascii_graphic());
        usable.then(|| Self(digest(token))).ok_or(InvalidToken)
    }
}

fn digest(token: &str) -> [u8; 32] {
    Sha256::digest(token).into()
}
