//! `hookcell add`: fetches a plugin, shows what it is, and lists it in the policy.

mod entry;

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};
use hookcell::oci::{Key, Package, Pin, PluginStore, Reference, Trust};
use hookcell::{Config, Metadata, Source};

use self::entry::Entry;
use super::component::Request;
use super::network::Network;
use super::{fetch, report};
use crate::allow::{Document, PolicyFile};
use crate::{policy, terminal};

const EXAMPLES: &str = r#"The policy is changed only if it then loads. The exit code is 1 if the plugin needs a grant that you
did not give.

Examples:
  hookcell add oci://ghcr.io/acme/my-guard:1.0 --key acme.pub
  hookcell add oci://ghcr.io/acme/limit:2 --grant state --settings '{"max": 100}'
  hookcell add oci://ghcr.io/acme/my-guard:1.0 --dry-run"#;

/// Fetch a plugin from a registry, and add it to the policy
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The plugin: oci://HOST/NAME:TAG
    reference: Reference,
    #[command(flatten)]
    entry: Entry,
    /// A cosign public key that must have signed it. It is added to `trust.keys`
    #[arg(long, value_name = "FILE", value_parser = policy::path_parser())]
    key: Option<PathBuf>,
    /// Show the plugin, and write nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    network: Network,
}

pub fn run(args: Args, flags: &policy::Flags) -> Result<ExitCode> {
    let (file, reference) = (policy_file(flags)?, &args.reference);
    let mut document = file.document()?;
    let current = file.config(&document.to_string())?;
    let name = args.entry.name(reference);
    let mut own = current.interceptors.iter().filter(|it| !it.is_inherited());
    if let Some(taken) = own.find(|one| one.name == name) {
        bail!(
            "{} already has {name} ({}). For another version, change its `source` and run `hookcell pull`. For a second one, pass --name",
            file.name(),
            taken.source
        );
    }
    let mut keys = current.trusted_keys.clone();
    if let Some(key) = &args.key {
        if !is_listed(key, keys.as_deref())? {
            document.add_trusted_key(&entry::from_policy(key, file.path())?)?;
        }
        // Another trusted key's signature is not the one that was asked for.
        keys = Some(vec![key.clone()]);
    }
    let trust = Trust::read(keys.as_deref())?;
    // Before any download, so that a slip in a flag shows at once.
    let (_, draft) = with_entry(&file, &document, &args, true)?;

    let store = PluginStore::beside(file.path());
    let lock = store.read_lock()?;
    let pinned = lock.get(reference).map(|pin| &pin.digest);
    let about_plugin = || reference.to_string();
    let package = fetch::package(&args.network, reference, pinned, &trust);
    let package = package.with_context(about_plugin)?;
    let key = trust
        .verify(&package, None)
        .with_context(|| match &args.key {
            Some(key) => format!("{reference}, checked against {}", key.display()),
            None => about_plugin(),
        })?;
    show(reference, &package, key, pinned.is_some())?;

    let listed = draft
        .interceptors
        .last()
        .context("the policy lost its new entry")?;
    let request = Request::of(package.component(), listed, &draft, flags);
    let request = request
        .context("nothing was added, since it does not start. --settings gives it settings")?;
    report::request(&request)?;
    let lacking = request.lacking(&listed.grant);
    if !lacking.is_empty() {
        let flags = entry::flags_for(&lacking);
        terminal::note(&format!(
            "Nothing was added. If you agree, run this again with {flags}"
        ));
        return Ok(ExitCode::FAILURE);
    }

    let transforms = request.description.needs.transform;
    let (text, config) = with_entry(&file, &document, &args, transforms)?;
    try_out(config, &package, flags)
        .context("nothing was added, since the policy would not load")?;
    if args.dry_run {
        return Ok(ExitCode::SUCCESS);
    }
    store.write(Pin::new(reference, &package, key), &package)?;
    ensure!(
        file.write(text)?,
        "{} changed meanwhile: run this again",
        file.name()
    );
    writeln!(
        io::stdout(),
        "Added {} to {}.",
        hookcell::printable(name),
        file.name()
    )?;
    if transforms && !current.interceptors.is_empty() {
        terminal::warn(
            "it runs last, so the other guards do not judge what it rewrites. If they should, move its entry above theirs",
        );
    }
    Ok(ExitCode::SUCCESS)
}

fn policy_file(flags: &policy::Flags) -> Result<PolicyFile> {
    let location = flags.location()?;
    let is_toml = match &location.paths.config {
        Some(path) => !(path.extension()).is_some_and(|end| end.eq_ignore_ascii_case("json")),
        None => location.paths.plugins.is_none(),
    };
    ensure!(
        is_toml,
        "{} is no hookcell.toml: name one with --config",
        location.name()
    );
    PolicyFile::read(&location)
}

/// Whether every key in the file `key` is trusted already, under whichever name.
fn is_listed(key: &std::path::Path, listed: Option<&[PathBuf]>) -> Result<bool> {
    let (given, listed) = (Trust::read(Some(&[key.to_owned()]))?, Trust::read(listed)?);
    let listed = listed.keys().unwrap_or_default();
    let is_known = |key: &Key| listed.iter().any(|it| it.fingerprint == key.fingerprint);
    Ok(given.keys().unwrap_or_default().iter().all(is_known))
}

/// The policy's text with the new entry, and what that text means.
fn with_entry(
    file: &PolicyFile,
    document: &Document,
    args: &Args,
    transforms: bool,
) -> Result<(String, Config)> {
    let mut document = document.clone();
    document.add_interceptor(args.entry.table(&args.reference, file.path(), transforms)?)?;
    let text = document.to_string();
    let config = file.config(&text)?;
    Ok((text, config))
}

fn show(
    reference: &Reference,
    package: &Package,
    key: Option<&Key>,
    is_locked: bool,
) -> Result<()> {
    writeln!(io::stdout(), "{reference}")?;
    let about = Metadata::read(package.component()).unwrap_or_default();
    let locked = if is_locked { ", as locked" } else { "" };
    let rows = [
        ("description", about.description),
        ("version", about.version),
        ("licence", about.license),
        ("digest", Some(format!("{}{locked}", package.digest()))),
        ("signed", Some(report::signer(package, key))),
    ];
    for (key, value) in rows {
        value.map_or(Ok(()), |value| report::row(key, &value))?;
    }
    Ok(())
}

/// Loads the whole policy, with `package` as its last interceptor, before anything is written.
fn try_out(mut config: Config, package: &Package, flags: &policy::Flags) -> Result<()> {
    if let Some(added) = config.interceptors.last_mut() {
        added.source = Source::Bytes(package.component().into());
    }
    let builder = flags.builder(config.rehearsal()).one_shot();
    let loaded = hookcell::executor::single_threaded()?.block_on(builder.load());
    loaded.map(drop).map_err(policy::complete)
}
