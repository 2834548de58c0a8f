//! For each line of stdin, which names `secrets` or `pii`, masks the JSON string in the file that
//! is its argument. It answers with the nanoseconds from JSON to JSON, and the length of the result.

use std::time::Instant;

use masking::{Detector, Masker};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let json = std::fs::read_to_string(std::env::args().nth(1).ok_or("name a file")?)?;
    let secrets = native_secrets::Credentials::without(Vec::new())?;
    let pii = native_pii::PersonalData::default();
    for name in std::io::stdin().lines() {
        let detector: &dyn Detector = if name? == "pii" { &pii } else { &secrets };
        let start = Instant::now();
        let text: String = serde_json::from_str(&json)?;
        let masked = Masker::new(detector).mask("", &text);
        let masked = masked.as_ref().map(serde_json::to_string).transpose()?;
        let elapsed = start.elapsed();
        println!(
            "{} {}",
            elapsed.as_nanos(),
            masked.as_ref().unwrap_or(&json).len()
        );
    }
    Ok(())
}
