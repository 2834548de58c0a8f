//! `just bench`: Hookcell and each peer, taking turns in one run. Arguments name the parts to run.

mod bindings;
mod commands;
mod contexts;
mod emissions;
mod extism;
mod gateway;
mod growth;
mod maskers;
mod processes;
mod race;
mod rules;

use hookcell::{Config, Host, InterceptorConfig, Isolation, Profile, Source};
use tokio::runtime::Runtime;

type Part = fn(&Runtime);

fn main() {
    let parts: [(&str, Part); 12] = [
        ("emissions", emissions::run),
        ("labels", emissions::labels),
        ("rules", rules::run),
        ("eval", commands::eval),
        ("replay", commands::replay),
        ("bindings", bindings::run),
        ("extism", extism::run),
        ("hook", processes::run),
        ("maskers", maskers::run),
        ("threads", growth::threads),
        ("growth", growth::run),
        ("gateway", gateway::run),
    ];
    let named = Vec::from_iter(
        std::env::args()
            .skip(1)
            .filter(|word| !word.starts_with('-')),
    );
    let runtime = Runtime::new().unwrap();
    if named == [growth::RESIDENT] {
        return growth::resident(&runtime);
    }
    println!("{}", race::HEADING);
    for (name, run) in parts {
        if named.is_empty() || named.iter().any(|wanted| wanted == name) {
            run(&runtime);
        }
    }
}

/// So many of the guest that reads one argument. Limits, identity and records are as by default.
fn readers(count: usize, profile: Profile, isolation: Isolation) -> Config {
    let mut config = Config::default();
    config.composition = profile.into();
    for index in 0..count {
        let source = Source::File(hookcell_tests::guest("reader"));
        let mut reader = InterceptorConfig::new(format!("reader-{index}"), source);
        reader.isolation = isolation;
        config.interceptors.push(reader);
    }
    config
}

fn load(runtime: &Runtime, config: Config) -> Host {
    runtime
        .block_on(hookcell_tests::builder(config).load())
        .unwrap()
}
