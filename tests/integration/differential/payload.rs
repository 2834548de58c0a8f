//! Random JSON values, and random ways to write them.

use std::fmt::Write;

use fastrand::Rng;
use serde_json::{Value, json};

/// In every string of a payload, and in most keys that no path can name.
pub const MARK: &str = "PAYLOAD";

const NAMES: &[&str] = &["a", "b", "url", "x-1", "_", "0", "target", "content"];
/// The last two sort one way in UTF-8 and the other way in UTF-16.
const ODD_KEYS: &[&str] = &[
    "é",
    "中",
    "a b",
    "a.b",
    "~/",
    "\"",
    "\n",
    "\u{e000}",
    "\u{10000}",
];
const CHARACTERS: &str = "a z/\"\\\n\r\t\u{8}\u{c}\0\u{1f}\u{7f}\u{80}é\u{2028}\u{feff}\u{ffff}🌍";
/// Where RFC 8785 changes notation, and the ends of the range.
const FLOATS: &[f64] = &[-0.0, 1.0, 0.1, 1e-6, 1e-7, 1e20, 1e21, 5e-324, f64::MAX];
const MAX_SAFE: i64 = (1 << 53) - 1;

pub fn pick<T: Clone>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())].clone()
}

pub fn one_in(rng: &mut Rng, n: u32) -> bool {
    rng.u32(..n) == 0
}

pub fn value(rng: &mut Rng, depth: u32) -> Value {
    match rng.u32(..if depth == 0 { 8 } else { 14 }) {
        0 => pick(rng, &[Value::Null, json!(true), json!(false)]),
        // No identity can cover these.
        1 if one_in(rng, 3) => pick(
            rng,
            &[json!(MAX_SAFE + 1), json!(i64::MIN), json!(u64::MAX)],
        ),
        1 => json!(pick(rng, &[0, -1, 42, MAX_SAFE, -MAX_SAFE])),
        2 => json!(pick(rng, FLOATS)),
        3 => json!(f64::from_bits(rng.u64(..))),
        4..8 => {
            let characters: Vec<char> = CHARACTERS.chars().collect();
            let tail: String = (0..rng.u32(..6)).map(|_| pick(rng, &characters)).collect();
            json!(format!("{MARK}{tail}"))
        }
        8..10 => (0..rng.u32(..4)).map(|_| value(rng, depth - 1)).collect(),
        _ => object(rng, depth),
    }
}

pub fn object(rng: &mut Rng, depth: u32) -> Value {
    let member = |rng: &mut Rng| {
        let key = match rng.u32(..12) {
            0 => String::new(),
            1..5 => format!("{}{MARK}", pick(rng, ODD_KEYS)),
            _ => pick(rng, NAMES).to_owned(),
        };
        (key, value(rng, depth - 1))
    };
    (0..rng.u32(..5)).map(|_| member(rng)).collect()
}

/// The steps of a path to some part of `value`, which may be all of it.
pub fn steps(rng: &mut Rng, value: &Value) -> String {
    let mut ways: Vec<(String, &Value)> = Vec::new();
    for (index, item) in value.as_array().into_iter().flatten().enumerate() {
        ways.push((format!("[{index}]"), item));
    }
    for (key, member) in value.as_object().into_iter().flatten() {
        if NAMES.contains(&key.as_str()) {
            ways.extend([
                (format!(".{key}"), member),
                (format!("[\"{key}\"]"), member),
            ]);
        }
    }
    if ways.is_empty() || one_in(rng, 5) {
        return String::new();
    }
    let (step, inner) = pick(rng, &ways);
    step + &steps(rng, inner)
}

/// JSON text for `value`, with any key order, spacing, escapes and float notation.
pub fn spell(rng: &mut Rng, value: &Value) -> String {
    let gap = pick(rng, &["", "", "", " ", "\r\n\t"]);
    match value {
        Value::Number(number) if number.is_f64() && rng.bool() => {
            format!("{:E}", number.as_f64().unwrap())
        }
        Value::String(text) => spell_string(rng, text),
        Value::Array(items) => {
            let items: Vec<_> = items.iter().map(|item| spell(rng, item)).collect();
            format!("[{gap}{}]", items.join(&format!("{gap},")))
        }
        Value::Object(members) => {
            let member = |(key, value): (&String, _)| {
                format!("{}:{gap}{}", spell_string(rng, key), spell(rng, value))
            };
            let mut members: Vec<_> = members.iter().map(member).collect();
            rng.shuffle(&mut members);
            format!("{{{}{gap}}}", members.join(&format!(",{gap}")))
        }
        _ => value.to_string(),
    }
}

fn spell_string(rng: &mut Rng, text: &str) -> String {
    let plain = json!(text).to_string();
    if !one_in(rng, 4) {
        return plain;
    }
    let mut escaped = String::from('"');
    for unit in text.encode_utf16() {
        // Capitals stay, so that a search finds the mark in any spelling.
        match u8::try_from(unit).map(char::from) {
            Ok(capital @ 'A'..='Z') => escaped.push(capital),
            Ok('/') => escaped.push_str("\\/"),
            _ if rng.bool() => write!(escaped, "\\u{unit:04x}").unwrap(),
            _ => write!(escaped, "\\u{unit:04X}").unwrap(),
        }
    }
    escaped + "\""
}
