//! Which policy an agent runs under, what that leaves out, and whether it loads quickly.

use std::sync::mpsc;
use std::time::{Duration, Instant};

use anyhow::Result;
use hookcell::{Config, Event, Host, InterceptorInfo, Mode, Source, StateUrl, directories};
use hookcell_adapters::agents::doctor::network_file_system;

use super::finding::Finding::{self, Passed, Problem, Warning};
use crate::policy::{self, Location, Policy};
use crate::terminal;

/// Every event pays for one load, which takes some milliseconds from a sound cache.
const SLOW_LOAD: Duration = Duration::from_millis(500);

pub fn check(policy: &Policy) -> Vec<Finding> {
    let (config, location) = (&policy.config, &policy.location);
    let name = format!("The policy is {}, {}", policy.origin, location.reason());
    let mut found = vec![match config.mode {
        Mode::Enforce => Passed(format!("{name}. Its mode is enforce")),
        Mode::EvaluateOnly => Warning(format!(
            "{name}. Its mode is evaluate_only, so it blocks nothing"
        )),
    }];
    found.extend(policy.notices.iter().map(|it| Warning(it.text.clone())));
    let others = [Some(policy::FILE_NAME.into()), policy::user_file()];
    for other in others.iter().flatten().filter(|file| file.exists()) {
        if !policy::project::is_layer_of(config, other) {
            let other = std::path::absolute(other).unwrap_or_default();
            found.push(Warning(format!(
                "{} is not in force. `hookcell install` takes it with --config",
                other.display()
            )));
        }
    }
    match Load::of(config) {
        Ok(load) => {
            found.extend(guards(&load.interceptors));
            found.push(cache(config, load));
        }
        Err(error) => found.push(Problem(format!("The policy does not load: {error:#}"))),
    }
    found.extend(state(config));
    found
}

/// The finding for a policy that cannot even be read.
pub fn unreadable(location: &Location, error: &anyhow::Error) -> Finding {
    Problem(format!(
        "The policy is {}, which cannot be read: {error:#}",
        location.name()
    ))
}

/// What one load of the policy came to.
struct Load {
    interceptors: Vec<InterceptorInfo>,
    took: Duration,
    compiled: bool,
    faults: Vec<String>,
}

impl Load {
    fn of(config: &Config) -> Result<Self> {
        let (send_compiled, compiled) = mpsc::channel();
        let (send_fault, faults) = mpsc::channel();
        let builder = Host::builder(config.clone().rehearsal()).one_shot();
        let builder = builder.on_event(move |event| match event {
            Event::Compiling { .. } => send_compiled.send(()).unwrap_or_default(),
            Event::Fault { text } => send_fault.send(text.to_owned()).unwrap_or_default(),
            _ => {}
        });
        let (runtime, start) = (hookcell::executor::single_threaded()?, Instant::now());
        let host = runtime.block_on(builder.load()).map_err(policy::complete)?;
        Ok(Self {
            took: start.elapsed(),
            interceptors: host.interceptors(),
            compiled: compiled.try_recv().is_ok(),
            faults: faults.try_iter().collect(),
        })
    }
}

fn guards(interceptors: &[InterceptorInfo]) -> Vec<Finding> {
    let names = Vec::from_iter(interceptors.iter().map(|one| one.config.name.as_str()));
    let mut found = Vec::from_iter(
        (!names.is_empty()).then(|| Passed(format!("It runs {}", names.join(", ")))),
    );
    for InterceptorInfo { config, .. } in interceptors {
        if config.mode == Mode::EvaluateOnly {
            let name = &config.name;
            found.push(Warning(format!(
                "The mode of {name} is evaluate_only, so it only watches"
            )));
        }
    }
    let mut left_out = Vec::new();
    for standard in Config::default_policy().interceptors {
        let is_copy = |one: &&InterceptorInfo| match (&one.config.source, &standard.source) {
            (Source::Builtin(own), Source::Builtin(name)) => own == name,
            _ => false,
        };
        let copies = interceptors.iter().filter(is_copy);
        let Some(guard) = copies.clone().next() else {
            left_out.push(standard.name);
            continue;
        };
        if copies.clone().all(|one| one.config.tools.is_some()) {
            let name = &guard.config.name;
            found.push(Warning(format!(
                "The `tools` of {name} leave out every other tool"
            )));
        }
        let points = hookcell::Point::ALL.into_iter();
        let unbound = points.filter(|&point| {
            guard.description.points.contains(point)
                && !copies.clone().any(|one| one.config.at.contains(point))
        });
        let unbound = Vec::from_iter(unbound.map(|point| point.as_str()));
        if !unbound.is_empty() {
            let (name, points) = (&guard.config.name, unbound.join(", "));
            found.push(Warning(format!("The `at` of {name} leaves out {points}")));
        }
    }
    if let Some(first) = left_out.first() {
        found.push(Warning(format!(
            "Of the standard guards it leaves out {}. A file runs only what it lists: add an \
             [[interceptor]] for each, as with source = \"builtin:{first}\"",
            left_out.join(", ")
        )));
    }
    found
}

fn cache(config: &Config, first: Load) -> Finding {
    // A first load may have to fill the cache. The second shows what each event costs.
    let load = match first.compiled && first.faults.is_empty() {
        true => Load::of(config).unwrap_or(first),
        false => first,
    };
    let advice =
        "Set HOOKCELL_CACHE_DIR, for the agent too, to a directory of your own on a local disk";
    let took = terminal::duration(load.took);
    let Some(directory) = directories::cache() else {
        return Problem(format!(
            "There is no cache, so each event takes {took} to compile. {advice}"
        ));
    };
    let place = directory.display();
    if load.compiled {
        let cause = load
            .faults
            .first()
            .map_or("what it holds cannot be loaded", String::as_str);
        Problem(format!(
            "The cache in {place} is unusable, so each event takes {took} to compile: {cause}. {advice}"
        ))
    } else if let Some(kind) = network_file_system(&directory) {
        Warning(format!(
            "The cache in {place} is on a network disk ({kind}), which slows each event. {advice}"
        ))
    } else if load.took > SLOW_LOAD {
        Warning(format!(
            "The cache in {place} is slow: each event takes {took} to load the policy. {advice}"
        ))
    } else {
        Passed(format!(
            "The policy loads in {took}, from the cache in {place}"
        ))
    }
}

fn state(config: &Config) -> Option<Finding> {
    let file = match &config.state.url {
        StateUrl::Memory => directories::state_file()?,
        StateUrl::Sqlite(file) => file.clone(),
        url => return Some(Passed(format!("State is in {url}"))),
    };
    let place = file.display();
    Some(match network_file_system(&file) {
        Some(kind) => Problem(format!(
            "State is in {place}, on a network disk ({kind}), where SQLite can stall or be damaged. \
             Set state.url to a file on a local disk, or to Redis"
        )),
        None => Passed(format!("State is in {place}")),
    })
}
