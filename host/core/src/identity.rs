//! Identity providers (§10.1, §10.2).

use std::borrow::Cow;
use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use hmac::{Hmac, KeyInit, Mac};
use sha2::{Digest, Sha256};

use crate::context::{Member, required_members};
use crate::{BoxError, Context, InvalidContext, JsonRef};

const JCS_SHA256: &str = "jcs-sha256";

type Function = dyn Fn(&Context) -> Result<String, BoxError> + Send + Sync;

/// Names a context, so that records and approvals can refer to it without holding it.
#[derive(Clone, Default)]
pub struct Identity(Provider);

#[derive(Clone, Default)]
enum Provider {
    #[default]
    JcsSha256,
    Keyed(String, Box<Hmac<Sha256>>),
    Custom(String, Arc<Function>),
    None,
}

/// A name that the contract does not allow for a provider.
#[derive(Debug, thiserror::Error)]
#[error(
    "an identity provider's name starts with a letter, is made of a-z, 0-9, _ and -, and does not start with jcs"
)]
#[non_exhaustive]
pub struct ProviderNameError;

impl Identity {
    /// The default: the SHA-256 of the canonical form of the required members.
    pub fn jcs_sha256() -> Self {
        Self(Provider::JcsSha256)
    }

    /// An HMAC of the same bytes, named `hmac-sha256-<key_id>`. Without the key, a reader of the
    /// records cannot confirm a guess at the payload.
    ///
    /// # Errors
    /// If `key_id` is empty, or not made of `a-z`, `0-9`, `_` and `-`.
    pub fn hmac_sha256(key_id: &str, key: &[u8]) -> Result<Self, ProviderNameError> {
        if key_id.is_empty() {
            return Err(ProviderNameError);
        }
        let mac = Hmac::new_from_slice(key).expect("HMAC takes a key of any length");
        Ok(Self(Provider::Keyed(
            checked(format!("hmac-sha256-{key_id}"))?,
            Box::new(mac),
        )))
    }

    /// Your own function. An error or a panic in it denies the action.
    ///
    /// # Errors
    /// If the contract does not allow the name.
    pub fn custom(
        name: &str,
        function: impl Fn(&Context) -> Result<String, BoxError> + Send + Sync + 'static,
    ) -> Result<Self, ProviderNameError> {
        Ok(Self(Provider::Custom(
            checked(name.to_owned())?,
            Arc::new(function),
        )))
    }

    /// No identities: records and approval requests carry null.
    pub fn none() -> Self {
        Self(Provider::None)
    }

    /// The provider's name on the record.
    pub fn name(&self) -> Option<&str> {
        match &self.0 {
            Provider::JcsSha256 => Some(JCS_SHA256),
            Provider::Keyed(name, _) | Provider::Custom(name, _) => Some(name),
            Provider::None => None,
        }
    }

    /// The identity of `context`.
    ///
    /// # Errors
    /// If a required member holds an integer beyond ±(2⁵³ − 1), or a custom provider fails.
    pub fn of(&self, context: &Context) -> Result<Option<String>, InvalidContext> {
        let refused = |message| InvalidContext::new(message).about(context);
        let too_wide =
            |()| refused("an integer is beyond ±(2^53 - 1): write such a number as a string");
        match &self.0 {
            Provider::None => Ok(None),
            Provider::JcsSha256 => {
                let mut hash = Sha256::new();
                feed(context, |bytes| hash.update(bytes)).map_err(too_wide)?;
                Ok(Some(labelled("sha256:", &hash.finalize())))
            }
            Provider::Keyed(_, keyed) => {
                let mut mac = Hmac::clone(keyed);
                feed(context, |bytes| mac.update(bytes)).map_err(too_wide)?;
                Ok(Some(labelled("hmac-sha256:", &mac.finalize().into_bytes())))
            }
            Provider::Custom(_, function) => {
                match catch_unwind(AssertUnwindSafe(|| function(context))) {
                    Ok(Ok(identity)) => Ok(Some(identity)),
                    _ => Err(refused("the identity provider failed")),
                }
            }
        }
    }
}

impl fmt::Debug for Identity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Identity").field(&self.name()).finish()
    }
}

fn checked(name: String) -> Result<String, ProviderNameError> {
    let allowed = name
        .bytes()
        .all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_' | b'-'));
    let starts_well =
        name.starts_with(|first: char| first.is_ascii_lowercase()) && !name.starts_with("jcs");
    if allowed && starts_well {
        Ok(name)
    } else {
        Err(ProviderNameError)
    }
}

fn labelled(label: &str, digest: &[u8]) -> String {
    let mut digits = [0; 64];
    hex::encode_to_slice(digest, &mut digits).expect("a SHA-256 digest has 32 bytes");
    [label, str::from_utf8(&digits).expect("hex digits")].concat()
}

/// Hands `hash` the canonical form of the required members. Fails on an integer that has none.
fn feed(context: &Context, mut hash: impl FnMut(&[u8])) -> Result<(), ()> {
    if context.target().has_wide_integer() {
        return Err(());
    }
    let mut preimage = Preimage {
        context,
        target: context.target().canonical_text(),
        pending: String::with_capacity(512),
        hash: &mut hash,
    };
    preimage.object(context.json().view(), required_members(context.point()))?;
    (preimage.hash)(preimage.pending.as_bytes());
    Ok(())
}

struct Preimage<'a, H> {
    context: &'a Context,
    /// The target is most of a context and is hashed twice, so it is written once and kept.
    target: Cow<'a, str>,
    pending: String,
    hash: H,
}

impl<H: FnMut(&[u8])> Preimage<'_, H> {
    fn object(&mut self, object: JsonRef<'_>, members: &[Member]) -> Result<(), ()> {
        for (position, member) in members.iter().enumerate() {
            self.pending
                .extend([if position == 0 { "{\"" } else { ",\"" }, member.key, "\":"]);
            let value = object.get(member.key).expect("a required member");
            let is_target =
                [self.context.target().id(), self.context.mirror().id()].contains(&value.id());
            let whole = member.members.is_empty() || member.members.len() == value.members().len();
            if is_target && whole {
                (self.hash)(self.pending.as_bytes());
                (self.hash)(self.target.as_bytes());
                self.pending.clear();
            } else if !member.members.is_empty() {
                self.object(value, member.members)?;
            } else if value.has_wide_integer() {
                return Err(());
            } else {
                value.write_canonical(&mut self.pending);
            }
        }
        self.pending.push('}');
        Ok(())
    }
}
