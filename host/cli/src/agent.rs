//! The argument that names a coding agent.

use clap::builder::{PossibleValuesParser, TypedValueParser};
use hookcell_adapters::agents::{self, CodingAgent};

/// Takes the name of any agent that Hookcell can guard.
pub fn parser() -> impl TypedValueParser<Value = &'static dyn CodingAgent> {
    let names = agents::ALL.iter().map(|agent| agent.name());
    PossibleValuesParser::new(names)
        .map(|name| agents::named(&name).expect("clap takes only the listed names"))
}
