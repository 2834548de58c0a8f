//! The standard interceptors, built by `scripts/build-pack`.

/// A component that ships inside the host.
pub(crate) struct Builtin {
    pub name: &'static str,
    pub bytes: &'static [u8],
    /// SHA-256, in hex.
    pub digest: &'static str,
    /// The default of its `host_settings` key.
    pub host_settings: bool,
    /// It counts each call that it is asked about, so it is asked only once.
    pub counts_calls: bool,
}

macro_rules! builtin {
    ($name:literal) => {
        Builtin {
            name: $name,
            bytes: include_bytes!(concat!("../pack/", $name, ".wasm")),
            digest: include_str!(concat!(env!("OUT_DIR"), "/", $name, ".sha256")),
            host_settings: false,
            counts_calls: false,
        }
    };
}

static PACK: &[Builtin] = &[
    builtin!("allow"),
    Builtin {
        counts_calls: true,
        ..builtin!("budget")
    },
    Builtin {
        host_settings: true,
        ..builtin!("path-guard")
    },
    builtin!("pii"),
    builtin!("provenance"),
    builtin!("rules"),
    builtin!("secrets"),
    builtin!("shell-guard"),
];

/// Each as the `source` of an interceptor.
pub(crate) fn sources() -> Vec<String> {
    let source = |builtin: &Builtin| format!("builtin:{}", builtin.name);
    PACK.iter().map(source).collect()
}

/// The component that `builtin:<name>` stands for.
pub(crate) fn find(name: &str) -> Result<&'static Builtin, String> {
    PACK.iter()
        .find(|builtin| builtin.name == name)
        .ok_or_else(|| {
            let names: Vec<&str> = PACK.iter().map(|builtin| builtin.name).collect();
            format!(
                "there is no builtin:{name}; the built-in interceptors are {}",
                names.join(", ")
            )
        })
}
