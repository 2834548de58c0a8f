use hookcell_guest::testing::tool_result;
use hookcell_guest::{Value, json};

use crate::guard;

/// Base64 of this length, with a match at `at`.
fn data(length: usize, at: usize) -> String {
    let mut data = String::from_iter("Qk/aZ+x3Bm".chars().cycle().take(length));
    data.replace_range(at..at + 8, "77771234");
    data
}

fn wrapped(data: &str, width: usize, line_end: &str) -> String {
    let lines = data.as_bytes().chunks(width);
    Vec::from_iter(lines.map(|line| str::from_utf8(line).unwrap())).join(line_end)
}

fn is_masked(value: &Value) -> bool {
    let outcome = guard(json!({})).run(tool_result("read", value.clone()));
    outcome.unwrap().target != *value
}

#[test]
fn binary_data_keeps_its_look_alikes() {
    let for_urls = data(200, 50).replace('/', "_").replace('+', "-");
    for value in [
        json!({"type": "image", "data": data(92, 0)}),
        json!({"resource": {"blob": for_urls}}),
        json!(format!("url(data:image/gif;base64,{})", data(32, 20))),
        json!(format!("integrity sha512-{}==", data(86, 78))),
        json!(format!("v1.2.0 h1:{}=", data(43, 9))),
        json!(wrapped(&data(300, 0), 76, "\r\n")),
        json!(wrapped(&data(300, 130), 64, "\n    ")),
        json!(wrapped(&data(300, 280), 64, "\\n")),
    ] {
        assert!(!is_masked(&value), "{value}");
    }
}

#[test]
fn a_value_beside_binary_data_or_in_a_long_path_is_masked() {
    for value in [
        json!({"data": "77771234"}),
        json!({"data": "pin/77771234"}),
        json!(format!("{} 77771234", data(200, 50))),
        json!(wrapped(&data(192, 0), 64, "\n") + "\n77771234"),
        json!(format!("{}77771234", "/home/pat/Exports".repeat(8))),
        json!(format!("https://hooks.example.com/{}", data(90, 60))),
    ] {
        assert!(is_masked(&value), "{value}");
    }
}
