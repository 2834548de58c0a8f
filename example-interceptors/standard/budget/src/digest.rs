//! Digests, which are all that the state holds of a call.

use std::fmt;

use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use sha2::{Digest as _, Sha256};

pub fn of_text(text: &str) -> String {
    Digest::of(b's', text).to_string()
}

/// The same for equal arguments, whatever their key order, spacing and escapes.
pub fn of_call(tool: &str, arguments: &str) -> serde_json::Result<String> {
    let arguments: Digest = serde_json::from_str(arguments)?;
    Ok(of_text(&format!("{arguments}{tool}")))
}

/// Of a JSON value. It is made while parsing, since a tree of many small objects would take
/// fifty times the memory of its text.
struct Digest([u8; 16]);

impl Digest {
    fn of(kind: u8, bytes: impl AsRef<[u8]>) -> Self {
        Self::finish(Sha256::new_with_prefix([kind]).chain_update(bytes))
    }

    fn finish(hasher: Sha256) -> Self {
        let full = hasher.finalize();
        Self(std::array::from_fn(|index| full[index]))
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:032x}", u128::from_be_bytes(self.0))
    }
}

impl<'de> Deserialize<'de> for Digest {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Digester)
    }
}

struct Digester;

impl<'de> Visitor<'de> for Digester {
    type Value = Digest;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("JSON")
    }

    fn visit_unit<E>(self) -> Result<Digest, E> {
        Ok(Digest::of(b'0', []))
    }

    fn visit_bool<E>(self, value: bool) -> Result<Digest, E> {
        Ok(Digest::of(b'b', [value.into()]))
    }

    fn visit_i64<E>(self, value: i64) -> Result<Digest, E> {
        Ok(Digest::of(b'n', value.to_string()))
    }

    fn visit_u64<E>(self, value: u64) -> Result<Digest, E> {
        Ok(Digest::of(b'n', value.to_string()))
    }

    fn visit_f64<E>(self, value: f64) -> Result<Digest, E> {
        Ok(Digest::of(b'n', value.to_string()))
    }

    fn visit_str<E>(self, value: &str) -> Result<Digest, E> {
        Ok(Digest::of(b's', value))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Digest, A::Error> {
        let mut hasher = Sha256::new_with_prefix(b"[");
        while let Some(Digest(item)) = items.next_element()? {
            hasher.update(item);
        }
        Ok(Digest::finish(hasher))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Digest, A::Error> {
        let mut members = Vec::new();
        while let Some((Digest(key), Digest(value))) = entries.next_entry()? {
            members.push([key, value]);
        }
        members.sort_unstable();
        Ok(Digest::of(b'{', members.as_flattened().as_flattened()))
    }
}
