//! The standard interceptors, built by `scripts/build-pack`.

macro_rules! pack {
    ($($name:literal),*) => {
        [$(($name, include_bytes!(concat!("../pack/", $name, ".wasm")))),*]
    };
}

static PACK: &[(&str, &[u8])] = &pack![
    "allow",
    "budget",
    "path-guard",
    "pii",
    "rules",
    "secrets",
    "shell-guard"
];

/// The component that `builtin:<name>` stands for.
pub(crate) fn find(name: &str) -> Result<&'static [u8], String> {
    let found = PACK.iter().find(|(known, _)| *known == name);
    found.map(|(_, bytes)| *bytes).ok_or_else(|| {
        let names: Vec<&str> = PACK.iter().map(|(name, _)| *name).collect();
        format!(
            "there is no builtin:{name}; the built-in interceptors are {}",
            names.join(", ")
        )
    })
}
