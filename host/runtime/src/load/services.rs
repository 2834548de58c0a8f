//! Opens the state store and the audit log.
//!
//! A reload keeps those that are open, unless their configuration changed. Under `evaluate_only`
//! nothing may block the agent, so one that cannot be opened is reported and done without.

use std::io;

use hookcell_core::Mode;

use super::options::Options;
use crate::audit::{Destination, Writer};
use crate::error::LoadError;
use crate::policy::{AuditConfig, Config, StateConfig, StateUrl};
use crate::state::State;

pub(super) fn state(
    config: &Config,
    options: &Options,
    before: Option<&State>,
) -> Result<State, LoadError> {
    let open = |settings: &StateConfig| {
        let state = match before {
            Some(before) => before.carried_into(settings),
            None => State::open(settings, options.one_shot),
        };
        state.map_err(|error| config.error("state.url", format!("{}: {error}", settings.url)))
    };
    config
        .state_for(options.across_processes)
        .and_then(|settings| open(&settings))
        .or_else(|error| {
            tolerate(config, options, error, "state is kept in memory")?;
            open(&StateConfig {
                url: StateUrl::Memory,
                ..config.state.clone()
            })
        })
}

/// `before` is the log of the policy before.
pub(super) fn audit(
    config: &Config,
    options: &Options,
    before: Option<&Writer>,
) -> Result<Option<Writer>, LoadError> {
    let log = match options.default_audit_log {
        true => config.audit_or_default(),
        false => config.audit.clone(),
    };
    let Some(log) = &log else { return Ok(None) };
    if let Some(unchanged) = before.filter(|before| *before.config == *log) {
        return Ok(Some(unchanged.clone()));
    }
    open_log(log, options).map(Some).or_else(|error| {
        if log.is_default {
            options.events.unlogged(&log.path, &error);
            return Ok(None);
        }
        let error = config.error("audit.path", format!("{}: {error}", log.path.display()));
        tolerate(config, options, error, "nothing is logged").map(|()| None)
    })
}

fn open_log(log: &AuditConfig, options: &Options) -> io::Result<Writer> {
    let destination = Destination::of(&log.path);
    let is_collected = !matches!(destination, Destination::File(_) | Destination::Device(_));
    if destination == Destination::Stdout && options.reserve_stdout {
        return Err(io::Error::other(
            "this command answers on standard output, so the log cannot go there: name a file",
        ));
    }
    if is_collected && options.one_shot && options.across_processes {
        return Err(io::Error::other(
            "each event is a process of its own, and only a file can chain their lines: name one",
        ));
    }
    Writer::open(log, destination)
}

fn tolerate(
    config: &Config,
    options: &Options,
    error: LoadError,
    meanwhile: &str,
) -> Result<(), LoadError> {
    if config.mode == Mode::Enforce {
        return Err(error);
    }
    options.events.fault(&format!(
        "{error}. The mode is evaluate_only, so actions go ahead, and {meanwhile}"
    ));
    Ok(())
}
