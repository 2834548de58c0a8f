//! `hookcell pull`: fetches the policy's plugins, and pins them in `hookcell.lock`.

use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};
use hookcell::oci::{Package, Pin, PluginStore, Reference, Trust};
use hookcell::{Config, InterceptorConfig, Layer, Source};

use super::component::Request;
use super::network::Network;
use super::{fetch, report};
use crate::{policy, terminal};

const EXAMPLES: &str = "\
A plugin that is in hookcell.lock is fetched by its digest, wherever its tag has moved. The exit code
is 1 unless every plugin is there and verified.

Examples:
  hookcell pull
  hookcell pull --update my-guard --dry-run
  hookcell pull --update";

/// Fetch the policy's plugins from their registries, and write hookcell.lock
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Follow tags that have moved: those of these interceptors, or of all
    #[arg(long, value_name = "NAME", num_args = 0..)]
    update: Option<Vec<String>>,
    /// Show what would change, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Delete the pins and the fetched plugins that this policy does not use
    #[arg(long, conflicts_with = "dry_run")]
    prune: bool,
    #[command(flatten)]
    network: Network,
}

/// One source, and the interceptors that have it.
struct Plugin<'a> {
    reference: &'a Reference,
    store: &'a PluginStore,
    users: Vec<&'a InterceptorConfig>,
}

impl Plugin<'_> {
    fn is_called(&self, name: &str) -> bool {
        self.users.iter().any(|user| user.name == name)
            || name
                .parse()
                .is_ok_and(|given: Reference| given == *self.reference)
    }
}

pub fn run(args: Args, flags: &policy::Flags) -> Result<ExitCode> {
    let policy = flags.named(policy::Policy::read_alone(flags.location()?)?);
    if let Some(announcement) = policy.announcement() {
        terminal::note(&announcement);
    }
    let (config, plugins) = (&policy.config, plugins(&policy.config));
    for name in args.update.iter().flatten() {
        let is_known = plugins.iter().any(|plugin| plugin.is_called(name));
        ensure!(
            is_known,
            "{} has no interceptor {name} from a registry",
            policy.origin
        );
    }
    if plugins.is_empty() {
        terminal::note(&format!(
            "Nothing to fetch: {} has no oci:// source.",
            policy.origin
        ));
    }
    let layers = config.layers();
    let pull_of = |layer: &Layer| {
        anyhow::Ok(Pull {
            args: &args,
            flags,
            config,
            trust: Trust::read(layer.trusted_keys.as_deref()).context("trust.keys")?,
        })
    };
    let pulls = layers.iter().map(pull_of).collect::<Result<Vec<_>>>()?;
    let mut code = ExitCode::SUCCESS;
    for plugin in &plugins {
        // The lowest layer that uses it trusts the fewest keys.
        let layer = plugin.users.last().map_or(0, |user| config.layer_of(user));
        if let Err(error) = pulls[layer].one(plugin) {
            terminal::error(&error.context(plugin.reference.to_string()));
            code = ExitCode::FAILURE;
        }
    }
    if args.prune {
        prune(config, &plugins)?;
    }
    Ok(code)
}

fn plugins(config: &Config) -> Vec<Plugin<'_>> {
    let mut all: Vec<Plugin<'_>> = Vec::new();
    for user in &config.interceptors {
        if let Source::Oci { reference, store } = &user.source {
            let is_same = |known: &&mut Plugin<'_>| {
                known.reference == reference && is_same_store(known.store, store)
            };
            match all.iter_mut().find(is_same) {
                Some(known) => known.users.push(user),
                None => all.push(Plugin {
                    reference,
                    store,
                    users: vec![user],
                }),
            }
        }
    }
    all
}

/// Two layers in one directory share a lock file, however they spell that directory.
fn is_same_store(one: &PluginStore, other: &PluginStore) -> bool {
    let real = |store: &PluginStore| {
        Path::new(".")
            .join(store.lock_path())
            .parent()?
            .canonicalize()
            .ok()
    };
    real(one) == real(other)
}

/// Only beside the policy's own file: other policies may use what lies beside a higher layer.
fn prune(config: &Config, plugins: &[Plugin<'_>]) -> Result<()> {
    if let Some(store) = config.file().map(PluginStore::beside) {
        let here = plugins.iter().filter(|it| is_same_store(it.store, &store));
        let deleted = store.prune(&Vec::from_iter(here.map(|it| it.reference)))?;
        writeln!(
            io::stdout(),
            "Deleted {}.",
            terminal::count(deleted, "unused file")
        )?;
    }
    Ok(())
}

struct Pull<'a> {
    args: &'a Args,
    flags: &'a policy::Flags,
    config: &'a Config,
    trust: Trust,
}

impl Pull<'_> {
    fn one(&self, plugin: &Plugin<'_>) -> Result<()> {
        let Plugin {
            reference, store, ..
        } = *plugin;
        let lock = store.read_lock()?;
        let old = lock.get(reference);
        let is_asked = |names: &Vec<String>| {
            names.is_empty() || names.iter().any(|name| plugin.is_called(name))
        };
        let kept = old.filter(|_| !self.args.update.as_ref().is_some_and(is_asked));
        let present = kept.and_then(|pin| store.read(pin).ok());
        let signer = kept.and_then(|pin| pin.signed_by.as_ref());
        let refusal = (present.as_ref()).and_then(|it| self.trust.verify(it, signer).err());
        let is_present = present.is_some() && refusal.is_none();
        let package = match (present, refusal) {
            (Some(package), None) => package,
            // It may have been signed meanwhile.
            (_, Some(refusal)) => (self.fetch(reference, kept))
                .with_context(|| format!("{refusal}, and no newer signature could be fetched"))?,
            (None, None) => self.fetch(reference, kept)?,
        };
        let same = old.filter(|pin| pin.digest == *package.digest());
        let key = self
            .trust
            .verify(&package, same.and_then(|pin| pin.signed_by.as_ref()))?;

        writeln!(io::stdout(), "{reference}")?;
        let digest = package.digest();
        let replaced = old.filter(|_| same.is_none());
        report::row(
            "digest",
            &match (replaced, same) {
                (Some(old), _) => format!("{} -> {digest}", old.digest),
                (_, Some(_)) => format!("{digest}, as locked"),
                _ => digest.to_string(),
            },
        )?;
        report::row("signed", &report::signer(&package, key))?;
        match replaced {
            Some(old) => self.review_update(plugin, old, &package)?,
            None if !is_present => self.review_first(plugin, &package)?,
            None => {}
        }
        let mut pin = Pin::new(reference, &package, key);
        pin.signed_by = pin.signed_by.or(same.and_then(|pin| pin.signed_by.clone()));
        let is_current = is_present && old == Some(&pin);
        if !is_current && !self.args.dry_run {
            store.write(pin, &package)?;
        }
        Ok(())
    }

    fn fetch(&self, reference: &Reference, pin: Option<&Pin>) -> Result<Package> {
        let digest = pin.map(|pin| &pin.digest);
        fetch::package(&self.args.network, reference, digest, &self.trust)
    }

    fn request(&self, package: &Package, user: &InterceptorConfig) -> Result<Request> {
        Request::of(package.component(), user, self.config, self.flags)
    }

    /// The policy does not load without this plugin either, so it is kept even if it cannot start.
    fn review_first(&self, plugin: &Plugin<'_>, package: &Package) -> Result<()> {
        for user in &plugin.users {
            let started = match self.request(package, user) {
                Ok(request) => {
                    report::request(&request)?;
                    check_grants(&request, user)
                }
                Err(error) => Err(error),
            };
            if let Err(error) = started {
                terminal::warn(&format!("{} will not load: {error:#}", user.name));
            }
        }
        Ok(())
    }

    /// Refuses an update after which the policy would not load, since a hook would then deny all.
    fn review_update(&self, plugin: &Plugin<'_>, old: &Pin, new: &Package) -> Result<()> {
        let before = plugin.store.read(old).ok();
        let before = before.or_else(|| self.fetch(plugin.reference, Some(old)).ok());
        for user in &plugin.users {
            let held = || format!("not updated, since {} would not load", user.name);
            let request = self.request(new, user).with_context(held)?;
            let mut unpinned = (*user).clone();
            unpinned.sha256 = None;
            match before
                .as_ref()
                .and_then(|old| self.request(old, &unpinned).ok())
            {
                Some(earlier) => report::changes(&earlier, &request)?,
                None => report::request(&request)?,
            }
            check_grants(&request, user).with_context(held)?;
        }
        Ok(())
    }
}

fn check_grants(request: &Request, user: &InterceptorConfig) -> Result<()> {
    let lacking = request.lacking(&user.grant);
    if lacking.is_empty() {
        return Ok(());
    }
    let keys = Vec::from_iter(lacking.iter().map(|name| format!("`grant.{name}`")));
    bail!(
        "it needs {}. If you agree, set that in the policy",
        keys.join(" and ")
    )
}
