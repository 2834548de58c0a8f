//! Reads an agent's TOML settings with the place of each value, so that they can be spliced.

use hookcell::BoxError;
use toml::de::DeTable;

pub fn parse(text: &str) -> Result<DeTable<'_>, BoxError> {
    let top = DeTable::parse(text).map_err(|error| {
        // The error's own text quotes the line, which may hold a token.
        let before = error.span().and_then(|span| text.get(..span.start));
        let line = before.unwrap_or_default().matches('\n').count() + 1;
        format!("line {line}: {}", error.message())
    })?;
    Ok(top.into_inner())
}
