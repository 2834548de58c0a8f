//! The standard interceptors, built by `scripts/build-pack`.

use crate::load::sources::Code;

macro_rules! pack {
    ($($name:literal),*) => {
        [$((
            $name,
            include_bytes!(concat!("../pack/", $name, ".wasm")),
            include_str!(concat!(env!("OUT_DIR"), "/", $name, ".sha256")),
        )),*]
    };
}

/// Each name, with its bytes and their digest.
static PACK: &[(&str, &[u8], &str)] = &pack![
    "allow",
    "budget",
    "path-guard",
    "pii",
    "rules",
    "secrets",
    "shell-guard"
];

/// The component that `builtin:<name>` stands for.
pub(crate) fn find(name: &str) -> Result<Code, String> {
    let found = PACK.iter().find(|(known, ..)| *known == name);
    found
        .map(|&(_, bytes, digest)| Code {
            bytes: bytes.into(),
            digest: digest.to_owned(),
        })
        .ok_or_else(|| {
            let names: Vec<&str> = PACK.iter().map(|(name, ..)| *name).collect();
            format!(
                "there is no builtin:{name}; the built-in interceptors are {}",
                names.join(", ")
            )
        })
}
