//! Random bytes from the host, for keys and salts. They need no grant.

/// `N` bytes from the host's cryptographically secure generator, which gives at most 65,536 at once.
/// In native tests they differ from call to call, but are not fit for keys.
///
/// ```
/// let key: [u8; 16] = hookcell_guest::random::bytes();
/// assert_ne!(key, hookcell_guest::random::bytes());
/// ```
#[must_use]
pub fn bytes<const N: usize>() -> [u8; N] {
    let bytes = get_random_bytes(N as u64);
    bytes.try_into().expect("as many bytes as were asked for")
}

#[cfg(target_family = "wasm")]
use bindings::wasi::random::random::get_random_bytes;

/// `wasm32-unknown-unknown` has no source of randomness, so WASI's is imported by hand.
#[cfg(target_family = "wasm")]
mod bindings {
    wit_bindgen::generate!({
        inline: "
            package hookcell:random;
            world random { import wasi:random/random@0.2.0; }

            package wasi:random@0.2.0 {
                interface random {
                    get-random-bytes: func(len: u64) -> list<u8>;
                    get-random-u64: func() -> u64;
                }
            }",
        world: "hookcell:random/random",
        path: [],
        generate_all,
    });
}

#[cfg(not(target_family = "wasm"))]
fn get_random_bytes(length: u64) -> Vec<u8> {
    use std::hash::{BuildHasher, RandomState};

    let seed = RandomState::new();
    let byte = |index| seed.hash_one(index).to_le_bytes()[0];
    (0..length).map(byte).collect()
}
