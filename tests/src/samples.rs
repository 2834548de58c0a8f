//! Payloads that tests of several adapters send.

use serde_json::{Value, json};

/// A made-up token, in two parts so that no scanner takes this file for a leak.
pub fn secret() -> String {
    ["ghp_", "Zk3vQ8mN1xT7bR4cY9wL2hJ6dF0sA5uE8gPq"].concat()
}

/// A file of about so many bytes in base64. As real ones do by chance, it holds what looks like an
/// access key, a card number and a phone number.
pub fn base64_file(bytes: usize) -> String {
    let alphabet = ('A'..='Z')
        .chain('a'..='z')
        .chain('0'..='9')
        .chain(['+', '/']);
    let alphabet = Vec::from_iter(alphabet);
    let noise = (0..4096_usize).map(|at| alphabet[(at * at / 7 + at) % alphabet.len()]);
    let key = ["AKIA", "Q3ZT7WXM2KD5RB6N"].concat();
    let block = format!(
        "{}/{key}/4111111111111111/+14155550132/",
        String::from_iter(noise)
    );
    block.repeat(bytes.div_ceil(3) * 4 / block.len())
}

/// An MCP tool's result: an image of about so many bytes, and text that holds [`secret`].
pub fn screenshot(bytes: usize) -> Value {
    json!({"content": [
        {"type": "image", "mimeType": "image/png", "data": base64_file(bytes)},
        {"type": "text", "text": format!("Signed in with {}", secret())},
    ]})
}
