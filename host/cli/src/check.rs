//! `hookcell check`: loads a configuration, and shows what runs where.

mod layers;
mod warnings;

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::{Result, anyhow};
use console::style;
use hookcell::{
    Config, InterceptorInfo, Isolation, Layer, LoadError, Mode, OnApproval, OnConflict, OnError,
    Point, Profile, Source, StateUrl, printable,
};
use hookcell_adapters::overview::is_closed;

use crate::network;
use crate::policy::{self, FoundBy, Location};
use crate::settings_schema;
use crate::terminal::{self, Table};

const EXAMPLES: &str = "\
The exit code is 0 if everything loads, even with warnings, and 2 if not.

Examples:
  hookcell check
  hookcell check --plugins dist";

/// Load the configuration, and show what runs where and with which grants
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {}

pub fn run(_: Args, flags: &policy::Flags) -> Result<ExitCode> {
    let policy = flags.policy_here()?;
    policy
        .notices
        .iter()
        .for_each(|it| terminal::warn(&it.text));
    let runtime = hookcell::executor::single_threaded()?;
    let loading = flags.loading(policy.config).one_shot().load();
    let host = runtime.block_on(loading).map_err(with_schema_advice)?;
    let (config, interceptors) = (host.config(), host.interceptors());
    config.warnings.iter().for_each(|text| terminal::warn(text));

    let mut out = io::stdout().lock();
    let mode = match config.mode {
        Mode::Enforce => "enforce",
        Mode::EvaluateOnly => "evaluate_only (nothing is blocked or rewritten)",
    };
    writeln!(
        out,
        "Loaded {} from {}\nMode {mode}, identity {}, contexts up to {}",
        terminal::count(interceptors.len() as u64, "interceptor"),
        policy.origin,
        config.identity.name().unwrap_or("none"),
        terminal::size(config.max_context_bytes),
    )?;
    let all_layers = config.layers();
    match all_layers.as_slice() {
        [only] => writeln!(out, "{}\n", printable(&services(&config, only)))?,
        _ => {
            writeln!(out)?;
            layers::describe(&mut out, &config, &interceptors)?;
        }
    }
    for interceptor in &interceptors {
        let layer = (all_layers.len() > 1).then(|| &all_layers[interceptor.layer]);
        describe(&mut out, interceptor, layer)?;
    }
    write!(out, "{}", points(&all_layers, &interceptors))?;
    layers::reused_names(&interceptors).for_each(|line| terminal::note(&line));
    say_which(&policy.location);
    for warning in warnings::about(&all_layers, &interceptors)
        .into_iter()
        .chain(interceptors.iter().flat_map(network::warnings))
    {
        terminal::warn(&warning);
    }
    Ok(ExitCode::SUCCESS)
}

/// Adds what the schema of a plugin that rejected its settings says of them.
fn with_schema_advice(error: LoadError) -> anyhow::Error {
    let mut lines = vec![error.to_string()];
    if let Some((settings, metadata)) = error.rejected_settings()
        && let Some(schema) = &metadata.settings_schema
    {
        let indented = |line: &String| format!("  {}", printable(line));
        lines.extend(
            settings_schema::mistakes(schema, settings)
                .iter()
                .map(indented),
        );
        let outline = settings_schema::outline(schema);
        lines.extend((!outline.is_empty()).then(|| "Its settings are:".to_owned()));
        lines.extend(outline.iter().map(indented));
    }
    anyhow!("{}", lines.join("\n"))
}

/// Says why it is this policy if no flag chose it, and names each agent that runs under another.
fn say_which(location: &Location) {
    match location.found_by {
        FoundBy::Hook(_) | FoundBy::UserFile => {
            terminal::note(&format!("This policy is {}.", location.reason()));
        }
        FoundBy::Directory => location.note_agents_under_others(),
        FoundBy::Flags | FoundBy::BuiltIn => {}
    }
}

fn services(config: &Config, layer: &Layer) -> String {
    let approvals = layers::approvals(layer);
    let audit = config.audit.as_ref().map_or_else(
        || without_named_log(config),
        |log| format!("audit log {}", log.path.display()),
    );
    let state = match (&config.state.url, hookcell::directories::state_file()) {
        (StateUrl::Memory, Some(file)) => format!(
            "memory (hooks, the gateway and deferred approvals use {})",
            file.display()
        ),
        (url, _) => url.to_string(),
    };
    format!("State in {state}, approvals {approvals}, {audit}")
}

/// `layer` is given if the policy has several.
fn describe(
    out: &mut impl Write,
    interceptor: &InterceptorInfo,
    layer: Option<&Layer>,
) -> io::Result<()> {
    let (config, about) = (&interceptor.config, &interceptor.description);
    let source = match &config.source {
        Source::Builtin(name) => format!("builtin:{name}"),
        Source::File(path) => path.display().to_string(),
        Source::Oci { reference, .. } => reference.to_string(),
        _ => "embedded".to_owned(),
    };
    let size = terminal::size(interceptor.size);
    let source = format!("{source} ({} {}, {size})", about.name, about.version);

    let files = config.grant.files.as_ref();
    let files = files.map(|dir| format!("files in {}", dir.display()));
    let grants = [
        (config.grant.transform, "transform", about.needs.transform),
        (config.grant.state, "state", about.needs.state),
        (
            files.is_some(),
            files.as_deref().unwrap_or_default(),
            about.needs.files,
        ),
        (
            !config.grant.http.is_empty(),
            "http",
            interceptor.imports_http,
        ),
    ];
    let grants = grants.into_iter().filter(|(granted, ..)| *granted);
    let grants: Vec<_> = grants
        .map(|(_, name, used)| format!("{name}{}", if used { "" } else { " (unused)" }))
        .collect();
    let grants = if grants.is_empty() {
        "none".to_owned()
    } else {
        grants.join(", ")
    };
    let limits = format!(
        "{} ms, {}, {}; a failure {}",
        config.timeout.as_millis(),
        terminal::size(config.memory_bytes),
        match config.isolation {
            Isolation::Call => "a store for each call",
            _ => "a store for each session",
        },
        match config.on_error {
            _ if config.mode == Mode::EvaluateOnly => "is only recorded",
            OnError::Deny => "denies",
            OnError::Continue => "is passed over",
        },
    );

    writeln!(out, "{}", style(printable(&config.name)).bold())?;
    let digest = interceptor.digest.clone().map(|digest| ("sha256", digest));
    let origins = network::describe(interceptor)
        .into_iter()
        .map(|line| ("http  ", line));
    let rest = [("grants", grants)]
        .into_iter()
        .chain(origins)
        .chain([("limits", limits)]);
    let watches = "evaluate_only (it only watches: nothing that it says is acted on)";
    let mode = (config.mode == Mode::EvaluateOnly).then(|| ("mode  ", watches.to_owned()));
    let purpose = interceptor.metadata.description.clone();
    let tools = (config.tools.as_ref()).map(|tools| ("tools ", tools.as_written().join(", ")));
    let first = purpose.map(|text| ("about ", text)).into_iter();
    let first = first.chain(layer.map(|layer| ("layer ", layer.name())));
    let first = first.chain([("source", source)]).chain(mode).chain(tools);
    for (key, value) in first.chain(digest).chain(rest) {
        writeln!(out, "  {}  {}", style(key).dim(), printable(&value))?;
    }
    writeln!(out)
}

/// A row for each point, and for each further layer that runs something there.
fn points(layers: &[Layer], interceptors: &[InterceptorInfo]) -> Table {
    let mut table = Table::new(["Point", "Profile", "Runs"]);
    for point in Point::ALL {
        let mut rows = Vec::new();
        for (index, layer) in layers.iter().enumerate() {
            let profile = layer.composition.at(point);
            let running =
                (interceptors.iter()).filter(|one| one.layer == index && one.acts_at(point));
            let names = Vec::from_iter(running.map(name_in_table));
            let joint = if profile.is_sequential() {
                " → "
            } else {
                " + "
            };
            rows.extend((!names.is_empty()).then(|| (profile, names.join(joint))));
        }
        let top = layers[0].composition.at(point);
        if is_closed(point, layers, interceptors) {
            rows = vec![(top, style("nothing is bound: denies").red().to_string())];
        } else if rows.is_empty() {
            rows.push((
                top,
                style("none has a check here: allows").dim().to_string(),
            ));
        }
        for (index, (profile, runs)) in rows.into_iter().enumerate() {
            let first = if index == 0 { point.as_str() } else { "  then" };
            table.row([first.to_owned(), with_knob(profile), runs]);
        }
    }
    table
}

fn name_in_table(one: &InterceptorInfo) -> String {
    let name = printable(&one.config.name);
    match one.config.mode {
        Mode::Enforce if one.config.tools.is_some() => format!("{name} (some tools)"),
        Mode::Enforce => name.into_owned(),
        Mode::EvaluateOnly => format!("{name} (watches)"),
    }
}

fn with_knob(profile: Profile) -> String {
    let word = |knob| match knob {
        OnConflict::Deny => "deny",
        OnConflict::Approval => "approval",
    };
    let (knob, value) = match profile {
        Profile::RunAll => return profile.to_string(),
        Profile::FirstDeny {
            on_approval: OnApproval::Stop,
        } => ("on_approval", "stop"),
        Profile::FirstDeny {
            on_approval: OnApproval::Resume,
        } => ("on_approval", "resume"),
        Profile::Strictest {
            on_transform_conflict: knob,
        } => ("on_transform_conflict", word(knob)),
        Profile::Unanimous {
            on_disagreement: knob,
        } => ("on_disagreement", word(knob)),
    };
    format!("{profile}, {knob} = {value}")
}

fn without_named_log(config: &Config) -> String {
    match config.audit_or_default() {
        Some(log) => format!(
            "no audit log but that of hooks and proxies, {}",
            log.path.display()
        ),
        None => "no audit log".to_owned(),
    }
}
