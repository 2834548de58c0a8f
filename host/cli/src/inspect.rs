//! `hookcell inspect`: what a component says of itself.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use console::style;
use hookcell::{Description, InterceptorInfo, Json, Metadata, Needs, Point, PointSet, printable};
use hookcell_adapters::cases::config_of_one;
use serde_json::json;
use sha2::{Digest, Sha256};
use toml::Table;

use crate::{network, policy, settings_schema, terminal};

const EXAMPLES: &str = r#"A component describes itself once it has its settings, so it is started, in the sandbox. Settings
come from --settings, else from the .toml file of the same name beside it.

Examples:
  hookcell inspect dist/my-guard.wasm
  hookcell inspect builtin:pii --json
  hookcell inspect limit.wasm --settings '{"max": 100}'"#;

/// Show a component's description, settings, points, needed grants, digest and size
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A component, or builtin:<name>
    file: PathBuf,
    /// Its settings
    #[arg(long, value_name = "JSON", value_parser = |text: &str| Json::parse(text))]
    settings: Option<Json>,
    /// A directory that it may read while it starts [default: an empty one]
    #[arg(long, value_name = "DIR")]
    files: Option<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args, flags: &policy::Flags) -> Result<ExitCode> {
    let mut table = Table::from_iter([(
        "source".to_owned(),
        args.file.to_string_lossy().into_owned().into(),
    )]);
    table.extend(settings_beside(&args.file)?);
    let mut config =
        config_of_one(table, Path::new("inspect")).map_err(|error| policy::about_one(&error))?;
    let (interceptor, empty) = (&mut config.interceptors[0], tempfile::tempdir()?);
    interceptor.settings = args.settings.unwrap_or(interceptor.settings.clone());
    // It gets no context and cannot reach state while it starts, so these grants give nothing away.
    interceptor.grant.state = true;
    interceptor.grant.files = Some(args.files.unwrap_or_else(|| empty.path().to_owned()));

    let runtime = hookcell::executor::single_threaded()?;
    let (description, metadata, digest, size) =
        match runtime.block_on(flags.builder(config).one_shot().load()) {
            Ok(host) => {
                let InterceptorInfo {
                    description,
                    digest,
                    size,
                    metadata,
                    ..
                } = host.interceptors().remove(0);
                (
                    Some(description),
                    metadata,
                    digest.unwrap_or_default(),
                    size,
                )
            }
            Err(error) if error.is_about_settings() && args.file.is_file() => {
                terminal::warn(&format!(
                    "to see the rest, give it --settings. {}",
                    error.message()
                ));
                let bytes = std::fs::read(&args.file)?;
                let metadata = Metadata::read(&bytes).unwrap_or_default();
                (
                    None,
                    metadata,
                    hex::encode(Sha256::digest(&bytes)),
                    bytes.len(),
                )
            }
            Err(error) => return Err(policy::about_one(&error)),
        };

    let imports_http = std::fs::read(&args.file).is_ok_and(|wasm| hookcell::imports_http(&wasm));
    let mut out = io::stdout().lock();
    if args.json {
        let mut report = json!(metadata);
        if let serde_json::Value::Object(members) = json!(description) {
            members
                .into_iter()
                .for_each(|(key, value)| report[key] = value);
        }
        (report["sha256"], report["size"]) = (json!(digest), json!(size));
        if imports_http {
            report["imports_http"] = json!(true);
        }
        hookcell_adapters::json::write_line(&mut out, &report)?;
    } else {
        let rest = [("sha256", digest), ("size", terminal::size(size))];
        let version = metadata.version.filter(|_| description.is_none());
        let own = [
            ("version", version),
            ("about", metadata.description),
            ("license", metadata.license),
        ];
        let own = own.into_iter().filter_map(|(key, text)| Some((key, text?)));
        let settings = metadata
            .settings_schema
            .iter()
            .flat_map(settings_schema::outline);
        let own = own.chain(settings.map(|line| ("setting", line)));
        for (key, value) in description
            .into_iter()
            .flat_map(rows)
            .chain(own)
            .chain(rest)
        {
            writeln!(out, "{:<7}  {}", style(key).dim(), printable(&value))?;
        }
        if imports_http {
            writeln!(out, "{:<7}  {}", style("network").dim(), network::IMPORTED)?;
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn settings_beside(component: &Path) -> Result<Option<(String, toml::Value)>> {
    let sidecar = component.with_extension("toml");
    if !sidecar.is_file() {
        return Ok(None);
    }
    let read =
        || Ok::<Table, anyhow::Error>(hookcell_adapters::input::read_toml(&sidecar)?.parse()?);
    Ok(read()
        .with_context(|| sidecar.display().to_string())?
        .remove_entry("settings"))
}

fn rows(
    Description {
        name,
        version,
        points,
        needs,
        ..
    }: Description,
) -> [(&'static str, String); 4] {
    let list = |items: Vec<&str>| {
        if items.is_empty() {
            "none".to_owned()
        } else {
            items.join(", ")
        }
    };
    let points = if points == PointSet::ALL {
        vec!["all"]
    } else {
        points.iter().map(Point::as_str).collect()
    };
    let Needs {
        state,
        files,
        transform,
        ..
    } = needs;
    let grants = [
        (state, "grant.state"),
        (files, "grant.files"),
        (transform, "grant.transform (on by default)"),
    ];
    let grants = grants
        .into_iter()
        .filter_map(|(needed, key)| needed.then_some(key))
        .collect();
    [
        ("name", name),
        ("version", version),
        ("points", list(points)),
        ("needs", list(grants)),
    ]
}
