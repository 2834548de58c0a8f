use std::io::BufReader;

use super::array::Array;
use super::chunk::Chunk;
use super::documents::Documents;
use super::lines::Lines;

fn show(chunk: Chunk) -> String {
    let text = chunk.bytes.as_deref().map(String::from_utf8_lossy);
    format!("{} {}", chunk.line, text.as_deref().unwrap_or("over"))
}

fn documents(text: &str, limit: usize) -> Vec<String> {
    let documents = Documents::new(Lines::new(text.as_bytes(), limit));
    documents.map(|chunk| show(chunk.unwrap())).collect()
}

#[test]
fn a_line_at_the_limit_is_kept_and_a_longer_one_is_not() {
    let text = "\u{feff}1234\r\n\n12345\n123456789012345678901234567890\n  \n1234";
    assert_eq!(documents(text, 4), ["1 1234", "3 over", "4 over", "6 1234"]);
}

#[test]
fn a_value_may_span_lines() {
    for text in [
        "{\n  \"a\": [\n    {\"b\": \"}\\\"\"}\n  ]\n}",
        "{\n\"a\": [\n{\n\"b\": 1\n},\n{},\n2\n]\n}",
        "{\n\n\n  \"a\": 1\n}",
        "{\"a\": 1,\n \"b\": {\"c\": 2}}",
    ] {
        assert_eq!(documents(text, 99), [format!("1 {text}")]);
    }
}

#[test]
fn no_cut_of_a_line_swallows_the_next() {
    let good = r#"{"a":[{"b":"c\"d"},[1]],"e":{}}"#;
    for cut in 1..good.len() {
        let bad = &good[..cut];
        let expected = [format!("1 {bad}"), format!("2 {good}")];
        assert_eq!(documents(&format!("{bad}\n{good}\n"), 99), expected);
    }
}

#[test]
fn a_document_over_the_limit_is_one_entry() {
    let text = "{\n \"a\": 1,\n \"b\": 2\n}\n{}";
    assert_eq!(documents(text, 12), ["1 over", "5 {}"]);
}

#[test]
fn an_array_gives_the_same_items_at_any_buffer_size() {
    let text = " [{\"a\":\"],\\\\\"},\n [1,\n2], \"far too long an item\", {}}, 3]\nrest";
    for capacity in 1..text.len() {
        let mut array = Array::new(BufReader::with_capacity(capacity, text.as_bytes()), 12);
        let items = std::iter::from_fn(|| array.next_item().unwrap());
        let items: Vec<_> = items.map(show).collect();
        let expected = [r#"1 {"a":"],\\"}"#, "2 [1,\n2]", "3 over", "3 {}}", "3 3"];
        assert_eq!(items, expected);
        let (rest, line) = array.into_rest();
        assert_eq!(
            (std::io::read_to_string(rest).unwrap().as_str(), line),
            ("\nrest", 3)
        );
    }
}
