//! Turns a fuzzer's bytes into JSON text that is spelled in many ways.

use libfuzzer_sys::arbitrary::{Result, Unstructured};

/// `args`, `value` and `target` are among the keys whose values the index may share.
#[rustfmt::skip]
const PIECES: &[&str] = &[
    "a", "b", "args", "value", "target", "0", "-", " ", "/", "~", "é", "😀", "\u{e000}", r"\/",
    r"\\", r#"\""#, r"\n", r"\u0000", r"\u0061", r"\u005c", r"\ud83d\ude00", r"\uFB33", "u0061",
];
#[rustfmt::skip]
const SCALARS: &[&str] = &[
    "null", "true", "false", "0", "-0", "1", "12", "1.0", "1e2", "1E21", "1e-7", "5e-324",
    "9007199254740991", "9007199254740992", "\"9007199254740992\"",
];

/// Whitespace, mostly none.
pub fn space(input: &mut Unstructured<'_>) -> Result<&'static str> {
    input.choose(&["", "", "", " ", "\r\n\t"]).copied()
}

/// A string literal.
pub fn string(input: &mut Unstructured<'_>) -> Result<String> {
    let pieces = (0..input.int_in_range(0..=3)?).map(|_| input.choose(PIECES).copied());
    Ok(format!("\"{}\"", pieces.collect::<Result<String>>()?))
}

/// Any value. Its objects may have duplicate keys.
pub fn value(input: &mut Unstructured<'_>, depth: u8) -> Result<String> {
    match input.int_in_range(0..=if depth == 0 { 2 } else { 4 })? {
        0 => string(input),
        1 => Ok((*input.choose(SCALARS)?).to_owned()),
        2 => Ok(serde_json::Value::from(input.arbitrary::<f64>()?).to_string()),
        3 => {
            let items = (0..input.int_in_range(0..=3)?).map(|_| value(input, depth - 1));
            let items = items.collect::<Result<Vec<_>>>()?.join(",");
            Ok(format!("[{}{items}]", space(input)?))
        }
        _ => any_object(input, depth - 1),
    }
}

/// An object, now and then with enough members to be searched by bisection.
pub fn any_object(input: &mut Unstructured<'_>, depth: u8) -> Result<String> {
    let mut members = Vec::new();
    for _ in 0..*input.choose(&[0, 1, 1, 2, 2, 3, 4, 18])? {
        let key = string(input)?;
        if members.iter().all(|(earlier, _)| *earlier != key) {
            members.push((key, value(input, depth)?));
        }
    }
    object(input, members)
}

/// An object with these members, in any order. The keys are string literals.
pub fn object(input: &mut Unstructured<'_>, mut members: Vec<(String, String)>) -> Result<String> {
    let mut written = Vec::new();
    while !members.is_empty() {
        let (key, value) = members.swap_remove(input.choose_index(members.len())?);
        let space = space(input)?;
        written.push(format!("{space}{key}:{space}{value}{space}"));
    }
    Ok(format!("{{{}}}", written.join(",")))
}
