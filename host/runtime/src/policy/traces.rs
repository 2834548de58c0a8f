//! The `[traces]` table.

use schemars::JsonSchema;
use serde::Deserialize;
use toml::Spanned;
use url::Url;

use super::toml_source::TomlSource;
use crate::error::LoadError;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct TracesTable {
    /// The base URL of a collector that takes OTLP over HTTP. It replaces any that the `OTEL_*`
    /// variables name.
    #[schemars(with = "Option<String>", extend("examples" = ["http://localhost:4318"]))]
    endpoint: Option<Spanned<String>>,
}

impl TracesTable {
    /// The endpoint in one spelling, so that layers can be compared.
    pub fn resolve(&self, source: &TomlSource<'_>) -> Result<Option<String>, LoadError> {
        let Some(text) = &self.endpoint else {
            return Ok(None);
        };
        let fail = |why: &str| source.at(text, "traces.endpoint").error(why);
        let url = Url::parse(text.get_ref()).ok();
        let url = url.filter(|url| matches!(url.scheme(), "http" | "https"));
        let url =
            url.ok_or_else(|| fail("write an http or https URL, such as http://localhost:4318"))?;
        if !url.username().is_empty() || url.password().is_some() || url.query().is_some() {
            return Err(fail(
                "the URL cannot have a user, a password or a query: put credentials in OTEL_EXPORTER_OTLP_HEADERS",
            ));
        }
        Ok(Some(url.into()))
    }
}
