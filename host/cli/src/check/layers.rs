//! What `check` says of a policy with layers: which file each part came from.

use std::io::{self, Write};

use console::style;
use hookcell::{Config, InterceptorInfo, Layer, Mode, ResolverConfig, printable};

use crate::terminal::{self, Table};

pub fn approvals(layer: &Layer) -> String {
    match &layer.approval.resolver {
        Some(ResolverConfig::Terminal) => "on the terminal".to_owned(),
        Some(ResolverConfig::Command { program, .. }) => format!("by {}", program.display()),
        Some(ResolverConfig::Deferred) => "deferred, through the queue".to_owned(),
        Some(_) => "through the queue".to_owned(),
        None => "by nobody".to_owned(),
    }
}

/// Each layer with what it keeps for itself, and then what they share.
pub fn describe(out: &mut impl Write, config: &Config, all: &[InterceptorInfo]) -> io::Result<()> {
    for (index, layer) in config.layers().iter().enumerate() {
        let title = format!("Layer {}: {}", index + 1, printable(&layer.name()));
        writeln!(out, "{}", style(title).bold())?;
        let own = all.iter().filter(|one| one.layer == index);
        let guards = Vec::from_iter(own.map(|one| one.config.name.clone()));
        for (key, value) in rows(layer, &guards) {
            writeln!(
                out,
                "  {}  {}",
                style(format!("{key:<9}")).dim(),
                printable(&value)
            )?;
        }
        writeln!(out)?;
    }
    writeln!(out, "{}", shared(config))
}

fn rows(layer: &Layer, guards: &[String]) -> Vec<(&'static str, String)> {
    let mut rows = Vec::new();
    if guards.is_empty() {
        rows.push(("guards", "none".to_owned()));
    } else {
        let mode = match layer.mode {
            Mode::Enforce => "enforce",
            Mode::EvaluateOnly => "evaluate_only (its guards only watch)",
        };
        rows.push(("guards", guards.join(", ")));
        rows.push(("mode", mode.to_owned()));
        rows.push(("approvals", approvals(layer)));
    }
    let tools = layer.tools.iter().map(|tool| tool.name());
    rows.extend(list(tools).map(|tools| ("tools", tools)));
    let keys = layer.trusted_keys.iter().flatten().map(|key| key.display());
    rows.extend(list(keys).map(|keys| ("trusts", keys)));
    let exemptions = layer.exemptions();
    let exemptions = exemptions.map(|(guard, kind)| format!("a {kind} from {guard}"));
    rows.extend(list(exemptions).map(|all| ("exempts", all)));
    for (guard, kinds) in &layer.lower_layers.exemptions {
        let kinds = list(kinds.iter()).unwrap_or_else(|| "nothing".to_owned());
        rows.push(("below it", format!("may exempt from {guard}: {kinds}")));
    }
    if layer.lower_layers.own_state {
        rows.push(("below it", "may name the state store".to_owned()));
    }
    rows
}

fn list(items: impl Iterator<Item = impl ToString>) -> Option<String> {
    let items = Vec::from_iter(items.map(|item| item.to_string()));
    (!items.is_empty()).then(|| items.join(", "))
}

fn shared(config: &Config) -> Table {
    let (state, compile) = (&config.state, config.compile);
    let log = config.audit_or_default();
    let log = log.map_or("none".to_owned(), |log| log.path.display().to_string());
    let hours = state.session_ttl.as_secs() / 3600;
    let identity = config.identity.name().unwrap_or("none");
    let mut table = Table::new(["For all layers", "Value", "From"]);
    let traces = (config.traces_endpoint.clone()).map(|url| ("traces.endpoint", url));
    let rows = [
        ("state.url", state.url.to_string()),
        ("state.session_ttl_hours", hours.to_string()),
        ("audit", log),
        ("identity", identity.to_owned()),
        (
            "max_context_mb",
            (config.max_context_bytes >> 20).to_string(),
        ),
        ("compile.max_seconds", compile.time.as_secs().to_string()),
        ("compile.max_mb", (compile.memory_bytes >> 20).to_string()),
    ];
    for (key, value) in rows.into_iter().chain(traces) {
        let origin = config.origin_of(key);
        let origin = origin.map_or("the default".to_owned(), terminal::path);
        table.row([key.to_owned(), printable(&value).into_owned(), origin]);
    }
    table
}

/// A line for each guard that has the name of a higher one, and so might be taken to replace it.
pub fn reused_names(all: &[InterceptorInfo]) -> impl Iterator<Item = String> {
    let configs = all.iter().map(|one| &one.config);
    configs.filter(|one| one.name != one.written_name()).map(|one| {
        let (name, higher) = (printable(&one.name), printable(one.written_name()));
        format!("{name} runs beside the {higher} of a higher layer, and its settings do not change that one.")
    })
}
