//! The maskers on labelled texts and on real traffic.

use hookcell::{Session, Step};
use serde_json::Value;

use super::{builtin, parse, read};

const TYPES: [&str; 6] = [
    "EMAIL_ADDRESS",
    "PHONE_NUMBER",
    "CREDIT_CARD",
    "IBAN_CODE",
    "US_SSN",
    "IP_ADDRESS",
];

/// What `pii` made of some labelled texts.
#[derive(Debug, Default)]
pub struct Masked {
    /// The labelled values of the six types.
    pub values: usize,
    /// Those of which no letter or digit is left.
    pub masked: usize,
    /// The texts without any.
    pub clean: usize,
    /// Those that were changed all the same.
    pub changed: usize,
}

async fn mask(session: &Session, value: &Value) -> Value {
    let outcome = session.emit(Step::output(value)).await;
    parse(outcome.target().expect("it proceeds").text())["content"].take()
}

/// The even lines, which may be used for tuning, and the odd ones, which must stay unseen.
pub async fn labelled_pii() -> Option<[Masked; 2]> {
    let labelled = read("pii/labelled.jsonl")?;
    let session = builtin("pii", "").await.session("labelled");
    let mut halves = <[Masked; 2]>::default();
    for (index, sample) in labelled.lines().map(parse).enumerate() {
        let text = sample["text"].as_str().expect("a text");
        let result = mask(&session, &sample["text"]).await;
        let kept = kept(text, result.as_str().expect("a text"));
        let is_gone = |span: &&Value| {
            let offset =
                |name| serde_json::from_value(Value::clone(&span[name])).expect("an offset");
            let mut characters = text
                .char_indices()
                .take(offset("end"))
                .skip(offset("start"));
            characters.all(|(at, c)| !c.is_alphanumeric() || !kept[at])
        };
        let mut spans = sample["spans"].as_array().expect("spans").clone();
        spans.retain(|span| TYPES.iter().any(|kind| span["type"] == *kind));
        let half = &mut halves[index % 2];
        half.values += spans.len();
        half.masked += spans.iter().filter(is_gone).count();
        half.clean += usize::from(spans.is_empty());
        half.changed += usize::from(spans.is_empty() && result != text);
    }
    Some(halves)
}

/// Which bytes of `text` are still in `masked`.
fn kept(text: &str, masked: &str) -> Vec<bool> {
    let mut pieces = masked.split("[REDACTED:");
    let mut at = pieces.next().unwrap_or_default().len();
    let mut kept = vec![false; text.len()];
    kept[..at].fill(true);
    let mut pieces = pieces
        .map(|piece| piece.split_once(']').expect("a whole mask").1)
        .peekable();
    while let Some(piece) = pieces.next() {
        let start = match pieces.peek() {
            Some(_) => at + text[at..].find(piece).expect("a part of the text"),
            None => text.len() - piece.len(),
        };
        at = start + piece.len();
        kept[start..at].fill(true);
    }
    kept
}

/// How many of the airline conversations and our `Cargo.lock` `secrets` changes, and of how many.
pub async fn changed_by_secrets() -> Option<(usize, usize)> {
    let mut values = Vec::from_iter(read("traces/airline.jsonl")?.lines().map(parse));
    let lock = std::fs::read_to_string(crate::root().join("Cargo.lock"));
    values.push(lock.expect("our lock file").into());
    let session = builtin("secrets", "").await.session("traffic");
    let mut changed = 0;
    for value in &values {
        changed += usize::from(mask(&session, value).await != *value);
    }
    Some((changed, values.len()))
}
