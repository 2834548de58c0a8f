//! The arguments that name a coding agent, and whose settings are meant.

use clap::builder::{PossibleValuesParser, TypedValueParser};
use hookcell_adapters::agents::{self, CodingAgent, Scope};

/// Takes the name of any agent that Hookcell can guard.
pub fn parser() -> impl TypedValueParser<Value = &'static dyn CodingAgent> {
    let names = agents::ALL.iter().map(|agent| agent.name());
    PossibleValuesParser::new(names)
        .map(|name| agents::named(&name).expect("clap takes only the listed names"))
}

/// What the flag `--system`, or its absence, stands for.
pub fn scope(system: bool) -> Scope {
    if system { Scope::System } else { Scope::User }
}
